//! Generated instances of a built-in family.

use hardwon_core::Digest;
use hardwon_problems::{Class, Family};

use super::Case;
use crate::DecoderSettings;

const PUBLIC: usize = 12;
const SEALED: usize = 60;
/// Small, odd and unlike any default, to catch a decoder that counts on a size.
const ODD_SIZES: [usize; 2] = [13, 37];

pub(crate) struct Generator {
    family: Family,
    sizes: Vec<usize>,
    public: usize,
    pub sealed: usize,
}

impl Generator {
    pub fn new(family: Family, settings: &DecoderSettings, is_python: bool) -> Self {
        // As large as leaves a plain decoder several evaluations for each key.
        let smallest = match (family, is_python) {
            (Family::Knapsack | Family::SetCover, false) => 300,
            (_, false) => 100,
            (Family::Knapsack | Family::SetCover, true) => 60,
            (_, true) => 50,
        };
        let count = |given: Option<usize>, files: &[String], default| {
            given.unwrap_or(if files.is_empty() { default } else { 0 })
        };
        Self {
            family,
            sizes: settings.sizes.clone().unwrap_or(vec![smallest, 2 * smallest, 4 * smallest]),
            public: count(settings.generated_public, &settings.public, PUBLIC),
            sealed: count(settings.generated_sealed, &settings.sealed, SEALED),
        }
    }

    /// The same in every run, so that replications meet the same panel.
    pub fn public(&self) -> Vec<Case> {
        (0..self.public)
            .map(|number| {
                self.case(
                    number,
                    self.sizes[number % self.sizes.len()],
                    self.sizes.len(),
                    number as u64,
                )
            })
            .collect()
    }

    /// Half have a public size, and half one and a half times that.
    pub fn sealed_sizes(&self) -> impl Iterator<Item = usize> {
        self.sizes.iter().flat_map(|&size| [size, size * 3 / 2]).cycle().take(self.sealed)
    }

    pub fn sealed(&self, secret: Digest) -> Vec<Case> {
        let case = |(number, size)| {
            self.case(number, size, 2 * self.sizes.len(), secret.draw("instance", number as u64))
        };
        self.sealed_sizes().enumerate().map(case).collect()
    }

    pub fn odd_sizes(&self) -> Vec<Case> {
        ODD_SIZES.iter().enumerate().map(|(number, &size)| self.case(number, size, 1, 0)).collect()
    }

    /// Each round of sizes is of one class, and the classes take turns.
    fn case(&self, number: usize, size: usize, round: usize, seed: u64) -> Case {
        let (class, name) = if (number / round).is_multiple_of(2) {
            (Class::Hard, "hard")
        } else {
            (Class::Easy, "easy")
        };
        Case::of_instance(
            format!("generated {}, {name}", number + 1),
            &self.family.generate(class, size, seed),
            false,
        )
    }
}
