//! Key-guided construction that respects the rows, then at most one improving pass.

use crate::api::{Keys, LinearModel};

const EPS: f64 = 1e-9;
const NONE: usize = usize::MAX;
type Lines = Vec<Vec<(usize, f64)>>;

/// A decoder-wide setting in [0, 1), read from the lower digits of one key.
fn setting(keys: &[f64], which: usize) -> f64 {
    keys.get(which * keys.len() / 5).map_or(0.5, |key| (key * 8.0).fract())
}

/// Packs a priority and an index into one sortable word.
fn tag(priority: f64, index: usize) -> u64 {
    let bits = (priority as f32).to_bits();
    let bits = if (bits >> 31) == 1 { !bits } else { bits | 0x8000_0000 };
    ((bits as u64) << 32) | (index as u64)
}

fn untag(word: u64) -> usize {
    (word & 0xffff_ffff) as usize
}

fn whole(x: f64) -> bool {
    (x - x.round()).abs() < EPS
}

/// The longest move within `x`; a step of zero means a continuous variable.
fn room(x: f64, step: f64) -> f64 {
    if x <= 0.0 {
        0.0
    } else if step == 0.0 {
        x
    } else {
        ((x / step + 1e-7) as u64) as f64 * step
    }
}

// ---------- Set covering ----------

struct Cover {
    cols: Vec<Vec<usize>>,
    rows: Vec<Vec<(usize, f64)>>,
    cost: Vec<f64>,
    core: Vec<usize>,
    row_order: Vec<usize>,
    count: Vec<u32>,
    owner: Vec<usize>,
    sole: Vec<u32>,
    tally: Vec<u32>,
    on: Vec<bool>,
    list: Vec<usize>,
}

impl Cover {
    fn new(columns: &Lines, cost: &[f64], m: usize) -> Cover {
        let n = columns.len();
        let cols: Vec<Vec<usize>> =
            columns.iter().map(|c| c.iter().map(|e| e.0).collect()).collect();
        let mut rows: Lines = vec![Vec::new(); m];
        for j in 0..n {
            for &r in &cols[j] {
                rows[r].push((j, cost[j] / cols[j].len() as f64));
            }
        }
        let mut core: Vec<usize> = Vec::new();
        for row in rows.iter_mut() {
            row.sort_by(|a, b| a.1.total_cmp(&b.1));
            core.extend(row.iter().take(5).map(|e| e.0));
        }
        core.sort_by(|&a, &b| cost[a].total_cmp(&cost[b]).then(a.cmp(&b)));
        core.dedup();
        let hard: Vec<f64> =
            rows.iter().map(|row| row.get(1).map_or(f64::INFINITY, |e| e.1)).collect();
        let mut row_order: Vec<usize> = (0..m).collect();
        row_order.sort_by(|&a, &b| hard[b].total_cmp(&hard[a]));
        Cover {
            cols,
            rows,
            cost: cost.to_vec(),
            core,
            row_order,
            count: vec![0; m],
            owner: vec![0; m],
            sole: vec![0; n],
            tally: vec![0; n],
            on: vec![false; n],
            list: Vec::new(),
        }
    }

    fn add(&mut self, j: usize) {
        self.on[j] = true;
        for &r in &self.cols[j] {
            if self.count[r] == 0 {
                self.sole[j] += 1;
            } else if self.count[r] == 1 {
                self.sole[self.owner[r]] -= 1;
            }
            self.count[r] += 1;
            self.owner[r] ^= j;
        }
    }

    /// Removes a redundant column.
    fn remove(&mut self, j: usize) {
        self.on[j] = false;
        for &r in &self.cols[j] {
            self.count[r] -= 1;
            self.owner[r] ^= j;
            if self.count[r] == 1 {
                self.sole[self.owner[r]] += 1;
            }
        }
    }

