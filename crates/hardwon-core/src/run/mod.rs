//! The loop. An unattended search, a manual submission and the proof of one patch all take these steps.

mod admit;
mod baseline;
mod confirm;
mod generate;
mod leaders;
mod merge;
mod review;
mod unattended;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use unattended::{Member, Stop, Stopping};

use self::generate::Call;
use crate::{
    Artifact, Attempt, Challenge, Digest, ErrorKind, Event, History, Islands, Journal, Judged,
    Outcome, Proposer, Purpose, Reason, Receipt, Result, Review, Setback, Snapshot, Strategy, Task,
};

/// One budgeted campaign on a task.
pub struct Run {
    journal: Arc<Journal>,
    task: Task,
    history: History,
    strategy: Box<dyn Strategy>,
    qualified: bool,
    /// The attempts whose proposers are at work on other threads.
    in_flight: BTreeSet<u32>,
}

impl Run {
    /// A run on `journal`, whose baseline must have been taken with [`Journal::baseline`].
    pub fn new(journal: Journal, task: Task, history: History) -> Self {
        Self {
            journal: Arc::new(journal),
            task,
            history,
            strategy: Box::new(Islands(1)),
            qualified: false,
            in_flight: BTreeSet::new(),
        }
    }

    /// Chooses parents in another way than on one island.
    pub fn with_strategy(self, strategy: Box<dyn Strategy>) -> Self {
        Self { strategy, ..self }
    }

    /// The run's evidence.
    pub fn journal(&self) -> &Journal {
        &self.journal
    }

    /// Takes one slot, asks `proposer`, and puts its reply through every public gate, unless it has
    /// to wait for review.
    pub fn attempt(&mut self, proposer: &mut dyn Proposer) -> Result<Attempt> {
        let review = if proposer.needs_review() { Review::Required } else { Review::None };
        self.attempt_under(proposer, review)
    }

    fn attempt_under(&mut self, proposer: &mut dyn Proposer, review: Review) -> Result<Attempt> {
        self.prepare()?;
        let slot = self.take_slot(proposer, proposer.name(), review, None)?;
        Call::new(&self.journal, &slot).ask(proposer)?;
        self.decide(slot.number())?;
        Ok(self.attempt_numbered(slot.number()))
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
        Ok(Some(self.score_before(&self.attempt_numbered(attempt)) + gain))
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

    /// Returns the gain, as the last stage that measures it saw it.
    fn verify(
        &mut self,
        attempt: u32,
        candidate: &Artifact,
        parent: Option<&Attempt>,
    ) -> Judged<f64> {
        let mut gain = 0.0;
        for index in 0..self.task.verifiers.len() {
            let receipt = self.challenge(index, candidate, parent)?;
            self.journal.append(Event::Verified {
                attempt,
                stage: self.task.verifiers[index].name().into(),
                receipt: receipt.clone(),
            })?;
            receipt.rejection.map_or(Ok(()), Err)?;
            gain = receipt.measurement.map_or(gain, |measurement| measurement.gain);
        }
        Ok(gain)
    }

    /// Puts `candidate` through the stage with this index.
    fn challenge(
        &mut self,
        stage: usize,
        candidate: &Artifact,
        parent: Option<&Attempt>,
    ) -> Judged<Receipt> {
        let baseline = &self.baseline_artifact()?;
        let (journal, verifier) = (&self.journal, &mut self.task.verifiers[stage]);
        let parent_measurement = parent.and_then(|parent| parent.measurement.as_ref());
        let parent = &Artifact::load(
            journal.blobs(),
            parent.and_then(|parent| parent.artifact).unwrap_or(baseline.digest()),
        )?;
        let challenge =
            Challenge { candidate, parent, parent_measurement, baseline, nonce: Digest::random() };
        let (stage, maximum) = (verifier.name(), verifier.maximum(&journal.state().calibration)?);
        let receipt = journal
            .spend(Purpose::Verify, stage, maximum, |work| verifier.verify(&challenge, work))?;
        if !answers(&receipt, &challenge, verifier.oracle()) {
            let cause = format!(
                "the receipt of {stage} names another artifact, nonce or oracle, or an impossible figure"
            );
            return Err(journal.halt(cause).into());
        }
        Ok(receipt)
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
