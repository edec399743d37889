//! Key-biased greedy on a core of subsets, a prune, and one pass of exchanges.
//! An exact cache skips the greedy steps that the changed keys cannot affect.

use crate::api::{Keys, SetCover};

const LANES: usize = 16;
const NONE: u32 = u32::MAX;

/// A selection of core subsets, with its coverage counts.
#[derive(Clone)]
struct Cover {
    count: Vec<u32>,
    /// Xor of the taken subsets that cover each element.
    owner: Vec<u32>,
    /// How many elements each subset covers alone.
    unique: Vec<u32>,
    taken: Vec<bool>,
}

impl Cover {
    #[inline]
    fn add(&mut self, set: usize, elements: &[u32]) {
        let mut alone = 0;
        for &e in elements {
            let e = e as usize;
            let count = self.count[e];
            alone += u32::from(count == 0);
            let other = if count == 1 { self.owner[e] as usize } else { set };
            self.unique[other] -= u32::from(count == 1);
            self.count[e] = count + 1;
            self.owner[e] ^= set as u32;
        }
        self.unique[set] = alone;
        self.taken[set] = true;
    }

    #[inline]
    fn remove(&mut self, set: usize, elements: &[u32]) {
        for &e in elements {
            let e = e as usize;
            self.count[e] -= 1;
            self.owner[e] ^= set as u32;
            if self.count[e] == 1 {
                self.unique[self.owner[e] as usize] += 1;
            }
        }
        self.unique[set] = 0;
        self.taken[set] = false;
    }
}

/// The record of one greedy construction and of the solution that it led to.
#[derive(Clone)]
struct Trace {
    weight: Vec<f32>,
    picks: Vec<usize>,
    /// The winning score at each step.
    tops: Vec<f32>,
    /// The step at which each subset was picked.
    step: Vec<u32>,
    /// The step at which each element was first covered.
    when: Vec<u32>,
    result: Vec<usize>,
}

impl Trace {
    fn new(padded: usize, m: usize) -> Self {
        Trace {
            weight: vec![0.0; padded],
            picks: Vec::new(),
            tops: Vec::new(),
            step: vec![NONE; padded],
            when: vec![NONE; m],
            result: Vec::new(),
        }
    }
}

/// The core, numbered by falling cost, the cache and scratch space.
#[derive(Clone)]
pub struct Prepared {
    ids: Vec<usize>,
    sets: Vec<Vec<u32>>,
    rows: Vec<Vec<u32>>,
    row_bits: Vec<u64>,
    cost: Vec<f64>,
    inverse: Vec<f32>,
    price: Vec<f32>,
    full_gain: Vec<f32>,
    shape: (f32, f32),
    last_keys: Vec<f64>,
    dirty: Vec<bool>,
    changed: Vec<usize>,
    lost: Vec<f32>,
    traces: [Trace; 2],
    gain: Vec<f32>,
    weight: Vec<f32>,
    saving: Vec<f64>,
    mask: Vec<u64>,
    chosen: Vec<usize>,
    spare: Vec<usize>,
    candidates: Vec<usize>,
    cover: Cover,
}

/// The `k` subsets of a row with the lowest values, lowest first.
fn lowest(row: &[u32], values: &[f64], k: usize, best: &mut Vec<(f64, usize)>) {
    best.clear();
    for &set in row {
        let value = values[set as usize];
        if best.len() == k {
            if value >= best[k - 1].0 {
                continue;
            }
            best.pop();
        }
        let at = best.partition_point(|entry| entry.0 <= value);
        best.insert(at, (value, set as usize));
    }
}

/// The mean of the first three values.
fn leading_mean(best: &[(f64, usize)]) -> f64 {
    best.iter().take(3).map(|entry| entry.0).sum::<f64>() / best.len().clamp(1, 3) as f64
}