    fn build(&mut self, keys: &[f64]) {
        self.count.fill(0);
        self.owner.fill(0);
        self.sole.fill(0);
        self.on.fill(false);
        let mut list = std::mem::take(&mut self.list);
        list.clear();
        let noise = 0.8 + 1.5 * setting(keys, 0);
        for i in 0..self.row_order.len() {
            let r = self.row_order[i];
            if self.count[r] > 0 {
                continue;
            }
            let (mut pick, mut best) = (NONE, f64::INFINITY);
            for &(j, ratio) in &self.rows[r] {
                if ratio >= best {
                    break;
                }
                let factor = 1.0 + noise * keys[j];
                if ratio * factor >= best {
                    continue;
                }
                let fresh = self.cols[j].iter().filter(|&&q| self.count[q] == 0).count();
                let score = self.cost[j] * factor / fresh as f64;
                if score < best {
                    best = score;
                    pick = j;
                }
            }
            if pick != NONE {
                self.add(pick);
                list.push(pick);
            }
        }
        // Remove-only steps.
        list.retain(|&j| self.sole[j] == 0);
        list.sort_by(|&a, &b| self.cost[b].total_cmp(&self.cost[a]));
        for &j in &list {
            if self.sole[j] == 0 {
                self.remove(j);
            }
        }
        // One pass: bring a column in when it frees dearer ones.
        for i in 0..self.core.len() {
            let j = self.core[i];
            if self.on[j] {
                continue;
            }
            list.clear();
            let mut hope = 0.0;
            for &r in &self.cols[j] {
                if self.count[r] == 1 {
                    let k = self.owner[r];
                    self.tally[k] += 1;
                    if self.tally[k] == self.sole[k] {
                        hope += self.cost[k];
                        list.push(k);
                    }
                }
            }
            for &r in &self.cols[j] {
                if self.count[r] == 1 {
                    self.tally[self.owner[r]] = 0;
                }
            }
            let price = self.cost[j] + if keys[j] < 0.3 { -EPS } else { EPS };
            if list.is_empty() || hope < price {
                continue;
            }
            self.add(j);
            let mut saved = 0.0;
            for &k in &list {
                if self.sole[k] == 0 {
                    self.remove(k);
                    saved += self.cost[k];
                }
            }
            if saved < price {
                for &k in &list {
                    if !self.on[k] {
                        self.add(k);
                    }
                }
                self.remove(j);
            }
        }
        self.list = list;
    }
}

// ---------- Binary models where every gain only uses up slack ----------

struct Pack {
    base: Vec<f64>,
    target: Vec<(usize, f64)>,
    cols: Lines,
    start: Vec<f64>,
    slack: Vec<f64>,
    score: Vec<f64>,
    noise: f64,
    order: Vec<u64>,
    cover: Option<Cover>,
}

