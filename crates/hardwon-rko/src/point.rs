//! A key vector that is edited in place, where each move is then kept or undone.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::Keys;
use crate::order::{self, Order};

/// More single edits than this in one move are cheaper to follow with one sort.
const FOLLOWED_EDITS: usize = 48;

/// Tells a copy which point it was taken from.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct PointId(u64);

pub(crate) struct Point {
    /// The cost of the keys as last committed.
    pub cost: f64,
    id: PointId,
    keys: Vec<f64>,
    order: Option<Order>,
    /// The pending move, as indices with their former keys.
    undo: Vec<(u32, f64)>,
    /// Indices changed since the last [`Point::update_copy`]. Full means "any of them".
    changed: Vec<u32>,
    /// Whether the copy already holds the pending move.
    pending_is_copied: bool,
    /// Scratch for interval moves when no order is kept.
    inside: Vec<u32>,
}

impl Point {
    pub fn new(n_keys: usize, keeps_order: bool) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        Self {
            cost: f64::INFINITY,
            id: PointId(NEXT_ID.fetch_add(1, Ordering::Relaxed)),
            keys: vec![0.0; n_keys],
            order: keeps_order.then(|| Order::new(n_keys)),
            undo: Vec::with_capacity(2 * n_keys + 8),
            changed: Vec::with_capacity(n_keys / 4 + 1),
            pending_is_copied: false,
            inside: vec![0; if keeps_order { 0 } else { n_keys }],
        }
    }

    #[inline]
    pub fn keys(&self) -> &[f64] {
        &self.keys
    }

    /// The keys as an objective sees them.
    #[inline(always)]
    pub fn view(&mut self) -> Keys<'_> {
        let order = self.order.as_mut().map_or(&[][..], |order| {
            order.refresh(&self.keys);
            order.indices()
        });
        Keys { values: &self.keys, order }
    }

    /// Replaces every key, for good.
    pub fn rewrite(&mut self, write: impl FnOnce(&mut [f64])) {
        write(&mut self.keys);
        self.undo.clear();
        self.changed.resize(self.changed.capacity(), 0);
        if let Some(order) = &mut self.order {
            order.invalidate();
            order.commit(&self.keys);
        }
    }

    /// Becomes another solution, for good. The closer that is, the less it costs.
    pub fn load(&mut self, keys: &[f64], cost: f64) {
        for (index, &key) in keys.iter().enumerate() {
            if self.undo.len() >= FOLLOWED_EDITS {
                self.rewrite(|own| own.copy_from_slice(keys));
                break;
            }
            if key != self.keys[index] {
                self.set(index, key);
            }
        }
        self.commit(cost);
    }

    #[inline(always)]
    pub fn set(&mut self, index: usize, key: f64) {
        if let Some(order) = &mut self.order {
            if self.undo.len() < FOLLOWED_EDITS {
                order.relocate(&self.keys, index, key);
            } else {
                order.invalidate();
            }
        }
        self.write(index, key);
    }

    #[inline(always)]
    pub fn swap(&mut self, a: usize, b: usize) {
        let (key_a, key_b) = (self.keys[a], self.keys[b]);
        if self.order.as_mut().is_none_or(|order| order.try_swap(&self.keys, a, b)) {
            self.write(a, key_b);
            self.write(b, key_a);
        } else {
            self.set(a, key_b);
            self.set(b, key_a);
        }
    }

    /// Mirrors the keys inside an interval, which for a sorting decoder is a 2-opt move.
    pub fn reverse(&mut self, low: f64, high: f64) {
        self.map_interval(low, high, |key| low + high - key, |indices, _| indices.reverse());
    }

    /// Exchanges the parts of an interval below and above `pivot`: a block changes its place.
    pub fn rotate(&mut self, low: f64, pivot: f64, high: f64) {
        self.map_interval(
            low,
            high,
            |key| key + if key < pivot { high - pivot } else { low - pivot },
            |indices, keys| {
                let below = indices.partition_point(|&index| keys[index as usize] < pivot);
                indices.rotate_left(below);
            },
        );
    }

    /// Keeps the pending move, which gave `cost`.
    #[inline(always)]
    pub fn commit(&mut self, cost: f64) {
        self.cost = cost;
        if !std::mem::take(&mut self.pending_is_copied) {
            self.note_pending();
        }
        self.undo.clear();
        if let Some(order) = &mut self.order {
            order.commit(&self.keys);
        }
    }

    #[inline(always)]
    pub fn undo(&mut self) {
        if std::mem::take(&mut self.pending_is_copied) {
            self.note_pending();
        }
        for &(index, key) in self.undo.iter().rev() {
            self.keys[index as usize] = key;
        }
        self.undo.clear();
        if let Some(order) = &mut self.order {
            order.undo();
        }
    }

    /// Makes `copy` equal to the keys. If it last came from this point, only changes are written,
    /// so that recording a new best doesn't cost time in proportion to the number of keys.
    /// The pending move must next be committed or undone as it stands.
    #[inline]
    pub fn update_copy(&mut self, copy: &mut [f64], source: &mut PointId) {
        if *source == self.id && self.changed.len() < self.changed.capacity() {
            let mut update = |index: u32| copy[index as usize] = self.keys[index as usize];
            self.changed.iter().for_each(|&index| update(index));
            self.undo.iter().for_each(|&(index, _)| update(index));
        } else {
            copy.copy_from_slice(&self.keys);
        }
        *source = self.id;
        self.changed.clear();
        self.pending_is_copied = true;
    }

    #[inline]
    fn write(&mut self, index: usize, key: f64) {
        self.undo.push((index as u32, std::mem::replace(&mut self.keys[index], key)));
    }

    #[inline]
    fn note_pending(&mut self) {
        let room = self.changed.capacity() - self.changed.len();
        if room > 0 {
            self.changed.extend(self.undo.iter().take(room).map(|&(index, _)| index));
        }
    }

    fn map_interval(
        &mut self,
        low: f64,
        high: f64,
        map: impl Fn(f64) -> f64,
        rearrange: impl Fn(&mut [u32], &[f64]),
    ) {
        let keeps_order = self.order.is_some();
        let indices = if let Some(order) = &mut self.order {
            let indices = order.interval(&self.keys, low, high);
            rearrange(indices, &self.keys);
            indices
        } else {
            // A branch here would be mispredicted for every other key.
            let mut count = 0;
            for (index, &key) in self.keys.iter().enumerate() {
                self.inside[count] = index as u32;
                count += usize::from((key >= low) & (key <= high));
            }
            &mut self.inside[..count]
        };
        self.undo.extend(indices.iter().map(|&index| {
            let key = &mut self.keys[index as usize];
            (index, std::mem::replace(key, map(*key).clamp(low, high)))
        }));
        if keeps_order {
            // One pass finds it sorted already, unless there are ties.
            order::sort(indices, &self.keys);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn the_order_the_undo_and_the_copy_stay_exact_through_any_edits_even_with_ties() {
        let mut random = Random::new(1, 0);
        for (n, levels) in [(1, 4), (7, 4), (60, 16), (200, 1 << 40)] {
            let (mut kept, mut plain) = (Point::new(n, true), Point::new(n, false));
            let (mut copy, mut source) = (vec![0.0; n], PointId::default());
            for _ in 0..2_000 {
                let before = kept.keys().to_vec();
                for _ in 0..[1, 1, 2, 3, 70][random.below(5)] {
                    let (kind, [a, b]) = (random.below(4), random.two_below(n));
                    let mut at = [0; 3].map(|_| random.below(levels) as f64 / levels as f64);
                    at.sort_by(f64::total_cmp);
                    for point in [&mut kept, &mut plain] {
                        match kind {
                            0 => point.set(a, at[b % 3]),
                            1 => point.swap(a, b),
                            2 => point.reverse(at[0], at[2]),
                            _ => point.rotate(at[0], at[1], at[2]),
                        }
                    }
                }
                let mut sorted: Vec<u32> = (0..n as u32).collect();
                sorted.sort_by(|&a, &b| plain.keys[a as usize].total_cmp(&plain.keys[b as usize]));
                assert_eq!(kept.keys(), plain.keys());
                assert_eq!(kept.view().order(), sorted);
                if random.chance(0.3) {
                    kept.update_copy(&mut copy, &mut source);
                    assert_eq!(copy, kept.keys());
                }
                if random.chance(0.5) {
                    kept.commit(0.0);
                    plain.commit(0.0);
                } else {
                    kept.undo();
                    plain.undo();
                    assert_eq!(kept.keys(), before);
                }
            }
        }
    }
}
