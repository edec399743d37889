//! The parts that a caller brings to the loop.
//!
//! Each part says beforehand the most that it can cost. The loop reserves that, and hands over
//! the [`Work`] on which the part reports what it really cost.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    Artifact, Blobs, Brief, Calibration, Cost, Digest, Finding, Judged, Plan, Proposal, Reason,
    Rejection, Reply, Request, Result, Snapshot, Terms, Trial, Work,
};

/// What to improve and how to judge it.
pub struct Task {
    /// Turns replies into proposals.
    pub reader: Box<dyn Reader>,
    /// Says what may change.
    pub policy: Box<dyn EditPolicy>,
    /// Builds candidates.
    pub compiler: Box<dyn Compiler>,
    /// The public stages, in the order in which the baseline is calibrated and candidates climb.
    pub verifiers: Vec<Box<dyn Verifier>>,
    /// The sealed comparison. Without one, the best verdict is `shortlisted`.
    pub sealed: Option<Box<dyn SealedVerifier>>,
}

/// A source of replies: a model, saved files, a person.
pub trait Proposer {
    /// Names it in the evidence.
    fn name(&self) -> String;

    /// Whether it has a reply for its `turn`-th request in this run, counted from 0.
    fn has_reply(&self, _turn: usize) -> bool {
        true
    }

    /// Whether its proposals wait for review before they are built.
    fn needs_review(&self) -> bool {
        false
    }

    /// Whether it can do anything with a request to repair a failure.
    fn repairs(&self) -> bool {
        true
    }

    /// Tells it what its latest reply gained on the baseline, if that came to be measured.
    fn hear(&mut self, _gain: Option<f64>) {}

    /// The elapsed time that has to be left for a try to start.
    fn reserved_seconds(&self) -> f64 {
        0.0
    }

    /// The most that one try at `request` can cost.
    fn maximum(&self, _request: &Request) -> Cost {
        Cost::default()
    }

    /// Tries once. It must not retry: the loop does, on record.
    fn propose(&mut self, request: &Request, turn: usize, work: &Work) -> Result<Generation>;
}

/// What came of one try at a request.
#[derive(Debug)]
pub enum Generation {
    /// A reply arrived, usable or not.
    Replied(Reply),
    /// None did. The text is stored and shown, so it must hold nothing secret.
    Failed(Failure, String),
}

/// What a failed try means for the run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Failure {
    /// The provider says that it will pass, perhaps after this long. The same slot tries again.
    Passing(Option<Duration>),
    /// The exchange broke. The slot is lost, and the run goes on unless it keeps happening.
    Broken,
    /// Trying again would not help. The run stops.
    Final,
}

/// Turns a reply into a proposal.
pub trait Reader {
    /// Reads `reply` as edits against `parent`.
    fn read(&self, reply: &Reply, parent: &Snapshot, blobs: &Blobs) -> Judged<Proposal>;
}

/// Reads replies that are a [`Proposal`] as JSON, such as `Reply::from(&proposal)` gives.
pub struct JsonReader;

impl Reader for JsonReader {
    fn read(&self, reply: &Reply, _: &Snapshot, _: &Blobs) -> Judged<Proposal> {
        Ok(serde_json::from_str(&reply.text).map_err(|error| Reason::Malformed.because(error))?)
    }
}

/// Says what a proposer may see and change.
pub trait EditPolicy {
    /// The hash of all in `snapshot` that may not change.
    fn contract(&self, snapshot: &Snapshot, blobs: &Blobs) -> Result<Digest>;

    /// A hash of what may change, which ignores comments and spacing.
    fn fingerprint(&self, snapshot: &Snapshot, blobs: &Blobs) -> Result<Digest>;

    /// The task and the source of `parent`, as a proposer gets them.
    fn brief(&self, parent: &Snapshot, calibration: &Calibration, blobs: &Blobs) -> Result<Brief>;

    /// Whether one winner's edits may fit another winner too.
    fn merges(&self) -> bool {
        false
    }

    /// Applies the edits, storing the changed files in `blobs`.
    fn admit(&self, proposal: &Proposal, parent: &Snapshot, blobs: &Blobs) -> Judged<Snapshot>;
}

/// Builds snapshots. What it runs of them, it must run in a sandbox.
pub trait Compiler {
    /// The hash of the toolchain and its settings.
    fn identity(&self) -> Digest;

    /// The most that [`Compiler::qualify`] can cost.
    fn qualification_maximum(&self) -> Cost {
        Cost::default()
    }

