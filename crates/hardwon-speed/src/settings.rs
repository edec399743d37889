//! The `[speed]` table.

use std::path::PathBuf;

use hardwon_core::Metric;
use hardwon_jobs::{Diagnostics, one_or_more};
use serde::{Deserialize, Serialize};

/// How much of the editable files may change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// Function bodies only.
    #[default]
    Bodies,
}

/// How the program is run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// A fresh process for each case.
    #[default]
    Process,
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
    /// The build command. By default, Cargo's release build.
    pub build: Option<String>,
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
    /// A folder of untimed cases on which errors and exit codes must match too.
    pub edge_cases: Option<PathBuf>,
    /// Files and folders that the build needs although they are ignored.
    #[serde(default)]
    pub include: Vec<PathBuf>,
    /// How the program is run.
    #[serde(default)]
    pub mode: Mode,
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