/// Two passes, one change per element each: elements with few efficient subsets get dearer.
fn balance(instance: &SetCover, rows: &[Vec<u32>], scaled: &[f64], value: &mut [f64]) {
    const SOFT: f64 = 0.12;
    let start = value.to_vec();
    let rate: Vec<f64> = scaled.iter().map(|&c| 1.0 / (c * SOFT)).collect();
    let mut share = vec![0.0_f64; scaled.len()];
    for _ in 0..2 {
        for (set, elements) in instance.subsets.iter().enumerate() {
            let worth: f64 = elements.iter().map(|&e| value[e]).sum();
            share[set] = ((worth - scaled[set]) * rate[set]).clamp(-40.0, 40.0).exp();
        }
        let mut level = 0.0_f64;
        let mut used = 0.0_f64;
        for row in rows {
            if !row.is_empty() {
                level += row.iter().map(|&set| share[set as usize]).sum::<f64>().ln();
                used += 1.0;
            }
        }
        level /= used.max(1.0);
        for (e, row) in rows.iter().enumerate() {
            let mut total = 0.0_f64;
            let mut slope = 0.0_f64;
            for &set in row {
                total += share[set as usize];
                slope += share[set as usize] * rate[set as usize];
            }
            if total <= 0.0 || slope <= 0.0 {
                continue;
            }
            let wanted = value[e] + 0.55 * (level - total.ln()) * total / slope;
            let fresh = wanted.max(0.45 * start[e]).min(2.2 * start[e]);
            let delta = fresh - value[e];
            value[e] = fresh;
            for &set in row {
                share[set as usize] *= (delta * rate[set as usize]).exp();
            }
        }
    }
}

/// Prices the elements and keeps the most efficient subsets of each.
pub fn prepare(instance: &SetCover) -> Prepared {
    let n = instance.subsets.len();
    let m = instance.universe_size;
    let mut all_rows: Vec<Vec<u32>> = vec![Vec::new(); m];
    for (set, elements) in instance.subsets.iter().enumerate() {
        for &e in elements {
            if all_rows[e].last() != Some(&(set as u32)) {
                all_rows[e].push(set as u32);
            }
        }
    }
    let dearest = instance.costs.iter().copied().fold(1e-100_f64, f64::max);
    let scaled: Vec<f64> = instance.costs.iter().map(|&c| (c / dearest).max(1e-12)).collect();
    let flat = scaled.iter().all(|&c| c >= 0.4);
    let keep = if flat { 15 } else { 8 };

    let mut best = Vec::new();
    let ratio: Vec<f64> =
        (0..n).map(|set| scaled[set] / instance.subsets[set].len().max(1) as f64).collect();
    let mut value = vec![0.0_f64; m];
    for e in 0..m {
        lowest(&all_rows[e], &ratio, 3, &mut best);
        value[e] = leading_mean(&best);
    }
    if flat {
        balance(instance, &all_rows, &scaled, &mut value);
    }
    let relative: Vec<f64> = (0..n)
        .map(|set| {
            let worth: f64 = instance.subsets[set].iter().map(|&e| value[e]).sum();
            scaled[set] / worth.max(1e-100)
        })
        .collect();
    let mut in_core = vec![false; n];
    for e in 0..m {
        lowest(&all_rows[e], &relative, keep, &mut best);
        if let Some(&(limit, _)) = best.last() {
            for &set in &all_rows[e] {
                if relative[set as usize] <= limit {
                    in_core[set as usize] = true;
                }
            }
        }
        if !flat {
            value[e] *= leading_mean(&best);
            lowest(&all_rows[e], &scaled, 2, &mut best);
            for &(_, set) in &best {
                in_core[set] = true;
            }
        }
    }

    let mut ids: Vec<usize> = (0..n).filter(|&set| in_core[set]).collect();
    ids.sort_by(|&a, &b| instance.costs[b].total_cmp(&instance.costs[a]));
    let size = ids.len();
    let words = size.div_ceil(64);
    let padded = size.div_ceil(LANES) * LANES;
    let mut sets: Vec<Vec<u32>> = Vec::with_capacity(size);
    let mut rows: Vec<Vec<u32>> = vec![Vec::new(); m];
    let mut row_bits = vec![0_u64; m * words];
    for (set, &id) in ids.iter().enumerate() {
        let mut elements: Vec<u32> = instance.subsets[id].iter().map(|&e| e as u32).collect();
        elements.sort_unstable();
        elements.dedup();
        for &e in &elements {
            rows[e as usize].push(set as u32);
            row_bits[e as usize * words + set / 64] |= 1_u64 << (set % 64);
        }
        sets.push(elements);
    }

    // Prices are small whole numbers, so their sums are exact in f32.
    let largest = sets.iter().map(|elements| elements.len()).max().unwrap_or(1).max(1);
    let levels = (16_000_000 / largest).clamp(1, 1024) as f64;
    let highest = value.iter().copied().fold(1e-100_f64, f64::max);
    let price: Vec<f32> =
        value.iter().map(|&v| (v / highest * levels).round().max(1.0) as f32).collect();
    let mut full_gain = vec![0.0_f32; padded];
    for (set, elements) in sets.iter().enumerate() {
        full_gain[set] = elements.iter().map(|&e| price[e as usize]).sum::<f32>();
    }
    let cost: Vec<f64> = ids.iter().map(|&id| instance.costs[id]).collect();
    let inverse: Vec<f32> = ids.iter().map(|&id| (1.0 / scaled[id]) as f32).collect();

    Prepared {
        ids,
        sets,
        rows,
        row_bits,
        cost,
        inverse,
        price,
        full_gain,
        shape: if flat { (0.08, 0.12) } else { (0.16, 0.26) },
        last_keys: vec![-1.0; n],
        dirty: vec![false; size],
        changed: Vec::new(),
        lost: vec![0.0; size],
        traces: [Trace::new(padded, m), Trace::new(padded, m)],
        gain: vec![0.0; padded],
        weight: vec![0.0; padded],
        saving: vec![0.0; size],
        mask: vec![0; words],
        chosen: Vec::new(),
        spare: Vec::new(),
        candidates: Vec::new(),
        cover: Cover {
            count: vec![0; m],
            owner: vec![0; m],
            unique: vec![0; size],
            taken: vec![false; size],
        },
    }
}

