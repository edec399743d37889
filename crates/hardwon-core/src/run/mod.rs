//! The loop. An unattended search, a manual submission and the proof of one patch all take these steps.

mod admit;
mod baseline;
mod confirm;
mod generate;
mod review;

use crate::{
    Artifact, Attempt, Challenge, Digest, Error, ErrorKind, Event, History, Journal, Judged,
    Outcome, Phase, Proposer, Purpose, Reason, Receipt, Result, Review, Setback, Snapshot, Task,
};

/// Exchanges that may break in a row before the provider counts as down.
const MAX_BROKEN_EXCHANGES: usize = 2;

/// One budgeted campaign on a task.
pub struct Run {
    journal: Journal,
    task: Task,
    history: History,
    qualified: bool,
}

/// Why a search ended.
#[derive(Clone, Debug)]
pub enum Stop {
    /// The proposer has no more replies.
    Exhausted,
    /// The budget has no room for another proposal.
    Budget(Error),
    /// The finalist was frozen earlier.
    Frozen,
}

impl Run {
    /// A run on `journal`, whose baseline must have been taken with [`Journal::baseline`].
    pub fn new(journal: Journal, task: Task, history: History) -> Self {
        Self { journal, task, history, qualified: false }
    }

    /// The run's evidence.
    pub fn journal(&self) -> &Journal {
        &self.journal
    }

    /// Takes proposals until the proposer or the budget runs out.
    pub fn search(&mut self, proposer: &mut dyn Proposer) -> Result<Stop> {
        if self.journal.state().phase == Phase::Confirming {
            return Ok(Stop::Frozen);
        }
        self.prepare()?;
        let mut broken = Vec::new();
        let stop = loop {
            self.refuse_while_pending()?;
            if !proposer.has_reply(self.journal.state().search.turns_of(&proposer.name())) {
                break Stop::Exhausted;
            }
            match self.attempt(proposer).map(|attempt| attempt.outcome) {
                Ok(Some(Outcome::GenerationUnknown { detail })) => broken.push(detail),
                Ok(_) => broken.clear(),
                Err(error) if error.kind == ErrorKind::Budget => break Stop::Budget(error),
                Err(error) => return Err(error),
            }
            if broken.len() >= MAX_BROKEN_EXCHANGES {
                return Err(Error::provider(&broken[0]));
            }
        };
        match broken.last().filter(|_| self.journal.state().search.best().is_none()) {
            Some(detail) => Err(Error::provider(detail)),
            None => Ok(stop),
        }
    }

    /// Takes one slot, asks `proposer`, and puts its reply through every public gate, unless it has
    /// to wait for review.
    pub fn attempt(&mut self, proposer: &mut dyn Proposer) -> Result<Attempt> {
        let review = if proposer.needs_review() { Review::Required } else { Review::None };
        self.attempt_under(proposer, review)
    }

    fn attempt_under(&mut self, proposer: &mut dyn Proposer, review: Review) -> Result<Attempt> {
        self.prepare()?;
        let number = self.generate(proposer, review)?;
        self.decide(number)?;
        Ok(self.attempt_numbered(number))
    }

    /// Brings an attempt to its outcome. After an error it stays open, and is judged afresh later.
    fn decide(&mut self, attempt: u32) -> Result<()> {
        let outcome = match self.attempt_numbered(attempt) {
            Attempt { outcome: Some(_), .. } | Attempt { review: Review::Pending, .. } => {
                return Ok(());
            }
            Attempt { reply: None, .. } => {
                Outcome::GenerationUnknown { detail: "interrupted before a reply arrived".into() }
            }
            Attempt { .. } => match self.evaluate(attempt) {
                Ok(Some(score)) => Outcome::Shortlisted { score },
                Ok(None) => return self.journal.append(Event::Held { attempt }),
                Err(Setback::Rejected(rejection)) => Outcome::Rejected(rejection),
                Err(Setback::Failed(error)) if error.kind == ErrorKind::Budget => {
                    Outcome::Rejected(Reason::Budget.because(error))
                }
                Err(Setback::Failed(error)) => return Err(error),
            },
        };
        self.journal.append(Event::Decided { attempt, outcome })
    }

    /// Returns the score, unless the candidate has to wait for review.
    fn evaluate(&mut self, attempt: u32) -> Judged<Option<f64>> {
        let (parent, source) = self.admit(attempt)?;
        if self.attempt_numbered(attempt).review == Review::Required {
            return Ok(None);
        }
        let candidate = self.build(attempt, source)?;
        let gain = self.verify(attempt, &candidate, parent.as_ref())?;
        Ok(Some(parent.and_then(|parent| parent.score()).unwrap_or(0.0) + gain))
    }

    fn build(&mut self, attempt: u32, source: Snapshot) -> Judged<Artifact> {
        let baseline = self.baseline_artifact()?;
        let Self { journal, task: Task { compiler, .. }, .. } = self;
        let maximum = compiler.maximum(&journal.state().calibration)?;
        let outputs = journal
            .spend(Purpose::Build, "the build", maximum, |work| compiler.compile(&source, work))?;
        let artifact = Artifact::store(
            journal.blobs(),
            source,
            outputs,
            baseline.toolchain(),
            baseline.contract(),
        )?;
        journal.append(Event::Built { attempt, artifact: artifact.digest() })?;
        Ok(artifact)
    }

    /// Returns the gain over the parent, as the last stage that measures it saw it.
    fn verify(
        &mut self,
        attempt: u32,
        candidate: &Artifact,
        parent: Option<&Attempt>,
    ) -> Judged<f64> {
        let baseline = &self.baseline_artifact()?;
        let Self { journal, task, .. } = self;
        let parent_measurement = parent.and_then(|parent| parent.measurement.as_ref());
        let parent = parent.and_then(|parent| parent.artifact).unwrap_or(baseline.digest());
        let parent = &Artifact::load(journal.blobs(), parent)?;
        let mut gain = 0.0;
        for verifier in &mut task.verifiers {
            let challenge = Challenge {
                candidate,
                parent,
                parent_measurement,
                baseline,
                nonce: Digest::random(),
            };
            let (stage, maximum) =
                (verifier.name(), verifier.maximum(&journal.state().calibration)?);
            let receipt = journal
                .spend(Purpose::Verify, stage, maximum, |work| verifier.verify(&challenge, work))?;
            if !answers(&receipt, &challenge, verifier.oracle()) {
                let cause = format!(
                    "the receipt of {stage} names another artifact, nonce or oracle, or an impossible figure"
                );
                return Err(journal.halt(cause).into());
            }
            journal.append(Event::Verified {
                attempt,
                stage: stage.into(),
                receipt: receipt.clone(),
            })?;
            receipt.rejection.map_or(Ok(()), Err)?;
            gain = receipt.measurement.map_or(gain, |measurement| measurement.gain);
        }
        Ok(gain)
    }

    fn attempt_numbered(&self, number: u32) -> Attempt {
        self.journal.state().search.attempt(number).cloned().expect("its slot was taken")
    }

    fn baseline_artifact(&self) -> Result<Artifact> {
        let digest = self.journal.state().baseline_artifact.expect("the baseline has passed");
        Artifact::load(self.journal.blobs(), digest)
    }
}

fn answers(receipt: &Receipt, challenge: &Challenge, oracle: Digest) -> bool {
    (receipt.artifact, receipt.nonce, receipt.oracle)
        == (challenge.candidate.digest(), challenge.nonce, oracle)
        && receipt
            .measurement
            .as_ref()
            .is_none_or(|m| m.gain.is_finite() && m.seconds.is_finite() && m.seconds > 0.0)
}
