//! What all parts of a decoder task share, and the two simplest of those parts.

use std::sync::{Arc, OnceLock};

use hardwon_core::{
    Artifact, Blobs, Brief, Calibration, Compiler, Cost, Digest, EditPolicy, Error, Judged,
    Proposal, Reader, Result, Snapshot, Task, Work,
};
use hardwon_jobs::Host;
use hardwon_source::Editable;
use serde_json::Value;

use crate::bench::Bench;
use crate::grid::Anchor;
use crate::project::Instances;
use crate::stages::{Panel, Shape, Study};
use crate::{DecoderSettings, Project, compile};

/// A decoder task on one seed, ready to run jobs.
pub struct Lab {
    pub(crate) settings: DecoderSettings,
    pub(crate) instances: Instances,
    pub(crate) bench: Bench,
    /// The seed's fingerprint, by which later runs recognise it.
    pub(crate) subject: Digest,
    /// For each public instance. They are worked out once, and kept with the calibration.
    pub(crate) anchors: OnceLock<Vec<Anchor>>,
}

impl Project {
    /// Sets up the sandbox. `baseline` must be a snapshot of this project.
    pub fn into_lab(self, baseline: &Snapshot, host: &Host, blobs: &Blobs) -> Result<Arc<Lab>> {
        let Self { settings, sandbox, kit, instances, .. } = self;
        let hidden = instances
            .sealed
            .iter()
            .map(|file| file.path.clone())
            .chain(settings.references.clone())
            .collect();
        let bench = Bench::new(kit, sandbox, host, hidden)?;
        let subject = fingerprint(&bench, baseline, blobs)?;
        Ok(Arc::new(Lab { settings, instances, bench, subject, anchors: OnceLock::new() }))
    }
}

impl Lab {
    /// The file that proposals replace.
    pub fn editable(&self) -> Arc<dyn Editable> {
        self.bench.kit.file.clone()
    }

    /// The parts for the loop.
    pub fn task(self: &Arc<Self>, reader: Box<dyn Reader>) -> Task {
        let has_sealed = !self.instances.sealed.is_empty() || self.instances.generated_sealed() > 0;
        Task {
            reader,
            policy: Box::new(Part(self.clone())),
            compiler: Box::new(Part(self.clone())),
            verifiers: vec![Box::new(Shape(self.clone())), Box::new(Panel(self.clone()))],
            sealed: has_sealed.then(|| Box::new(Study(self.clone())) as _),
        }
    }

    /// The hash of what scores solutions, and of how much search they get.
    pub(crate) fn oracle(&self) -> Digest {
        Digest::of_value(&(self.bench.kit.problem.digest(), &self.settings))
    }

    /// The stored file that a job loads.
    pub(crate) fn decoder(&self, artifact: &Artifact) -> Result<Digest> {
        let entry = artifact.outputs().get(&self.bench.kit.output_name());
        Ok(entry.ok_or_else(|| Error::infrastructure("the artifact holds no decoder"))?.content)
    }
}

/// A decoder that is barred for one problem may be right for another.
fn fingerprint(bench: &Bench, snapshot: &Snapshot, blobs: &Blobs) -> Result<Digest> {
    Ok(Digest::of_value(&(
        bench.kit.problem.digest(),
        bench.kit.file.fingerprint(snapshot, blobs)?,
    )))
}

struct Part(Arc<Lab>);

impl EditPolicy for Part {
    fn contract(&self, snapshot: &Snapshot, _: &Blobs) -> Result<Digest> {
        let decoder = self.0.bench.kit.file.path();
        let files: Vec<_> = snapshot
            .iter()
            .map(|(path, entry)| (path, (path != decoder).then_some(entry)))
            .collect();
        Ok(Digest::of_value(&(self.0.oracle(), files)))
    }

    fn fingerprint(&self, snapshot: &Snapshot, blobs: &Blobs) -> Result<Digest> {
        fingerprint(&self.0.bench, snapshot, blobs)
    }

    fn brief(&self, parent: &Snapshot, calibration: &Calibration, blobs: &Blobs) -> Result<Brief> {
        Ok(Brief {
            contract: self.0.contract_in_words(),
            controls: Some(Panel::controls_in_words(calibration)?),
            bottleneck: self.0.settings.bottleneck.clone(),
            ..self.0.bench.kit.file.brief(parent, blobs)?
        })
    }

    fn admit(&self, proposal: &Proposal, parent: &Snapshot, blobs: &Blobs) -> Judged<Snapshot> {
        self.0.bench.kit.file.admit(proposal, parent, blobs)
    }
}

impl Compiler for Part {
    fn identity(&self) -> Digest {
        Digest::of_value(&(&self.0.bench.kit.versions, compile::FLAGS))
    }

    fn qualification_maximum(&self) -> Cost {
        let lab = &self.0;
        let references = lab.instances.generator.as_ref().map_or(0.0, |_| {
            lab.instances.corpus().public.iter().map(|case| Anchor::most_seconds(case.n_keys)).sum()
        });
        Cost::cpu(lab.bench.qualification_maximum() + references)
    }

    fn qualify(&mut self, work: &Work) -> Result<Value> {
        let lab = &self.0;
        let runtime = lab.bench.qualify(work)?;
        lab.instances.read_own(&lab.bench, work)?;
        if work.calibration().finding(Panel::NAME).is_none() {
            let anchors = lab
                .instances
                .corpus()
                .public
                .iter()
                .map(|case| lab.anchor(case, work))
                .collect::<Result<_>>()?;
            lab.anchors.get_or_init(|| anchors);
        }
        Ok(runtime)
    }

    fn maximum(&self, _: &Calibration) -> Result<Cost> {
        Ok(Cost::cpu(self.0.bench.build_maximum()))
    }

    fn compile(&mut self, source: &Snapshot, work: &Work) -> Judged<Snapshot> {
        let Bench { kit, .. } = &self.0.bench;
        work.charge(&Cost::cpu(0.0));
        let text = kit.file.editable_text(source, kit.file.path(), work.blobs())?;
        Ok(Snapshot::default()
            .with(kit.output_name(), work.blobs().put(&self.0.bench.build(Some(&text), work)?)?))
    }
}
