//! Implicit path relinking: walk from one elite solution to another, best block of keys first.

use super::{Metaheuristic, unpack};
use crate::Parameter;
use crate::context::Context;
use crate::keys::Solution;
use crate::meter::Stop;
use crate::operators::{Descent, shake};
use crate::point::Point;

pub(super) const PARAMETERS: &[Parameter] =
    &[Parameter::count("blocks", &[10.0, 5.0, 20.0]), Parameter::share("path", &[0.5, 0.3, 0.8])];

pub(super) struct Relinking {
    point: Point,
    guide: Solution,
    /// The best solution on the path.
    waypoint: Solution,
    /// The first key of each block that is still to be taken from the guide.
    open_blocks: Vec<usize>,
    descent: Descent,
}

impl Relinking {
    pub fn new(context: &Context) -> Self {
        let blank = || Solution::blank(context.n_keys);
        let (open_blocks, descent) = (Vec::with_capacity(32), Descent::new(context.n_keys));
        Self { point: context.new_point(), guide: blank(), waypoint: blank(), open_blocks, descent }
    }

    fn take_block(&mut self, start: usize, width: usize) {
        for (key, &value) in self.guide.keys.iter().enumerate().skip(start).take(width) {
            self.point.set(key, value);
        }
    }
}

impl Metaheuristic for Relinking {
    fn step(&mut self, context: &mut Context, parameters: &[f64]) -> Result<f64, Stop> {
        let [blocks, path] = unpack(parameters);
        context.pool.sample(&mut context.random, &mut self.waypoint);
        context.pool.sample(&mut context.random, &mut self.guide);
        self.point.load(&self.waypoint.keys, self.waypoint.cost);
        if self.point.cost == self.guide.cost {
            // The same member twice has no path between, so one end is moved away.
            shake(&mut self.point, 0.5, &mut context.random);
            context.settle(&mut self.point)?;
        }
        let width = context.n_keys.div_ceil(blocks as usize);
        self.open_blocks.clear();
        self.open_blocks.extend((0..context.n_keys).step_by(width));
        self.waypoint.cost = f64::INFINITY;
        for _ in 0..(path * self.open_blocks.len() as f64).ceil() as usize {
            let (mut best_block, mut best_cost) = (0, f64::INFINITY);
            for block in 0..self.open_blocks.len() {
                self.take_block(self.open_blocks[block], width);
                let cost = context.evaluate(&mut self.point)?;
                self.point.undo();
                if cost < best_cost {
                    (best_block, best_cost) = (block, cost);
                }
            }
            let start = self.open_blocks.swap_remove(best_block);
            self.take_block(start, width);
            self.point.commit(best_cost);
            if best_cost < self.waypoint.cost {
                self.waypoint.assign(self.point.keys(), best_cost);
            }
        }
        self.point.load(&self.waypoint.keys, self.waypoint.cost);
        self.descent.run(context, &mut self.point)?;
        Ok(self.point.cost)
    }
}