impl Pack {
    fn new(model: &LinearModel, cost: &[f64]) -> Option<Pack> {
        let n = model.free.len();
        let mut base: Vec<f64> = model.variables.iter().map(|v| v.lower).collect();
        let mut slot = vec![NONE; base.len()];
        let mut target: Vec<(usize, f64)> = Vec::new();
        let mut gain: Vec<f64> = Vec::new();
        for (k, &j) in model.free.iter().enumerate() {
            let v = &model.variables[j];
            if !v.integer || v.upper - v.lower != 1.0 || !whole(v.lower) || cost[j] == 0.0 {
                return None;
            }
            slot[j] = k;
            base[j] = if cost[j] > 0.0 { v.upper } else { v.lower };
            target.push((j, if cost[j] > 0.0 { v.lower } else { v.upper }));
            gain.push(cost[j].abs());
        }
        let mut cols: Lines = vec![Vec::new(); n];
        let mut start: Vec<f64> = Vec::new();
        let (mut unit, mut covering) = (true, true);
        let mut uses: Vec<(usize, f64)> = Vec::new();
        for r in 0..model.row_lower.len() {
            let line = model.rows.line(r);
            let act: f64 = line.iter().map(|&(j, a)| a * base[j]).sum();
            for (sign, side) in [(1.0f64, model.row_upper[r]), (-1.0f64, model.row_lower[r])] {
                if !side.is_finite() {
                    continue;
                }
                let slack = sign * (side - act);
                uses.clear();
                for &(j, a) in line {
                    if slot[j] != NONE && a != 0.0 {
                        uses.push((slot[j], -sign * a * cost[j].signum()));
                    }
                }
                let total: f64 = uses.iter().map(|e| e.1.max(0.0)).sum();
                if total <= slack + EPS {
                    continue;
                }
                if slack < -EPS || uses.iter().any(|e| e.1 < 0.0) {
                    return None;
                }
                unit &= uses.iter().all(|e| e.1 == 1.0);
                covering &= (total - slack - 1.0).abs() < EPS;
                for &(k, a) in &uses {
                    cols[k].push((start.len(), a));
                }
                start.push(slack + EPS);
            }
        }
        let score: Vec<f64> = (0..n)
            .map(|k| {
                let weight: f64 = cols[k].iter().map(|&(r, a)| a / start[r].max(EPS)).sum();
                ((weight + 1e-12) / gain[k]).ln()
            })
            .collect();
        // Rows of two are conflicts, which the packing order handles well.
        let entries: usize = cols.iter().map(|c| c.len()).sum();
        let cover = if unit && covering && entries > 2 * start.len() {
            Some(Cover::new(&cols, &gain, start.len()))
        } else {
            None
        };
        let noise = if unit {
            0.7
        } else if n < 80 {
            0.4
        } else {
            0.1
        };
        let slack = start.clone();
        Some(Pack { base, target, cols, start, slack, score, noise, order: Vec::new(), cover })
    }

    fn build(&mut self, keys: &[f64], out: &mut Vec<f64>) {
        out.extend_from_slice(&self.base);
        if let Some(cover) = self.cover.as_mut() {
            cover.build(keys);
            for (&(j, value), &on) in self.target.iter().zip(cover.on.iter()) {
                if !on {
                    out[j] = value;
                }
            }
            return;
        }
        let g = setting(keys, 0);
        let noise = self.noise * (1.0 + 4.0 * g * g);
        self.order.clear();
        for (k, &score) in self.score.iter().enumerate() {
            self.order.push(tag(score + noise * keys[k], k));
        }
        self.order.sort_unstable();
        self.slack.copy_from_slice(&self.start);
        let slack = &mut self.slack;
        for &word in &self.order {
            let k = untag(word);
            if self.cols[k].iter().all(|&(r, a)| a <= slack[r]) {
                for &(r, a) in &self.cols[k] {
                    slack[r] -= a;
                }
                let (j, value) = self.target[k];
                out[j] = value;
            }
        }
    }
}

// ---------- Any other model ----------

struct Net {
    rows: Lines,
    cols: Lines,
    step: Vec<f64>,
    reach: Vec<f64>,
}

/// Current domains, and each row's slack below its upper and above its lower side.
#[derive(Clone)]
struct Domains {
    lo: Vec<f64>,
    hi: Vec<f64>,
    up: Vec<f64>,
    down: Vec<f64>,
    waiting: Vec<bool>,
    queue: Vec<usize>,
}

impl Domains {
    /// Shrinks a domain. Only fixing a variable, which happens once, schedules its rows.
    fn narrow(&mut self, net: &Net, j: usize, l: f64, h: f64) {
        let l = if h - l < EPS { h } else { l };
        let (dl, dh) = (l - self.lo[j], self.hi[j] - h);
        self.lo[j] = l;
        self.hi[j] = h;
        for &(r, a) in &net.cols[j] {
            if a > 0.0 {
                self.up[r] -= a * dl;
                self.down[r] -= a * dh;
            } else {
                self.up[r] += a * dh;
                self.down[r] += a * dl;
            }
            if l == h && !self.waiting[r] && self.up[r].min(self.down[r]) < net.reach[r] {
                self.waiting[r] = true;
                self.queue.push(r);
            }
        }
    }

