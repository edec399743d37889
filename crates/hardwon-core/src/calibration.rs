//! What each stage learned from the baseline. It is recorded, so a resumed run sizes its limits
//! and plans exactly as before.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Cost, Error, Result};

/// What one stage measured of the baseline.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// One line for the user.
    pub summary: String,
    /// What the user should know before spending more.
    pub warnings: Vec<String>,
    /// Whatever the stage wants to read back later.
    pub notes: Value,
    /// What the stage cost. The loop fills it in.
    pub cost: Cost,
    /// How long the stage took. The loop fills it in.
    pub seconds: f64,
}

impl Finding {
    /// A finding with no warnings.
    pub fn new(summary: impl Into<String>, notes: &impl Serialize) -> Self {
        let notes = serde_json::to_value(notes).expect("notes have a JSON form");
        Self { summary: summary.into(), notes, ..Self::default() }
    }
}

/// The findings so far, by the name of the stage.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(transparent)]
pub struct Calibration(pub(crate) Arc<BTreeMap<String, Finding>>);

impl Calibration {
    /// The name under which the baseline's build is found.
    pub const BUILD: &str = "build";

    /// What `stage` found, if it has been calibrated.
    pub fn finding(&self, stage: &str) -> Option<&Finding> {
        self.0.get(stage)
    }

    /// Every stage with its finding.
    pub fn findings(&self) -> impl Iterator<Item = (&str, &Finding)> {
        self.0.iter().map(|(stage, finding)| (stage.as_str(), finding))
    }

    /// The notes that `stage` left.
    pub fn notes<T: DeserializeOwned>(&self, stage: &str) -> Result<T> {
        let missing = || Error::infrastructure(format!("the {stage} stage is not calibrated"));
        T::deserialize(&self.finding(stage).ok_or_else(missing)?.notes).map_err(Error::evidence)
    }
}
