//! Everything that can be recorded. These types are the stored format.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    Cost, Digest, Direction, Finding, Ledger, Niche, Outcome, Plan, ProcessGroup, Purpose, Receipt,
    RelPath, Review, Sample, Totals, Verdict,
};

/// The version of the stored format.
pub const FORMAT: u32 = 1;

/// What a run is, fixed when it opens.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Charter {
    /// Tells this run from every other.
    pub id: Digest,
    /// What opened it, such as `run` or `prove`.
    pub origin: String,
    /// The project's folder.
    pub project: PathBuf,
    /// The task, its evaluator and its runtime. If any of it changes, so must the run.
    pub task: Value,
    /// The budget, and anything already charged to it.
    pub ledger: Ledger,
    /// The limit on elapsed time, which runs from the opening whether or not anything else does.
    pub wall_seconds: Option<f64>,
    /// How many repairs may follow one failed attempt.
    pub repairs: u32,
    /// How many confirmations were declared to share one significance step.
    pub replications: u32,
    /// The source of chance in choosing parents and proposers.
    pub seed: u64,
}

impl Charter {
    /// A charter with no limit on elapsed time, two repairs and no replication.
    pub fn new(task: Value, ledger: Ledger) -> Self {
        Self {
            id: Digest::random(),
            origin: "library".into(),
            project: PathBuf::new(),
            task,
            ledger,
            wall_seconds: None,
            repairs: 2,
            replications: 1,
            seed: 0,
        }
    }

    /// The hash of the frozen task.
    pub fn task_digest(&self) -> Digest {
        Digest::of_value(&self.task)
    }
}

/// A confirmation's terms, fixed before anything sealed is drawn or run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lock {
    /// Its place among the confirmations that share a baseline or sealed cases.
    pub step: u32,
    /// What will be measured, and how it will be judged.
    pub plan: Plan,
    /// What decides right and wrong.
    pub oracle: Digest,
    /// What each sample must name.
    pub nonce: Digest,
    /// The source of sealed seeds and of the order of runs. Exports leave it out.
    pub secret: Digest,
    /// Cases that caught earlier finalists.
    pub private_cases: Vec<Digest>,
}

/// One thing that happened. Hashes in it name stored files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[allow(missing_docs, reason = "each variant's text covers its fields")]
pub enum Event {
    /// The run was opened.
    Opened { format: u32, charter: Charter },
    /// The baseline's snapshot was taken.
    Captured { baseline: Digest },
    /// Work reserved its maximum.
    Reserved { id: u64, purpose: Purpose, label: String, maximum: Cost },
    /// Work ended, and was charged.
    Settled { id: u64, charge: Totals },
    /// The sandbox and runtime were qualified.
    Qualified { runtime: Value },
    /// A node of a cluster qualified its own sandbox.
    Joined { node: String, runtime: Value },
    /// A job on that node gave no receipt.
    Lost { node: String, cause: String },
    /// A stage checked and measured the baseline.
    Calibrated { stage: String, finding: Finding },
    /// The baseline passed, and room was set aside for the confirmation.
    Ready { artifact: Digest, fingerprint: Digest, held_back: Cost, held_seconds: f64 },
    /// A proposal slot was taken.
    Started {
        attempt: u32,
        proposer: String,
        parent: Digest,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        second_parent: Option<u32>,
        island: u32,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        repair_of: Option<u32>,
        request: Digest,
        review: Review,
    },
    /// The proposer started processes, which have not been given the request yet.
    Spawned { attempt: u32, group: ProcessGroup },
    /// They were seen to be gone, or an operator said that they are.
    Stopped { attempt: u32, on_the_word_of: Option<String> },
    /// One try at getting a reply failed.
    TryFailed { attempt: u32, detail: String },
    /// A reply arrived.
    Replied { attempt: u32, reply: Digest, attested: bool },
    /// The reply was read as edits.
    Proposed { attempt: u32, parent: Digest, hypothesis: String, proposal: Digest },
    /// The edits gave a candidate within the contract.
    Admitted { attempt: u32, candidate: Digest, fingerprint: Digest, niche: Niche },
    /// The candidate waits for review.
    Held { attempt: u32 },
    /// A reviewer approved the proposal with this hash.
    Approved { attempt: u32, sha256: Digest, attested: bool },
    /// The candidate was built.
    Built { attempt: u32, artifact: Digest },
    /// A public stage gave its receipt.
    Verified { attempt: u32, stage: String, receipt: Receipt },
    /// The attempt ended.
    Decided { attempt: u32, outcome: Outcome },
    /// The leader was measured again, and stands thus now.
    Remeasured { attempt: u32, receipt: Option<Receipt>, outcome: Outcome },
    /// The finalist was chosen. From here there is no way back to proposing.
    Frozen { attempt: u32 },
    /// The confirmation's terms were fixed.
    Locked { lock: Lock },
    /// One sealed measurement was made.
    Sampled { sample: Sample },
    /// The run reached its verdict.
    Finished { verdict: Verdict },
    /// The baseline or the task proved unusable before any proposal.
    Abandoned { cause: String },
    /// The accounts or a receipt were violated. Nothing more is run or promoted.
    Halted { cause: String },
    /// The user's files are about to change.
    Applying { direction: Direction, paths: Vec<RelPath> },
    /// They have.
    Applied { direction: Direction },
}

impl Event {
    /// Whether the loop's next event follows at once, with no job, call or wait in between. The two are committed together.
    pub(super) fn is_followed_at_once(&self) -> bool {
        matches!(
            self,
            Self::Started { .. }
                | Self::Proposed { .. }
                | Self::Admitted { .. }
                | Self::Built { .. }
                | Self::Verified { .. }
                | Self::Reserved { purpose: Purpose::Catalog, .. }
        )
    }

    /// Whether losing it to a power cut could repeat a payment or a look at sealed cases, or
    /// forget a change to the user's files.
    pub(super) fn must_survive_power_loss(&self) -> bool {
        matches!(
            self,
            Self::Reserved { purpose: Purpose::Proposal, .. }
                | Self::Replied { .. }
                | Self::Approved { .. }
                | Self::Frozen { .. }
                | Self::Locked { .. }
                | Self::Finished { .. }
                | Self::Halted { .. }
                | Self::Applying { .. }
        )
    }
}
