//! The elite pool, through which algorithms and threads share their best solutions.

use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::keys::Solution;
use crate::random::Random;

pub(crate) struct Pool {
    capacity: usize,
    /// Best first. No two have the same cost, since those mostly decode to the same solution.
    members: Mutex<Vec<Solution>>,
}

impl Pool {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, members: Mutex::new(Vec::with_capacity(capacity)) }
    }

    /// Admits a solution if there is room or it beats the worst member.
    pub fn offer(&self, keys: &[f64], cost: f64) {
        let mut members = self.members();
        let place = members.partition_point(|member| member.cost < cost);
        if place == self.capacity || members.get(place).is_some_and(|member| member.cost == cost) {
            return;
        }
        if members.len() < self.capacity {
            members.push(Solution::blank(keys.len()));
        }
        members[place..].rotate_right(1);
        members[place].assign(keys, cost);
    }

    /// Copies out the best member. The driver fills the pool before any algorithm starts.
    pub fn best(&self, out: &mut Solution) {
        let best = &self.members()[0];
        out.assign(&best.keys, best.cost);
    }

    pub fn best_cost(&self) -> f64 {
        self.members()[0].cost
    }

    /// Copies out any member.
    pub fn sample(&self, random: &mut Random, out: &mut Solution) {
        let members = self.members();
        let member = &members[random.below(members.len())];
        out.assign(&member.keys, member.cost);
    }

    fn members(&self) -> MutexGuard<'_, Vec<Solution>> {
        self.members.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pool_keeps_the_best_distinct_costs_with_their_keys() {
        let pool = Pool::new(3);
        for cost in [5.0, 2.0, 5.0, 9.0, 7.0, 2.0, 1.0, 8.0] {
            pool.offer(&[cost / 10.0], cost);
        }
        let members: Vec<_> = pool.members().iter().map(|m| (m.keys[0], m.cost)).collect();
        assert_eq!(members, [(0.1, 1.0), (0.2, 2.0), (0.5, 5.0)]);
    }
}
