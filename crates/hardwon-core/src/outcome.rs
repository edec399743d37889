//! What comes of a proposal. A rejection is data: it is recorded, and the run goes on.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use crate::Error;

const MAX_DETAIL_BYTES: usize = 3000;

/// Why a proposal or a finalist was turned down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// The reply holds no complete, usable edit.
    Malformed,
    /// The edit was written against other source than its parent's.
    Stale,
    /// It changes nothing, or only comments and spacing.
    NoChange,
    /// This run has seen the same candidate.
    Duplicate,
    /// It changes or adds what it may not.
    Contract,
    /// It doesn't build.
    Build,
    /// It fails the tests.
    Tests,
    /// It crashed on a case.
    Crash,
    /// It went past a limit of the sandbox.
    Limit,
    /// It gave a wrong answer.
    WrongAnswer,
    /// No case or test runs an edited body.
    Unreached,
    /// Its solution breaks a constraint.
    Infeasible,
    /// It is correct, and not shown to be better.
    NoGain,
    /// The proposer offered no edit, or a reviewer said no.
    Declined,
    /// The budget ran out.
    Budget,
}

impl Reason {
    /// A rejection for this reason. Long details are cut.
    pub fn because(self, detail: impl Display) -> Rejection {
        Rejection { reason: self, detail: clip(&detail.to_string(), MAX_DETAIL_BYTES), input: None }
    }

    /// Whether the idea may be sound, so that it is worth asking for a repair.
    pub fn invites_repair(self) -> bool {
        !matches!(self, Self::Duplicate | Self::NoGain | Self::Declined | Self::Budget)
    }
}

impl Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A reason, and what a proposer needs to do better. It is public: nothing sealed goes in one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rejection {
    /// The kind of failure.
    pub reason: Reason,
    /// What exactly happened.
    pub detail: String,
    /// The start of the public input on which it happened.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input: Option<String>,
}

/// How an attempt ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "outcome", rename_all = "snake_case")]
pub enum Outcome {
    /// Better on public cases, which is not yet a claim.
    Shortlisted {
        /// The sum of the measured gains from the baseline to here.
        score: f64,
    },
    /// Turned down.
    Rejected(Rejection),
    /// Lost to a provider or a crash, with no candidate and no measurement. The slot stays used.
    GenerationUnknown {
        /// What is known of it.
        detail: String,
    },
}

/// Why a step gave no result: the candidate's fault, or nobody's.
#[derive(Debug)]
pub enum Setback {
    /// The candidate failed. The run goes on.
    Rejected(Rejection),
    /// hardwon can't go on.
    Failed(Error),
}

/// The result of a step that a candidate can fail.
pub type Judged<T> = Result<T, Setback>;

impl From<Rejection> for Setback {
    fn from(rejection: Rejection) -> Self {
        Self::Rejected(rejection)
    }
}

impl From<Error> for Setback {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl From<std::io::Error> for Setback {
    fn from(error: std::io::Error) -> Self {
        Self::Failed(error.into())
    }
}

/// `text` cut to about `bytes` bytes, saying so if anything is left out.
pub fn clip(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }
    format!("{}… (cut)", &text[..text.floor_char_boundary(bytes)])
}
