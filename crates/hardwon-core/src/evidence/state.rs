//! Where a run stands: the sum of its events, and which event may come next.

use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    Attempt, Calibration, Charter, Cost, Digest, Direction, Error, Event, Ledger, Lock, Purpose,
    Reason, Record, Result, Review, Sample, Search, Totals, Verdict, unit,
};

/// The stage of a run's life. It only moves forwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// The baseline has not passed yet.
    Preparing,
    /// It takes proposals.
    Searching,
    /// The finalist is frozen.
    Confirming,
    /// It has its verdict.
    Finished,
    /// The baseline or the task was unusable.
    Abandoned,
    /// Its accounts or a receipt were violated.
    Halted,
}

impl std::fmt::Display for Phase {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// All that is known of a run.
#[derive(Clone, Debug)]
pub struct State {
    /// What the run is.
    pub charter: Charter,
    /// The stage of its life.
    pub phase: Phase,
    /// Why it was abandoned or halted.
    pub cause: Option<String>,
    /// Its budget and charges.
    pub ledger: Ledger,
    /// The sandbox and runtime, as last qualified.
    pub runtime: serde_json::Value,
    /// What was learned from the baseline.
    pub calibration: Calibration,
    /// The baseline's artifact, once it has passed.
    pub baseline_artifact: Option<Digest>,
    /// Its attempts.
    pub search: Search,
    /// The number of the frozen attempt.
    pub finalist: Option<u32>,
    /// The confirmation's terms.
    pub lock: Option<Lock>,
    /// The sealed measurements.
    pub samples: Vec<Sample>,
    /// The verdict.
    pub verdict: Option<Verdict>,
    /// The latest change to the user's files, and whether it was completed.
    pub applied: Option<(Direction, bool)>,
    /// When it was opened, in seconds since 1970.
    pub opened_at: f64,
    /// When its latest event happened.
    pub updated_at: f64,
    /// The number of events.
    pub events: u32,
    /// The hash of the latest record.
    pub head: Digest,
    pub(crate) held_seconds: f64,
    /// The proposer of each open reservation for a call.
    callers: HashMap<u64, String>,
}

impl State {
    pub(super) fn opened_by(record: &Record) -> Result<Self> {
        let Event::Opened { charter, .. } = &record.event else {
            return Err(Error::evidence("the log doesn't begin with the run's opening"));
        };
        let mut ledger = charter.ledger.clone();
        ledger.hold_back(Cost::default());
        Ok(Self {
            charter: charter.clone(),
            phase: Phase::Preparing,
            cause: None,
            ledger,
            runtime: serde_json::Value::Null,
            calibration: Calibration::default(),
            baseline_artifact: None,
            search: Search::default(),
            finalist: None,
            lock: None,
            samples: Vec::new(),
            verdict: None,
            applied: None,
            opened_at: record.time,
            updated_at: record.time,
            events: 0,
            head: Digest::default(),
            held_seconds: 0.0,
            callers: HashMap::new(),
        })
    }

    /// The frozen attempt.
    pub fn finalist(&self) -> Option<&Attempt> {
        self.search.attempt(self.finalist?)
    }

    /// The artifact of the first proposal, if that was valid and is not the finalist.
    pub fn first_shot(&self) -> Option<Digest> {
        let first = self.search.attempt(1).filter(|_| self.finalist != Some(1))?;
        first.artifact.filter(|_| {
            first.rejection().is_none_or(|rejection| rejection.reason == Reason::NoGain)
        })
    }

