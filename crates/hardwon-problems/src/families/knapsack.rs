//! Knapsack: total profit, the ratio greedy, and the optimum by lists of undominated packings.

use super::Problem;
use crate::Score;
use crate::api::Knapsack;
use crate::score::Marks;

/// Packings looked at, over all items, before the exact method gives up.
const MOST_PACKINGS: usize = 20_000_000;
const LONGEST_LIST: usize = 1 << 20;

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

    /// Unlike a table over capacities, this also takes weights that aren't whole numbers.
    fn exact(&self) -> Option<f64> {
        // Both weight and profit rise along the list.
        let mut packings = vec![(0.0, 0.0)];
        let mut work = 0;
        for (weight, profit) in self.weights.iter().zip(&self.profits) {
            let extended = packings
                .iter()
                .map(|packing: &(f64, f64)| (packing.0 + weight, packing.1 + profit));
            let extended: Vec<_> =
                extended.take_while(|packing| packing.0 <= self.limit()).collect();
            packings.extend(extended);
            // The stable sort sees two sorted runs, and merges them.
            packings.sort_by(|a, b| a.0.total_cmp(&b.0).then(b.1.total_cmp(&a.1)));
            packings.dedup_by(|heavier, lighter| heavier.1 <= lighter.1);
            work += packings.len();
            if work > MOST_PACKINGS || packings.len() > LONGEST_LIST {
                return None;
            }
        }
        packings.last().map(|packing| packing.1)
    }
}