    /// The part of an open variable's domain that one row allows.
    fn allowed(&self, net: &Net, j: usize, r: usize, a: f64) -> (f64, f64) {
        let (lo, hi) = (self.lo[j], self.hi[j]);
        let (rise, fall) =
            if a > 0.0 { (self.up[r], self.down[r]) } else { (self.down[r], self.up[r]) };
        let size = a.abs();
        let span = size * (hi - lo) - EPS;
        let h = if span > rise { hi.min(lo + room(rise / size, net.step[j])) } else { hi };
        let l = if span > fall { lo.max(hi - room(fall / size, net.step[j])) } else { lo };
        (l, h)
    }

    fn look(&mut self, net: &Net, r: usize) {
        for &(j, a) in &net.rows[r] {
            if self.hi[j] > self.lo[j] {
                let (l, h) = self.allowed(net, j, r, a);
                if l > self.lo[j] || h < self.hi[j] {
                    self.narrow(net, j, l, h);
                }
            }
        }
    }
}

struct General {
    net: Net,
    root: Domains,
    now: Domains,
    free: Vec<usize>,
    cost: Vec<f64>,
    lower: Vec<f64>,
    upper: Vec<f64>,
    group: Vec<usize>,
    single: Vec<bool>,
    price: Vec<f64>,
    weight: Vec<f64>,
    rank: Vec<f64>,
    sweep: Vec<usize>,
    top: Vec<(f64, f64)>,
    holder: Vec<usize>,
    wish: Vec<f64>,
    act: Vec<f64>,
    order: Vec<u64>,
}

/// Centres values within their groups and scales them to a mean deviation of one.
fn standardize(values: &mut [f64], group: &[usize], groups: usize) {
    let mut sums = vec![(0.0f64, 0.0f64); groups];
    for (j, &g) in group.iter().enumerate() {
        if g != NONE {
            sums[g].0 += values[j];
            sums[g].1 += 1.0;
        }
    }
    let (mut spread, mut count) = (0.0f64, 0.0f64);
    for (j, &g) in group.iter().enumerate() {
        if g != NONE {
            values[j] -= sums[g].0 / sums[g].1;
            spread += values[j].abs();
            count += 1.0;
        }
    }
    let scale = if spread > EPS { count / spread } else { 0.0 };
    for value in values.iter_mut() {
        *value *= scale;
    }
}

fn apply(act: &mut [f64], col: &[(usize, f64)], delta: f64) {
    for &(r, a) in col {
        act[r] += a * delta;
    }
}

