//! Joins a decoder to the engine through trusted scoring, and checks what comes back.

use hardwon_rko::{Objective, Outcome, Search};

use crate::api::Keys;
use crate::linear::{Assignment, Effort, ModelSolved, construct};
use crate::{BuiltIn, Instance, Malformed, Score, Scorer, Sense};

/// An objective for the engine: decodes keys, then scores the solution.
///
/// A malformed solution ends the search with an error that holds its keys. Give those to
/// [`Decoding::solution`] to learn what was wrong.
pub struct Decoding<'a, D> {
    decode: D,
    wants_order: bool,
    scorer: Scorer<'a>,
    solution: Vec<usize>,
}

impl<'a, D: FnMut(Keys, &mut Vec<usize>)> Decoding<'a, D> {
    /// `decode` writes a solution of `instance` into an empty buffer.
    pub fn new(instance: &'a Instance, wants_order: bool, decode: D) -> Self {
        let solution = Vec::with_capacity(instance.n_keys());
        Self { decode, wants_order, scorer: Scorer::new(instance), solution }
    }

    /// The solution that these keys stand for, with its score.
    pub fn solution(&mut self, keys: Keys) -> Result<(&[usize], Score), Malformed> {
        self.solution.clear();
        (self.decode)(keys, &mut self.solution);
        Ok((&self.solution, self.scorer.score(&self.solution)?))
    }
}

impl<D: FnMut(Keys, &mut Vec<usize>)> Objective for Decoding<'_, D> {
    fn cost(&mut self, keys: hardwon_rko::Keys<'_>) -> f64 {
        let score = self.solution(Keys::new(keys.values(), keys.order())).map(|(_, score)| score);
        score.map_or(f64::NAN, |score| self.scorer.cost(score))
    }

    fn wants_order(&self) -> bool {
        self.wants_order
    }
}

/// A solution of any family.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[serde(untagged)]
pub enum Decisions {
    /// Indices from 0. Chosen items and subsets rise; a tour starts at city 0.
    Indices(Vec<usize>),
    /// A value for each variable of a linear model, in its order.
    Values(Vec<f64>),
}

/// The best solution of a search, scored afresh.
#[derive(Clone, Debug)]
pub struct Solved {
    /// The solution.
    pub solution: Decisions,
    /// Its score.
    pub score: Score,
    /// The engine's own report.
    pub outcome: Outcome,
}

/// Why there is no solution to show.
#[derive(Debug, thiserror::Error)]
pub enum SolveError {
    /// The search was set up wrongly, or failed.
    #[error(transparent)]
    Search(#[from] hardwon_rko::Error),
    /// The decoder wrote something that is no solution.
    #[error("the decoder's solution is malformed: {0}")]
    Malformed(#[from] Malformed),
}

/// Runs `search`, which must be over [`Instance::n_keys`] keys, with a built-in decoder.
///
/// It stops early at `target`, which is an objective and not a cost, and at an objective of zero
/// where that is the least possible. Where nothing can be feasible, it makes one evaluation.
pub fn solve(
    instance: &Instance,
    decoder: BuiltIn,
    search: Search<'_>,
    threads: usize,
    target: Option<f64>,
) -> Result<Solved, SolveError> {
    solve_with(instance, decoder, search, Effort { threads, target, ..Effort::default() })
}

/// The same as [`solve`], with a choice of how much a linear model is repaired.
pub fn solve_with(
    instance: &Instance,
    decoder: BuiltIn,
    search: Search<'_>,
    effort @ Effort { threads, target, .. }: Effort,
) -> Result<Solved, SolveError> {
    if let Some(model) = instance.model() {
        let ModelSolved { best_feasible, best_search, outcome } =
            construct(model, decoder, search, effort)?;
        let Assignment { values, score } = best_feasible.unwrap_or(best_search);
        return Ok(Solved { solution: Decisions::Values(values), score, outcome });
    }
    let sense = instance.sense();
    let search = search.target(match (sense, target) {
        _ if !instance.problem().is_solvable() => Some(f64::MAX),
        (Sense::Minimize, None | Some(..0.0)) => Some(0.0),
        _ => target.map(|target| sense.orient(target)),
    });
    let search = decoder.starts(instance).into_iter().fold(search, Search::warm_start);

    // The first thread to get here prepares, and the others copy its work.
    let prepared = std::sync::OnceLock::new();
    let decoding = || prepared.get_or_init(|| decoder.prepare(instance)).decoding();
    let outcome = search.minimize_parallel(threads, decoding)?;

    let mut solution = decoding().solution(Keys::new(&outcome.keys, &[]))?.0.to_vec();
    match instance {
        Instance::Knapsack(_) | Instance::SetCover(_) => solution.sort_unstable(),
        Instance::Scheduling(_) | Instance::LinearModel(_) => {}
        Instance::Tsp(_) => {
            let first = solution.iter().position(|&city| city == 0).unwrap_or(0);
            solution.rotate_left(first);
        }
    }
    Ok(Solved {
        score: instance.score(&solution)?,
        solution: Decisions::Indices(solution),
        outcome,
    })
}