    /// The rule for writing and for reading alike, so that no log can hold a forbidden order.
    pub(super) fn check(&self, event: &Event) -> Result<(), String> {
        use Phase::{Confirming, Finished, Preparing, Searching};
        let is_open =
            |attempt: &u32| self.search.attempt(*attempt).is_some_and(|a| a.outcome.is_none());
        let is_open_under = |attempt: &u32, reviews: &[Review]| {
            is_open(attempt)
                && self.search.attempt(*attempt).is_some_and(|a| reviews.contains(&a.review))
        };
        let allowed = match (event, self.phase) {
            (Event::Opened { .. }, _) => self.events == 0,
            (Event::Settled { .. }, _) => true,
            (Event::Stopped { attempt, .. }, _) => self.search.attempt(*attempt).is_some(),
            (Event::Captured { .. }, Preparing) => self.search.baseline == Digest::default(),
            (
                Event::Calibrated { .. } | Event::Ready { .. } | Event::Abandoned { .. },
                Preparing,
            ) => true,
            (Event::Reserved { purpose: Purpose::Proposal, .. }, phase) => phase == Searching,
            (
                Event::Reserved { .. }
                | Event::Qualified { .. }
                | Event::Joined { .. }
                | Event::Lost { .. }
                | Event::Halted { .. },
                Preparing | Searching | Confirming,
            ) => true,
            (Event::Started { attempt, .. }, Searching) => {
                *attempt as usize == self.search.attempts.len() + 1
            }
            (Event::Held { attempt }, Searching) => is_open_under(attempt, &[Review::Required]),
            (Event::Approved { attempt, sha256, .. }, Searching) => self
                .search
                .pending()
                .any(|pending| (pending.number, pending.proposal) == (*attempt, Some(*sha256))),
            (Event::Built { attempt, .. }, Searching) => {
                is_open_under(attempt, &[Review::None, Review::Approved])
            }
            // What was approved is what is built.
            (Event::Proposed { attempt, proposal, .. }, Searching)
                if is_open_under(attempt, &[Review::Approved]) =>
            {
                self.search
                    .attempt(*attempt)
                    .is_some_and(|approved| approved.proposal == Some(*proposal))
            }
            (
                Event::TryFailed { attempt, .. }
                | Event::Spawned { attempt, .. }
                | Event::Replied { attempt, .. }
                | Event::Proposed { attempt, .. }
                | Event::Admitted { attempt, .. }
                | Event::Verified { attempt, .. }
                | Event::Decided { attempt, .. },
                Searching,
            ) => is_open(attempt),
            (Event::Frozen { attempt } | Event::Remeasured { attempt, .. }, Searching) => {
                self.search.attempt(*attempt).is_some_and(|a| a.score().is_some())
            }
            (Event::Locked { .. }, Confirming) => self.lock.is_none(),
            (Event::Sampled { .. }, Confirming) => self.lock.is_some(),
            (Event::Finished { .. }, Searching | Confirming) => true,
            (Event::Applying { .. } | Event::Applied { .. }, Finished) => true,
            _ => false,
        };
        match allowed {
            true => Ok(()),
            false => Err(format!(
                "record {} can't follow in a run that is {}",
                self.events + 1,
                self.phase
            )),
        }
    }

    pub(super) fn advance(&mut self, record: &Record, digest: Digest) -> Result<(), String> {
        if (record.sequence, record.previous) != (self.events + 1, self.head) {
            return Err(format!("the chain of records breaks after record {}", self.events));
        }
        self.check(&record.event)?;
        (self.events, self.head, self.updated_at) = (record.sequence, digest, record.time);
        self.apply(record.event.clone());
        Ok(())
    }

