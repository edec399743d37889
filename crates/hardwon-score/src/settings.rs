//! The `[score]` table.

use std::path::PathBuf;

use hardwon_core::{Error, RelPath, Result};
use hardwon_jobs::{Diagnostics, one_or_more};
use serde::{Deserialize, Serialize};

/// What to improve, and who scores it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ScoreSettings {
    /// Patterns for the files that a proposer may see and change.
    #[serde(deserialize_with = "one_or_more")]
    pub edit: Vec<String>,
    /// What the program is for, in words for a proposer.
    #[serde(alias = "bottleneck")]
    pub goal: Option<String>,
    /// The command that builds the program, if it needs one.
    pub build: Option<String>,
    /// The command that prints a solution. Any case is on its standard input.
    pub run: String,
    /// The command that prints the score of `{answer}`.
    pub judge: String,
    /// Whether a lower score is better.
    #[serde(default)]
    pub minimize: bool,
    /// The gain in mean score that has to be exceeded.
    #[serde(default)]
    pub min_effect: f64,
    /// The command that prints the case for `{seed}`.
    pub generate: Option<String>,
    /// A folder of public cases.
    pub public: Option<PathBuf>,
    /// A folder of sealed cases.
    pub sealed: Option<PathBuf>,
    /// Files and folders that are needed although they are ignored.
    #[serde(default)]
    pub include: Vec<PathBuf>,
    /// How many runs of this task share one significance step.
    pub replications: Option<u32>,
    /// How much of a job's own words a proposer gets.
    #[serde(default)]
    pub diagnostics: Diagnostics,
    /// It takes the place of `run` and `judge`. No task file can set it.
    #[serde(skip_deserializing)]
    pub evaluator: Option<Evaluator>,
}

/// A Python file in OpenEvolve's form. It shares a process with the candidate, so its scores are self-reported.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Evaluator {
    /// The file.
    pub path: RelPath,
    /// What each stage of a cascade has to score for the next to run. Nothing, for no cascade.
    pub thresholds: Option<Vec<f64>>,
    /// Whether its artifacts go to the proposer.
    pub shows_artifacts: bool,
    /// Metrics that describe a program, and are no part of its score.
    pub features: Vec<String>,
    /// Keyword arguments for its functions.
    pub arguments: serde_json::Map<String, serde_json::Value>,
}

impl ScoreSettings {
    pub(crate) fn validate(&self) -> Result<()> {
        let (fault, remedy) = match (&self.generate, &self.public, &self.sealed) {
            _ if !(0.0..f64::INFINITY).contains(&self.min_effect) => {
                ("min_effect is out of range", "Give a gain in score of 0 or more.")
            }
            (Some(_), Some(_), _) | (Some(_), _, Some(_)) => {
                ("the task has both `generate` and folders of cases", "Keep one.")
            }
            (None, None, Some(_)) => (
                "the task has sealed cases and no public ones",
                "Add a folder `public` with a few cases of the same kind.",
            ),
            _ => return Ok(()),
        };
        Err(Error::input(fault, remedy))
    }

    /// A score, on the scale where more is better.
    pub(crate) fn oriented(&self, score: f64) -> f64 {
        if self.minimize { -score } else { score }
    }
}
