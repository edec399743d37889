//! The `[speed]` table.

use std::path::PathBuf;

use hardwon_core::{Error, Metric, Result};
use hardwon_jobs::{Diagnostics, one_or_more};
use hardwon_source::Scope;
use serde::{Deserialize, Serialize};

/// A compiler that hardwon runs itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CompilerChoice {
    /// C# 12, to `out/program.dll`.
    Roslyn,
}

/// How the program is run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// A fresh process for each case.
    #[default]
    Process,
    /// A warm process that answers one line for each case.
    Resident,
}

/// What to make faster, and how to build, test and run it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SpeedSettings {
    /// Patterns for the files that a proposer may see and change.
    #[serde(deserialize_with = "one_or_more")]
    pub edit: Vec<String>,
    /// The functions to show in full.
    #[serde(default, deserialize_with = "one_or_more")]
    pub focus: Vec<String>,
    /// How much of those files may change.
    #[serde(default)]
    pub scope: Scope,
    /// What the user knows of where the time goes.
    pub bottleneck: Option<String>,
    /// A command that reads one case and prints a profile, which is added to the bottleneck.
    pub profile: Option<String>,
    /// The build command. By default, the release build of the project's build system.
    pub build: Option<String>,
    /// A compiler to use instead.
    pub compiler: Option<CompilerChoice>,
    /// Patterns for the files that it compiles. By default, all in its language.
    #[serde(default, deserialize_with = "one_or_more")]
    pub sources: Vec<String>,
    /// Its target, such as `net8.0`. By default, the newest that is installed.
    pub framework: Option<String>,
    /// The command of the public tests.
    pub test: Option<String>,
    /// The command that reads one case on standard input and prints its answer.
    pub run: String,
    /// The command that prints the case for `{seed}`.
    pub generate: Option<String>,
    /// A folder of public cases.
    pub public: Option<PathBuf>,
    /// A folder of sealed cases.
    pub sealed: Option<PathBuf>,
    /// The command that judges `{answer}`. By default an answer must equal the baseline's.
    pub check: Option<String>,
    /// By what share of the baseline's number a fraction in an answer may differ.
    pub tolerance: Option<f64>,
    /// By how much it may differ, whatever its size.
    pub absolute_tolerance: Option<f64>,
    /// A folder of untimed cases on which errors and exit codes must match too.
    pub edge_cases: Option<PathBuf>,
    /// Files and folders that the build needs although they are ignored.
    #[serde(default)]
    pub include: Vec<PathBuf>,
    /// How the program is run.
    #[serde(default)]
    pub mode: Mode,
    /// The number of public cases that warm a resident process. By default, calibration decides.
    pub warmup: Option<usize>,
    /// Which clock decides.
    #[serde(default)]
    pub metric: Metric,
    /// The speedup that has to be proved.
    #[serde(default = "default_min_speedup")]
    pub min_speedup: f64,
    /// How many runs of this task share one significance step.
    pub replications: Option<u32>,
    /// How much of a job's own words a proposer gets.
    #[serde(default)]
    pub diagnostics: Diagnostics,
}

fn default_min_speedup() -> f64 {
    1.05
}

pub(crate) const MAX_WARM_UP: usize = 1000;

impl SpeedSettings {
    /// Whether an answer has to be the baseline's, byte for byte.
    pub(crate) fn is_exact(&self) -> bool {
        self.check.is_none() && self.tolerance.or(self.absolute_tolerance).is_none()
    }

    pub(crate) fn validate(&self) -> Result<()> {
        if !(self.min_speedup >= 1.0 && self.min_speedup.is_finite()) {
            return Err(Error::input(
                "min_speedup must be 1 or more",
                "It is a ratio: 1.05 asks for a gain of 5%.",
            ));
        }
        let is_tolerant = !self.is_exact() && self.check.is_none();
        let faults = [
            (
                self.tolerance.is_some_and(|share| !(0.0..1.0).contains(&share))
                    || self
                        .absolute_tolerance
                        .is_some_and(|most| !(0.0..f64::INFINITY).contains(&most)),
                "a tolerance is out of range",
                "`tolerance` is a share below 1, such as 1e-9, and `absolute_tolerance` a finite amount. Neither is negative.",
            ),
            (
                !is_tolerant && self.tolerance.or(self.absolute_tolerance).is_some(),
                "the task has both a tolerance and `check`",
                "Keep one: a checker decides alone.",
            ),
            (
                self.compiler.is_some() && self.build.is_some(),
                "the task has both `compiler` and `build`",
                "Keep one.",
            ),
            (
                self.compiler.is_none() && (self.framework.is_some() || !self.sources.is_empty()),
                "`sources` and `framework` are for compiler = \"roslyn\"",
                "Add that, or remove them.",
            ),
            (
                self.warmup.is_some_and(|cases| {
                    self.mode != Mode::Resident || !(1..=MAX_WARM_UP).contains(&cases)
                }),
                "`warmup` is for mode = \"resident\", and counts from 1 to 1000 cases",
                "Correct or remove it.",
            ),
        ];
        if let Some((_, fault, remedy)) = faults.into_iter().find(|(is_so, ..)| *is_so) {
            return Err(Error::input(fault, remedy));
        }
        match (&self.generate, &self.public, &self.sealed) {
            (Some(_), None, None) | (None, Some(_), _) => Ok(()),
            (Some(_), ..) => Err(Error::input(
                "the task has both `generate` and folders of cases",
                "Keep one. Fixed cases beside a generator go in `edge_cases`.",
            )),
            (None, None, _) => Err(Error::input(
                "the task has no public cases",
                "Add generate = \"python3 cases.py {seed}\", a command that prints one case; or the folders `public` and `sealed`.",
            )),
        }
    }
}
