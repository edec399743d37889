//! Measures the leader again. The best of many measurements is usually a lucky one.

use super::Run;
use crate::{Against, Artifact, Attempt, ErrorKind, Event, Outcome, Reason, Result, Setback};

/// A noisy leader is measured once more each time that its age in attempts doubles from this.
const FIRST_AGE: u32 = 8;
const MAX_REMEASUREMENTS: u32 = 5;

impl Run {
    /// What an attempt gained on the baseline, shortlisted or not, if it was measured.
    pub(super) fn standing(&self, attempt: &Attempt) -> Option<f64> {
        let was_measured =
            attempt.rejection().is_some_and(|rejection| rejection.reason == Reason::NoGain);
        attempt.score().or_else(|| {
            Some(
                self.score_before(attempt)
                    + attempt.measurement.as_ref().filter(|_| was_measured)?.gain,
            )
        })
    }

    /// What an attempt's measured gain is added to.
    pub(super) fn score_before(&self, attempt: &Attempt) -> f64 {
        match self.task.verifiers.iter().rev().find_map(|verifier| verifier.measures()) {
            Some(Against::Baseline) => 0.0,
            _ => self
                .journal
                .state()
                .search
                .shortlisted(attempt.parent)
                .and_then(Attempt::score)
                .unwrap_or(0.0),
        }
    }

    /// With no rival, a leader's luck misleads nobody.
    pub(super) fn check_leader(&mut self) -> Result<()> {
        let has_rival = self.journal.state().search.shortlist().len() > 1;
        if has_rival { self.settle_leader() } else { Ok(()) }
    }

    /// Goes on until the lead is held by an attempt that has been measured often enough.
    pub(super) fn settle_leader(&mut self) -> Result<()> {
        let Some(stage) =
            self.task.verifiers.iter().rposition(|verifier| verifier.measures().is_some())
        else {
            return Ok(());
        };
        loop {
            let leader = {
                let search = &self.journal.state().search;
                let due = |leader: &Attempt| {
                    (1 + (1 + (search.attempts.len() as u32 - leader.number) / FIRST_AGE).ilog2())
                        .min(MAX_REMEASUREMENTS)
                };
                search
                    .best()
                    .filter(|leader| !leader.is_steady && leader.remeasured < due(leader))
                    .cloned()
            };
            match leader.map(|leader| self.remeasure(&leader, stage)) {
                Some(Ok(())) => {}
                Some(Err(error)) if error.kind != ErrorKind::Budget => return Err(error),
                _ => return Ok(()),
            }
        }
    }

    fn remeasure(&mut self, leader: &Attempt, stage: usize) -> Result<()> {
        self.warm_up()?;
        let candidate =
            Artifact::load(self.journal.blobs(), leader.artifact.expect("a leader was built"))?;
        let parent = self.journal.state().search.shortlisted(leader.parent).cloned();
        let (receipt, rejection) = match self.challenge(stage, &candidate, parent.as_ref()) {
            Ok(receipt) => (Some(receipt.clone()), receipt.rejection),
            Err(Setback::Rejected(rejection)) => (None, Some(rejection)),
            Err(Setback::Failed(error)) => return Err(error),
        };
        let (before, gain) = (
            leader.score().unwrap_or_default(),
            receipt.as_ref().and_then(|receipt| Some(receipt.measurement.as_ref()?.gain)),
        );
        // The measurement that it was chosen for is left out of the mean.
        let count = f64::from(leader.remeasured);
        let score =
            gain.map(|gain| (before * count + self.score_before(leader) + gain) / (count + 1.0));
        let outcome = match (score, rejection) {
            (_, Some(rejection))
                if rejection.reason != Reason::NoGain || score.is_none_or(|score| score <= 0.0) =>
            {
                Outcome::Rejected(crate::Rejection {
                    detail: format!("measured again: {}", rejection.detail),
                    ..rejection
                })
            }
            _ => Outcome::Shortlisted { score: score.unwrap_or(before) },
        };
        self.journal.append(Event::Remeasured { attempt: leader.number, receipt, outcome })
    }
}
