//! The `[cluster]` table.

use std::path::PathBuf;

use hardwon_core::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::one_or_more;

const MOST_JOBS: usize = 1000;

/// Where on a Slurm cluster candidates are run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ClusterSettings {
    /// Slurm's partition.
    pub partition: Option<String>,
    /// The account to charge.
    pub account: Option<String>,
    /// The time limit of one Slurm job, as Slurm writes it.
    #[serde(deserialize_with = "minutes_or_text")]
    pub time: Option<String>,
    /// Shell lines that a Slurm job runs first, outside the sandbox.
    #[serde(deserialize_with = "one_or_more")]
    pub setup: Vec<String>,
    /// More options for `sbatch`.
    #[serde(deserialize_with = "one_or_more")]
    pub options: Vec<String>,
    /// The most Slurm jobs at once.
    pub jobs: usize,
    /// A folder that every node sees under this name. By default, one in hardwon's state folder.
    pub folder: Option<PathBuf>,
}

impl Default for ClusterSettings {
    fn default() -> Self {
        Self {
            partition: None,
            account: None,
            time: None,
            setup: Vec::new(),
            options: Vec::new(),
            jobs: 16,
            folder: None,
        }
    }
}

impl ClusterSettings {
    /// Refuses what no cluster could do.
    pub fn validate(&self) -> Result<()> {
        let refuse =
            |problem: &str, remedy: &str| Err(Error::input(format!("[cluster] {problem}"), remedy));
        if !(1..=MOST_JOBS).contains(&self.jobs) {
            refuse("jobs is out of range", &format!("Give a number from 1 to {MOST_JOBS}."))
        } else if self.folder.as_ref().is_some_and(|folder| folder.is_relative()) {
            refuse("folder is a relative path", "Give the whole path, as the nodes see it.")
        } else if self.options.iter().any(|option| !option.starts_with("--")) {
            refuse(
                "options holds something other than a long option",
                "Write each as in \"--mem=4G\".",
            )
        } else {
            Ok(())
        }
    }

    /// The lines and options that could run anything as the user. Loading a site's module can't.
    pub fn unconfined(&self) -> Vec<&str> {
        let is_module = |name: &&str| {
            name.split('/').all(|part| part.starts_with(|c: char| c.is_ascii_alphanumeric()))
                && name.chars().all(|c| c.is_ascii_alphanumeric() || "._+-/".contains(c))
        };
        let is_plain = |line: &&str| match line.split_whitespace().collect::<Vec<_>>()[..] {
            [] => true,
            ["module", "load" | "unload" | "purge", ref names @ ..] => names.iter().all(is_module),
            _ => false,
        };
        let lines = self.setup.iter().flat_map(|text| text.lines()).filter(|line| !is_plain(line));
        lines.chain(self.options.iter().map(String::as_str)).collect()
    }
}

fn minutes_or_text<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected minutes, or a time in quotes such as \"2:00:00\"")]
    enum Time {
        Minutes(u32),
        Text(String),
    }
    Ok(Some(match Time::deserialize(from)? {
        Time::Minutes(minutes) => minutes.to_string(),
        Time::Text(text) => text,
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loading_a_sites_modules_counts_as_harmless() {
        let risky = [
            "module load ./mine",
            "module load a/../../b",
            "module load a; b",
            "module use x",
            "source y",
        ];
        let setup = ["module purge\r\n\nmodule load GCC/12.2 python"].iter().chain(&risky);
        let settings = ClusterSettings {
            setup: setup.map(|&line| line.into()).collect(),
            ..Default::default()
        };
        assert_eq!(settings.unconfined(), risky);
    }
}