    fn apply(&mut self, event: Event) {
        match event {
            Event::Opened { .. }
            | Event::TryFailed { .. }
            | Event::Joined { .. }
            | Event::Lost { .. } => {}
            Event::Qualified { runtime } => self.runtime = runtime,
            Event::Captured { baseline } => self.search.baseline = baseline,
            Event::Reserved { id, purpose, maximum, label } => {
                self.callers.extend((purpose == Purpose::Proposal).then_some((id, label)));
                self.ledger.reserve(id, purpose, maximum)
            }
            Event::Settled { id, charge } => {
                if let Some(caller) = self.callers.remove(&id) {
                    self.search.accounts.entry(caller).or_default().charged += &charge.charged();
                }
                // The halt follows from the charge itself, so no crash can come between them.
                if let Some(overrun) = self.ledger.settle(id, &charge) {
                    self.end(Phase::Halted, format!("reservation {id} {overrun}"));
                }
            }
            Event::Calibrated { stage, finding } => {
                drop(Arc::make_mut(&mut self.calibration.0).insert(stage, finding))
            }
            Event::Ready { artifact, fingerprint, held_back, held_seconds } => {
                (self.phase, self.baseline_artifact) = (Phase::Searching, Some(artifact));
                self.search.first_with_fingerprint.insert(fingerprint, 0);
                self.ledger.hold_back(held_back);
                self.held_seconds = held_seconds;
            }
            Event::Started {
                attempt: number,
                proposer,
                parent,
                second_parent,
                island,
                repair_of,
                review,
                ..
            } => {
                let slot = Totals { measured: Cost::of(unit::PROPOSALS, 1.0), ..Totals::default() };
                self.ledger.charge(Purpose::Proposal, &slot);
                self.search.start(Attempt {
                    second_parent,
                    island,
                    number,
                    proposer,
                    parent,
                    repair_of,
                    review,
                    ..Attempt::default()
                });
            }
            Event::Spawned { attempt, group } => {
                self.search.spawned.insert(attempt);
                self.attempt(attempt).process = Some(group);
            }
            Event::Stopped { attempt, .. } => {
                self.search.spawned.remove(&attempt);
                self.attempt(attempt).process = None;
            }
            Event::Held { attempt } => self.attempt(attempt).review = Review::Pending,
            Event::Approved { attempt, attested, .. } => {
                let attempt = self.attempt(attempt);
                (attempt.review, attempt.attested) = (Review::Approved, attested);
            }
            Event::Replied { attempt, reply, attested } => {
                let attempt = self.attempt(attempt);
                (attempt.reply, attempt.attested) = (Some(reply), attested);
            }
            Event::Proposed { attempt, parent, hypothesis, proposal } => {
                let attempt = self.attempt(attempt);
                (attempt.parent, attempt.hypothesis, attempt.proposal) =
                    (parent, hypothesis, Some(proposal));
            }
            Event::Admitted { attempt, candidate, fingerprint, niche } => {
                let attempt = self.attempt(attempt);
                (attempt.candidate, attempt.fingerprint, attempt.niche) =
                    (Some(candidate), Some(fingerprint), niche);
            }
            Event::Built { attempt, artifact } => {
                let attempt = self.attempt(attempt);
                (attempt.artifact, attempt.measurement) = (Some(artifact), None);
            }
            Event::Verified { attempt, receipt, .. } => {
                let attempt = self.attempt(attempt);
                attempt.measurement = receipt.measurement.or(attempt.measurement.take());
            }
            Event::Decided { attempt, outcome } => self.search.decide(attempt, outcome),
            Event::Remeasured { attempt: number, receipt, outcome } => {
                let (attempt, again) =
                    (self.attempt(number), receipt.and_then(|receipt| receipt.measurement));
                attempt.is_steady = again.as_ref().map(|again| again.gain)
                    == attempt.measurement.as_ref().map(|first| first.gain);
                (attempt.remeasured, attempt.measurement) =
                    (attempt.remeasured + 1, again.or(attempt.measurement.take()));
                self.search.set_outcome(number, outcome);
            }
            Event::Frozen { attempt } => {
                (self.phase, self.finalist) = (Phase::Confirming, Some(attempt))
            }
            Event::Locked { lock } => self.lock = Some(lock),
            Event::Sampled { sample } => self.samples.push(sample),
            Event::Finished { verdict } => {
                (self.phase, self.verdict) = (Phase::Finished, Some(verdict))
            }
            Event::Abandoned { cause } => self.end(Phase::Abandoned, cause),
            Event::Halted { cause } => self.end(Phase::Halted, cause),
            Event::Applying { direction, .. } => self.applied = Some((direction, false)),
            Event::Applied { direction } => self.applied = Some((direction, true)),
        }
    }

    fn attempt(&mut self, number: u32) -> &mut Attempt {
        self.search.attempt_mut(number)
    }

    fn end(&mut self, phase: Phase, cause: String) {
        (self.phase, self.cause) = (phase, Some(cause));
    }
}
