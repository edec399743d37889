//! Greedy edge construction with keys as city penalties, then two bounded passes.

use crate::api::{Keys, Nearby, Tsp};
use std::collections::BTreeMap;

/// Neighbours tried for the first and the second new edge of a move.
const WIDE: usize = 12;
const NARROW: usize = 6;
/// Neighbours that give candidate edges to the construction.
pub const GREEDY: usize = 6;

#[derive(Clone)]
struct Metric<'a> {
    instance: &'a Tsp,
    n: usize,
    matrix: Vec<f32>,
    k: usize,
    near: Vec<(f32, u32)>,
}

impl Metric<'_> {
    #[inline(always)]
    fn d(&self, a: usize, b: usize) -> f32 {
        match self.matrix.get(a * self.n + b) {
            Some(&value) => value,
            None => self.instance.distances.get(a.min(b) as _, a.max(b) as _) as f32,
        }
    }

    #[inline(always)]
    fn neighbours(&self, city: usize, count: usize) -> &[(f32, u32)] {
        let start = city * self.k;
        &self.near[start..start + count.min(self.k)]
    }
}

/// Disjoint paths that grow into a tour.
#[derive(Clone)]
struct Paths {
    degree: Vec<u8>,
    other: Vec<usize>,
    adjacent: Vec<[usize; 2]>,
}

impl Paths {
    #[inline(always)]
    fn link(&mut self, a: usize, b: usize) {
        self.adjacent[a][(self.degree[a] & 1) as usize] = b;
        self.adjacent[b][(self.degree[b] & 1) as usize] = a;
        self.degree[a] += 1;
        self.degree[b] += 1;
        let (x, y) = (self.other[a], self.other[b]);
        self.other[x] = y;
        self.other[y] = x;
    }

    /// The closest end of another path.
    fn closest(&self, m: &Metric, ends: &[usize], a: usize) -> (f32, usize) {
        let own = self.other[a];
        let mut best = (f32::INFINITY, usize::MAX);
        for &b in ends {
            if b != a && b != own {
                let d = m.d(a, b);
                if d < best.0 || best.1 == usize::MAX {
                    best = (d, b);
                }
            }
        }
        best
    }
}

#[derive(Clone)]
struct Tour {
    city: Vec<u32>,
    position: Vec<u32>,
}

impl Tour {
    #[inline(always)]
    fn step(&self, c: usize, forward: bool) -> usize {
        let n = self.city.len();
        let p = self.position[c] as usize + if forward { 1 } else { n - 1 };
        self.city[if p >= n { p - n } else { p }] as usize
    }

    /// Steps from `a` to `b` in the given direction.
    #[inline(always)]
    fn offset(&self, a: usize, b: usize, forward: bool) -> usize {
        let (p, q) = (self.position[a] as usize, self.position[b] as usize);
        let (p, q) = if forward { (p, q) } else { (q, p) };
        if q >= p { q - p } else { q + self.city.len() - p }
    }

    /// Reverses the path from `b` to `c` that leads away from `a`.
    fn flip(&mut self, a: usize, b: usize, c: usize) {
        let n = self.city.len();
        let (from, to) = if self.step(a, true) == b { (b, c) } else { (c, b) };
        let mut i = self.position[from] as usize;
        let mut j = self.position[to] as usize;
        let mut length = self.offset(from, to, true) + 1;
        if 2 * length > n {
            (i, j) = ((j + 1) % n, (i + n - 1) % n);
            length = n - length;
        }
        for _ in 0..length / 2 {
            let (x, y) = (self.city[i], self.city[j]);
            self.city[i] = y;
            self.city[j] = x;
            self.position[y as usize] = i as u32;
            self.position[x as usize] = j as u32;
            i = if i + 1 == n { 0 } else { i + 1 };
            j = if j == 0 { n - 1 } else { j - 1 };
        }
    }

