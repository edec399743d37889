//! Searches that start afresh each time: multi-start, and plain random sampling.

use super::Metaheuristic;
use crate::context::Context;
use crate::keys::Solution;
use crate::meter::Stop;
use crate::operators::{Descent, LocalSearch};
use crate::point::Point;

pub(super) struct Restarts {
    point: Point,
    descent: Descent,
    searches: &'static [LocalSearch],
}

impl Restarts {
    pub fn new(context: &Context, searches: &'static [LocalSearch]) -> Self {
        Self { point: context.new_point(), descent: Descent::new(context.n_keys), searches }
    }
}

impl Metaheuristic for Restarts {
    fn step(&mut self, context: &mut Context, _: &[f64]) -> Result<f64, Stop> {
        if self.point.cost.is_infinite() {
            // The first descent refines the warm start, if there is one.
            let mut start = Solution::blank(context.n_keys);
            context.pool.best(&mut start);
            self.point.load(&start.keys, start.cost);
        } else {
            self.point.rewrite(|keys| context.random.fill(keys));
            context.settle(&mut self.point)?;
        }
        self.descent.run_with(self.searches, context, &mut self.point)?;
        Ok(self.point.cost)
    }
}

pub(super) struct Sampling {
    samples: Vec<Solution>,
}

impl Sampling {
    pub fn new(context: &Context) -> Self {
        Self { samples: vec![Solution::blank(context.n_keys); context.stage.capacity] }
    }
}

impl Metaheuristic for Sampling {
    fn step(&mut self, context: &mut Context, _: &[f64]) -> Result<f64, Stop> {
        self.samples.iter_mut().for_each(|sample| context.random.fill(&mut sample.keys));
        context.evaluate_all(&mut self.samples)?;
        Ok(self.samples[0].cost)
    }
}
