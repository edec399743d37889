//! What a proposal may change in a score task, and what a proposer is told of it.

use std::sync::Arc;

use hardwon_core::{
    Blobs, Brief, Calibration, Digest, EditPolicy, Judged, Proposal, Result, Snapshot,
};

use crate::stages::Standing;
use crate::{Lab, Project};

pub(crate) struct Policy(pub Arc<Lab>);

impl EditPolicy for Policy {
    fn contract(&self, snapshot: &Snapshot, blobs: &Blobs) -> Result<Digest> {
        self.0.blocks.contract(snapshot, blobs)
    }

    fn fingerprint(&self, snapshot: &Snapshot, blobs: &Blobs) -> Result<Digest> {
        self.0.blocks.fingerprint(snapshot, blobs)
    }

    fn brief(&self, parent: &Snapshot, calibration: &Calibration, blobs: &Blobs) -> Result<Brief> {
        let (Project { settings, sandbox, toolchain, .. }, brief) =
            (&self.0.project, self.0.blocks.brief(parent, blobs)?);
        let goal =
            settings.goal.as_ref().map_or(String::new(), |goal| format!("{}\n\n", goal.trim()));
        let contract = format!(
            "{goal}Change this program so that it gets a {} score. It runs with no network, for at most {} s of elapsed time and in {} MiB.{} A leader is run again, so seed any random numbers. {}",
            if settings.minimize { "lower" } else { "higher" },
            sandbox.seconds,
            sandbox.memory_mb,
            toolchain.in_words(|_| true),
            brief.contract
        );
        Ok(Brief {
            contract: contract.trim_end().into(),
            controls: Some(format!(
                "The original program {}",
                Standing::read(calibration)?.summary
            )),
            ..brief
        })
    }

    fn merges(&self) -> bool {
        self.0.project.editable.len() > 1
    }

    fn admit(&self, proposal: &Proposal, parent: &Snapshot, blobs: &Blobs) -> Judged<Snapshot> {
        self.0.blocks.admit(proposal, parent, blobs)
    }
}
