//! The project's own tests.

use std::path::PathBuf;
use std::sync::Arc;

use hardwon_core::{
    Artifact, Calibration, Challenge, Cost, Digest, Finding, Judged, Reason, Receipt, Result,
    Snapshot, Verifier, Work, clip,
};
use hardwon_jobs::{Diagnostics, Runner, failure};
use hardwon_sandbox::{self as sandbox, Limits};

use crate::Lab;
use crate::build::explain_to_user;

const STAGE: &str = "tests";
const SPARE_SECONDS: f64 = 10.0;

pub(crate) struct Tests(pub Arc<Lab>);

impl Lab {
    /// Without a calibration of the tests, these are the baseline's limits.
    pub(crate) fn test_limits(&self, calibration: &Calibration) -> Limits {
        self.bench_limits(calibration.finding(STAGE), SPARE_SECONDS)
    }

    /// Runs the tests, if there are any, on `source`. They may also change `write`.
    pub(crate) fn test(
        &self,
        source: &Snapshot,
        limits: Limits,
        write: Option<PathBuf>,
        work: &Work,
    ) -> Result<Option<sandbox::Receipt>> {
        if self.project.commands.test.is_empty() {
            return Ok(None);
        }
        // Tests that build nothing themselves would run the baseline's program.
        let is_built = self.bench().holds(source);
        if !is_built {
            let built = self.build(source, limits, work)?;
            if !built.ending.is_success() {
                return Ok(Some(built));
            }
        }
        let mut job = self.bench().job(&self.project.commands.test, limits);
        job.write.extend(write);
        self.runner.run(job, work).map(Some)
    }
}

impl Verifier for Tests {
    fn name(&self) -> &'static str {
        STAGE
    }

    fn oracle(&self) -> Digest {
        self.0.project.oracle
    }

    fn maximum(&self, calibration: &Calibration) -> Result<Cost> {
        Ok(Cost::cpu(Runner::maximum_seconds(&self.0.test_limits(calibration))))
    }

    fn warms_cache(&self) -> bool {
        true
    }

    fn calibrate(&mut self, baseline: &Artifact, work: &Work) -> Judged<Finding> {
        let limits = self.0.test_limits(&Calibration::default());
        let receipt =
            self.0.test(baseline.source(), limits, None, work)?.expect("this stage has a command");
        if let Some(rejection) = failure("the tests", &receipt, &limits, Reason::Tests)? {
            return Err(explain_to_user(rejection, &receipt)?);
        }
        Ok(Finding::new(format!("passes its tests in {:.1} s", receipt.usage.wall_seconds), &()))
    }

    fn verify(&mut self, challenge: &Challenge, work: &Work) -> Judged<Receipt> {
        let (lab, limits) = (&*self.0, self.0.test_limits(work.calibration()));
        let receipt = lab
            .test(challenge.candidate.source(), limits, None, work)?
            .expect("this stage has a command");
        let Some(mut rejection) = failure("the tests", &receipt, &limits, Reason::Tests)? else {
            return Ok(Receipt::passed(challenge, self.oracle()));
        };
        if rejection.reason == Reason::Tests {
            let output = receipt.stdout.tail(1 << 18)? + "\n" + &receipt.stderr.tail(1 << 16)?;
            let failures = failures(&output, lab.project.settings.diagnostics);
            rejection = lab.with_compiler_errors(
                if failures.is_empty() { rejection } else { Reason::Tests.because(failures) },
                &receipt,
            )?;
        }
        Err(rejection.into())
    }
}

/// The failed tests by name, each with its panic's place and message. Nothing else that the
/// tests printed is passed on.
fn failures(output: &str, level: Diagnostics) -> String {
    let mut lines = output.lines();
    let mut found = Vec::new();
    while let Some(line) = lines.next().filter(|_| found.len() < 5) {
        let Some((thread, place)) =
            line.strip_prefix("thread '").and_then(|rest| rest.split_once(" panicked at "))
        else {
            continue;
        };
        let message = lines
            .by_ref()
            .take_while(|line| !line.is_empty() && !line.starts_with("note: "))
            .take(4);
        let message: String = message
            .filter(|_| level == Diagnostics::Messages)
            .map(|line| format!("\n{}", clip(line, 240)))
            .collect();
        let name = thread.split('\'').next().unwrap_or_default();
        found.push(format!(
            "the test {} failed at {}{message}",
            clip(name, 120),
            clip(place.trim_end_matches(':'), 120)
        ));
    }
    if found.is_empty() {
        let has_messages = level == Diagnostics::Messages;
        let names_a_failure = |line: &str| {
            line.contains("FAIL")
                || line.starts_with("ERROR")
                || line.trim_start().starts_with("Failed ")
                || line.ends_with("(Failed)")
        };
        let gives_a_cause = |line: &str| {
            line.starts_with("E  ")
                || line.starts_with("AssertionError")
                || line.contains(": Assertion `")
        };
        let lines = output
            .lines()
            .filter(|line| names_a_failure(line) || has_messages && gives_a_cause(line));
        let lines = lines.map(|line| {
            if has_messages { line } else { line.split(" - ").next().unwrap_or_default() }
        });
        found.extend(lines.take(8).map(|line| clip(line, 200)));
    }
    found.join("\n")
}