    /// Makes the runtime ready, once in each process, and describes it for the evidence.
    fn qualify(&mut self, _work: &Work) -> Result<Value> {
        Ok(Value::Null)
    }

    /// Whether a resumed run should build and test its baseline again, to fill a lost cache.
    fn is_cold(&mut self) -> Result<bool> {
        Ok(false)
    }

    /// The most that one build can cost. `calibration` is empty for the baseline's.
    fn maximum(&self, calibration: &Calibration) -> Result<Cost>;

    /// Builds `source`, and returns the emitted files.
    fn compile(&mut self, source: &Snapshot, work: &Work) -> Judged<Snapshot>;
}

/// One public stage that a candidate has to pass.
pub trait Verifier {
    /// Names the stage in the calibration and the evidence.
    fn name(&self) -> &'static str;

    /// The hash of what decides right and wrong here.
    fn oracle(&self) -> Digest;

    /// The most that the stage can cost: for the baseline while `calibration` lacks it, and
    /// afterwards for one candidate.
    fn maximum(&self, calibration: &Calibration) -> Result<Cost>;

    /// Whether [`Verifier::calibrate`] fills the compiler's cache, and so is repeated when that is cold.
    fn warms_cache(&self) -> bool {
        false
    }

    /// What it measures gains against, if it is the stage that ranks candidates. Leaders then go through it again.
    fn measures(&self) -> Option<Against> {
        None
    }

    /// The gain over the baseline that a result of `target`, in the task's own units, stands for.
    fn gain_at(&self, target: f64, _calibration: &Calibration) -> Result<f64> {
        Ok(target)
    }

    /// Checks and measures the baseline. A rejection means that the baseline doesn't pass.
    fn calibrate(&mut self, baseline: &Artifact, work: &Work) -> Judged<Finding>;

    /// Checks a candidate. A rejection needs no receipt, unless it comes with a measurement.
    fn verify(&mut self, challenge: &Challenge, work: &Work) -> Judged<Receipt>;
}

/// What a [`Measurement::gain`] is a gain over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Against {
    /// The candidate's parent.
    Parent,
    /// The user's original program.
    Baseline,
}

/// A request to verify one artifact.
pub struct Challenge<'a> {
    /// The artifact to verify.
    pub candidate: &'a Artifact,
    /// The artifact that it has to beat.
    pub parent: &'a Artifact,
    /// The parent's public measurement, unless it is the baseline.
    pub parent_measurement: Option<&'a Measurement>,
    /// The user's original program.
    pub baseline: &'a Artifact,
    /// Fresh for each challenge, so that an old receipt can't answer it.
    pub nonce: Digest,
}

/// A verifier's answer to a [`Challenge`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    /// The artifact that was run.
    pub artifact: Digest,
    /// The challenge's nonce.
    pub nonce: Digest,
    /// The oracle that judged it.
    pub oracle: Digest,
    /// What was measured, if this stage measures.
    pub measurement: Option<Measurement>,
    /// Why the measurement is not good enough.
    pub rejection: Option<Rejection>,
}

impl Receipt {
    /// Says that the candidate passed a stage that measures nothing.
    pub fn passed(challenge: &Challenge, oracle: Digest) -> Self {
        let (artifact, nonce) = (challenge.candidate.digest(), challenge.nonce);
        Self { artifact, nonce, oracle, measurement: None, rejection: None }
    }
}

/// How a candidate compares on public cases.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Measurement {
    /// How much better it is, on a scale where gains add, such as the logarithm of a speedup.
    pub gain: f64,
    /// The measured time behind it.
    pub seconds: f64,
    /// The result in words, for the user and later requests.
    pub summary: String,
    /// The result in numbers.
    pub figures: Value,
    /// The stored raw samples.
    pub samples: Option<Digest>,
}

/// Compares one finalist with the baseline on sealed cases.
pub trait SealedVerifier {
    /// The hash of what decides right and wrong here.
    fn oracle(&self) -> Digest;

    /// Hashes of the baseline and of any fixed sealed cases. Confirmations that share one share
    /// a significance level.
    fn subjects(&self) -> Vec<Digest>;

    /// The most that the comparison can cost, and about how many seconds it takes.
    fn maximum(&self, calibration: &Calibration) -> Result<(Cost, f64)>;

    /// Fixes the comparison before anything sealed is drawn or run.
    fn plan(&self, terms: &Terms) -> Result<Plan>;

    /// Records the samples that the plan still lacks. The loop, not the verifier, judges them.
    fn confirm(self: Box<Self>, trial: &Trial, work: &Work) -> Result<()>;
}
