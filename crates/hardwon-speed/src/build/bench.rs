//! The one folder in which everything is built and tested. It is put back before each snapshot.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hardwon_core::{Digest, Result, Snapshot, Work};
use hardwon_jobs::{Command, Workspace, sandbox_error};
use hardwon_sandbox::{Job, Limits, remove_tree};

use super::Cache;
use super::cargo::Cargo;
use super::mirror::Mirror;
use crate::{Lab, Project};

pub(crate) struct Bench {
    folder: PathBuf,
    baseline: Snapshot,
    cache: Cache,
    /// The baseline whose build the cache holds. It may be an earlier one of the same project.
    cached: Option<Snapshot>,
    mirror: Mirror,
    holds: Option<Digest>,
    /// The bench holds the baseline's build, and the cache doesn't yet.
    is_unsaved: bool,
    cargo: Cargo,
    environment: BTreeMap<String, String>,
}

impl Bench {
    pub fn new(
        cache: Cache,
        baseline: Snapshot,
        project: &Project,
        workspace: &Workspace,
    ) -> Result<Self> {
        let (folder, tools) = (workspace.folder("bench")?, workspace.folder("tools")?);
        let cargo = Cargo::new(&project.rustc, &tools, &folder)?;
        let mut environment = project.toolchain.environment(Some(&tools));
        environment.extend(cargo.environment());
        let cached = cache.baseline();
        if cached.is_none() {
            remove_tree(&cache.files())?;
        }
        let mirror = Mirror::new(cache.files(), folder.clone());
        Ok(Self {
            folder,
            baseline,
            cache,
            cached,
            mirror,
            holds: None,
            is_unsaved: false,
            cargo,
            environment,
        })
    }

    /// The project's copy.
    pub fn root(&self) -> PathBuf {
        self.folder.join("project")
    }

    pub fn is_baseline(&self, source: &Snapshot) -> bool {
        *source == self.baseline
    }

    pub fn is_cold(&self) -> bool {
        !self.is_unsaved && self.cached.as_ref() != Some(&self.baseline)
    }

    pub fn holds(&self, source: &Snapshot) -> bool {
        self.holds == Some(source.digest())
    }

    pub fn used_layout_flags(&self) -> bool {
        self.cargo.shim_mark.symlink_metadata().is_ok()
    }

    /// Undoes all that earlier candidates did, and writes the files in which `source` differs.
    pub fn load(&mut self, source: &Snapshot, lab: &Lab, work: &Work) -> Result<()> {
        let sandbox = lab.runner.sandbox();
        self.holds = None;
        if std::mem::take(&mut self.is_unsaved) {
            self.cache.update(&self.baseline, || self.mirror.save())?;
            self.cached = Some(self.baseline.clone());
        }
        self.mirror.restore(sandbox).map_err(|error| {
            sandbox_error(sandbox.disable(format!("the build folder: {error}")))
        })?;
        remove_tree(&self.cargo.shim_mark)?;

        let (root, is_baseline, nothing) =
            (self.root(), self.is_baseline(source), Snapshot::default());
        let cached = self.cached.as_ref().unwrap_or(&nothing);
        for (gone, _) in cached.iter().filter(|(path, _)| source.get(path).is_none()) {
            remove_tree(&root.join(gone))?;
        }
        // The baseline's editable files are always rebuilt, so that its cost is like a candidate's.
        let editable = lab
            .surface
            .files()
            .filter(|_| is_baseline)
            .filter_map(|path| Some((path, source.get(path)?)));
        let mut written = Vec::new();
        for (path, entry) in source.differences(cached).chain(editable) {
            remove_tree(&root.join(path))?;
            entry.write_to(work.blobs(), &root.join(path))?;
            written.push(root.join(path));
        }
        if is_baseline {
            written.extend(self.cargo.write_home()?);
        }
        for path in written
            .iter()
            .flat_map(|path| path.ancestors().take_while(|path: &&Path| *path != self.folder))
        {
            sandbox.hand_over(path)?;
        }
        (self.holds, self.is_unsaved) = (Some(source.digest()), is_baseline);
        Ok(())
    }

    /// A job that may change the bench, and nothing else.
    pub fn job(&self, command: &Command, limits: Limits, lab: &Lab) -> Job {
        Job {
            command: command.words.clone(),
            folder: Some(self.root()),
            environment: self
                .environment
                .clone()
                .into_iter()
                .chain(command.environment.clone())
                .collect(),
            input: None,
            core: None,
            read: lab.project.toolchain.read.iter().chain(&self.cargo.read).cloned().collect(),
            write: vec![self.folder.clone()],
            limits,
        }
    }
}
