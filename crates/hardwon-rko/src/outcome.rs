//! What a search reports: while it runs, when it ends and when it fails.

use std::time::Duration;

use crate::Algorithm;

/// The best that a search found, and how it got there.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The best keys.
    pub keys: Vec<f64>,
    /// What the objective returned for exactly those keys.
    pub cost: f64,
    /// Key vectors evaluated, on all threads.
    pub evaluations: u64,
    /// Wall time of the search.
    pub elapsed: Duration,
    /// Why it ended.
    pub stop: StopReason,
    /// The best cost as it fell. Gains less than 1% of the evaluations apart share an entry.
    pub history: Vec<Progress>,
    /// Where the evaluations went, for each algorithm that ran.
    pub efforts: Vec<Effort>,
}

/// A moment in a search.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Progress {
    /// Wall time since the start.
    pub elapsed: Duration,
    /// Key vectors evaluated so far, on all threads.
    pub evaluations: u64,
    /// The best cost so far.
    pub cost: f64,
}

/// One algorithm's part in a search.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effort {
    /// The algorithm.
    pub algorithm: Algorithm,
    /// The evaluations that it spent.
    pub evaluations: u64,
}

/// Why a search ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StopReason {
    /// The time limit passed.
    Time,
    /// The evaluation budget was spent.
    Evaluations,
    /// A cost at or below the target was found.
    Target,
    /// The cancellation flag was set, or the observer asked to stop.
    Cancelled,
    /// There were no keys to vary, so one evaluation settled it.
    NoKeys,
    /// The objective failed. Seen only inside a [`Failure`].
    Failed,
}

/// Why a search gave no ordinary outcome.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The search was set up wrongly, and nothing was evaluated.
    #[error("{0}")]
    Settings(String),
    /// The objective failed.
    #[error(transparent)]
    Objective(Box<Failure>),
}

/// A failed evaluation, with all that was found before it.
#[derive(Debug, thiserror::Error)]
#[error("the cost function {fault}")]
pub struct Failure {
    /// What went wrong.
    pub fault: Fault,
    /// The keys that it went wrong on. After a panic in a batch, those of all its rows.
    pub keys: Vec<f64>,
    /// The best so far, unless no evaluation succeeded.
    pub best: Option<Outcome>,
}

/// A way for an evaluation to fail.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Fault {
    /// It returned NaN or an infinity.
    #[error(
        "returned {0}; it must return a finite number, so give a bad solution a finite penalty"
    )]
    NotFinite(f64),
    /// It panicked, with this message.
    #[error("panicked: {0}")]
    Panic(String),
}
