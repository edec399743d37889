//! An instance of any family, with the trusted facts about it.

use crate::api::{Knapsack, LinearModel, Scheduling, SetCover, Tsp};
use crate::families::Problem;
use crate::{Family, Malformed, Score, Scorer, Sense};

/// One problem to solve. Readers and generators give only consistent ones.
///
/// A linear model's solutions are values, which [`linear`](crate::linear) scores. The methods here
/// that take or give indices panic for one.
#[derive(Clone, Debug, PartialEq)]
pub enum Instance {
    /// Items and a capacity.
    Knapsack(Knapsack),
    /// Jobs for one machine.
    Scheduling(Scheduling),
    /// Subsets of a universe.
    SetCover(SetCover),
    /// Cities.
    Tsp(Tsp),
    /// Variables, rows and an objective.
    LinearModel(LinearModel),
}

/// An objective to compare solutions with, where none was declared.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reference {
    /// The optimum.
    Exact(f64),
    /// The constructive baseline's.
    Constructive(f64),
}

impl Instance {
    /// Its family.
    pub fn family(&self) -> Family {
        match self {
            Self::Knapsack(_) => Family::Knapsack,
            Self::Scheduling(_) => Family::Scheduling,
            Self::SetCover(_) => Family::SetCover,
            Self::Tsp(_) => Family::Tsp,
            Self::LinearModel(_) => Family::LinearModel,
        }
    }

    /// The linear model, if it is one.
    pub fn model(&self) -> Option<&LinearModel> {
        if let Self::LinearModel(model) = self { Some(model) } else { None }
    }

    /// Which way its objective is better.
    pub fn sense(&self) -> Sense {
        Sense::maximize_if(
            self.model().map_or(self.family() == Family::Knapsack, |model| model.maximize),
        )
    }

    /// The number of items, jobs, subsets, cities or free variables, which is the number of keys.
    pub fn n_keys(&self) -> usize {
        self.model().map_or_else(|| self.problem().n_keys(), LinearModel::n_keys)
    }

    /// The highest cost that a feasible solution has in [`solve`](crate::solve). Any above it holds
    /// a penalty, and is no objective.
    pub fn worst_feasible_cost(&self) -> f64 {
        match self.model() {
            Some(model) => crate::linear::worst_cost(model),
            None if self.problem().is_solvable() => f64::INFINITY,
            None => f64::NEG_INFINITY,
        }
    }

    /// Checks and scores one solution. A [`Scorer`] does many without allocating.
    pub fn score(&self, solution: &[usize]) -> Result<Score, Malformed> {
        Scorer::new(self).score(solution)
    }

    /// The frozen constructive solution: greedy by ratio, apparent tardiness cost, least cost for
    /// each newly covered element, or nearest neighbour from the first city.
    pub fn baseline(&self) -> Vec<usize> {
        self.problem().baseline()
    }

    /// The optimum by dynamic programming, if the instance is small enough and has a solution.
    pub fn exact(&self) -> Option<f64> {
        self.problem().exact()
    }

    /// The optimum where it can be computed, else the baseline's objective if that is feasible.
    pub fn reference(&self) -> Option<Reference> {
        self.exact().map(Reference::Exact).or_else(|| {
            let score = self.score(&self.baseline()).ok().filter(Score::is_feasible)?;
            Some(Reference::Constructive(score.objective))
        })
    }

    #[inline]
    pub(crate) fn problem(&self) -> &dyn Problem {
        match self {
            Self::Knapsack(problem) => problem,
            Self::Scheduling(problem) => problem,
            Self::SetCover(problem) => problem,
            Self::Tsp(problem) => problem,
            Self::LinearModel(_) => panic!("a linear model's solutions are no indices"),
        }
    }
}
