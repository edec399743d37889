//! The user's permission to send source somewhere, or to run a command unconfined. It is kept
//! outside the project, so a cloned task file can't grant it.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use hardwon_core::{Context, Digest, Error, Result};
use hardwon_propose::ProposerSettings;

use crate::Project;

/// What the user is asked to agree to, for exactly one project and set of settings.
#[derive(Debug)]
pub struct Consent {
    /// What will be done, such as where source and which key will go.
    pub statement: String,
    record: PathBuf,
}

impl Consent {
    /// What `proposer` needs agreed, if anything.
    pub fn needed_for(project: &Project, proposer: &ProposerSettings) -> Option<Self> {
        let destination = proposer.destination(&project.places())?;
        let (edit, read) = (project.file.shown_source(), &project.file.sandbox.read);
        let mut statement = format!(
            "The source in {} under {}, with public cases and diagnostics,\nwill go to {destination}",
            edit.join(", "),
            project.root.display(),
        );
        if !read.is_empty() {
            statement += &format!("\nJobs can also read {read:?}, and diagnostics may quote that.");
        }
        Some(Self::new(project, statement, proposer))
    }

    /// What the task's cluster needs agreed, if anything.
    pub fn needed_for_cluster(project: &Project) -> Option<Self> {
        let lines = project.file.cluster.as_ref()?.unconfined();
        let statement = format!(
            "For the task in {}, Slurm will use these as you, outside any sandbox:\n  {}",
            project.root.display(),
            lines.join("\n  ")
        );
        (!lines.is_empty()).then(|| Self::new(project, statement, &lines))
    }

    fn new(project: &Project, statement: String, settings: &impl serde::Serialize) -> Self {
        let name = Digest::of_value(&(&statement, settings)).to_string();
        Self { statement, record: project.home.path().join("consent").join(name) }
    }

    /// Fails unless the user has agreed.
    pub fn require(&self) -> Result<()> {
        let message = format!(
            "nothing was sent, since that needs your consent. {}",
            self.statement.replace('\n', " ")
        );
        let refusal =
            || Error::input(message, "If you agree, run the command again with --consent.");
        self.is_given().then_some(()).ok_or_else(refusal)
    }

    /// Whether the user has agreed to exactly this before.
    pub fn is_given(&self) -> bool {
        self.record.is_file()
    }

    /// Remembers that the user agrees.
    pub fn give(&self) -> Result<()> {
        let folder = self.record.parent().expect("the record is in a folder");
        let saved = DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(folder)
            .and_then(|()| fs::write(&self.record, &self.statement));
        saved.context(|| format!("could not write {}", self.record.display()))
    }
}
