//! Builds snapshots in the sandbox, incrementally, from a cache that only the baseline has touched.

mod bench;
mod cache;
pub(crate) mod cargo;
mod mirror;

use std::fs;
use std::path::Path;
use std::sync::Arc;

use hardwon_core::{
    Calibration, Compiler, Cost, Digest, Entry, Error, ErrorKind, Judged, Reason, Rejection,
    RelPath, Result, Snapshot, Work,
};
use hardwon_jobs::{Runner, compiler_errors, failure, last_words};
use hardwon_sandbox::{Limits, Receipt};
use serde_json::{Value, json};
use walkdir::WalkDir;

pub(crate) use bench::Bench;
pub(crate) use cache::Cache;

use crate::Lab;

const SPARE_BUILD_SECONDS: f64 = 30.0;
const MAX_OUTPUT_BYTES: u64 = 2 << 30;

pub(crate) struct Builder(pub Arc<Lab>);

impl Compiler for Builder {
    fn identity(&self) -> Digest {
        let project = &self.0.project;
        Digest::of_value(&(
            &project.toolchain.identity,
            &project.settings.build,
            cargo::LAYOUT_FLAGS,
        ))
    }

    fn qualification_maximum(&self) -> Cost {
        Runner::qualification_maximum()
    }

    fn qualify(&mut self, work: &Work) -> Result<Value> {
        Ok(
            json!({ "sandbox": self.0.runner.qualify(work)?, "toolchain": self.0.project.toolchain.identity }),
        )
    }

    fn is_cold(&mut self) -> Result<bool> {
        Ok(self.0.bench().is_cold())
    }

    fn maximum(&self, calibration: &Calibration) -> Result<Cost> {
        Ok(Cost::cpu(Runner::maximum_seconds(&self.0.build_limits(Some(calibration)))))
    }

    fn compile(&mut self, source: &Snapshot, work: &Work) -> Judged<Snapshot> {
        let lab = &*self.0;
        let is_baseline = lab.bench().is_baseline(source);
        let limits = lab.build_limits(Some(work.calibration()).filter(|_| !is_baseline));
        let receipt = lab.build(source, limits, work)?;
        if let Some(rejection) = failure("the build", &receipt, &limits, Reason::Build)? {
            return Err(if is_baseline {
                explain_to_user(rejection, &receipt)?
            } else {
                lab.with_compiler_errors(rejection, &receipt)?.into()
            });
        }
        if !lab.bench().used_layout_flags() {
            let message = "`build` compiled no Rust with the `rustc` on its PATH, so code layout can't be controlled";
            return Err(Error::new(ErrorKind::Baseline, message)
                .remedy("Call cargo or rustc by name, and build the files that `edit` covers.")
                .into());
        }
        let root = lab.bench().root();
        outputs(lab, &root, source, work)
    }
}

impl Lab {
    /// Without a calibration of the build, these are the baseline's limits.
    pub(crate) fn build_limits(&self, calibration: Option<&Calibration>) -> Limits {
        self.bench_limits(
            calibration.and_then(|found| found.finding(Calibration::BUILD)),
            SPARE_BUILD_SECONDS,
        )
    }

    /// Puts `source` on a clean bench, and builds it there.
    pub(crate) fn build(&self, source: &Snapshot, limits: Limits, work: &Work) -> Result<Receipt> {
        let mut bench = self.bench();
        bench.load(source, self, work)?;
        self.runner.run(bench.job(&self.project.commands.build, limits, self), work)
    }

    pub(crate) fn with_compiler_errors(
        &self,
        rejection: Rejection,
        receipt: &Receipt,
    ) -> Result<Rejection> {
        let is_editable = |path: &str| {
            self.surface.files().any(|file| {
                Path::new(path).ends_with(file) || Path::new(file.as_str()).ends_with(path)
            })
        };
        let errors = compiler_errors(receipt, self.project.settings.diagnostics, is_editable)?;
        Ok(if errors.is_empty() { rejection } else { rejection.reason.because(errors.join("\n")) })
    }
}

/// The baseline is the user's own, so they get its words as they are.
fn explain_to_user(rejection: Rejection, receipt: &Receipt) -> Result<hardwon_core::Setback> {
    let words = last_words(receipt, 2500)?;
    let rejection = rejection.reason.because(format!("{}\n{words}", rejection.detail));
    Ok(match cargo::remedy_for(&words) {
        Some(remedy) => Error::new(
            ErrorKind::Baseline,
            format!("the baseline doesn't build: {}", rejection.detail),
        )
        .remedy(remedy)
        .into(),
        None => rejection.into(),
    })
}

/// What the task's commands name, with the libraries beside it. If `run` names nothing that was
/// built, it is a script that may use any of the build's products.
fn outputs(lab: &Lab, root: &Path, source: &Snapshot, work: &Work) -> Judged<Snapshot> {
    // The build may have left links, and the controller must not follow one out of the bench.
    let is_inside = |path: &RelPath| {
        fs::canonicalize(root.join(path)).is_ok_and(|real| real.starts_with(root) && real.is_file())
    };
    let is_product = |path: &RelPath| {
        is_inside(path) && (source.get(path).is_none() || lab.project.commands.builds(path))
    };
    let named = |command: &hardwon_jobs::Command| {
        command.mentions().flat_map(RelPath::new).filter(is_product).collect::<Vec<_>>()
    };
    let mut paths: Vec<RelPath> = lab.project.commands.on_artifacts().flat_map(named).collect();
    let takes_all = named(&lab.project.commands.run).is_empty();
    let walk = WalkDir::new(root)
        .follow_root_links(false)
        .into_iter()
        .filter_entry(|entry| !cargo::is_intermediate(entry.path()));
    let found: Vec<RelPath> = walk
        .flatten()
        .filter_map(|entry| RelPath::new(entry.path().strip_prefix(root).ok()?.to_str()?).ok())
        .collect();
    let is_library_beside = |path: &RelPath| {
        path.as_str().ends_with(".so") && paths.iter().any(|named| named.folder() == path.folder())
    };
    let more: Vec<RelPath> = found
        .into_iter()
        .filter(|path| (takes_all || is_library_beside(path)) && is_product(path))
        .collect();
    paths.extend(more);
    paths.sort();
    paths.dedup();

    let bytes: u64 =
        paths.iter().flat_map(|path| root.join(path).metadata()).map(|file| file.len()).sum();
    if bytes > MAX_OUTPUT_BYTES {
        return Err(Reason::Limit
            .because(format!("the build's products are larger than {} GiB", MAX_OUTPUT_BYTES >> 30))
            .into());
    }
    let program = RelPath::new(&lab.project.commands.run.words[0])
        .ok()
        .filter(|_| lab.project.commands.run.words[0].contains('/'));
    if let Some(program) = program.filter(|program| !is_inside(program)) {
        let programs: Vec<&str> =
            paths.iter().map(RelPath::as_str).filter(|path| !path.contains('.')).take(8).collect();
        return Err(Reason::Build
            .because(format!(
                "`run` names {program}, which the build doesn't make; it makes: {}",
                programs.join(", ")
            ))
            .into());
    }
    let entries = paths.into_iter().map(|path| {
        Ok((Entry::of_file(&root.join(&path), work.blobs())?, path))
            .map(|(entry, path)| (path, entry))
    });
    Ok(entries.collect::<Result<_>>()?)
}
