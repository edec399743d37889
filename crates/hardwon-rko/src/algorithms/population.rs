//! A population that is bred one generation at a time, in memory that it reuses.

use crate::Parameter;
use crate::context::Context;
use crate::keys::Solution;
use crate::meter::Stop;
use crate::random::Random;

pub(super) const SIZE: Parameter = Parameter::count("population", &[50.0, 30.0, 100.0]);

/// Large problems get smaller populations, down to a handful, so that memory stays modest.
const MOST_KEYS: usize = 1 << 17;
const SMALLEST: usize = 6;

/// The size that a population may have on this problem.
pub(super) fn affordable(size: f64, context: &Context) -> usize {
    (size as usize).min((MOST_KEYS / context.n_keys).max(SMALLEST))
}

/// Has `make` write the keys of each of `solutions[..count]`, and evaluates them. It goes batch by
/// batch, so that a limit is noticed without waiting for a whole generation.
pub(super) fn produce(
    context: &mut Context,
    solutions: &mut Vec<Solution>,
    count: usize,
    mut make: impl FnMut(usize, &mut [f64], &mut Random),
) -> Result<(), Stop> {
    for start in (0..count).step_by(context.stage.capacity) {
        let end = (start + context.stage.capacity).min(count);
        if solutions.len() < end {
            solutions.resize_with(end, || Solution::blank(context.n_keys));
        }
        for (number, solution) in solutions.iter_mut().enumerate().take(end).skip(start) {
            make(number, &mut solution.keys, &mut context.random);
        }
        context.evaluate_all(&mut solutions[start..end])?;
    }
    Ok(())
}

#[derive(Default)]
pub(super) struct Population {
    /// Best first. Those past `size` are spare memory.
    members: Vec<Solution>,
    size: usize,
    children: Vec<Solution>,
}

impl Population {
    pub fn members(&mut self) -> &mut [Solution] {
        &mut self.members[..self.size]
    }

    /// Keeps the best `survivors`, and fills up to `size` with children that `make` writes, given
    /// the child's number and the parents. The first generation is random.
    pub fn breed(
        &mut self,
        context: &mut Context,
        size: usize,
        survivors: usize,
        mut make: impl FnMut(usize, &mut [f64], &[Solution], &mut Random),
    ) -> Result<f64, Stop> {
        let parents = &self.members[..self.size];
        let survivors = survivors.min(parents.len()).min(size - 1);
        produce(
            context,
            &mut self.children,
            size - survivors,
            |number, child, random| match parents {
                [] => random.fill(child),
                _ => make(number, child, parents, random),
            },
        )?;
        if self.members.len() < size {
            self.members.resize_with(size, || Solution::blank(context.n_keys));
        }
        self.members[survivors..size].swap_with_slice(&mut self.children[..size - survivors]);
        self.size = size;
        self.sort();
        if context.pool.best_cost() < self.members[0].cost {
            context.pool.best(&mut self.members[size - 1]);
            self.sort();
        }
        context.pool.offer(&self.members[0].keys, self.members[0].cost);
        Ok(self.members[size / 2].cost)
    }

    pub fn sort(&mut self) {
        self.members().sort_unstable_by(|a, b| a.cost.total_cmp(&b.cost));
    }
}
