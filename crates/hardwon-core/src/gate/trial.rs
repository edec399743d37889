//! What a sealed verifier works with, and the checks on each sample that it hands in.

use crate::{
    Arm, Artifact, Calibration, Digest, Event, History, Journal, Lock, Plan, Reason, Result,
    Sample, Side, State,
};

/// What a plan is made from.
pub struct Terms<'a> {
    /// What was learned from the baseline.
    pub calibration: &'a Calibration,
    /// The significance level that the plan has to keep.
    pub alpha: f64,
    /// The source of sealed seeds and of the order of runs.
    pub secret: Digest,
    /// The number of cases that caught earlier finalists.
    pub private_cases: usize,
    /// What the finalist gained on the baseline on public cases, as [`Measurement::gain`](crate::Measurement::gain) counts it.
    pub public_gain: f64,
    /// Whether there is a [`Trial::first_shot`].
    pub has_first_shot: bool,
}

/// One confirmation under way.
pub struct Trial<'a> {
    /// The user's original program.
    pub baseline: Artifact,
    /// The frozen candidate.
    pub finalist: Artifact,
    /// The run's first proposal, if that was valid and is not the finalist.
    pub first_shot: Option<Artifact>,
    /// The terms.
    pub lock: Lock,
    pub(crate) journal: &'a Journal,
    pub(crate) history: &'a History,
}

impl Trial<'_> {
    /// The samples so far, including any from before an interruption. All of them count.
    pub fn samples(&self) -> Vec<Sample> {
        self.journal.state().samples.clone()
    }

    /// Records a sample for good. One that doesn't answer this very trial halts the run.
    ///
    /// The case on which a finalist fails must be in the run's stored files.
    pub fn record(&self, sample: Sample) -> Result<()> {
        if !is_valid(&sample, &self.journal.state()) {
            let cause =
                "a sealed sample names another artifact, nonce or oracle, or an impossible figure";
            return Err(self.journal.halt(cause.into()));
        }
        let failure = match &sample {
            Sample::Pair(pair) => pair
                .fault
                .filter(|fault| fault.side == Side::Finalist)
                .map(|fault| (fault.reason, Some(pair.case))),
            Sample::Job(job) => {
                job.invalid.filter(|_| job.arm.runs_finalist()).map(|reason| (reason, job.case))
            }
        };
        // A limit may be the machine's doing, so it bars nobody.
        if let Some((_, case)) = failure.filter(|&(reason, _)| reason != Reason::Limit) {
            let case = case.map(|case| self.journal.blobs().read(case)).transpose()?;
            let state = self.journal.state();
            let fingerprint =
                state.finalist().and_then(|finalist| finalist.fingerprint).unwrap_or_default();
            self.history.bar(state.charter.id, fingerprint, case.as_deref())?;
        }
        self.journal.append(Event::Sampled { sample })
    }
}

pub(super) fn is_valid(sample: &Sample, state: &State) -> bool {
    let Some(lock) = &state.lock else { return false };
    let (baseline, finalist) =
        (state.baseline_artifact, state.finalist().and_then(|finalist| finalist.artifact));
    let is_time = |time: f64| time.is_finite() && time > 0.0;
    match (sample, &lock.plan) {
        (Sample::Pair(pair), Plan::Speed(_)) => {
            let mut sides = [(&pair.baseline, baseline), (&pair.finalist, finalist)].into_iter();
            (pair.nonce, pair.oracle) == (lock.nonce, lock.oracle)
                && sides.all(|(side, artifact)| {
                    Some(side.artifact) == artifact
                        && is_time(side.cpu_seconds)
                        && is_time(side.wall_seconds)
                })
        }
        (Sample::Job(job), Plan::Study(_) | Plan::Score(_)) => {
            let artifact = match job.arm {
                Arm::Seed | Arm::Constructive => baseline,
                Arm::FirstShot => state.first_shot(),
                _ => finalist,
            };
            (job.nonce, job.oracle, Some(job.artifact)) == (lock.nonce, lock.oracle, artifact)
                && is_time(job.cpu_seconds)
                && job.loss.is_finite()
        }
        _ => false,
    }
}