    /// Applies the best move at `t2`, if any, and returns the cities it touched.
    /// Every move that is looked at is charged to `budget`.
    fn improve(&mut self, m: &Metric, t2: usize, budget: &mut usize) -> Option<[usize; 6]> {
        let mut best = 0.0f32;
        let mut kind = 0u8;
        let mut chosen = [0usize; 6];
        for forward in [true, false] {
            let t1 = self.step(t2, !forward);
            let after = self.step(t2, forward);
            let d12 = m.d(t2, t1);
            best = best.max(d12 * 1e-5);
            for &(d23, t3) in m.neighbours(t2, WIDE) {
                let g1 = d12 - d23;
                if g1 <= 0.0 || *budget < 1 + 3 * NARROW {
                    break;
                }
                let t3 = t3 as usize;
                if t3 == t1 || t3 == after {
                    continue;
                }
                let span = self.offset(t2, t3, forward);

                // A reversal, alone or with a second one.
                let t4 = self.step(t3, !forward);
                let open = g1 + m.d(t3, t4);
                let gain = open - m.d(t1, t4);
                *budget -= 1;
                if gain > best {
                    (best, kind, chosen) = (gain, 1, [t1, t2, t3, t4, t3, t4]);
                }
                for &(d45, t5) in m.neighbours(t4, NARROW) {
                    let g2 = open - d45;
                    if g2 <= 0.0 {
                        break;
                    }
                    let t5 = t5 as usize;
                    if t5 == t3 || t5 == t1 {
                        continue;
                    }
                    let inside = self.offset(t2, t5, forward) < span;
                    let t6 = self.step(t5, inside == forward);
                    if t6 == t4 {
                        continue;
                    }
                    *budget -= 1;
                    let gain = g2 + m.d(t5, t6) - m.d(t1, t6);
                    if gain > best {
                        (best, kind, chosen) = (gain, 2, [t1, t2, t3, t4, t5, t6]);
                    }
                }

                // Two adjacent segments swapped, or each reversed in place.
                let t4 = self.step(t3, forward);
                let open = g1 + m.d(t3, t4);
                for &(d45, t5) in m.neighbours(t4, NARROW) {
                    let g2 = open - d45;
                    if g2 <= 0.0 {
                        break;
                    }
                    let t5 = t5 as usize;
                    if self.offset(t2, t5, forward) >= span {
                        continue;
                    }
                    *budget -= 2;
                    let t6 = self.step(t5, forward);
                    let gain = g2 + m.d(t5, t6) - m.d(t1, t6);
                    if gain > best {
                        (best, kind, chosen) = (gain, 3, [t1, t2, t3, t4, t5, t6]);
                    }
                    if t5 != t2 {
                        let t6 = self.step(t5, !forward);
                        let gain = g2 + m.d(t5, t6) - m.d(t1, t6);
                        if gain > best {
                            (best, kind, chosen) = (gain, 4, [t1, t2, t3, t4, t5, t6]);
                        }
                    }
                }
            }
        }
        let [t1, _, t3, t4, t5, t6] = chosen;
        match kind {
            0 => return None,
            1 => self.flip(t1, t2, t4),
            2 => {
                self.flip(t1, t2, t4);
                self.flip(t1, t4, t6);
            }
            3 => {
                self.flip(t1, t2, t3);
                self.flip(t1, t3, t6);
                self.flip(t3, t5, t2);
            }
            _ => {
                self.flip(t1, t2, t6);
                self.flip(t2, t5, t3);
            }
        }
        Some(chosen)
    }
}

/// Instance tables and scratch space.
#[derive(Clone)]
pub struct State<'a> {
    metric: Metric<'a>,
    edges: Vec<(u32, u32, f32)>,
    incident: Vec<Vec<u32>>,
    scale: Vec<f32>,
    penalty: Vec<f32>,
    stale: Vec<bool>,
    fresh: Vec<u64>,
    order: Vec<u64>,
    merged: Vec<u64>,
    taken: Vec<u64>,
    paths: Paths,
    tour: Tour,
    ends: Vec<usize>,
    stack: Vec<usize>,
    seen: Vec<bool>,
    dirty: Vec<bool>,
    memo: BTreeMap<Vec<u64>, Vec<u32>>,
}

