//! The `[decoder]` table.

use std::path::PathBuf;

use hardwon_core::{Error, Result};
use hardwon_jobs::one_or_more;
use hardwon_problems::Family;
use hardwon_problems::linear::{DEFAULT_SWEEPS, MOST_SWEEPS};
use serde::{Deserialize, Serialize};

const DEFAULT_SECONDS: f64 = 0.1;
const MODEL_SECONDS: f64 = 1.0;

/// Which search is held fixed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Engine {
    /// All algorithms, sharing the time by how well they do, as in `solve`.
    Portfolio,
    /// Serial annealing with fixed adaptation, and a pool of four that starts empty.
    Annealing,
}

/// What an output that breaks a constraint means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Feasibility {
    /// It disqualifies the decoder.
    StrictFeasible,
    /// It is allowed during a search, which has to end with a feasible one.
    FeasibilityFirst,
}

/// Defaults that go together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Preset {
    /// A small campaign with annealing alone, and with budgets to match.
    Pilot,
}

/// Which arms the study runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Arms {
    /// Every one that exists.
    #[default]
    All,
    /// The seed and the finalist.
    Deciding,
}

/// The engine's seeds for each instance.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a number of seeds, or a list of them")]
pub enum Seeds {
    /// So many, from 0.
    Count(u16),
    /// These.
    Listed(Vec<u64>),
}

/// Which decoder to improve, on what, and with how much search.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DecoderSettings {
    /// A built-in problem.
    pub family: Option<Family>,
    /// The file of the user's own problem.
    pub problem: Option<PathBuf>,
    /// The decoder to start from.
    pub seed: PathBuf,
    /// Patterns for the public instance files.
    #[serde(default, deserialize_with = "one_or_more")]
    pub public: Vec<String>,
    /// Patterns for the sealed instance files.
    #[serde(default, deserialize_with = "one_or_more")]
    pub sealed: Vec<String>,
    /// How many public instances to generate.
    pub generated_public: Option<usize>,
    /// How many sealed instances to generate.
    pub generated_sealed: Option<usize>,
    /// The numbers of keys of generated instances.
    pub sizes: Option<Vec<usize>>,
    /// A table of optimal or best-known values.
    pub references: Option<PathBuf>,
    /// CPU time for each search.
    pub seconds: Option<f64>,
    /// CPU time for each key of a search.
    pub seconds_per_key: Option<f64>,
    /// Evaluations for each search.
    pub evaluations: Option<u64>,
    /// The engine's seeds.
    pub seeds: Option<Seeds>,
    /// The search that is held fixed.
    pub engine: Option<Engine>,
    /// What an infeasible output means.
    pub feasibility: Option<Feasibility>,
    /// The most sweeps of repair for the continuous variables of a linear model.
    pub repair_sweeps: Option<u32>,
    /// The gain in mean loss that has to be proved.
    #[serde(default = "default_min_effect")]
    pub min_effect: f64,
    /// The arms of the study.
    #[serde(default)]
    pub arms: Arms,
    /// How many runs of this task share one significance step.
    pub replications: Option<u32>,
    /// Defaults that go together.
    pub preset: Option<Preset>,
    /// What the user wants a proposer to know.
    pub bottleneck: Option<String>,
    /// The interpreter for Python decoders.
    pub python: Option<String>,
}

fn default_min_effect() -> f64 {
    0.001
}

impl DecoderSettings {
    pub(crate) fn is_linear(&self) -> bool {
        self.family == Some(Family::LinearModel)
    }

    /// The family, if it has generators, a constructive baseline and exact references.
    pub(crate) fn indexed_family(&self) -> Option<Family> {
        self.family.filter(|family| Family::INDEXED.contains(family))
    }

    pub(crate) fn feasibility(&self) -> Feasibility {
        self.feasibility.unwrap_or(match self.is_linear() {
            true => Feasibility::FeasibilityFirst,
            false => Feasibility::StrictFeasible,
        })
    }

