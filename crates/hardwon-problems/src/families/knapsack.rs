//! Knapsack: total profit, the ratio greedy, and the optimum by lists of undominated packings.

use super::Problem;
use crate::Score;
use crate::api::Knapsack;
use crate::score::Marks;

/// Packings looked at, over all items, before the exact method gives up.
const MOST_PACKINGS: usize = 4_000_000;

/// A weight and a profit.
type Packing = (f64, f64);

impl Problem for Knapsack {
    fn n_keys(&self) -> usize {
        self.weights.len()
    }

    fn measure(&self, items: &[usize], _: &mut Marks) -> Score {
        let add = |(weight, profit), &item: &usize| {
            (weight + self.weights[item], profit + self.profits[item])
        };
        let (weight, objective) = items.iter().fold((0.0, 0.0), add);
        Score {
            objective,
            violation: if weight > self.limit() { weight - self.capacity } else { 0.0 },
        }
    }

    fn baseline(&self) -> Vec<usize> {
        let mut room = self.limit();
        let fits = |&item: &usize| {
            let fits = self.weights[item] <= room;
            room -= if fits { self.weights[item] } else { 0.0 };
            fits
        };
        self.by_ratio().into_iter().map(|item| item as usize).filter(fits).collect()
    }

    /// Starts from the greedy prefix and works outwards, in turn trying to add an item and to drop
    /// one, so that bounds soon end it. Unlike a table, it takes weights that aren't whole numbers.
    fn exact(&self) -> Option<f64> {
        let limit = self.limit();
        let item = |item: u32| (self.weights[item as usize], self.profits[item as usize]);
        let items: Vec<Packing> =
            self.by_ratio().into_iter().map(item).filter(|item| item.0 <= limit).collect();
        let (mut greedy, mut count) = ((0.0, 0.0), 0);
        while let Some(item) = items.get(count).filter(|item| greedy.0 + item.0 <= limit) {
            (greedy, count) = ((greedy.0 + item.0, greedy.1 + item.1), count + 1);
        }
        let weightless = items.partition_point(|item| item.0 == 0.0);
        let (mut packed, mut left_out) = (&items[weightless..count], &items[count..]);
        // Just under one, to allow for rounding in the bound.
        let least_gain = if items.iter().all(|item| item.1.fract() == 0.0) { 0.999 } else { 0.0 };

        let (mut packings, mut merged, mut best, mut work) = (vec![greedy], vec![], greedy.1, 0);
        for wants_to_add in [true, false].into_iter().cycle() {
            let change = if packed.is_empty() || wants_to_add && !left_out.is_empty() {
                left_out.split_off_first().copied()
            } else {
                packed.split_off_last().map(|item| (-item.0, -item.1))
            };
            let Some(change) = change.filter(|_| !packings.is_empty()) else { break };
            merge(&packings, change, &mut merged);
            let fitting = &merged[..merged.partition_point(|packing| packing.0 <= limit)];
            best = fitting.last().map_or(best, |packing| packing.1.max(best));

            let ratio = |item: &Packing| item.1 / item.0;
            let (to_fill, to_shed) =
                (left_out.first().map_or(0.0, ratio), packed.last().map_or(f64::INFINITY, ratio));
            packings.clear();
            packings.extend(merged.iter().filter(|&&(weight, profit)| {
                let rate = if weight <= limit { to_fill } else { to_shed };
                profit + (limit - weight) * rate > best + least_gain
            }));
            work += merged.len();
            if work > MOST_PACKINGS {
                return None;
            }
        }
        Some(best)
    }
}

/// Writes the undominated among `packings` with and without `change`. Both weight and profit rise
/// along each list.
fn merge(packings: &[Packing], change: Packing, merged: &mut Vec<Packing>) {
    merged.clear();
    let mut keep = |packing: Packing| {
        if merged.last().is_none_or(|last| packing.1 > last.1) {
            merged.pop_if(|last| last.0 == packing.0);
            merged.push(packing);
        }
    };
    let mut unchanged = packings.iter().copied().peekable();
    for changed in packings.iter().map(|packing| (packing.0 + change.0, packing.1 + change.1)) {
        while let Some(packing) = unchanged.next_if(|packing| packing.0 <= changed.0) {
            keep(packing);
        }
        keep(changed);
    }
    unchanged.for_each(keep);
}
