//! The one folder in which everything is built and tested. It is put back before each snapshot.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use hardwon_core::{Digest, FileKind, RelPath, Result, Snapshot, Work};
use hardwon_jobs::{Command, Workspace, sandbox_error};
use hardwon_sandbox::{Job, Limits, remove_tree};
use hardwon_source::language_name;

use super::Cache;
use super::mirror::Mirror;
use crate::ecosystems::{BenchFile, Shim};
use crate::{Lab, Project};

/// A file on the bench that exists once a build has used a shim.
const SHIM_MARK: &str = "compiled";
const C_SOURCES: &[&str] = &[".c", ".cc", ".cpp", ".cxx"];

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
    read: Vec<PathBuf>,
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
        let kit = &project.kit;
        kit.shims.iter().try_for_each(|shim| write_shim(shim, &tools, &folder.join(SHIM_MARK)))?;
        let mut environment = project.toolchain.environment(Some(&tools));
        let filled = |value: &str| {
            value
                .replace("{bench}", &folder.to_string_lossy())
                .replace("{tools}", &tools.to_string_lossy())
        };
        environment.extend(
            kit.bench_variables.iter().map(|(name, value)| ((*name).to_owned(), filled(value))),
        );
        kit.point_imports_at(&folder.join("project"), &mut environment);
        let read = project
            .toolchain
            .read
            .iter()
            .chain(&kit.bench_read)
            .cloned()
            .chain([tools.clone(), "/etc/passwd".into()]);
        let read = read.filter(|path| path.is_absolute() && path.exists()).collect();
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
            read,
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
        self.folder.join(SHIM_MARK).symlink_metadata().is_ok()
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
        remove_tree(&self.folder.join(SHIM_MARK))?;

        let (root, is_baseline, nothing) =
            (self.root(), self.is_baseline(source), Snapshot::default());
        let cached = self.cached.as_ref().unwrap_or(&nothing);
        for (gone, _) in cached.iter().filter(|(path, _)| source.get(path).is_none()) {
            remove_tree(&root.join(gone))?;
        }
        // The baseline's editable files are always rebuilt, so that its cost is like a candidate's.
        let editable = lab.surface.files().filter(|_| is_baseline);
        let mut changed: BTreeSet<&RelPath> =
            source.differences(cached).map(|(path, _)| path).chain(editable).collect();
        // Makefiles seldom say which sources include a header.
        let is_c_source = |path: &RelPath| C_SOURCES.iter().any(|end| path.as_str().ends_with(end));
        if changed.iter().any(|path| language_name(path) == Some("C++") && !is_c_source(path)) {
            changed.extend(source.iter().map(|(path, _)| path).filter(|path| is_c_source(path)));
        }
        let (mut written, earlier) = (Vec::new(), SystemTime::now() - Duration::from_secs(60));
        for (path, entry) in source.iter().filter(|(path, _)| changed.contains(path)) {
            let target = root.join(path);
            remove_tree(&target)?;
            entry.write_to(work.blobs(), &target)?;
            // The snapshot may hold what an earlier build made, which must not look fresh.
            if self.cached.is_none()
                && language_name(path).is_none()
                && entry.kind != FileKind::Link
            {
                File::open(&target)?.set_modified(earlier)?;
            }
            written.push(target);
        }
        for (name, file) in lab.project.kit.bench_files.iter().filter(|_| is_baseline) {
            let target = self.folder.join(name);
            remove_tree(&target)?;
            fs::create_dir_all(target.parent().expect("it is on the bench"))?;
            match file {
                BenchFile::Text(text) => fs::write(&target, text)?,
                BenchFile::Link(folder) => symlink(folder, &target)?,
            }
            written.push(target);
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
    pub fn job(&self, steps: &[Command], limits: Limits) -> Job {
        self.mirror.settle();
        let command = Command::chain(steps);
        Job {
            command: command.words,
            folder: Some(self.root()),
            environment: self.environment.clone().into_iter().chain(command.environment).collect(),
            read: self.read.clone(),
            write: vec![self.folder.clone()],
            limits,
            ..Job::default()
        }
    }
}

fn write_shim(shim: &Shim, tools: &Path, mark: &Path) -> Result<()> {
    let [mark, compiler] =
        [mark, &shim.compiler].map(|path| Command::quoted(&path.to_string_lossy()));
    let script = format!(
        "#!/bin/sh\n{{ true > {mark}; }} 2>/dev/null\nexec {compiler} \"$@\" {}\n",
        shim.flags.join(" ")
    );
    fs::write(tools.join(&shim.name), script)?;
    Ok(fs::set_permissions(tools.join(&shim.name), fs::Permissions::from_mode(0o755))?)
}