/// Lists the positions at which two slices differ.
#[inline]
fn differences<T: Copy + PartialEq>(a: &[T], b: &[T], found: &mut Vec<usize>) {
    found.clear();
    let mut at = 0;
    for (x, y) in a.chunks_exact(LANES).zip(b.chunks_exact(LANES)) {
        let mut any = false;
        for lane in 0..LANES {
            any |= x[lane] != y[lane];
        }
        if any {
            for lane in 0..LANES {
                if x[lane] != y[lane] {
                    found.push(at + lane);
                }
            }
        }
        at += LANES;
    }
    for i in at..a.len().min(b.len()) {
        if a[i] != b[i] {
            found.push(i);
        }
    }
}

/// The subset with the highest positive product of gain and weight; ties go by lane, then index.
#[inline]
fn top_subset(gain: &[f32], weight: &[f32]) -> Option<usize> {
    let mut tops = [0.0_f32; LANES];
    for (g, w) in gain.chunks_exact(LANES).zip(weight.chunks_exact(LANES)) {
        for lane in 0..LANES {
            let score = g[lane] * w[lane];
            tops[lane] = if tops[lane] > score { tops[lane] } else { score };
        }
    }
    let mut top = 0.0_f32;
    let mut first = 0;
    for (lane, &score) in tops.iter().enumerate() {
        if score > top {
            top = score;
            first = lane;
        }
    }
    if top <= 0.0 {
        return None;
    }
    (first..gain.len()).step_by(LANES).find(|&set| gain[set] * weight[set] >= top)
}

