//! Where a run stands, in a form that takes the same time to read however long the run is.
//!
//! The writer keeps it beside the log. It is a convenience and no evidence: nothing is decided
//! from it, and an audit compares it with the log.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Account, Attempt, Charter, Digest, Direction, Ledger, Phase, State, Verdict};

const RECENT_ATTEMPTS: usize = 50;

/// A summary of a [`State`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[allow(missing_docs, reason = "these are as in State")]
pub struct Glance {
    pub charter: Charter,
    pub phase: Phase,
    pub cause: Option<String>,
    pub ledger: Ledger,
    pub baseline: Digest,
    /// The slots used.
    pub proposals: usize,
    /// The latest attempts.
    pub recent: Vec<Attempt>,
    pub best: Option<Attempt>,
    /// The numbers of the attempts that wait for review.
    pub pending: Vec<u32>,
    pub accounts: BTreeMap<String, Account>,
    pub finalist: Option<u32>,
    pub verdict: Option<Verdict>,
    /// The attempt that the verdict is about.
    pub subject: Option<Attempt>,
    pub applied: Option<(Direction, bool)>,
    /// The number of events that it sums up.
    pub events: u32,
}

impl From<&State> for Glance {
    fn from(state: &State) -> Self {
        let search = &state.search;
        let subject = state.verdict.as_ref().and_then(|verdict| {
            search.attempts.iter().find(|attempt| attempt.candidate == verdict.candidate)
        });
        Self {
            charter: state.charter.clone(),
            phase: state.phase,
            cause: state.cause.clone(),
            ledger: state.ledger.clone(),
            baseline: search.baseline,
            proposals: search.attempts.len(),
            recent: search.attempts[search.attempts.len().saturating_sub(RECENT_ATTEMPTS)..]
                .to_vec(),
            best: search.best().cloned(),
            pending: search.pending().map(|attempt| attempt.number).collect(),
            accounts: search.accounts.clone(),
            finalist: state.finalist,
            verdict: state.verdict.clone(),
            subject: subject.cloned(),
            applied: state.applied,
            events: state.events,
        }
    }
}
