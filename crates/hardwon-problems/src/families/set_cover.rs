//! Set cover: total cost, the greedy by cost for each new element, and the optimum over subsets.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Problem;
use crate::Score;
use crate::api::SetCover;
use crate::score::Marks;

const MOST_ELEMENTS_FOR_EXACT: usize = 20;
const MOST_STEPS_FOR_EXACT: usize = 1 << 28;

impl Problem for SetCover {
    fn n_keys(&self) -> usize {
        self.subsets.len()
    }

    fn measure(&self, chosen: &[usize], covered: &mut Marks) -> Score {
        covered.clear();
        let (mut objective, mut uncovered) = (0.0, self.universe_size);
        for &subset in chosen {
            objective += self.costs[subset];
            uncovered -= self.subsets[subset]
                .iter()
                .map(|&element| usize::from(covered.insert(element)))
                .sum::<usize>();
        }
        Score { objective, violation: uncovered as f64 }
    }

    fn penalty(&self) -> f64 {
        2.0 * self.costs.iter().sum::<f64>() + 1.0
    }

    fn is_solvable(&self) -> bool {
        let all: Vec<usize> = (0..self.n_keys()).collect();
        self.measure(&all, &mut Marks::new(self.universe_size)).is_feasible()
    }

    fn baseline(&self) -> Vec<usize> {
        let mut covered = Marks::new(self.universe_size);
        let entry = |subset: usize, covered: &Marks| {
            let new =
                self.subsets[subset].iter().filter(|&&element| !covered.contains(element)).count();
            // Prices are never negative, so their bits sort as they do.
            (new > 0).then(|| Reverse(((self.costs[subset] / new as f64).to_bits(), subset)))
        };
        // Prices only rise, so an entry that is still right when it comes up is the cheapest.
        let mut queue: BinaryHeap<_> =
            (0..self.n_keys()).filter_map(|subset| entry(subset, &covered)).collect();
        let mut chosen = Vec::new();
        while let Some(queued @ Reverse((_, subset))) = queue.pop() {
            match entry(subset, &covered) {
                Some(current) if current == queued => {
                    chosen.push(subset);
                    self.subsets[subset].iter().for_each(|&element| _ = covered.insert(element));
                }
                current => queue.extend(current),
            }
        }
        chosen
    }

    fn exact(&self) -> Option<f64> {
        if self.universe_size > MOST_ELEMENTS_FOR_EXACT
            || self.n_keys() << self.universe_size > MOST_STEPS_FOR_EXACT
        {
            return None;
        }
        // The least cost to cover each set of elements, with the subsets so far.
        let mut least = vec![f64::INFINITY; 1 << self.universe_size];
        least[0] = 0.0;
        for (subset, cost) in self.subsets.iter().zip(&self.costs) {
            let bits = subset.iter().fold(0, |bits, element| bits | 1 << element);
            for set in 0..least.len() {
                least[set] = least[set].min(least[set & !bits] + cost);
            }
        }
        least.pop().filter(|cost| cost.is_finite())
    }
}
