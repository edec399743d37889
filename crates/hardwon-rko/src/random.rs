//! The engine's generator, with the few draws that its hot path needs.

use rand::seq::SliceRandom;
use rand::{RngCore, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

pub(crate) struct Random(Xoshiro256PlusPlus);

impl Random {
    /// One of a seed's streams, which never overlap.
    pub fn new(seed: u64, stream: usize) -> Self {
        let mut generator = Xoshiro256PlusPlus::seed_from_u64(seed);
        (0..stream).for_each(|_| generator.jump());
        Self(generator)
    }

    #[inline]
    pub fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// Uniform in `[0, 1)`.
    #[inline]
    pub fn unit(&mut self) -> f64 {
        (self.bits() >> 11) as i64 as f64 / (1u64 << 53) as f64
    }

    #[inline]
    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.unit()
    }

    /// Uniform in `0..bound`. The bias of skipping rejection is below `bound / 2^64`.
    #[inline]
    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.bits()) * bound as u128) >> 64) as usize
    }

    /// Two uniform draws in `0..bound` for the price of one.
    #[inline]
    pub fn two_below(&mut self, bound: usize) -> [usize; 2] {
        let bits = self.bits();
        [bits >> 32, bits & 0xffff_ffff].map(|half| ((half * bound as u64) >> 32) as usize)
    }

    #[inline]
    pub fn chance(&mut self, probability: f64) -> bool {
        self.unit() < probability
    }

    /// A number in `(0, 1)` that is equally likely to fall in each of the top `octaves` halvings.
    #[inline]
    pub fn log_uniform(&mut self, octaves: usize) -> f64 {
        let exponent = 1022 - self.below(octaves) as u64;
        f64::from_bits(exponent << 52 | self.bits() >> 12)
    }

    /// An index, drawn in proportion to its weight.
    pub fn weighted(&mut self, weights: impl Iterator<Item = f64> + Clone) -> usize {
        let mut left = self.unit() * weights.clone().sum::<f64>();
        let passed = weights.clone().take_while(|weight| {
            left -= weight;
            left >= 0.0
        });
        passed.count().min(weights.count() - 1)
    }

    pub fn fill(&mut self, keys: &mut [f64]) {
        keys.fill_with(|| self.unit());
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        items.shuffle(&mut self.0);
    }
}
