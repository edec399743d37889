//! What the controller asks of a worker, and what it gets back: one line of JSON for each step.

use std::path::PathBuf;

use hardwon_core::Rejection;
use hardwon_problems::{Family, Score, Sense};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Engine;

/// A result whose error is the decoder's, or the problem file's.
pub(crate) type Judgement<T> = Result<T, Rejection>;

/// One sandboxed job. It names no reference value.
#[derive(Serialize, Deserialize)]
pub(crate) struct Order {
    /// The interpreter, unless the decoders are compiled.
    pub python: Option<PathBuf>,
    pub problem: Judge,
    pub steps: Vec<Step>,
    /// Once this file exists, searches end with the best that they have.
    pub stop_file: PathBuf,
}

/// What scores solutions.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Judge {
    Family(Family),
    /// The user's own problem: its Python file, or its library.
    File(PathBuf),
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Step {
    /// Answered with [`Contents`].
    Inspect(PathBuf),
    /// Answered with [`Found`].
    Search(Assignment),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Assignment {
    pub decoder: PathBuf,
    pub file: PathBuf,
    pub index: usize,
    pub n_keys: usize,
    pub sense: Sense,
    pub method: Method,
}

/// How one decoder is used on one instance.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Method {
    pub keys: KeySource,
    pub seed: u64,
    /// CPU time, preparation included.
    pub seconds: Option<f64>,
    /// Whether `seconds` is one deadline that covers loading and checking too.
    pub is_deadline: bool,
    pub evaluations: Option<u64>,
    /// For the continuous variables of a linear model.
    pub repair_sweeps: u32,
    pub target: Option<f64>,
    /// The CPU time at which a process of the decoder is killed.
    pub limit_seconds: f64,
    /// Whether one infeasible output is a failure.
    pub is_strict: bool,
    /// Whether a failure leaves no point in the steps after it.
    pub is_vital: bool,
    pub keeps_history: bool,
}

impl Method {
    /// The CPU time for all of the job, where it has one deadline.
    pub fn allowance(&self) -> Option<f64> {
        self.seconds.filter(|_| self.is_deadline)
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum KeySource {
    Engine(Engine),
    Random,
    /// All one half.
    Fixed,
    /// The ends of the range, a ramp and random ones.
    Endpoints,
}

/// The best solution of a search, scored by a process that never loaded the decoder.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Found {
    /// The decisions.
    pub solution: Value,
    /// What they are worth.
    pub score: Score,
    /// Calls of the decoder.
    pub evaluations: u64,
    /// The CPU time of the search, preparation included.
    pub seconds: f64,
    /// Evaluations and the best feasible objective by then, if that was asked for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub history: Vec<(u64, f64)>,
}

/// What a user's own problem finds in one file.
#[derive(Serialize, Deserialize)]
pub(crate) struct Contents {
    pub sense: Sense,
    /// For each instance, its number of keys and its constructive solution.
    pub instances: Vec<(usize, Option<Found>)>,
}
