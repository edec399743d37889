//! What a sealed verifier works with, and the checks on each sample that it hands in.

use crate::{Artifact, Event, History, Journal, Lock, Reason, Result, Sample, Side, State};

/// One confirmation under way.
pub struct Trial<'a> {
    /// The user's original program.
    pub baseline: Artifact,
    /// The frozen candidate.
    pub finalist: Artifact,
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
                "a sealed sample names another artifact, nonce or oracle, or an impossible time";
            return Err(self.journal.halt(cause.into()));
        }
        let Sample::Pair(pair) = &sample;
        // A limit may be the machine's doing, so it bars nobody.
        let is_wrong = pair
            .fault
            .is_some_and(|fault| fault.side == Side::Finalist && fault.reason != Reason::Limit);
        if is_wrong {
            let case = self.journal.blobs().read(pair.case)?;
            let state = self.journal.state();
            let fingerprint =
                state.finalist().and_then(|finalist| finalist.fingerprint).unwrap_or_default();
            self.history.bar(state.charter.id, fingerprint, Some(&case))?;
        }
        self.journal.append(Event::Sampled { sample })
    }
}

pub(super) fn is_valid(Sample::Pair(pair): &Sample, state: &State) -> bool {
    let sides = [
        (&pair.baseline, state.baseline_artifact),
        (&pair.finalist, state.finalist().and_then(|f| f.artifact)),
    ];
    state.lock.as_ref().is_some_and(|lock| (pair.nonce, pair.oracle) == (lock.nonce, lock.oracle))
        && sides.iter().all(|(side, artifact)| {
            let times = [side.cpu_seconds, side.wall_seconds];
            Some(side.artifact) == *artifact
                && times.iter().all(|time| time.is_finite() && *time > 0.0)
        })
}
