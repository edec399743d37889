//! Iterated local search and variable neighbourhood search: shake the incumbent, then descend.
//!
//! They differ in one thing. The second shakes harder after each failure, through several levels.

use super::Metaheuristic;
use crate::Parameter;
use crate::context::Context;
use crate::keys::Solution;
use crate::meter::Stop;
use crate::operators::{Descent, shake};
use crate::point::Point;

pub(super) const ILS_PARAMETERS: &[Parameter] =
    &[Parameter::share("strength", &[0.05, 0.01, 0.1, 0.2])];
pub(super) const VNS_PARAMETERS: &[Parameter] = &[
    Parameter::share("strength", &[0.02, 0.005, 0.05]),
    Parameter::count("levels", &[6.0, 3.0, 10.0]),
];

/// The solution that a search returns to, with the means to work on a copy of it.
pub(super) struct Incumbent {
    pub solution: Solution,
    pub point: Point,
    pub descent: Descent,
    /// The pool's best when last looked at, so that each newcomer is adopted once.
    seen: f64,
}

impl Incumbent {
    pub fn new(context: &Context) -> Self {
        let (solution, descent) = (Solution::blank(context.n_keys), Descent::new(context.n_keys));
        Self { solution, point: context.new_point(), descent, seen: f64::INFINITY }
    }

    /// Puts the point on the incumbent, which is the pool's best if that is new.
    pub fn recall(&mut self, context: &Context) {
        if context.pool.best_cost() < self.seen {
            context.pool.best(&mut self.solution);
            self.seen = self.solution.cost;
        }
        self.point.load(&self.solution.keys, self.solution.cost);
    }

    /// Descends from the point, and returns by how much it is then worse than the incumbent.
    pub fn descend(&mut self, context: &mut Context) -> Result<f64, Stop> {
        self.descent.run(context, &mut self.point)?;
        Ok(self.point.cost - self.solution.cost)
    }

    pub fn accept(&mut self) {
        self.solution.assign(self.point.keys(), self.point.cost);
    }
}

pub(super) struct Iterated {
    incumbent: Incumbent,
    failures: usize,
}

impl Iterated {
    pub fn new(context: &Context) -> Self {
        Self { incumbent: Incumbent::new(context), failures: 0 }
    }
}

impl Metaheuristic for Iterated {
    fn step(&mut self, context: &mut Context, parameters: &[f64]) -> Result<f64, Stop> {
        let (strength, levels) =
            (parameters[0], parameters.get(1).map_or(1, |&levels| levels as usize));
        let incumbent = &mut self.incumbent;
        incumbent.recall(context);
        shake(
            &mut incumbent.point,
            strength * (1 + self.failures % levels) as f64,
            &mut context.random,
        );
        context.settle(&mut incumbent.point)?;
        let rise = incumbent.descend(context)?;
        if rise <= 0.0 {
            incumbent.accept();
        }
        self.failures = if rise < 0.0 { 0 } else { self.failures + 1 };
        Ok(incumbent.point.cost)
    }
}
