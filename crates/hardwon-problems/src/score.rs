//! Trusted scoring: checks the shape of a solution, and then measures it.

use crate::families::Problem;
use crate::{Instance, Sense};

/// What a well-formed solution is worth.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Score {
    /// Profit, weighted tardiness, cost, tour length or a model's objective.
    pub objective: f64,
    /// Excess weight, uncovered elements or the sum of what rows are broken by; 0 if the solution is feasible.
    pub violation: f64,
}

impl Score {
    /// Whether it breaks no constraint.
    pub fn is_feasible(&self) -> bool {
        self.violation == 0.0
    }

    /// What to call a search whose best has this score. It never claims optimality.
    pub fn status(&self) -> &'static str {
        if self.is_feasible() { "feasible" } else { "no_feasible_found" }
    }
}

/// A solution that has the wrong shape, and so no score.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Malformed {
    /// An index names nothing.
    #[error("index {index} is out of range; indices must be below {count}")]
    OutOfRange {
        /// The index.
        index: usize,
        /// The number of items, jobs, subsets or cities.
        count: usize,
    },
    /// An index comes twice.
    #[error("index {0} appears more than once")]
    Repeated(usize),
    /// An order leaves something out.
    #[error("index {0} is missing; every index must appear once")]
    Missing(usize),
    /// An assignment has too few or too many values.
    #[error("there are {given} values for {variables} variables; fixed ones need a value too")]
    Length {
        /// The number of values.
        given: usize,
        /// The number of variables.
        variables: usize,
    },
    /// A value is not finite, or not in its variable's domain.
    #[error("{0}")]
    OutsideDomain(String),
}

/// A set of small numbers that is emptied in constant time.
pub(crate) struct Marks {
    stamps: Vec<u32>,
    current: u32,
}

impl Marks {
    pub fn new(size: usize) -> Self {
        Self { stamps: vec![0; size], current: 1 }
    }

    pub fn clear(&mut self) {
        if self.current == u32::MAX {
            self.stamps.fill(0);
            self.current = 0;
        }
        self.current += 1;
    }

    /// Adds a number, and says whether it is new.
    #[inline]
    pub fn insert(&mut self, number: usize) -> bool {
        std::mem::replace(&mut self.stamps[number], self.current) != self.current
    }

    #[inline]
    pub fn contains(&self, number: usize) -> bool {
        self.stamps[number] == self.current
    }
}

/// Scores solutions of one instance, in time that follows the solution's size.
pub struct Scorer<'a> {
    problem: &'a dyn Problem,
    sense: Sense,
    count: usize,
    needs_all: bool,
    penalty: f64,
    marks: Marks,
}

impl<'a> Scorer<'a> {
    /// A scorer for this instance.
    pub fn new(instance: &'a Instance) -> Self {
        let (problem, count) = (instance.problem(), instance.n_keys());
        let elements =
            if let Instance::SetCover(cover) = instance { cover.universe_size } else { 0 };
        Self {
            problem,
            sense: instance.sense(),
            count,
            needs_all: matches!(instance, Instance::Scheduling(_) | Instance::Tsp(_)),
            penalty: problem.penalty(),
            marks: Marks::new(count.max(elements)),
        }
    }

    /// Checks and measures a solution.
    pub fn score(&mut self, solution: &[usize]) -> Result<Score, Malformed> {
        self.marks.clear();
        for &index in solution {
            if index >= self.count {
                return Err(Malformed::OutOfRange { index, count: self.count });
            }
            if !self.marks.insert(index) {
                return Err(Malformed::Repeated(index));
            }
        }
        if self.needs_all && solution.len() < self.count {
            return Err(Malformed::Missing(
                (0..self.count).take_while(|&index| self.marks.contains(index)).count(),
            ));
        }
        Ok(self.problem.measure(solution, &mut self.marks))
    }

    /// The number for a search to minimise. Every feasible solution beats every infeasible one.
    pub fn cost(&self, score: Score) -> f64 {
        match self.sense {
            _ if score.is_feasible() => self.sense.orient(score.objective),
            Sense::Maximize => self.penalty * score.violation,
            Sense::Minimize => self.penalty * score.violation + score.objective,
        }
    }
}
