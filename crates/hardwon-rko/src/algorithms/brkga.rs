//! The biased random-key genetic algorithm: an elite survives, and is a parent of every child.

use super::population::{Population, SIZE, affordable};
use super::{Metaheuristic, unpack};
use crate::Parameter;
use crate::context::Context;
use crate::meter::Stop;
use crate::operators::Blend;

pub(super) const PARAMETERS: &[Parameter] = &[
    SIZE,
    Parameter::share("elite", &[0.15, 0.1, 0.25]),
    Parameter::share("mutants", &[0.1, 0.05, 0.2]),
    Parameter::share("bias", &[0.7, 0.6, 0.8]),
];

pub(super) struct Brkga {
    pub population: Population,
    pub elite: usize,
}

impl Brkga {
    pub fn new(_: &Context) -> Self {
        Self { population: Population::default(), elite: 0 }
    }
}

impl Metaheuristic for Brkga {
    fn step(&mut self, context: &mut Context, parameters: &[f64]) -> Result<f64, Stop> {
        let [size, elite, mutants, bias] = unpack(parameters);
        let size = affordable(size, context);
        let (elite, mutants) =
            ((elite * size as f64).ceil() as usize, (mutants * size as f64) as usize);
        let blend = Blend { bias, mutation: 0.5 / context.n_keys as f64, mirrored: false };
        self.elite = elite;
        self.population.breed(context, size, elite, |number, child, parents, random| {
            if number < mutants {
                return random.fill(child);
            }
            let (elite, others) = parents.split_at(elite.min(parents.len() - 1));
            let (first, second) =
                (&elite[random.below(elite.len())], &others[random.below(others.len())]);
            blend.apply(child, &first.keys, &second.keys, random);
        })
    }
}
