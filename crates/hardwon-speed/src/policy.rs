//! What a proposer is told of a speed task, and what it may change.

use std::sync::Arc;

use hardwon_core::{
    Blobs, Brief, Calibration, Digest, EditPolicy, Judged, Metric, Proposal, Result, Snapshot,
};
use hardwon_source::language_name;

use crate::Lab;
use crate::stages::{MIN_FURTHER_SPEEDUP, Reached, Workload};

pub(crate) struct Policy(pub Arc<Lab>);

impl EditPolicy for Policy {
    fn contract(&self, snapshot: &Snapshot, blobs: &Blobs) -> Result<Digest> {
        self.0.surface.contract(snapshot, blobs)
    }

    fn fingerprint(&self, snapshot: &Snapshot, blobs: &Blobs) -> Result<Digest> {
        self.0.surface.fingerprint(snapshot, blobs)
    }

    fn brief(&self, parent: &Snapshot, calibration: &Calibration, blobs: &Blobs) -> Result<Brief> {
        let settings = &self.0.project.settings;
        let reached = Reached::read(calibration)?;
        let brief =
            self.0.surface.brief(parent, |path, body| reached.includes(path, body), blobs)?;
        let clock = if settings.metric == Metric::Cpu { "CPU time" } else { "elapsed time" };
        let focus = if settings.focus.is_empty() {
            String::new()
        } else {
            format!(" Work on {}.", settings.focus.join(", "))
        };
        let workload = Workload::read(calibration)?;
        let goal = format!(
            "Make this program at least {}× faster in {clock} ({MIN_FURTHER_SPEEDUP}× on a version that has gained already), with the same results and errors on every input. It is \
             tested, and then timed on inputs that you will not see; one takes the original {:.0} ms.{focus}{}",
            settings.min_speedup,
            1e3 * workload.run_seconds,
            self.0.project.toolchain.in_words(|name| self
                .0
                .surface
                .files()
                .any(|path| language_name(path) == Some(name)))
        );
        let profile =
            workload.profile.map(|profile| format!("a profile of the baseline:\n{profile}"));
        let known: Vec<String> = settings.bottleneck.clone().into_iter().chain(profile).collect();
        Ok(Brief {
            contract: format!("{goal}\n\n{}", brief.contract),
            bottleneck: (!known.is_empty()).then(|| known.join("\n")),
            ..brief
        })
    }

    fn merges(&self) -> bool {
        true
    }

    fn admit(&self, proposal: &Proposal, parent: &Snapshot, blobs: &Blobs) -> Judged<Snapshot> {
        self.0.surface.admit(proposal, parent, blobs)
    }
}
