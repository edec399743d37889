//! BRKGA with clustering search: the elite falls into clusters, and each centre gets a descent.

use super::Metaheuristic;
use super::brkga::Brkga;
use crate::context::Context;
use crate::keys::distance;
use crate::meter::Stop;
use crate::operators::{Blend, Descent};
use crate::point::Point;

const GENERATIONS_BETWEEN_SEARCHES: usize = 40;
/// Random keys are 1/6 apart in mean squared difference; members of a cluster are far closer.
const CLUSTER_RADIUS: f64 = 0.05;

pub(super) struct Clustering {
    brkga: Brkga,
    generations: usize,
    centres: Vec<usize>,
    point: Point,
    descent: Descent,
}

impl Clustering {
    pub fn new(context: &Context) -> Self {
        let (brkga, descent) = (Brkga::new(context), Descent::new(context.n_keys));
        Self {
            brkga,
            generations: 0,
            centres: Vec::with_capacity(32),
            point: context.new_point(),
            descent,
        }
    }

    /// The best member of a cluster is its centre. The others are redundant, so they are sent away.
    fn search_clusters(&mut self, context: &mut Context) -> Result<(), Stop> {
        let members = self.brkga.population.members();
        let radius = CLUSTER_RADIUS * context.n_keys as f64;
        self.centres.clear();
        for number in 0..self.brkga.elite {
            let keys = &members[number].keys;
            if let Some(&centre) =
                self.centres.iter().find(|&&centre| distance(&members[centre].keys, keys) < radius)
            {
                let away = Blend { bias: 0.8, mutation: 0.0, mirrored: true };
                self.point.rewrite(|child| {
                    away.apply(child, keys, &members[centre].keys, &mut context.random)
                });
                context.settle(&mut self.point)?;
                members[number].assign(self.point.keys(), self.point.cost);
            } else {
                self.centres.push(number);
            }
        }
        for &centre in &self.centres {
            self.point.load(&members[centre].keys, members[centre].cost);
            self.descent.run(context, &mut self.point)?;
            members[centre].assign(self.point.keys(), self.point.cost);
            if context.turn_left() == 0 {
                break;
            }
        }
        self.brkga.population.sort();
        Ok(())
    }
}

impl Metaheuristic for Clustering {
    fn step(&mut self, context: &mut Context, parameters: &[f64]) -> Result<f64, Stop> {
        let reached = self.brkga.step(context, parameters)?;
        self.generations += 1;
        if self.generations.is_multiple_of(GENERATIONS_BETWEEN_SEARCHES) {
            self.search_clusters(context)?;
        }
        Ok(reached)
    }
}