/// Builds the distance table, the neighbour lists and the candidate edges.
pub fn prepare(instance: &Tsp) -> State<'_> {
    let n = instance.distances.cities();
    let mut matrix: Vec<f32> = Vec::new();
    if n <= 1200 {
        matrix.resize(n * n, 0.0);
        for a in 0..n {
            for b in a + 1..n {
                let d = instance.distances.get(a as _, b as _) as f32;
                matrix[a * n + b] = d;
                matrix[b * n + a] = d;
            }
        }
    }
    let k = WIDE.min(n.saturating_sub(1));
    let mut metric = Metric { instance, n, matrix, k, near: Vec::with_capacity(n * k) };
    let mut scale = vec![0.0f32; n];
    let mut pairs: Vec<(u32, u32)> = Vec::new();
    if n > 3 {
        let cities: Vec<u32> = (0..n as u32).collect();
        let index = Nearby::new(&instance.distances, &cities);
        let mut found: Vec<(f64, u32)> = Vec::new();
        let mut row: Vec<(f32, u32)> = Vec::new();
        for (a, scale) in scale.iter_mut().enumerate() {
            found.clear();
            index.nearest(a as _, (k + 1) as _, &mut found);
            row.clear();
            for &(_, b) in &found {
                if b as usize != a {
                    row.push((metric.d(a, b as usize), b));
                }
            }
            if row.len() < k {
                row.clear();
                row.extend((0..n).filter(|&b| b != a).map(|b| (metric.d(a, b), b as u32)));
            }
            row.sort_unstable_by(|x, y| x.0.total_cmp(&y.0).then(x.1.cmp(&y.1)));
            metric.near.extend_from_slice(&row[..k]);
            *scale = (row[0].0 + row[1].0 + row[2].0) / 3.0;
            for &(_, b) in &row[..GREEDY.min(k)] {
                pairs.push((b.min(a as u32), b.max(a as u32)));
            }
        }
    }
    pairs.sort_unstable();
    pairs.dedup();
    let mut incident: Vec<Vec<u32>> = vec![Vec::new(); n];
    let mut edges = Vec::with_capacity(pairs.len());
    for (e, &(a, b)) in pairs.iter().enumerate() {
        incident[a as usize].push(e as u32);
        incident[b as usize].push(e as u32);
        edges.push((a, b, metric.d(a as usize, b as usize)));
    }
    State {
        metric,
        edges,
        incident,
        scale,
        penalty: vec![f32::NAN; n],
        stale: vec![false; pairs.len()],
        fresh: Vec::new(),
        order: Vec::new(),
        merged: Vec::new(),
        taken: vec![0; pairs.len() / 64 + 1],
        paths: Paths { degree: vec![0; n], other: vec![0; n], adjacent: vec![[0; 2]; n] },
        tour: Tour { city: vec![0; n], position: vec![0; n] },
        ends: Vec::new(),
        stack: Vec::new(),
        seen: vec![false; n],
        dirty: vec![false; n],
        memo: BTreeMap::new(),
    }
}

/// Sorts the edges by penalised length and then index, redoing only those that changed.
fn order_edges(keys: &[f64], s: &mut State) {
    s.fresh.clear();
    for (c, &key) in keys.iter().enumerate() {
        let penalty = s.scale[c] * (0.9 * key as f32 - 0.75);
        if penalty != s.penalty[c] {
            s.penalty[c] = penalty;
            for &e in &s.incident[c] {
                if !s.stale[e as usize] {
                    s.stale[e as usize] = true;
                    s.fresh.push(e as u64);
                }
            }
        }
    }
    for entry in s.fresh.iter_mut() {
        let (a, b, d) = s.edges[*entry as usize];
        let bits = (d + s.penalty[a as usize] + s.penalty[b as usize]).to_bits();
        let rank = if bits >> 31 == 1 { !bits } else { bits | 0x8000_0000 };
        *entry |= (rank as u64) << 32;
    }
    s.fresh.sort_unstable();
    s.merged.clear();
    let mut next = 0;
    for &entry in &s.order {
        if s.stale[entry as u32 as usize] {
            continue;
        }
        while next < s.fresh.len() && s.fresh[next] < entry {
            s.merged.push(s.fresh[next]);
            next += 1;
        }
        s.merged.push(entry);
    }
    s.merged.extend_from_slice(&s.fresh[next..]);
    std::mem::swap(&mut s.order, &mut s.merged);
    for &entry in &s.fresh {
        s.stale[entry as u32 as usize] = false;
    }
}

