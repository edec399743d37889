//! Continuous GRASP: rebuild keys by semi-greedy line searches on a grid, then descend.

use super::iterated::Incumbent;
use super::{Metaheuristic, unpack};
use crate::Parameter;
use crate::context::Context;
use crate::keys::clamp;
use crate::meter::Stop;

pub(super) const PARAMETERS: &[Parameter] = &[
    Parameter::share("randomness", &[0.3, 0.1, 0.6, 0.9]),
    Parameter::share("coarsest_grid", &[0.125, 0.0625]),
    Parameter::share("finest_grid", &[0.001, 0.00001]),
];

/// Keys that compete to be the next one fixed.
const CANDIDATES: usize = 4;
/// Grid points tried on each side of a key.
const REACH: i32 = 4;
const MOST_KEYS_REBUILT: usize = 16;

pub(super) struct Grasp {
    incumbent: Incumbent,
    grid: f64,
}

/// The best other value found for one key.
#[derive(Clone, Copy, Default)]
struct Candidate {
    key: usize,
    value: f64,
    cost: f64,
}

impl Grasp {
    pub fn new(context: &Context) -> Self {
        Self { incumbent: Incumbent::new(context), grid: 0.0 }
    }

    fn line_search(&mut self, context: &mut Context) -> Result<Candidate, Stop> {
        let (point, key) = (&mut self.incumbent.point, context.random.below(context.n_keys));
        let mut best = Candidate { key, value: 0.0, cost: f64::INFINITY };
        for steps in (-REACH..=REACH).filter(|&steps| steps != 0) {
            let value =
                clamp((1.0 + point.keys()[key] + f64::from(steps) * self.grid).fract().abs());
            point.set(key, value);
            let cost = context.evaluate(point)?;
            point.undo();
            if cost < best.cost {
                best = Candidate { key, value, cost };
            }
        }
        Ok(best)
    }
}

impl Metaheuristic for Grasp {
    fn step(&mut self, context: &mut Context, parameters: &[f64]) -> Result<f64, Stop> {
        let [randomness, coarsest, finest] = unpack(parameters);
        if self.grid < finest {
            self.grid = coarsest;
        }
        self.incumbent.recall(context);
        for _ in 0..context.n_keys.min(MOST_KEYS_REBUILT) {
            let mut candidates = [Candidate::default(); CANDIDATES];
            for candidate in &mut candidates {
                *candidate = self.line_search(context)?;
            }
            candidates.sort_unstable_by(|a, b| a.cost.total_cmp(&b.cost));
            let (best, worst) = (candidates[0].cost, candidates[CANDIDATES - 1].cost);
            let listed = candidates
                .partition_point(|other| other.cost - best <= randomness * (worst - best));
            let Candidate { key, value, cost } = candidates[context.random.below(listed)];
            self.incumbent.point.set(key, value);
            self.incumbent.point.commit(cost);
            if context.turn_left() == 0 {
                break;
            }
        }
        if self.incumbent.descend(context)? < 0.0 {
            self.incumbent.accept();
        } else {
            self.grid /= 2.0;
        }
        Ok(self.incumbent.point.cost)
    }
}