impl General {
    fn new(model: &LinearModel, cost: Vec<f64>) -> General {
        let (n, m) = (model.variables.len(), model.row_lower.len());
        let mut lo: Vec<f64> = model.variables.iter().map(|v| v.lower).collect();
        let mut hi = lo.clone();
        let mut step = vec![0.0f64; n];
        for &j in &model.free {
            let v = &model.variables[j];
            hi[j] = v.upper;
            if v.integer {
                lo[j] = v.lower.ceil();
                hi[j] = v.upper.floor().max(lo[j]);
                step[j] = 1.0;
            }
        }
        // Fixed variables move into the sides.
        let mut lower = model.row_lower.clone();
        let mut upper = model.row_upper.clone();
        let mut rows: Lines = vec![Vec::new(); m];
        let mut cols: Lines = vec![Vec::new(); n];
        for r in 0..m {
            for &(j, a) in model.rows.line(r) {
                if hi[j] <= lo[j] {
                    lower[r] -= a * lo[j];
                    upper[r] -= a * lo[j];
                } else if a != 0.0 {
                    rows[r].push((j, a));
                    cols[j].push((r, a));
                }
            }
        }
        // A lone fractional coefficient in a whole equation forces a coarser step.
        for r in 0..m {
            if lower[r] != upper[r] || !whole(lower[r]) || rows[r].iter().any(|e| step[e.0] == 0.0)
            {
                continue;
            }
            let odd: Vec<(usize, f64)> = rows[r].iter().copied().filter(|e| !whole(e.1)).collect();
            if odd.len() == 1 && step[odd[0].0] == 1.0 {
                let (j, a) = odd[0];
                if let Some(q) = (2..=100i32).map(|q| q as f64).find(|&q| whole(a * q)) {
                    let (l, h) = ((lo[j] / q).ceil() * q, (hi[j] / q).floor() * q);
                    if l <= h {
                        lo[j] = l;
                        hi[j] = h;
                        step[j] = q;
                    }
                }
            }
        }
        let mut up = upper.clone();
        let mut down: Vec<f64> = lower.iter().map(|&side| -side).collect();
        for r in 0..m {
            for &(j, a) in &rows[r] {
                up[r] -= (a * lo[j]).min(a * hi[j]);
                down[r] += (a * lo[j]).max(a * hi[j]);
            }
        }
        let mut net = Net { rows, cols, step, reach: vec![0.0; m] };
        let mut root = Domains { lo, hi, up, down, waiting: vec![false; m], queue: Vec::new() };
        // One sweep over the rows tightens the bounds.
        for r in 0..m {
            root.look(&net, r);
        }
        root.queue.clear();
        root.waiting.fill(false);

        let mut group = vec![NONE; n];
        let mut single: Vec<bool> = Vec::new();
        let mut shares = vec![0.0f64; n];
        let mut weight = vec![0.0f64; n];
        let mut bulk = vec![1e-6f64; n];
        for r in 0..m {
            let open: Vec<(usize, f64)> =
                net.rows[r].iter().copied().filter(|e| root.hi[e.0] > root.lo[e.0]).collect();
            let (mut reach, mut largest) = (0.0f64, 0.0f64);
            for &(j, a) in &open {
                reach = reach.max(a.abs() * (root.hi[j] - root.lo[j]));
                largest = largest.max(a.abs());
            }
            net.reach[r] = reach - EPS;
            for &(j, a) in &open {
                bulk[j] += a.abs() / largest;
            }
            if open.len() < 2 {
                continue;
            }
            let first = open[0].1;
            if lower[r] == upper[r] && open.iter().all(|e| e.1 == first) {
                // An amount to share out: members take what they can, best first.
                let amount = (if first > 0.0 { root.up[r] } else { root.down[r] }) / first.abs();
                for &(j, _) in &open {
                    shares[j] += 1.0;
                    if group[j] == NONE {
                        group[j] = single.len();
                    }
                }
                single
                    .push((amount - 1.0).abs() < EPS && open.iter().all(|e| net.step[e.0] == 1.0));
            } else if open.len() > 2 {
                for &(j, a) in &open {
                    let slack = if a > 0.0 { root.up[r] } else { root.down[r] };
                    weight[j] += a.abs() / slack.max(a.abs() * 1e-3);
                }
            }
        }
        let groups = single.len();
        let mut price: Vec<f64> = (0..n).map(|j| cost[j] / shares[j].max(1.0)).collect();
        standardize(&mut price, &group, groups);
        standardize(&mut weight, &group, groups);

        let mut sweep: Vec<usize> = (0..n).filter(|&j| root.hi[j] > root.lo[j]).collect();
        let merit: Vec<f64> = (0..n).map(|j| cost[j].abs() / bulk[j]).collect();
        let mut sorted: Vec<f64> =
            sweep.iter().filter(|&&j| group[j] == NONE).map(|&j| merit[j]).collect();
        sorted.sort_by(|a, b| b.total_cmp(a));
        let rank: Vec<f64> = merit
            .iter()
            .map(|&v| sorted.partition_point(|&s| s > v) as f64 / sorted.len().max(1) as f64)
            .collect();
        let place = |j: usize| -> (u8, f64) {
            if net.step[j] == 0.0 {
                (0, -cost[j].abs())
            } else if group[j] != NONE {
                (1, cost[j])
            } else {
                (2, -cost[j].abs())
            }
        };
        sweep.sort_by(|&a, &b| {
            let (p, q) = (place(a), place(b));
            p.0.cmp(&q.0).then(p.1.total_cmp(&q.1))
        });
        let now = root.clone();
        General {
            net,
            root,
            now,
            free: model.free.clone(),
            cost,
            lower,
            upper,
            group,
            single,
            price,
            weight,
            rank,
            sweep,
            top: vec![(0.0, 0.0); groups],
            holder: vec![NONE; groups],
            wish: vec![0.0; n],
            act: vec![0.0; m],
            order: Vec::new(),
        }
    }