/// Builds the tour that the keys describe.
pub fn decode(keys: Keys, s: &mut State, out: &mut Vec<usize>) {
    let n = s.metric.n;
    if n <= 3 {
        out.extend(0..n);
        return;
    }
    order_edges(&keys[..], s);

    // Take the candidate edges greedily.
    s.paths.degree.fill(0);
    for (c, other) in s.paths.other.iter_mut().enumerate() {
        *other = c;
    }
    s.taken.fill(0);
    let mut pieces = n;
    for &entry in &s.order {
        let e = entry as u32 as usize;
        let (a, b, _) = s.edges[e];
        let (a, b) = (a as usize, b as usize);
        if (s.paths.degree[a] | s.paths.degree[b]) < 2 && s.paths.other[a] != b {
            s.paths.link(a, b);
            s.taken[e / 64] |= 1u64 << (e % 64);
            pieces -= 1;
        }
    }

    // Everything below depends only on the set of edges taken.
    if let Some(known) = s.memo.get(&s.taken) {
        out.extend(known.iter().map(|&c| c as usize));
        return;
    }

    // Join mutually closest path ends; these steps only add edges.
    s.ends.clear();
    for c in 0..n {
        if s.paths.degree[c] < 2 {
            s.ends.push(c);
        }
    }
    s.stack.clear();
    s.stack.extend((0..n).rev());
    for _ in 1..pieces {
        let mut a = s.ends[0];
        let (mut length, mut b) = s.paths.closest(&s.metric, &s.ends, a);
        for _ in 0..s.ends.len() {
            let (d, c) = s.paths.closest(&s.metric, &s.ends, b);
            if d >= length {
                break;
            }
            (a, b, length) = (b, c, d);
        }
        s.paths.link(a, b);
        s.stack.extend([a, b]);
        let degree = &s.paths.degree;
        s.ends.retain(|&c| degree[c] < 2);
    }
    let (a, b) = (s.ends[0], s.ends[1]);
    s.paths.link(a, b);
    s.stack.extend([a, b]);

    let mut previous = s.paths.adjacent[0][0].max(s.paths.adjacent[0][1]);
    let mut current = 0usize;
    for p in 0..n {
        s.tour.city[p] = current as u32;
        s.tour.position[current] = p as u32;
        let [x, y] = s.paths.adjacent[current];
        (previous, current) = (current, x ^ y ^ previous);
    }

    // Two passes. Each visits a city at most once and looks at no more than n² + n moves.
    // The first starts at the joins; the second starts at the cities the first left changed.
    s.dirty.fill(false);
    for pass in 0..2 {
        if pass == 1 {
            for c in (0..n).rev() {
                if s.dirty[c] {
                    s.stack.push(c);
                }
            }
        }
        s.seen.fill(false);
        let mut budget = n * n + n;
        while let Some(c) = s.stack.pop() {
            if s.seen[c] {
                continue;
            }
            s.seen[c] = true;
            s.dirty[c] = false;
            if let Some(touched) = s.tour.improve(&s.metric, c, &mut budget) {
                for t in touched {
                    s.dirty[t] = true;
                    if !s.seen[t] {
                        s.stack.push(t);
                    }
                }
            }
        }
    }

    out.extend(s.tour.city.iter().map(|&c| c as usize));
    if s.memo.len() * n > 1_000_000 {
        s.memo.clear();
    }
    s.memo.insert(s.taken.clone(), s.tour.city.clone());
}
