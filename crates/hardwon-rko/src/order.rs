//! The sorted order of a key vector, kept up to date through edits and their undoing.

use std::ops::Range;

/// Keys are never negative, so their bits sort as they do.
#[inline]
fn rank_of(key: f64, index: u32) -> u128 {
    u128::from(key.to_bits()) << 32 | u128::from(index)
}

/// Sorts `indices` by rising key, ties by index.
pub(crate) fn sort(indices: &mut [u32], keys: &[f64]) {
    indices.sort_unstable_by_key(|&index| rank_of(keys[index as usize], index));
}

pub(crate) struct Order {
    indices: Vec<u32>,
    /// The order before the pending edits. It differs from `indices` only inside `touched`.
    committed: Vec<u32>,
    touched: Range<usize>,
    /// Set once so much has changed that one sort is cheaper than following each edit.
    stale: bool,
}

impl Order {
    pub fn new(n_keys: usize) -> Self {
        let indices: Vec<u32> = (0..n_keys as u32).collect();
        Self { committed: indices.clone(), indices, touched: 0..0, stale: false }
    }

    pub fn indices(&self) -> &[u32] {
        &self.indices
    }

    /// Gives up following edits until the next [`Order::refresh`].
    pub fn invalidate(&mut self) {
        self.stale = true;
        self.touched = 0..self.indices.len();
    }

    #[inline]
    pub fn refresh(&mut self, keys: &[f64]) {
        if std::mem::take(&mut self.stale) {
            sort(&mut self.indices, keys);
        }
    }

    /// Moves `index` to where it belongs once its key is `key`. Call it before the key changes.
    pub fn relocate(&mut self, keys: &[f64], index: usize, key: f64) {
        if self.stale {
            return;
        }
        let from = self.place(keys, keys[index], index as u32);
        let to = self.place(keys, key, index as u32);
        if to > from {
            self.indices.copy_within(from + 1..to, from);
            self.indices[to - 1] = index as u32;
            self.touch(from..to);
        } else {
            self.indices.copy_within(to..from, to + 1);
            self.indices[to] = index as u32;
            self.touch(to..from + 1);
        }
    }

    /// Exchanges two indices whose keys are about to be swapped. Declines if a tie is involved.
    pub fn try_swap(&mut self, keys: &[f64], a: usize, b: usize) -> bool {
        if self.stale {
            return true;
        }
        let [p, q] = [a, b].map(|index| self.place(keys, keys[index], index as u32));
        let key_at = |place: usize| self.indices.get(place).map(|&index| keys[index as usize]);
        let tied = |p: usize| key_at(p) == key_at(p + 1) || key_at(p) == key_at(p.wrapping_sub(1));
        if tied(p) || tied(q) {
            return false;
        }
        self.indices.swap(p, q);
        self.touch(p.min(q)..p.max(q) + 1);
        true
    }

    /// The indices whose keys lie in `low..=high`, for the caller to rearrange.
    pub fn interval(&mut self, keys: &[f64], low: f64, high: f64) -> &mut [u32] {
        self.refresh(keys);
        let places = self.place(keys, low, 0)..self.place(keys, high, u32::MAX);
        self.touch(places.clone());
        &mut self.indices[places]
    }

    pub fn commit(&mut self, keys: &[f64]) {
        self.refresh(keys);
        let touched = std::mem::take(&mut self.touched);
        self.committed[touched.clone()].copy_from_slice(&self.indices[touched]);
    }

    pub fn undo(&mut self) {
        self.stale = false;
        let touched = std::mem::take(&mut self.touched);
        self.indices[touched.clone()].copy_from_slice(&self.committed[touched]);
    }

    #[inline]
    fn place(&self, keys: &[f64], key: f64, index: u32) -> usize {
        let sought = rank_of(key, index);
        self.indices.partition_point(|&other| rank_of(keys[other as usize], other) < sought)
    }

    fn touch(&mut self, places: Range<usize>) {
        self.touched = if self.touched.is_empty() {
            places
        } else {
            self.touched.start.min(places.start)..self.touched.end.max(places.end)
        };
    }
}
