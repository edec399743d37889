//! A genetic algorithm: parents win tournaments, children are blends, and the best survives.

use super::population::{Population, SIZE, affordable};
use super::{Metaheuristic, unpack};
use crate::Parameter;
use crate::context::Context;
use crate::meter::Stop;
use crate::operators::Blend;

pub(super) const PARAMETERS: &[Parameter] = &[
    SIZE,
    Parameter::share("crossover", &[0.9, 0.7, 1.0]),
    Parameter::share("mutation", &[0.01, 0.002, 0.05]),
];

const TOURNAMENT: usize = 3;

pub(super) struct Genetic(Population);

impl Genetic {
    pub fn new(_: &Context) -> Self {
        Self(Population::default())
    }
}

impl Metaheuristic for Genetic {
    fn step(&mut self, context: &mut Context, parameters: &[f64]) -> Result<f64, Stop> {
        let [size, crossover, mutation] = unpack(parameters);
        self.0.breed(context, affordable(size, context), 1, |_, child, parents, random| {
            // Parents are sorted, so the lowest index wins.
            let mut winner = || {
                (0..TOURNAMENT).fold(usize::MAX, |best, _| best.min(random.below(parents.len())))
            };
            let (first, second) = (&parents[winner()], &parents[winner()]);
            let bias = if random.chance(crossover) { 0.5 } else { 1.0 };
            Blend { bias, mutation, mirrored: false }.apply(
                child,
                &first.keys,
                &second.keys,
                random,
            );
        })
    }
}
