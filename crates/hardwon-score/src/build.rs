//! Builds a candidate, if the task has a build, and lays programs out where jobs can read them.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hardwon_core::{
    Artifact, Blobs, Calibration, Compiler, Cost, Digest, Entry, Judged, Reason, RelPath, Result,
    Snapshot, Work,
};
use hardwon_jobs::{Command, MIB, Runner, compiler_errors, cores, failure, last_words};
use hardwon_sandbox::{Limits, remove_tree};
use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::Lab;

const MAX_OUTPUT_BYTES: u64 = 256 * MIB;

/// A folder that holds one program at a time. No job can change it, so only what differs is written.
pub(crate) struct Stage {
    root: PathBuf,
    holds: Snapshot,
}

impl Stage {
    pub fn new(root: PathBuf) -> Self {
        Self { root, holds: Snapshot::default() }
    }

    pub fn show(&mut self, artifact: &Artifact, blobs: &Blobs) -> Result<&Path> {
        let files = artifact.source().iter().chain(artifact.outputs().iter());
        self.show_files(files.map(|(path, entry)| (path.clone(), *entry)).collect(), blobs)
    }

    pub fn show_files(&mut self, files: Snapshot, blobs: &Blobs) -> Result<&Path> {
        for (path, _) in self.holds.differences(&files) {
            remove_tree(&self.root.join(path))?;
        }
        files
            .differences(&self.holds)
            .try_for_each(|(path, entry)| entry.write_to(blobs, &self.root.join(path)))?;
        self.holds = files;
        Ok(&self.root)
    }
}

pub(crate) struct Builder(pub Arc<Lab>);

impl Lab {
    pub(crate) fn build_limits(&self, calibration: &Calibration) -> Limits {
        let sandbox = &self.project.sandbox;
        let seconds = calibration
            .finding(Calibration::BUILD)
            .map_or(sandbox.build_seconds, |baseline| 30.0 + 8.0 * baseline.seconds);
        Limits {
            wall_seconds: seconds,
            cpu_seconds: seconds * cores().min(4) as f64,
            memory_bytes: sandbox.build_memory_mb.unwrap_or(4096) * MIB,
            processes: 256 + 64 * cores() as u64,
            scratch_bytes: 4096 * MIB,
            output_bytes: 64 * MIB,
        }
    }

    /// Each build starts from a fresh copy. Returns the new files that the task's commands name or, if `run` names none, all.
    pub(crate) fn build(&self, source: &Snapshot, work: &Work) -> Judged<Snapshot> {
        let project = &self.project;
        if project.build.is_empty() {
            return Ok(Snapshot::default());
        }
        remove_tree(&self.runner.workspace().path().join("bench"))?;
        let (root, limits) =
            (self.runner.workspace().folder("bench")?, self.build_limits(work.calibration()));
        source.write_to(work.blobs(), &root)?;
        WalkDir::new(&root)
            .into_iter()
            .flatten()
            .try_for_each(|entry| self.runner.sandbox().hand_over(entry.path()))?;
        let mut job =
            self.project.toolchain.job(&Command::chain(&project.build), &[], &root, limits);
        job.write = Vec::from_iter(job.read.pop());
        let receipt = self.runner.run(job, work)?;
        if let Some(rejection) = failure("the build", &receipt, &limits, Reason::Build)? {
            let is_baseline = work.calibration().finding(Calibration::BUILD).is_none();
            let is_editable =
                |path: &str| project.editable.iter().any(|file| Path::new(path).ends_with(file));
            let words = if is_baseline {
                last_words(&receipt, 2000)?
            } else {
                compiler_errors(&receipt, project.settings.diagnostics, is_editable)?.join("\n")
            };
            return Err(rejection
                .reason
                .because(format!("{}\n{words}", rejection.detail).trim())
                .into());
        }

        // The walk follows no link that the build may have left.
        let files =
            WalkDir::new(&root).into_iter().flatten().filter(|entry| entry.file_type().is_file());
        let files: Vec<RelPath> = files
            .filter_map(|entry| RelPath::new(entry.path().strip_prefix(&root).ok()?.to_str()?).ok())
            .collect();
        let is_named = |command: &Command, file: &RelPath| {
            command.mentions().flat_map(RelPath::new).any(|word| word == *file)
        };
        let takes_all = !files
            .iter()
            .any(|file| is_named(&project.run, file) && !project.editable.contains(file));
        let commands = || project.judge.iter().chain(&project.generate).chain([&project.run]);
        let made: Vec<&RelPath> = files
            .iter()
            .filter(|file| {
                commands().any(|command| is_named(command, file))
                    || takes_all && source.get(file).is_none()
            })
            .collect();
        if made
            .iter()
            .flat_map(|file| fs::metadata(root.join(file)))
            .map(|file| file.len())
            .sum::<u64>()
            > MAX_OUTPUT_BYTES
        {
            return Err(Reason::Limit
                .because(format!(
                    "the build's products are larger than {} MiB",
                    MAX_OUTPUT_BYTES / MIB
                ))
                .into());
        }
        Ok(made
            .into_iter()
            .map(|file| Ok((file.clone(), Entry::of_file(&root.join(file), work.blobs())?)))
            .collect::<Result<_>>()?)
    }
}

impl Compiler for Builder {
    fn identity(&self) -> Digest {
        Digest::of_value(&(&self.0.project.toolchain.identity, &self.0.project.settings.build))
    }

    fn qualification_maximum(&self) -> Cost {
        Cost::cpu(self.0.runner.qualification_seconds())
    }

    fn qualify(&mut self, work: &Work) -> Result<Value> {
        Ok(
            json!({ "sandbox": self.0.runner.qualify(work)?, "toolchain": self.0.project.toolchain.identity }),
        )
    }

    fn maximum(&self, calibration: &Calibration) -> Result<Cost> {
        Ok(if self.0.project.build.is_empty() {
            Cost::default()
        } else {
            Cost::cpu(Runner::maximum_seconds(&self.0.build_limits(calibration)))
        })
    }

    fn compile(&mut self, source: &Snapshot, work: &Work) -> Judged<Snapshot> {
        self.0.build(source, work)
    }
}
