//! The families by name, and which way each one's objective is better.

use std::fmt;
use std::str::FromStr;

/// A built-in kind of problem.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(try_from = "String", rename_all = "kebab-case")]
pub enum Family {
    /// The 0/1 knapsack problem.
    Knapsack,
    /// Weighted tardiness on one machine.
    Scheduling,
    /// Weighted set cover.
    SetCover,
    /// The travelling salesman problem.
    Tsp,
    /// A linear model over bounded continuous and integer variables.
    LinearModel,
}

impl Family {
    /// Every family.
    pub const ALL: [Self; 5] =
        [Self::Knapsack, Self::Scheduling, Self::SetCover, Self::Tsp, Self::LinearModel];
    /// Those whose solutions are indices. They have a constructive baseline and exact references.
    pub const INDEXED: [Self; 4] = [Self::Knapsack, Self::Scheduling, Self::SetCover, Self::Tsp];

    /// Its name on the command line and in files.
    pub fn name(self) -> &'static str {
        match self {
            Self::Knapsack => "knapsack",
            Self::Scheduling => "scheduling",
            Self::SetCover => "set-cover",
            Self::Tsp => "tsp",
            Self::LinearModel => "linear-model",
        }
    }
}

impl fmt::Display for Family {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// A name that is no family's.
#[derive(Debug, thiserror::Error)]
#[error("there is no family {}; choose from {}", crate::read::quote(.0), Family::ALL.map(Family::name).join(", "))]
pub struct UnknownFamily(String);

impl FromStr for Family {
    type Err = UnknownFamily;

    fn from_str(name: &str) -> Result<Self, UnknownFamily> {
        let wanted = name.trim().to_ascii_lowercase().replace(['_', ' '], "-");
        Self::ALL
            .into_iter()
            .find(|family| family.name() == wanted)
            .ok_or_else(|| UnknownFamily(name.to_owned()))
    }
}

impl TryFrom<String> for Family {
    type Error = UnknownFamily;

    fn try_from(name: String) -> Result<Self, UnknownFamily> {
        name.parse()
    }
}

/// Which way an objective is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sense {
    /// Lower is better.
    Minimize,
    /// Higher is better.
    Maximize,
}

impl Sense {
    /// Higher is better if `maximize`, and else lower.
    pub fn maximize_if(maximize: bool) -> Self {
        if maximize { Self::Maximize } else { Self::Minimize }
    }

    /// Turns an objective into a cost to minimise, and such a cost back into an objective.
    pub fn orient(self, value: f64) -> f64 {
        match self {
            Self::Minimize => value,
            Self::Maximize => 0.0 - value,
        }
    }

    /// How much worse `objective` is than `reference`, as a share of the larger magnitude of the
    /// two. It is negative where the reference is beaten, and 0 if both are 0.
    pub fn loss(self, objective: f64, reference: f64) -> f64 {
        let scale = objective.abs().max(reference.abs());
        if scale == 0.0 { 0.0 } else { self.orient(objective - reference) / scale }
    }
}
