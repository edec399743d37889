//! Builds snapshots in the sandbox, incrementally, from a cache that only the baseline has touched.

mod bench;
mod cache;
mod mirror;
mod outputs;
mod roslyn;

use std::path::Path;
use std::sync::Arc;

use hardwon_core::{
    Calibration, Compiler, Cost, Digest, Error, ErrorKind, Judged, Reason, Rejection, Result,
    Setback, Snapshot, Work, clip,
};
use hardwon_jobs::{Runner, compiler_errors, failure};
use hardwon_sandbox::{Limits, Receipt};
use serde_json::{Value, json};

pub(crate) use bench::Bench;
pub(crate) use cache::Cache;
pub(crate) use outputs::is_shared_library;
pub(crate) use roslyn::HOST_SOURCE;

use crate::Lab;
use crate::ecosystems::remedy_for;

const SPARE_BUILD_SECONDS: f64 = 30.0;

pub(crate) struct Builder(pub Arc<Lab>);

impl Compiler for Builder {
    fn identity(&self) -> Digest {
        let project = &self.0.project;
        Digest::of_value(&(
            &project.toolchain.identity,
            &project.settings.build,
            project.kit.shims.iter().map(|shim| shim.flags).collect::<Vec<_>>(),
        ))
    }

    fn qualification_maximum(&self) -> Cost {
        Cost::cpu(self.0.runner.qualification_seconds())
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
        if is_baseline && lab.project.kit.needs_shim && !lab.bench().used_layout_flags() {
            let message = "`build` compiled nothing with the compilers on its PATH, so code layout can't be controlled";
            return Err(Error::new(ErrorKind::Baseline, message)
                .remedy(
                    "Call cargo, rustc, cc or c++ by name, and build the files that `edit` covers.",
                )
                .into());
        }
        let root = lab.bench().root();
        outputs::outputs(&lab.project.commands, &root, source, work)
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
        match &self.project.kit.roslyn {
            Some(sdk) => roslyn::compile(self, sdk, source, &bench.root(), limits, work),
            None => self.runner.run(bench.job(&self.project.commands.build, limits), work),
        }
    }

    pub(crate) fn with_compiler_errors(
        &self,
        rejection: Rejection,
        receipt: &Receipt,
    ) -> Result<Rejection> {
        let is_editable = |path: &str| {
            self.surface.files().any(|file| {
                let path = path.trim_start_matches("../").trim_start_matches("./");
                Path::new(path).ends_with(file) || Path::new(file.as_str()).ends_with(path)
            })
        };
        let errors = compiler_errors(receipt, self.project.settings.diagnostics, is_editable)?;
        let root = format!("{}/", self.runner.workspace().path().join("bench/project").display());
        Ok(if errors.is_empty() {
            rejection
        } else {
            rejection.reason.because(errors.join("\n").replace(&root, ""))
        })
    }
}

/// The baseline is the user's own, so they get its words as they are.
pub(crate) fn explain_to_user(rejection: Rejection, receipt: &Receipt) -> Result<Setback> {
    let all = receipt.stdout.tail(1 << 20)? + &receipt.stderr.tail(1 << 20)?;
    let last = |text: String| {
        text.trim()
            .lines()
            .rev()
            .take(20)
            .map(|line| clip(line, 300))
            .collect::<Vec<_>>()
            .into_iter()
            .rev()
    };
    let ending: Vec<String> =
        last(receipt.stdout.tail(3000)?).chain(last(receipt.stderr.tail(3000)?)).collect();
    // The first error is the one to mend, and a long log ends with others.
    let first = all
        .lines()
        .find(|line| line.contains(": error") || line.starts_with("error"))
        .map(|line| clip(line, 300))
        .filter(|line| !ending.contains(line));
    let words =
        first.map(|line| line + "\n…").into_iter().chain(ending).collect::<Vec<_>>().join("\n");
    Ok(with_remedy(rejection.reason.because(format!("{}\n{}", rejection.detail, words.trim()))))
}

/// The baseline's failure, as an error with a remedy of its own if its words suggest one.
pub(crate) fn with_remedy(rejection: Rejection) -> Setback {
    match remedy_for(&rejection.detail) {
        Some(remedy) => {
            let what = if rejection.reason == Reason::Build { "build" } else { "pass" };
            Error::new(
                ErrorKind::Baseline,
                format!("the baseline doesn't {what}: {}", rejection.detail),
            )
            .remedy(remedy)
            .into()
        }
        None => rejection.into(),
    }
}
