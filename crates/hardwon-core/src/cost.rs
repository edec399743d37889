//! Amounts of whatever a budget counts.

use std::collections::BTreeMap;
use std::ops::{Add, AddAssign};

use serde::{Deserialize, Serialize};

/// The units that hardwon counts. A caller may use any other name beside them.
pub mod unit {
    /// Proposal slots.
    pub const PROPOSALS: &str = "proposals";
    /// CPU time, in seconds.
    pub const CPU_SECONDS: &str = "cpu_seconds";
    /// A model's input and output tokens together.
    pub const TOKENS: &str = "tokens";
    /// The input part of [`TOKENS`].
    pub const INPUT_TOKENS: &str = "input_tokens";
    /// The output part of [`TOKENS`].
    pub const OUTPUT_TOKENS: &str = "output_tokens";
    /// US dollars.
    pub const USD: &str = "usd";
    /// Model calls whose price is unknown, and so missing from [`USD`].
    pub const UNPRICED_CALLS: &str = "unpriced_calls";
    /// Model calls whose tokens can be neither counted nor bounded, and so are missing from [`TOKENS`].
    pub const UNCOUNTED_CALLS: &str = "uncounted_calls";
}

/// An amount for each of some units. A unit that is absent is not the same as one that is zero.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Cost(BTreeMap<String, f64>);

impl Cost {
    /// An amount of one unit.
    pub fn of(unit: &str, amount: f64) -> Self {
        Self::default().and(unit, amount)
    }

    /// An amount of CPU time.
    pub fn cpu(seconds: f64) -> Self {
        Self::of(unit::CPU_SECONDS, seconds)
    }

    /// Adds an amount of one unit.
    pub fn and(mut self, unit: &str, amount: f64) -> Self {
        *self.0.entry(unit.to_owned()).or_default() += amount;
        self
    }

    /// The amount of `unit`, if it is there.
    pub fn get(&self, unit: &str) -> Option<f64> {
        self.0.get(unit).copied()
    }

    /// The amount of `unit`, or zero.
    pub fn amount(&self, unit: &str) -> f64 {
        self.get(unit).unwrap_or(0.0)
    }

    /// Each unit with its amount.
    pub fn iter(&self) -> impl Iterator<Item = (&str, f64)> {
        self.0.iter().map(|(unit, &amount)| (unit.as_str(), amount))
    }

    /// Whether it names no unit.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<'a> FromIterator<(&'a str, f64)> for Cost {
    fn from_iter<I: IntoIterator<Item = (&'a str, f64)>>(amounts: I) -> Self {
        amounts.into_iter().fold(Self::default(), |cost, (unit, amount)| cost.and(unit, amount))
    }
}

impl Add<&Cost> for Cost {
    type Output = Cost;

    fn add(self, other: &Cost) -> Cost {
        other.iter().fold(self, |cost, (unit, amount)| cost.and(unit, amount))
    }
}

impl AddAssign<&Cost> for Cost {
    fn add_assign(&mut self, other: &Cost) {
        *self = std::mem::take(self) + other;
    }
}