    /// Turns the keys into an order and a wished position in each domain.
    fn plan(&mut self, keys: &[f64]) {
        let greed_int = 1.0 - 0.97 * setting(keys, 0).powi(2);
        let greed_real = 1.0 - 0.97 * setting(keys, 1).powi(2);
        let caution = 3.0 * setting(keys, 2).powi(2);
        let noise = 0.3 + 5.0 * setting(keys, 3).powi(3);
        let plain_tier = if setting(keys, 4) < 0.5 { 0.0 } else { 2.0 };
        self.order.clear();
        self.top.fill((f64::INFINITY, f64::INFINITY));
        for (&j, &key) in self.free.iter().zip(keys.iter()) {
            if self.root.hi[j] <= self.root.lo[j] {
                continue;
            }
            let g = self.group[j];
            if g != NONE {
                let score = self.price[j] + caution * self.weight[j] + noise * key;
                self.wish[j] = score;
                let (best, second) = self.top[g];
                self.top[g] = (best.min(score), second.min(best.max(score)));
                continue;
            }
            let (greed, tier) =
                if self.net.step[j] == 0.0 { (greed_real, 4.0) } else { (greed_int, plain_tier) };
            let priority = if key < greed {
                self.wish[j] = 0.0;
                0.6 * key / greed + 0.4 * self.rank[j]
            } else {
                let t = ((key - greed) / (1.0 - greed).max(EPS)).max(EPS);
                self.wish[j] = t;
                0.6 * (1.0 - t) + 0.4 * (1.0 - self.rank[j])
            };
            self.order.push(tag(tier + priority, j));
        }
        if self.top.is_empty() {
            self.order.sort_unstable();
            return;
        }
        for &j in &self.sweep {
            let g = self.group[j];
            if g != NONE {
                let (best, second) = self.top[g];
                let rival = if second.is_finite() { second } else { best };
                let regret = self.wish[j] - 0.95 * rival;
                let tier = if self.net.step[j] == 0.0 { 3.5 } else { 1.5 };
                self.order.push(tag(tier + 0.5 * regret / (1.0 + regret.abs()), j));
            }
        }
        self.order.sort_unstable();
    }

    /// Fixes every variable exactly once, and never takes a choice back.
    fn construct(&mut self) {
        let net = &self.net;
        let now = &mut self.now;
        now.lo.copy_from_slice(&self.root.lo);
        now.hi.copy_from_slice(&self.root.hi);
        now.up.copy_from_slice(&self.root.up);
        now.down.copy_from_slice(&self.root.down);
        for &word in &self.order {
            let j = untag(word);
            let (mut l, mut h) = (now.lo[j], now.hi[j]);
            if h <= l {
                continue;
            }
            for &(r, a) in &net.cols[j] {
                let (p, q) = now.allowed(net, j, r, a);
                l = l.max(p);
                h = h.min(q);
            }
            let value = if l >= h || self.group[j] != NONE {
                h
            } else {
                let (t, step) = (self.wish[j], net.step[j]);
                let away = if t == 0.0 {
                    0.0
                } else if step == 0.0 {
                    1.5 * t * (h - l)
                } else {
                    (t * (h - l) / step).ceil() * step
                };
                if self.cost[j] < 0.0 { (h - away).max(l) } else { (l + away).min(h) }
            };
            now.narrow(net, j, value, value);
            // Forward check: at most one look per row of each newly fixed variable.
            let mut head = 0;
            while head < now.queue.len() {
                let r = now.queue[head];
                head += 1;
                now.look(net, r);
                now.waiting[r] = false;
            }
            now.queue.clear();
        }
    }

