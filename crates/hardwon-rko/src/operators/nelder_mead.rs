//! The Nelder-Mead local search, on a triangle of the point and two elite solutions.

use super::Blend;
use crate::context::Context;
use crate::keys::{Solution, interpolate};
use crate::meter::Stop;
use crate::point::Point;

const ITERATIONS: usize = 12;

pub(crate) struct NelderMead {
    corners: [Solution; 3],
    centre: Vec<f64>,
    trial: Solution,
    further: Solution,
}

impl NelderMead {
    pub fn new(n_keys: usize) -> Self {
        let blank = || Solution::blank(n_keys);
        Self {
            corners: [blank(), blank(), blank()],
            centre: vec![0.0; n_keys],
            trial: blank(),
            further: blank(),
        }
    }

    pub fn run(&mut self, context: &mut Context, point: &mut Point) -> Result<(), Stop> {
        // The other corners are blends, so that the triangle has an area even in a pool of one,
        // and so that the search can't merely jump to an elite solution.
        let blend = Blend { bias: 0.5, mutation: 1.0 / context.n_keys as f64, mirrored: false };
        self.corners[0].assign(point.keys(), point.cost);
        for corner in &mut self.corners[1..] {
            context.pool.sample(&mut context.random, &mut self.trial);
            blend.apply(&mut corner.keys, point.keys(), &self.trial.keys, &mut context.random);
        }
        context.evaluate_all(&mut self.corners[1..])?;
        for _ in 0..ITERATIONS {
            self.sort();
            self.replace_worst(context)?;
        }
        self.sort();
        if self.corners[0].cost < point.cost {
            point.load(&self.corners[0].keys, self.corners[0].cost);
        }
        Ok(())
    }

    fn sort(&mut self) {
        self.corners.sort_unstable_by(|a, b| a.cost.total_cmp(&b.cost));
    }

    /// Reflects the worst corner, then expands, contracts or shrinks as the result suggests.
    fn replace_worst(&mut self, context: &mut Context) -> Result<(), Stop> {
        let Self { corners: [best, middle, worst], centre, trial, further } = self;
        interpolate(centre, &best.keys, &middle.keys, 0.5);
        let mut probe = |out: &mut Solution, share: f64| {
            interpolate(&mut out.keys, centre, &worst.keys, share);
            context.evaluate_one(out)
        };
        probe(trial, -1.0)?;
        if trial.cost < best.cost || trial.cost >= middle.cost {
            let contraction = if trial.cost < worst.cost { -0.5 } else { 0.5 };
            probe(further, if trial.cost < best.cost { -2.0 } else { contraction })?;
            if further.cost < trial.cost {
                std::mem::swap(trial, further);
            }
        }
        if trial.cost < worst.cost {
            std::mem::swap(worst, trial);
            return Ok(());
        }
        for corner in [middle, worst] {
            interpolate(&mut trial.keys, &best.keys, &corner.keys, 0.5);
            std::mem::swap(corner, trial);
        }
        context.evaluate_all(&mut self.corners[1..])
    }
}
