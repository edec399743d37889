//! Joins a constructor to the engine through trusted repair and scoring.

use std::sync::{Mutex, OnceLock};

use hardwon_rko::{Error, Outcome, Search};

use super::{DEFAULT_SWEEPS, MOST_SWEEPS, ModelScorer};
use crate::api::{Keys, LinearModel};
use crate::decoders::{linear_model, seed};
use crate::{BuiltIn, Score, Sense, SolveError};

/// A value for every variable, and what they are worth.
#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    /// In the model's order, after repair.
    pub values: Vec<f64>,
    /// From a check of those very values, with no construction or repair.
    pub score: Score,
}

/// What a search of a model found. Neither assignment is claimed to be optimal.
#[derive(Clone, Debug)]
pub struct ModelSolved {
    /// The best that breaks no row, if there was any.
    pub best_feasible: Option<Assignment>,
    /// The best by the search's own cost, which holds a penalty.
    pub best_search: Assignment,
    /// The engine's own report.
    pub outcome: Outcome,
}

/// What a search of a model takes, beside the engine's settings.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// Threads to search on.
    pub threads: usize,
    /// A feasible objective that is good enough.
    pub target: Option<f64>,
    /// The most sweeps of continuous repair for each assignment.
    pub repair_sweeps: u32,
}

impl Default for Effort {
    fn default() -> Self {
        Self { threads: 1, target: None, repair_sweeps: DEFAULT_SWEEPS }
    }
}

/// The least and the greatest cost within the domains.
fn cost_range(model: &LinearModel) -> (f64, f64) {
    let orient = |value| Sense::maximize_if(model.maximize).orient(value);
    let constant = orient(model.objective_constant);
    let terms = model.variables.iter().zip(&model.objective);
    terms.fold((constant, constant), |(least, most), (domain, &coefficient)| {
        let (a, b) = (orient(coefficient * domain.lower), orient(coefficient * domain.upper));
        (least + a.min(b), most + a.max(b))
    })
}

/// What any broken row adds to the cost, and what each unit of violation adds again. It puts every
/// feasible assignment before every infeasible one.
fn penalty(model: &LinearModel) -> f64 {
    let (least, most) = cost_range(model);
    2.0 * (most - least + 1e-6 * most.abs()) + 1.0
}

/// Feasible costs are below this, and infeasible ones above.
pub(crate) fn worst_cost(model: &LinearModel) -> f64 {
    cost_range(model).0 + 0.75 * penalty(model)
}

/// Runs `search`, which must be over the model's keys, with a built-in constructor.
pub fn construct(
    model: &LinearModel,
    constructor: BuiltIn,
    search: Search<'_>,
    effort: Effort,
) -> Result<ModelSolved, SolveError> {
    if constructor == BuiltIn::Seed {
        let mapper = |keys: Keys, out: &mut Vec<f64>| seed::linear_model::decode(keys, model, out);
        return construct_with(model, || mapper, search, effort);
    }
    let prepared = OnceLock::new();
    let make = || {
        let mut prepared = prepared.get_or_init(|| linear_model::prepare(model)).clone();
        move |keys: Keys, out: &mut Vec<f64>| linear_model::decode(keys, &mut prepared, out)
    };
    // Keys of one half leave the greedy rule as it is.
    construct_with(model, make, search.warm_start(vec![0.5; model.n_keys()]), effort)
}

/// The same with a trusted constructor, which writes the full assignment into an empty buffer.
/// Each thread gets one from `make`. A malformed assignment ends the search.
pub fn construct_with<C: FnMut(Keys, &mut Vec<f64>)>(
    model: &LinearModel,
    make: impl Fn() -> C + Sync,
    search: Search<'_>,
    Effort { threads, target, repair_sweeps }: Effort,
) -> Result<ModelSolved, SolveError> {
    if !(1..=MOST_SWEEPS).contains(&repair_sweeps) {
        return Err(Error::Settings(format!("use 1 to {MOST_SWEEPS} repair sweeps")).into());
    }
    let (sense, penalty) = (Sense::maximize_if(model.maximize), penalty(model));
    // No infeasible cost may reach the target.
    let ceiling = worst_cost(model);
    let target = target.map(|target| sense.orient(target));
    let target = target.map(|cost| if cost > ceiling { ceiling } else { cost });
    // The lowest cost with its values: of all assignments, and of the feasible ones.
    let bests = [(); 2].map(|()| Mutex::new((f64::INFINITY, Vec::new())));
    let malformed = OnceLock::new();

    let outcome = search.target(target).minimize_parallel(threads, || {
        let (mut construct, mut scorer) = (make(), ModelScorer::new(model, repair_sweeps));
        let (mut values, mut own_bests) = (Vec::new(), [f64::INFINITY; 2]);
        let (bests, malformed) = (&bests, &malformed);
        move |keys: hardwon_rko::Keys| {
            values.clear();
            construct(Keys::new(keys.values(), &[]), &mut values);
            let Ok(score) =
                scorer.repair_and_score(&mut values).map_err(|fault| malformed.set(fault))
            else {
                return f64::NAN;
            };
            let is_feasible = score.is_feasible();
            let added = if is_feasible { 0.0 } else { penalty * (1.0 + score.violation) };
            let cost = sense.orient(score.objective) + added;
            for (best, own) in bests.iter().zip(&mut own_bests).take(1 + usize::from(is_feasible)) {
                if cost < *own {
                    *own = cost;
                    let mut best = best.lock().expect("nothing panics while it is held");
                    if cost < best.0 {
                        best.0 = cost;
                        best.1.clone_from(&values);
                    }
                }
            }
            cost
        }
    });
    malformed.into_inner().map_or(Ok(()), Err)?;
    let (outcome, mut scorer) = (outcome?, ModelScorer::new(model, 1));
    let [best_search, best_feasible] = bests.map(|best| {
        let (cost, values) = best.into_inner().expect("nothing panics while it is held");
        cost.is_finite().then(|| scorer.score(&values).map(|score| Assignment { values, score }))
    });
    Ok(ModelSolved {
        best_feasible: best_feasible.transpose()?.filter(|best| best.score.is_feasible()),
        best_search: best_search.expect("a search makes an evaluation")?,
        outcome,
    })
}