    /// One pass, with one move per variable, that makes no row worse.
    fn improve(&mut self, x: &mut [f64]) {
        let net = &self.net;
        let (lo, hi) = (&self.root.lo, &self.root.hi);
        let (lower, upper) = (&self.lower, &self.upper);
        let act = &mut self.act;
        act.fill(0.0);
        self.holder.fill(NONE);
        for j in 0..x.len() {
            if x[j] != 0.0 {
                apply(act, &net.cols[j], x[j]);
            }
            if self.group[j] != NONE && x[j] > lo[j] {
                self.holder[self.group[j]] = j;
            }
        }
        for &j in &self.sweep {
            let g = self.group[j];
            if g != NONE && self.single[g] && self.holder[g] != NONE {
                let k = self.holder[g];
                if self.cost[j] < self.cost[k] && x[j] + 1.0 <= hi[j] && x[k] - 1.0 >= lo[k] {
                    apply(act, &net.cols[j], 1.0);
                    apply(act, &net.cols[k], -1.0);
                    let fits = net.cols[j]
                        .iter()
                        .chain(net.cols[k].iter())
                        .all(|&(r, _)| act[r] <= upper[r] + EPS && act[r] >= lower[r] - EPS);
                    if fits {
                        x[j] += 1.0;
                        x[k] -= 1.0;
                        self.holder[g] = j;
                    } else {
                        apply(act, &net.cols[j], -1.0);
                        apply(act, &net.cols[k], 1.0);
                    }
                }
                continue;
            }
            let step = net.step[j];
            let (mut rise, mut fall) = (hi[j] - x[j], x[j] - lo[j]);
            let (mut need_rise, mut need_fall) = (0.0f64, 0.0f64);
            for &(r, a) in &net.cols[j] {
                let inverse = 1.0 / a.abs();
                let (p, q) = ((upper[r] - act[r]) * inverse, (act[r] - lower[r]) * inverse);
                let (p, q) = if a > 0.0 { (p, q) } else { (q, p) };
                rise = rise.min(p);
                fall = fall.min(q);
                need_fall = need_fall.max(-p);
                need_rise = need_rise.max(-q);
                if rise <= 0.0 && fall <= 0.0 {
                    break;
                }
            }
            let (rise, fall) = (room(rise, step), room(fall, step));
            let enough = |need: f64| -> f64 {
                if step == 0.0 { need } else { (need / step - 1e-7).ceil() * step }
            };
            let delta = if self.cost[j] < 0.0 && rise > 0.0 {
                rise
            } else if self.cost[j] > 0.0 && fall > 0.0 {
                -fall
            } else if need_rise > EPS {
                rise.min(enough(need_rise))
            } else if need_fall > EPS {
                -(fall.min(enough(need_fall)))
            } else {
                0.0
            };
            if delta != 0.0 {
                x[j] += delta;
                apply(act, &net.cols[j], delta);
            }
        }
    }
}

/// The constructor that fits the model, with its scratch space.
pub struct State {
    pack: Option<Pack>,
    general: Option<General>,
    bounds: Vec<(f64, f64)>,
}

/// Chooses the constructor: for pure covering and packing, or for any model.
pub fn prepare(model: &LinearModel) -> State {
    let sign = if model.maximize { -1.0 } else { 1.0 };
    let cost: Vec<f64> = model.objective.iter().map(|&c| sign * c).collect();
    let pack = Pack::new(model, &cost);
    let general = if pack.is_none() { Some(General::new(model, cost)) } else { None };
    let bounds = model.variables.iter().map(|v| (v.lower, v.upper)).collect();
    State { pack, general, bounds }
}

/// Gives a value for every variable. A fixed one has no key.
pub fn decode(keys: Keys, state: &mut State, out: &mut Vec<f64>) {
    let keys: &[f64] = &keys[..];
    if let Some(pack) = state.pack.as_mut() {
        pack.build(keys, out);
    } else if let Some(general) = state.general.as_mut() {
        general.plan(keys);
        general.construct();
        out.extend_from_slice(&general.now.lo);
        general.improve(out);
        for (value, &(lower, upper)) in out.iter_mut().zip(state.bounds.iter()) {
            *value = (*value).max(lower).min(upper);
        }
    }
}