    pub(crate) fn repair_sweeps(&self) -> u32 {
        self.repair_sweeps.unwrap_or(DEFAULT_SWEEPS)
    }

    pub(crate) fn engine(&self) -> Engine {
        self.engine.unwrap_or(if self.preset.is_some() {
            Engine::Annealing
        } else {
            Engine::Portfolio
        })
    }

    pub(crate) fn engine_seeds(&self) -> Vec<u64> {
        match self.seeds.clone().unwrap_or(Seeds::Count(2)) {
            Seeds::Count(count) => (0..count.into()).collect(),
            Seeds::Listed(seeds) => seeds,
        }
    }

    /// The CPU time of one search, unless evaluations bound it.
    pub(crate) fn search_seconds(&self, n_keys: usize) -> Option<f64> {
        let by_size = self.seconds_per_key.map(|seconds| seconds * n_keys as f64);
        let default = if self.is_linear() { MODEL_SECONDS } else { DEFAULT_SECONDS };
        self.seconds.or(by_size).or(self.evaluations.is_none().then_some(default))
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let refuse =
            |problem: &str, remedy: &str| Err(Error::input(format!("[decoder] {problem}"), remedy));
        let efforts =
            [self.seconds.is_some(), self.seconds_per_key.is_some(), self.evaluations.is_some()];
        let (seeds, sizes) = (self.engine_seeds(), self.sizes.as_deref());
        let generates = [self.generated_public, self.generated_sealed]
            .iter()
            .any(|count| count.is_some_and(|count| count > 0));
        if self.family.is_some() == self.problem.is_some() {
            return refuse(
                "needs either `family` or `problem`",
                "Name a built-in family, such as family = \"knapsack\", or your own problem's file.",
            );
        } else if efforts.into_iter().filter(|&given| given).count() > 1 {
            return refuse(
                "has more than one of `seconds`, `seconds_per_key` and `evaluations`",
                "Keep one.",
            );
        } else if self.indexed_family().is_none()
            && (self.public.is_empty() || generates || sizes.is_some())
        {
            return refuse(
                "can't generate instances of your own problem, or linear models",
                "Name their files under `public` and `sealed`, and leave out `sizes` and the generated counts.",
            );
        } else if self.repair_sweeps.is_some() && !self.is_linear() {
            return refuse("has `repair_sweeps`, which is for linear models", "Remove it.");
        } else if (1..seeds.len()).any(|index| seeds[..index].contains(&seeds[index])) {
            return refuse(
                "names one of its `seeds` twice",
                "A repeated search is no more evidence. List each seed once.",
            );
        }
        let number = |count: Option<usize>| count.map(|count| count as f64);
        let ranges = [
            ("seconds", self.seconds, 0.001, 3600.0),
            ("seconds_per_key", self.seconds_per_key, 1e-7, 60.0),
            ("evaluations", self.evaluations.map(|count| count as f64), 1.0, 1e12),
            ("seeds", Some(seeds.len() as f64), 1.0, 100.0),
            ("repair_sweeps", self.repair_sweeps.map(f64::from), 1.0, MOST_SWEEPS.into()),
            ("min_effect", Some(self.min_effect), 0.0, 1.0),
            ("generated_public", number(self.generated_public), 0.0, 1000.0),
            ("generated_sealed", number(self.generated_sealed), 0.0, 10_000.0),
            (
                "sizes",
                number(sizes.map(|sizes| sizes.iter().copied().min().unwrap_or(0))),
                4.0,
                100_000.0,
            ),
            ("sizes", number(sizes.and_then(|sizes| sizes.iter().copied().max())), 4.0, 100_000.0),
        ];
        match ranges.iter().find(|(_, value, least, most)| {
            value.is_some_and(|value| !(*least..=*most).contains(&value))
        }) {
            Some((key, _, least, most)) => refuse(
                &format!("{key} is out of range"),
                &format!("Keep it from {least} to {most}."),
            ),
            None => Ok(()),
        }
    }
}
