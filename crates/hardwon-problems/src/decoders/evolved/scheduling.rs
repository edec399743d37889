//! Backward list scheduling. Each key chooses a plausible place for its job.

use crate::api::{Keys, Scheduling, sorted_by};

/// How far an insertion looks beyond the best position found so far.
const WINDOW: usize = 5;
/// Quantiles stored for each job's alternative places.
const QUANTILES: usize = 160;
/// Cached schedules.
const SLOTS: usize = 6;

#[derive(Clone, Copy)]
struct Job {
    p: f64,
    d: f64,
    w: f64,
    ratio: f32,
    id: u32,
}

/// Maps a key to a level: `home` in the middle, alternatives at both ends.
#[derive(Clone, Copy, Default)]
struct Choice {
    low: f64,
    width: f64,
    scale: f64,
    offset: usize,
    home: u32,
    /// Index by falling ratio, which breaks ties between levels.
    tie: u32,
}

#[derive(Clone)]
struct Entry {
    hash: u64,
    used: u64,
    ranks: Vec<u64>,
    order: Vec<usize>,
}

/// Instance data and scratch space.
#[derive(Clone)]
pub struct State {
    by_ratio: Vec<Job>,
    /// Jobs by falling due date.
    by_due: Vec<Job>,
    total: f64,
    margin: f64,
    choices: Vec<Choice>,
    table: Vec<u32>,
    /// `current` holds each job's rank for the keys in `seen`; `ranks` is it, sorted.
    seen: Vec<f64>,
    current: Vec<u64>,
    ranks: Vec<u64>,
    hash: u64,
    calls: u64,
    cache: Vec<Entry>,
    done: Vec<bool>,
    seq: Vec<Job>,
}

#[inline(always)]
fn plus(x: f64) -> f64 {
    if x > 0.0 { x } else { 0.0 }
}

#[inline(always)]
fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

