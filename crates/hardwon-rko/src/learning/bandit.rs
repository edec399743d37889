//! Picks among a fixed set of moves, favouring those that have lately gained most for a try.

use crate::random::Random;

const SLOTS: usize = 256;
/// Every arm is credited with this much at the average rate, so that bad luck doesn't bury it.
const PRIOR_GAIN: f64 = 0.5;
/// Gains are rare late in a search, so old ones are mostly forgotten as new ones come in.
const REMEMBERED_GAIN: f64 = 500.0;
const RETENTION: f64 = 0.997;

pub(crate) struct Bandit<const ARMS: usize> {
    /// What a try of each arm costs, where an ordinary one costs 1.
    prices: [f64; ARMS],
    gains: [f64; ARMS],
    tries: [f64; ARMS],
    /// Each arm fills a share of the slots, so a pick is one look-up.
    slots: [u8; SLOTS],
}

impl<const ARMS: usize> Bandit<ARMS> {
    pub fn new(prices: [f64; ARMS]) -> Self {
        let mut bandit = Self { prices, gains: [0.0; ARMS], tries: [0.0; ARMS], slots: [0; SLOTS] };
        bandit.rebalance();
        bandit
    }

    #[inline]
    pub fn pick(&mut self, random: &mut Random) -> usize {
        let arm = usize::from(self.slots[random.below(SLOTS)]);
        self.tries[arm] += 1.0;
        arm
    }

    #[inline]
    pub fn reward(&mut self, arm: usize, gain: f64) {
        self.gains[arm] += gain;
    }

    /// Deals the slots anew, and forgets a little of what was seen.
    pub fn rebalance(&mut self) {
        let (gains, tries) = (self.gains.iter().sum::<f64>(), self.tries.iter().sum::<f64>());
        let prior_tries = PRIOR_GAIN * (tries + 1.0) / (gains + 1e-9);
        // A dear arm starts out behind, but can earn its place like any other.
        let rate = |arm: usize| {
            (self.gains[arm] + PRIOR_GAIN / self.prices[arm]) / (self.tries[arm] + prior_tries)
        };
        let rates: [f64; ARMS] = std::array::from_fn(|arm| rate(arm).powi(2));
        let total: f64 = rates.iter().sum();
        let (mut filled, mut share) = (0, 0.0);
        for (arm, rate) in rates.iter().enumerate() {
            share += rate / total;
            let end = arm + 1 + (share * (SLOTS - ARMS) as f64).round() as usize;
            self.slots[filled..end].fill(arm as u8);
            filled = end;
        }
        let retained = (REMEMBERED_GAIN / gains).min(RETENTION);
        self.gains.iter_mut().chain(&mut self.tries).for_each(|seen| *seen *= retained);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bandit_follows_the_arm_that_pays_even_when_that_changes() {
        let (mut bandit, mut random) = (Bandit::new([1.0; 8]), Random::new(0, 0));
        for paying in [2, 6] {
            let mut hits = 0;
            for _ in 0..150 {
                hits = (0..200).filter(|_| bandit.pick(&mut random) == paying).count();
                bandit.reward(paying, hits as f64 / 10.0);
                bandit.rebalance();
            }
            assert!(hits > 140, "arm {paying} got {hits} of 200 picks");
        }
    }
}
