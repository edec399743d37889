//! The `[sandbox]` table.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use hardwon_core::{Error, Result};
use hardwon_sandbox::{Backend, Config, Image, Sandbox};
use serde::{Deserialize, Serialize};

use crate::{Workspace, sandbox_error};

/// Which sandbox to use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BackendChoice {
    /// Bubblewrap where it works, and otherwise Landlock.
    #[default]
    Auto,
    /// Only bubblewrap.
    Bubblewrap,
    /// Only Landlock.
    Landlock,
    /// Rootless Podman, with the toolchain of an image.
    Podman,
}

/// The sandbox and its limits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SandboxSettings {
    /// Which sandbox to use.
    pub backend: BackendChoice,
    /// Podman's local image.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,
    /// The time limit for one run of a candidate.
    pub seconds: f64,
    /// The memory limit for one run of a candidate.
    pub memory_mb: u64,
    /// The limit on processes and threads for one run. By default it suits the task and the machine.
    pub processes: Option<u64>,
    /// The time limit for the baseline's build, and for its tests. A candidate's limits follow
    /// from what the baseline took.
    pub build_seconds: f64,
    /// The memory limit for builds and tests. By default it suits the machine.
    pub build_memory_mb: Option<u64>,
    /// More paths that jobs may read.
    pub read: Vec<PathBuf>,
}

impl Default for SandboxSettings {
    fn default() -> Self {
        Self {
            backend: BackendChoice::Auto,
            image: None,
            seconds: 10.0,
            memory_mb: 512,
            processes: None,
            build_seconds: 1800.0,
            build_memory_mb: None,
            read: Vec::new(),
        }
    }
}

impl SandboxSettings {
    pub(crate) fn find_image(&self) -> Result<Option<Image>> {
        self.image.as_deref().map(Image::find).transpose().map_err(sandbox_error)
    }

    /// A sandbox of this kind, yet to be qualified.
    pub(crate) fn start(
        &self,
        launcher: PathBuf,
        workspace: &Workspace,
        hidden: Vec<PathBuf>,
        cancel: Arc<AtomicBool>,
    ) -> Result<Sandbox> {
        let backend = match self.backend {
            BackendChoice::Auto => None,
            BackendChoice::Bubblewrap => Some(Backend::Bubblewrap),
            BackendChoice::Landlock => Some(Backend::Landlock),
            BackendChoice::Podman => Some(Backend::Podman),
        };
        let (image, scratch_root) = (self.find_image()?, workspace.folder("scratch")?);
        Sandbox::new(Config { launcher, backend, image, scratch_root, hidden, cancel })
            .map_err(sandbox_error)
    }

    /// Refuses limits that no job could run under.
    pub fn validate(&self) -> Result<()> {
        if (self.backend == BackendChoice::Podman) != self.image.is_some() {
            return Err(Error::input(
                "[sandbox] has only one of backend = \"podman\" and `image`",
                "Give both, or neither.",
            ));
        }
        let ranges = [
            ("seconds", Some(self.seconds), 0.01, 86_400.0),
            ("build_seconds", Some(self.build_seconds), 1.0, 86_400.0),
            ("memory_mb", Some(self.memory_mb as f64), 16.0, 1e7),
            ("build_memory_mb", self.build_memory_mb.map(|n| n as f64), 16.0, 1e7),
            ("processes", self.processes.map(|n| n as f64), 1.0, 1e5),
        ];
        match ranges.iter().find(|(_, value, least, most)| {
            value.is_some_and(|value| !(*least..=*most).contains(&value))
        }) {
            Some((key, _, least, most)) => Err(Error::input(
                format!("[sandbox] {key} is out of range"),
                format!("Give a number from {least} to {most}."),
            )),
            None => Ok(()),
        }
    }
}