#[inline(always)]
fn mix(x: u64) -> u64 {
    let y = (x ^ (x >> 29)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    (y ^ (y >> 32)).wrapping_mul(0xBF58_476D_1CE4_E5B9)
}

#[inline]
fn rank(choice: &Choice, table: &[u32], key: f64) -> u64 {
    let level = if key >= choice.low && key < choice.low + choice.width {
        choice.home
    } else {
        let x = if key < choice.low { key } else { key - choice.width };
        table[choice.offset + ((x * choice.scale) as usize).min(QUANTILES - 1)]
    };
    ((level as u64) << 32) | (choice.tie as u64)
}

/// Backward greedy: the least tardiness cost for each unit of overload relieved.
fn construct(mut left: Vec<Job>, total: f64) -> Vec<Job> {
    let mean = (total / left.len().max(1) as f64).max(1e-12);
    let mut seq = Vec::with_capacity(left.len());
    let mut t = total;
    while !left.is_empty() {
        let mut pick = left.len() - 1;
        if left[pick].d < t {
            let mut best = f64::INFINITY;
            let mut demand = t;
            let mut next = t;
            let mut overloaded = 0.0;
            for (i, job) in left.iter().enumerate().rev() {
                overloaded += lesser(plus(demand - job.d), next - job.d);
                let relief = job.p.max(1e-12) * f64::max(overloaded, mean);
                let index = job.w * (t - job.d) / relief;
                if index < best {
                    best = index;
                    pick = i;
                }
                demand -= job.p;
                next = job.d;
            }
        }
        let job = left.remove(pick);
        t -= job.p;
        seq.push(job);
    }
    seq.reverse();
    seq
}

/// First pass: each job moves once, to its best position.
fn insertion_pass(seq: &mut [Job]) {
    let visit = seq.to_vec();
    for job in visit.iter().rev() {
        let mut at = 0;
        let mut start = 0.0;
        while seq[at].id != job.id {
            start += seq[at].p;
            at += 1;
        }
        let own = job.w * plus(start + job.p - job.d);
        let mut best = own - 1e-9;
        let mut to = at;

        let mut c = start + job.p;
        let mut change = 0.0;
        for (k, other) in seq.iter().enumerate().skip(at + 1) {
            c += other.p;
            change -= other.w * lesser(plus(c - other.d), job.p);
            let cost = change + job.w * plus(c - job.d);
            if cost < best {
                best = cost;
                to = k;
            }
        }

        c = start + job.p;
        change = 0.0;
        for k in (0..at).rev() {
            let other = seq[k];
            change += other.w * lesser(plus(c - other.d), job.p);
            c -= other.p;
            let cost = change + job.w * plus(c - job.d);
            if cost < best {
                best = cost;
                to = k;
            }
        }

        if to > at {
            seq[at..=to].rotate_left(1);
        } else if to < at {
            seq[to..=at].rotate_right(1);
        }
    }
}

/// The worth of a unit of machine time at each job boundary; O(n log n).
fn prices(seq: &[Job], starts: &[f64]) -> Vec<f64> {
    let n = seq.len();
    let mut price = vec![0.0_f64; n + 1];
    for k in (0..n).rev() {
        let job = seq[k];
        price[k] = price[k].max(price[k + 1]);
        let late = starts[k + 1] - job.d;
        if late > 0.0 {
            let r = job.ratio as f64;
            let worth = price[k + 1] + r * late;
            for i in k.saturating_sub(8)..=k {
                price[i] = price[i].max(worth - r * plus(starts[i] - job.d));
            }
            let fits = starts[..=k].partition_point(|&s| s <= job.d);
            if fits > 0 {
                price[fits - 1] = price[fits - 1].max(worth);
            }
        }
    }
    price
}

/// Second pass: weighs each place for each job once, and changes no schedule.
fn key_maps(seq: &[Job], mean_weight: f64) -> (Vec<Choice>, Vec<u32>) {
    let n = seq.len();
    let mut starts = vec![0.0_f64; n + 1];
    let mut last_due = f64::NEG_INFINITY;
    for (k, job) in seq.iter().enumerate() {
        starts[k + 1] = starts[k] + job.p;
        last_due = last_due.max(job.d);
    }
    let price = prices(seq, &starts);
    let first_late = (0..n).find(|&k| starts[k + 1] > seq[k].d).unwrap_or(n);
    // Past the last due date all places share a level, so ratios order them.
    let tail = starts.partition_point(|&s| s < last_due);
    let level = |gap: usize| -> u32 { (32 + 2 * gap.min(tail)) as u32 };
    let unit = (0.8 * mean_weight).max(1e-12);
    let least = (14.0 / n.max(1) as f64).clamp(0.05, 0.3);

    let mut choices = vec![Choice::default(); n];
    let mut table: Vec<u32> = Vec::with_capacity(n * QUANTILES);
    let mut cost = vec![0.0_f64; n];
    let mut span = vec![0.0_f64; n];
    let mut options: Vec<(u32, f64)> = Vec::with_capacity(n + 4);

    for a in 0..n {
        let job = seq[a];
        let r = job.ratio as f64;
        let late = plus(starts[a + 1] - job.d);
        // The job is on time at positions below `fits`.
        let mut fits = 0_usize;
        for q in 0..n {
            let (c, change) = if q <= a {
                (starts[q] + job.p, price[q] - price[a])
            } else {
                (starts[q + 1], price[q + 1] - price[a + 1])
            };
            if c <= job.d {
                fits = q + 1;
            }
            cost[q] = r * (plus(c - job.d) - late) + change;
            span[q] = change.abs();
        }
        let on_time = fits > a;
        let anchor = if on_time { fits - 1 } else { a };
        let gap = |q: usize| -> usize { if q <= a { q } else { q + 1 } };
        let like = |q: usize| -> f64 {
            let x = plus(cost[q] - cost[anchor]) / (unit + 0.08 * span[q]);
            1.0 / (1.0 + x * x)
        };
        // Places well before the first tardy job rarely change anything.
        let live = |q: usize| -> f64 { if q + 5 >= first_late { 1.0 } else { 0.03 } };

        options.clear();
        let mut home = (level(a) + 1).min(level(tail));
        if fits > 0 {
            let q = fits - 1;
            let due = level(gap(q));
            if on_time {
                home = due - 8;
                options.push((due - 24, 0.06 * live(q)));
                options.push((due, 0.15 * live(q)));
            } else {
                let weight = like(q);
                options.push((due - 24, 0.3 * weight));
                options.push((due - 8, 1.5 * weight));
                options.push((due, 0.3 * weight));
            }
        }
        let mut in_tail = n;
        for q in fits..n {
            if gap(q) >= tail {
                if in_tail == n || cost[q] < cost[in_tail] {
                    in_tail = q;
                }
            } else if q != a {
                let dip =
                    (q == 0 || cost[q] <= cost[q - 1]) && (q + 1 == n || cost[q] <= cost[q + 1]);
                let shape: f64 = if dip {
                    0.6
                } else if q.abs_diff(anchor) <= 3 {
                    0.3
                } else {
                    0.07
                };
                options.push((level(gap(q)), shape * like(q) * live(q)));
            }
        }
        if in_tail < n && a < tail {
            options.push((level(tail), 2.0 * like(in_tail)));
        }

        let mass: f64 = options.iter().map(|o| o.1).sum();
        let offset = table.len();
        let mut choice = Choice { low: 0.0, width: 1.0, scale: 0.0, offset, home, tie: 0 };
        if mass > 0.0 {
            let below: f64 = options.iter().filter(|o| o.0 < home).map(|o| o.1).sum();
            let share = (mass / (mass + 1.4)).max(least).min(0.65);
            choice.low = share * below / mass;
            choice.width = 1.0 - share;
            choice.scale = QUANTILES as f64 / share;
            let step = mass / QUANTILES as f64;
            let mut at = 0_usize;
            let mut reached = options[0].1;
            for i in 0..QUANTILES {
                let target = (i as f64 + 0.5) * step;
                while reached < target && at + 1 < options.len() {
                    at += 1;
                    reached += options[at].1;
                }
                table.push(options[at].0);
            }
        } else {
            table.resize(offset + QUANTILES, home);
        }
        choices[job.id as usize] = choice;
    }
    (choices, table)
}

/// Builds the base order, the key maps and the scratch space.
pub fn prepare(instance: &Scheduling) -> State {
    let n = instance.processing_times.len();
    let jobs: Vec<Job> = (0..n)
        .map(|id| Job {
            p: instance.processing_times[id],
            d: instance.due_dates[id],
            w: instance.weights[id],
            ratio: (instance.weights[id] / instance.processing_times[id].max(1e-9)) as f32,
            id: id as u32,
        })
        .collect();
    let total: f64 = instance.processing_times.iter().sum();
    let mean_weight = instance.weights.iter().sum::<f64>() / n.max(1) as f64;
    let mut by_due: Vec<Job> =
        sorted_by(n, |j: usize| jobs[j].d).iter().map(|&j| jobs[j as usize]).collect();
    let mut by_ratio: Vec<Job> =
        sorted_by(n, |j: usize| jobs[j].ratio as f64).iter().map(|&j| jobs[j as usize]).collect();
    by_ratio.reverse();
    let mut seq = construct(by_due.clone(), total);
    insertion_pass(&mut seq);
    by_due.reverse();

    let (mut choices, table) = key_maps(&seq, mean_weight);
    for (i, job) in by_ratio.iter().enumerate() {
        choices[job.id as usize].tie = i as u32;
    }
    let current: Vec<u64> = choices.iter().map(|c| rank(c, &table, 0.5)).collect();
    let hash = current.iter().fold(0_u64, |h, &r| h.wrapping_add(mix(r)));
    let mut ranks = current.clone();
    ranks.sort_unstable();
    let cache: Vec<Entry> = (0..SLOTS)
        .map(|_| Entry { hash: 0, used: 0, ranks: Vec::new(), order: Vec::new() })
        .collect();

    State {
        by_ratio,
        by_due,
        total,
        margin: 2.5 * mean_weight,
        choices,
        table,
        seen: vec![0.5; n],
        current,
        ranks,
        hash,
        calls: 0,
        cache,
        done: vec![false; n],
        seq,
    }
}

/// Brings the sorted ranks up to date; the result depends only on the keys.
fn refresh(keys: &[f64], state: &mut State) {
    let n = state.seen.len();
    let mut next = 0_usize;
    while next < n {
        let first = next;
        next += 8;
        if next <= n {
            let a = &keys[first..first + 8];
            let b = &state.seen[first..first + 8];
            let mut differs = 0_u64;
            for i in 0..8 {
                differs |= a[i].to_bits() ^ b[i].to_bits();
            }
            if differs == 0 {
                continue;
            }
        }
        for (j, &key) in (first..).zip(&keys[first..next.min(n)]) {
            if key == state.seen[j] {
                continue;
            }
            state.seen[j] = key;
            let old = state.current[j];
            let new = rank(&state.choices[j], &state.table, key);
            if new == old {
                continue;
            }
            state.current[j] = new;
            state.hash = state.hash.wrapping_sub(mix(old)).wrapping_add(mix(new));
            let ranks = &mut state.ranks[..];
            let from = ranks.partition_point(|&r| r < old);
            let to = ranks.partition_point(|&r| r < new);
            if to > from {
                ranks.copy_within(from + 1..to, from);
                ranks[to - 1] = new;
            } else {
                ranks.copy_within(to..from, to + 1);
                ranks[to] = new;
            }
        }
    }
}

/// Fills the schedule from the end, with one short insertion for each job.
fn build(state: &mut State) {
    let n = state.by_due.len();
    let margin = state.margin;
    let ranks = &state.ranks[..n];
    let by_ratio = &state.by_ratio[..n];
    let by_due = &state.by_due[..n];
    let done = &mut state.done[..n];
    let seq = &mut state.seq[..n];
    done.fill(false);

    let mut t = state.total;
    let mut due = 0_usize;
    let mut top = n;
    // No placed job before this position is tardy.
    let mut first_late = usize::MAX;
    // No placed tardy job has a higher ratio.
    let mut steepest = 0.0_f32;
    for at in (0..n).rev() {
        while done[by_due[due].id as usize] {
            due += 1;
        }
        let job = if by_due[due].d >= t {
            due += 1;
            by_due[due - 1]
        } else {
            top -= 1;
            while done[by_ratio[ranks[top] as u32 as usize].id as usize] {
                top -= 1;
            }
            by_ratio[ranks[top] as u32 as usize]
        };
        done[job.id as usize] = true;

        let mut to = at;
        if first_late <= at + WINDOW && (job.ratio < steepest || t < job.d) {
            let mut best = job.w * plus(t - job.d) - 1e-9;
            let hopeless = margin * job.p;
            let mut c = t;
            let mut gain = 0.0;
            let mut k = at + 1;
            while k < n && k <= to + WINDOW {
                let other = &seq[k];
                c += other.p;
                gain += other.w * lesser(plus(c - other.d), job.p);
                let cost = job.w * plus(c - job.d) - gain;
                if cost < best {
                    best = cost;
                    to = k;
                } else if cost > best + hopeless {
                    break;
                }
                k += 1;
            }
            if to == at + 1 {
                seq[at] = seq[to];
            } else if to > at {
                seq.copy_within(at + 1..to + 1, at);
            }
        }
        seq[to] = job;
        if to > at || t > job.d {
            first_late = at;
            if job.ratio > steepest {
                steepest = job.ratio;
            }
        }
        t -= job.p;
    }
}

/// Turns the keys into ranks, and the ranks into a schedule.
pub fn decode(keys: Keys, state: &mut State, out: &mut Vec<usize>) {
    refresh(&keys[..], state);
    state.calls += 1;

    let mut oldest = 0_usize;
    for i in 0..SLOTS {
        if state.cache[i].hash == state.hash && state.cache[i].ranks == state.ranks {
            state.cache[i].used = state.calls;
            out.extend_from_slice(&state.cache[i].order);
            return;
        }
        if state.cache[i].used < state.cache[oldest].used {
            oldest = i;
        }
    }

    build(state);
    out.extend(state.seq.iter().map(|job| job.id as usize));

    let entry = &mut state.cache[oldest];
    entry.hash = state.hash;
    entry.used = state.calls;
    entry.ranks.clear();
    entry.ranks.extend_from_slice(&state.ranks);
    entry.order.clear();
    entry.order.extend_from_slice(&out[..]);
}
