//! What all parts of a score task share.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use hardwon_core::{Blobs, Digest, Reader, Result, Snapshot, Task};
use hardwon_jobs::{Host, MAX_CASE_BYTES, MIB, Resident, Runner, cores, refuse_copies};
use hardwon_sandbox::Limits;
use hardwon_source::Blocks;

use crate::Project;
use crate::build::{Builder, Stage};
use crate::policy::Policy;
use crate::stages::{Panel, Sealed};

/// A score task on one baseline, ready to run jobs.
pub struct Lab {
    pub(crate) project: Project,
    pub(crate) blocks: Arc<Blocks>,
    // Before the runner, so that it ends before its folders go.
    pub(crate) evaluator: Mutex<Option<Resident>>,
    pub(crate) runner: Runner,
    /// The baseline, from which the judge and the generator run, and the candidate.
    pub(crate) original: Mutex<Stage>,
    pub(crate) candidate: Mutex<Stage>,
    pub(crate) subjects: Vec<Digest>,
}

impl Project {
    /// Sets up the sandbox for `baseline`, which must be a snapshot of this project.
    pub fn into_lab(self, baseline: &Snapshot, host: &Host, blobs: &Blobs) -> Result<Arc<Lab>> {
        refuse_copies(&self.sealed, baseline, blobs)?;
        let blocks = Arc::new(Blocks::new(self.editable.clone(), baseline, blobs)?);
        let subjects: BTreeSet<Digest> = self
            .sealed
            .iter()
            .map(|case| case.digest)
            .chain([blocks.fingerprint(baseline, blobs)?])
            .collect();
        let root = &self.capture().root;
        let hidden = self.settings.sealed.iter().map(|folder| root.join(folder)).collect();
        let runner = Runner::new(host, &self.sandbox, &self.toolchain, Digest::random(), hidden)?;
        let [original, candidate] =
            [runner.shared().folder("original")?, runner.shared().folder("candidate")?]
                .map(|folder| Mutex::new(Stage::new(folder)));
        Ok(Arc::new(Lab {
            project: self,
            blocks,
            evaluator: Mutex::default(),
            runner,
            original,
            candidate,
            subjects: Vec::from_iter(subjects),
        }))
    }
}

impl Lab {
    /// The source that proposals may change.
    pub fn editable(&self) -> Arc<Blocks> {
        self.blocks.clone()
    }

    /// The parts for the loop.
    pub fn task(self: &Arc<Self>, reader: Box<dyn Reader>) -> Task {
        let has_sealed = self.project.generate.is_some() || !self.project.sealed.is_empty();
        Task {
            reader,
            policy: Box::new(Policy(self.clone())),
            compiler: Box::new(Builder(self.clone())),
            verifiers: vec![Box::new(Panel(self.clone()))],
            sealed: has_sealed.then(|| Box::new(Sealed(self.clone())) as _),
        }
    }

    /// For one run of a candidate, the judge or the generator.
    pub(crate) fn limits(&self) -> Limits {
        let sandbox = &self.project.sandbox;
        Limits {
            wall_seconds: sandbox.seconds,
            cpu_seconds: sandbox.seconds * cores().min(4) as f64,
            memory_bytes: sandbox.memory_mb * MIB,
            processes: sandbox.processes.unwrap_or(32 + 4 * cores() as u64),
            scratch_bytes: 64 * MIB,
            output_bytes: MAX_CASE_BYTES,
        }
    }

    /// The most that one case can cost: its generator, the program and the judge, or three stages of a cascade.
    pub(crate) fn case_seconds(&self) -> f64 {
        3.0 * Runner::maximum_seconds(&self.limits())
    }
}