/// Builds a cover greedily under the keys' biases, prunes it and tries each exchange once.
pub fn decode(keys: Keys, prepared: &mut Prepared, out: &mut Vec<usize>) {
    let Prepared {
        ids,
        sets,
        rows,
        row_bits,
        cost,
        inverse,
        price,
        full_gain,
        shape,
        last_keys,
        dirty,
        changed,
        lost,
        traces,
        gain,
        weight,
        saving,
        mask,
        chosen,
        spare,
        candidates,
        cover,
    } = prepared;
    let size = ids.len();
    if size == 0 {
        return;
    }
    let raw: &[f64] = &keys[..];
    let (linear, tail) = *shape;
    let words = mask.len();
    let m = rows.len();
    let weight = weight.as_mut_slice();
    let gain = gain.as_mut_slice();

    // Each key feeds one core subset, whose bias is the fractional part of its keys' sum.
    differences::<f64>(raw, last_keys.as_slice(), changed);
    spare.clear();
    for &i in changed.iter() {
        last_keys[i] = raw[i];
        let set = i % size;
        if !dirty[set] {
            dirty[set] = true;
            spare.push(set);
        }
    }
    for &set in spare.iter() {
        dirty[set] = false;
        let sum: f64 = raw[set..].iter().step_by(size).sum();
        let x = (2.0 * (sum - f64::from(sum as i32)) - 1.0) as f32;
        let square = x * x;
        weight[set] = inverse[set] * (1.0 - x * (linear + tail * square * square));
    }

    // Read from the cached trace with the closest weights, and write to the other.
    let [first, second] = traces;
    differences::<f32>(&weight[..], first.weight.as_slice(), changed);
    differences::<f32>(&weight[..], second.weight.as_slice(), spare);
    let (base, next) = if changed.len() <= spare.len() {
        (first, second)
    } else {
        std::mem::swap(&mut *changed, &mut *spare);
        (second, first)
    };

    // The first `limit` picks are certain to be those of the cached trace.
    let mut limit = if changed.len() > 64 { 0 } else { base.picks.len() };
    for &set in changed.iter() {
        limit = limit.min(base.step[set] as usize);
        if limit == 0 {
            break;
        }
        let w = weight[set];
        if w < base.weight[set] {
            continue;
        }
        for &e in &sets[set] {
            lost[base.when[e as usize] as usize] += price[e as usize];
        }
        let mut left = full_gain[set];
        let mut at = 0;
        while at < limit && left * w < base.tops[at] {
            left -= lost[at];
            at += 1;
        }
        limit = at;
        for &e in &sets[set] {
            lost[base.when[e as usize] as usize] = 0.0;
        }
    }
    if limit > 0 && limit == base.picks.len() {
        for &set in changed.iter() {
            base.weight[set] = weight[set];
        }
        out.extend_from_slice(&base.result);
        return;
    }

    // Restore the state after those picks.
    next.weight.copy_from_slice(&weight[..]);
    for &set in next.picks.iter() {
        next.step[set] = NONE;
    }
    next.picks.clear();
    next.picks.extend_from_slice(&base.picks[..limit]);
    next.tops.clear();
    next.tops.extend_from_slice(&base.tops[..limit]);
    for (at, &set) in base.picks[..limit].iter().enumerate() {
        next.step[set] = at as u32;
    }
    let bound = limit as u32;
    let mut open = 0_usize;
    for (to, &from) in next.when.iter_mut().zip(base.when.iter()) {
        *to = if from < bound { from } else { NONE };
        open += usize::from(from >= bound);
    }
    let from_zero = 2 * open < m;
    if from_zero {
        gain.fill(0.0);
    } else {
        gain.copy_from_slice(full_gain.as_slice());
    }
    spare.clear();
    spare.resize(m, 0);
    let mut listed = 0;
    for (e, &at) in next.when.iter().enumerate() {
        spare[listed] = e;
        listed += usize::from((at == NONE) == from_zero);
    }
    for &e in &spare[..listed] {
        let worth = if from_zero { price[e] } else { -price[e] };
        for &other in &rows[e] {
            gain[other as usize] += worth;
        }
    }

    // Construction: only adds.
    for at in limit..size {
        if open == 0 {
            break;
        }
        let Some(set) = top_subset(&gain[..], &weight[..]) else {
            break;
        };
        next.tops.push(gain[set] * weight[set]);
        next.picks.push(set);
        next.step[set] = at as u32;
        for &e in &sets[set] {
            let e = e as usize;
            if next.when[e] == NONE {
                next.when[e] = at as u32;
                open -= 1;
                let worth = price[e];
                for &other in &rows[e] {
                    gain[other as usize] -= worth;
                }
            }
        }
    }

    // What follows depends only on which subsets were picked, not on their order.
    next.result.clear();
    if next.picks.len() == base.picks.len() && next.picks.iter().all(|&set| base.step[set] != NONE)
    {
        next.result.extend_from_slice(&base.result);
        out.extend_from_slice(&next.result);
        return;
    }
    mask.fill(0);
    for &set in next.picks.iter() {
        mask[set / 64] |= 1_u64 << (set % 64);
    }
    chosen.clear();
    for (at, &word) in mask.iter().enumerate() {
        let mut bits = word;
        while bits != 0 {
            chosen.push(at * 64 + bits.trailing_zeros() as usize);
            bits &= bits - 1;
        }
    }
    cover.count.fill(0);
    cover.owner.fill(0);
    cover.unique.fill(0);
    cover.taken.fill(false);
    for &set in chosen.iter() {
        cover.taken[set] = true;
        for &e in &sets[set] {
            cover.count[e as usize] += 1;
            cover.owner[e as usize] ^= set as u32;
        }
    }
    for &set in chosen.iter() {
        let alone: u32 = sets[set].iter().map(|&e| u32::from(cover.count[e as usize] == 1)).sum();
        cover.unique[set] = alone;
    }

    // Prune, dearest first: only removes.
    for &set in chosen.iter() {
        if cover.unique[set] == 0 {
            cover.remove(set, &sets[set]);
        }
    }
    chosen.retain(|&set| cover.taken[set]);

    // List the subsets that could replace more than their own cost.
    saving.fill(0.0);
    candidates.clear();
    for &set in chosen.iter() {
        mask.fill(u64::MAX);
        mask[set / 64] ^= 1_u64 << (set % 64);
        let mut any = 0_u64;
        for &e in &sets[set] {
            let e = e as usize;
            if cover.count[e] == 1 {
                any = 0;
                for (word, &bits) in mask.iter_mut().zip(&row_bits[e * words..(e + 1) * words]) {
                    *word &= bits;
                    any |= *word;
                }
                if any == 0 {
                    break;
                }
            }
        }
        if any == 0 {
            continue;
        }
        for (at, &word) in mask.iter().enumerate() {
            let mut bits = word;
            while bits != 0 {
                let other = at * 64 + bits.trailing_zeros() as usize;
                bits &= bits - 1;
                let before = saving[other];
                saving[other] = before + cost[set];
                if before <= cost[other] && saving[other] > cost[other] {
                    candidates.push(other);
                }
            }
        }
    }
    candidates.sort_unstable_by(|&a, &b| (saving[b] - cost[b]).total_cmp(&(saving[a] - cost[a])));

    // One pass: add a listed subset, drop what it makes redundant, and undo if that isn't cheaper.
    for &set in candidates.iter() {
        if cover.taken[set] {
            continue;
        }
        cover.add(set, &sets[set]);
        spare.clear();
        spare.extend(chosen.iter().copied().filter(|&other| cover.unique[other] == 0));
        spare.sort_unstable();
        let mut saved = 0.0_f64;
        for &other in spare.iter() {
            if cover.unique[other] == 0 {
                cover.remove(other, &sets[other]);
                saved += cost[other];
            }
        }
        if saved > cost[set] {
            chosen.retain(|&other| cover.taken[other]);
            chosen.push(set);
        } else {
            for &other in spare.iter() {
                if !cover.taken[other] {
                    cover.add(other, &sets[other]);
                }
            }
            cover.remove(set, &sets[set]);
        }
    }

    next.result.extend(chosen.iter().map(|&set| ids[set]));
    out.extend_from_slice(&next.result);
}
