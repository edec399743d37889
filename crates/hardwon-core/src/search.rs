//! The public side of a run: its attempts, and which parent to work on next.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::{Digest, Measurement, Outcome, ProcessGroup, Rejection};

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
#[derive(Clone, Debug, Default, Serialize)]
pub struct Attempt {
    /// Its number, from 1.
    pub number: u32,
    /// Who was asked.
    pub proposer: String,
    /// The snapshot that it addresses.
    pub parent: Digest,
    /// The failed attempt that it was asked to repair.
    pub repair_of: Option<u32>,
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
    /// The stored [`Artifact`](crate::Artifact).
    pub artifact: Option<Digest>,
    /// Its latest measurement on public cases.
    pub measurement: Option<Measurement>,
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

/// Every attempt so far. Nothing sealed is ever in it.
#[derive(Clone, Debug, Default)]
pub struct Search {
    /// The user's original program.
    pub baseline: Digest,
    /// The attempts, in order.
    pub attempts: Vec<Attempt>,
    pub(crate) first_with_fingerprint: HashMap<Digest, u32>,
}

impl Search {
    /// The attempt with this number.
    pub fn attempt(&self, number: u32) -> Option<&Attempt> {
        self.attempts.get((number as usize).checked_sub(1)?)
    }

    /// The attempts that are waiting for review.
    pub fn pending(&self) -> impl Iterator<Item = &Attempt> {
        self.attempts.iter().filter(|attempt| attempt.is_pending())
    }

    /// The attempts that are better than the baseline on public cases.
    pub fn shortlist(&self) -> impl DoubleEndedIterator<Item = &Attempt> {
        self.attempts.iter().filter(|attempt| attempt.score().is_some())
    }

    /// The shortlisted attempt with the highest score; the earliest, in a tie.
    pub fn best(&self) -> Option<&Attempt> {
        let score = |attempt: &Attempt| attempt.score().unwrap_or_default();
        self.shortlist().rev().max_by(|a, b| score(a).total_cmp(&score(b)))
    }

    /// The shortlisted attempt that gave `candidate`.
    pub fn shortlisted(&self, candidate: Digest) -> Option<&Attempt> {
        self.shortlist().find(|attempt| attempt.candidate == Some(candidate))
    }

    /// The baseline or shortlisted candidate that `name` means. A failed one is never a parent.
    pub fn parent_named(&self, name: &str) -> Option<Digest> {
        if name == "best" {
            return self.best()?.candidate;
        }
        let mut parents =
            [self.baseline].into_iter().chain(self.shortlist().flat_map(|a| a.candidate));
        parents.find(|parent| name == "baseline" || parent.is_named_by(name))
    }

    /// The parent for the next request, and the attempt that it should repair.
    pub(crate) fn next_parent(&self, max_repairs: u32) -> (Digest, Option<u32>) {
        let failed = self.attempts.last().filter(|last| {
            let chain =
                std::iter::successors(Some(*last), |attempt| self.attempt(attempt.repair_of?));
            last.rejection().is_some_and(|rejection| rejection.reason.invites_repair())
                && chain.count() <= max_repairs as usize
        });
        match failed {
            Some(failed) => (failed.parent, Some(failed.number)),
            None => (self.best().and_then(|best| best.candidate).unwrap_or(self.baseline), None),
        }
    }

    /// How many requests the proposer with this name has had.
    pub fn turns_of(&self, proposer: &str) -> usize {
        self.attempts.iter().filter(|attempt| attempt.proposer == proposer).count()
    }
}
