//! From the shortlist to a verdict, with no way back.

use super::Run;
use crate::evidence::save_summary;
use crate::{
    Artifact, Cost, Decision, Digest, Error, ErrorKind, Event, History, Lock, Phase, Purpose,
    Result, SealedVerifier, Terms, Trial, Verdict, gate,
};

pub(super) const SAVING_CPU_SECONDS: f64 = 2.0;

impl Run {
    /// Freezes the best candidate, compares it with the baseline on sealed cases, and ends the run.
    ///
    /// After an interruption this finishes the same plan, and keeps every sample that it has.
    pub fn confirm(mut self) -> Result<Verdict> {
        if self.journal.state().phase != Phase::Confirming {
            self.prepare()?;
            self.refuse_while_pending()?;
            // With nothing sealed, a fresh run is all that stands behind the verdict.
            if self.task.sealed.is_none() { self.settle_leader() } else { self.check_leader() }?;
        }
        let best = self.journal.state().search.best().map(|best| best.number);
        if let (Some(best), Some(sealed)) = (best, self.task.sealed.take()) {
            match self.compare(best, sealed) {
                // The samples so far stand, and an incomplete plan promotes nothing.
                Err(error) if error.kind == ErrorKind::Budget => self.freeze(best)?,
                compared => compared?,
            }
        }
        self.finish()
    }

    fn compare(&mut self, best: u32, sealed: Box<dyn SealedVerifier>) -> Result<()> {
        self.qualify()?;
        self.freeze(best)?;
        let journal = &self.journal;
        let (mut maximum, _) = sealed.maximum(&journal.state().calibration)?;
        let locked = journal.state().lock.clone();
        let lock = match locked {
            Some(lock) => {
                // The interrupted try stays charged, so less may be left than it had.
                maximum = journal.capped(Purpose::Confirmation, &maximum);
                lock
            }
            None => {
                journal.check_room(Purpose::Confirmation, "the confirmation", &maximum)?;
                self.lock(&*sealed)?
            }
        };
        let finalist = journal.state().finalist().and_then(|finalist| finalist.artifact);
        let finalist = Artifact::load(journal.blobs(), finalist.expect("a finalist was built"))?;
        let first_shot = journal.state().first_shot();
        let first_shot =
            first_shot.map(|digest| Artifact::load(journal.blobs(), digest)).transpose()?;
        let trial = Trial {
            first_shot,
            baseline: self.baseline_artifact()?,
            finalist,
            lock,
            journal,
            history: &self.history,
        };
        journal.spend(Purpose::Confirmation, "the confirmation", maximum, |work| {
            sealed.confirm(&trial, work)
        })
    }

    fn freeze(&self, attempt: u32) -> Result<()> {
        let is_frozen = self.journal.state().finalist.is_some();
        if is_frozen { Ok(()) } else { self.journal.append(Event::Frozen { attempt }) }
    }

    fn lock(&self, sealed: &dyn SealedVerifier) -> Result<Lock> {
        let state = self.journal.state().clone();
        let (charter, subjects) = (&state.charter, sealed.subjects());
        let step = self.history.take_step(
            charter.id,
            charter.task_digest(),
            &subjects,
            charter.replications,
        )?;
        let private_cases = self.history.private_cases(&subjects, self.journal.blobs())?;
        let alpha = History::alpha(step, charter.replications);
        let (nonce, secret) = (Digest::random(), Digest::random());
        let has_first_shot = state.first_shot().is_some();
        let plan = sealed.plan(&Terms {
            calibration: &state.calibration,
            alpha,
            secret,
            private_cases: private_cases.len(),
            has_first_shot,
            public_gain: state.finalist().and_then(crate::Attempt::score).unwrap_or_default(),
        })?;
        if !(plan.alpha() > 0.0 && plan.alpha() <= alpha) {
            return Err(self
                .journal
                .halt(format!("the plan's level {} is not within {alpha}", plan.alpha())));
        }
        let lock = Lock { step, plan, oracle: sealed.oracle(), nonce, secret, private_cases };
        self.journal.append(Event::Locked { lock: lock.clone() })?;
        Ok(lock)
    }

    fn finish(&self) -> Result<Verdict> {
        let journal = &self.journal;
        let decide = || gate::decide(&journal.state());
        let verdict = match journal.spend(
            Purpose::Saving,
            "the verdict",
            Cost::cpu(SAVING_CPU_SECONDS),
            |work| Ok(work.metered(decide)),
        ) {
            // A run that has spent everything must still be able to say that it found nothing.
            Err(Error { kind: ErrorKind::Budget, .. })
                if decide().verdict == Decision::NotPromoted =>
            {
                decide()
            }
            decided => decided?,
        };
        journal.append(Event::Finished { verdict: verdict.clone() })?;
        save_summary(journal.folder(), &journal.state())?;
        Ok(verdict)
    }
}
