//! One proposal slot, and how far it has come.

use serde::{Deserialize, Serialize};

use crate::{Digest, Measurement, Niche, Outcome, ProcessGroup, Rejection};

/// Where a proposal stands with its reviewer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Review {
    /// It needs none.
    #[default]
    None,
    /// It will need one, if it gives a candidate.
    Required,
    /// It was held for one.
    Pending,
    /// It was approved.
    Approved,
}

/// One proposal slot, and how far it has come.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Attempt {
    /// Its number, from 1.
    pub number: u32,
    /// Who was asked.
    pub proposer: String,
    /// The snapshot that it addresses.
    pub parent: Digest,
    /// The failed attempt that it was asked to repair.
    pub repair_of: Option<u32>,
    /// The attempt whose candidate was shown or merged beside the parent.
    pub second_parent: Option<u32>,
    /// The population that it belongs to.
    pub island: u32,
    /// Where it stands with its reviewer.
    pub review: Review,
    /// The proposer's processes, until they are known to be gone.
    pub process: Option<ProcessGroup>,
    /// The stored [`Reply`](crate::Reply).
    pub reply: Option<Digest>,
    /// Whether someone has vouched for what no check can see. See [`Reply::attested`](crate::Reply::attested).
    pub attested: bool,
    /// The stored [`Proposal`](crate::Proposal).
    pub proposal: Option<Digest>,
    /// Why it should help.
    pub hypothesis: String,
    /// The snapshot that it gives.
    pub candidate: Option<Digest>,
    /// The hash of the candidate with comments and spacing left out.
    pub fingerprint: Option<Digest>,
    /// What kind of candidate it is, for the archive.
    pub niche: Niche,
    /// The stored [`Artifact`](crate::Artifact).
    pub artifact: Option<Digest>,
    /// Its latest measurement on public cases.
    pub measurement: Option<Measurement>,
    /// How often it was measured again while it led.
    pub remeasured: u32,
    /// Whether that gave the very same result.
    pub is_steady: bool,
    /// How it ended, if it has.
    #[serde(flatten)]
    pub outcome: Option<Outcome>,
}

impl Attempt {
    /// Whether it is waiting for review.
    pub fn is_pending(&self) -> bool {
        self.review == Review::Pending && self.outcome.is_none()
    }

    /// Its score, if it is shortlisted.
    pub fn score(&self) -> Option<f64> {
        match self.outcome {
            Some(Outcome::Shortlisted { score }) => Some(score),
            _ => None,
        }
    }

    /// Why it was rejected, if it was.
    pub fn rejection(&self) -> Option<&Rejection> {
        match &self.outcome {
            Some(Outcome::Rejected(rejection)) => Some(rejection),
            _ => None,
        }
    }

    /// What is known of how it ended, in words.
    pub fn detail(&self) -> &str {
        match &self.outcome {
            Some(
                Outcome::Rejected(Rejection { detail, .. }) | Outcome::GenerationUnknown { detail },
            ) => detail,
            _ => self.measurement.as_ref().map_or("", |measurement| &measurement.summary),
        }
    }
}
