//! Projects to measure on, and a way to run hardwon on them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Instant;

use hardwon::{TaskFile, TaskSettings};
use hardwon_core::{Charter, Journal, Result, Snapshot, Task};
use hardwon_jobs::Host;
use hardwon_propose::ReplyReader;
use hardwon_speed::{Origin, Project};
use serde_json::Value;
use tempfile::TempDir;

pub const HARDWON: &str = env!("CARGO_BIN_EXE_hardwon");

/// A project with a state folder of its own, so that its confirmation is its baseline's first.
pub struct Trial {
    pub folder: TempDir,
    pub root: PathBuf,
}

impl Trial {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap().join("project");
        fs::create_dir(&root).unwrap();
        Self { folder, root }
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(HARDWON);
        command
            .args(arguments)
            .arg("--json")
            .current_dir(&self.root)
            .env("HARDWON_HOME", self.folder.path().join("home"));
        command.stdout(Stdio::piped()).stderr(Stdio::null());
        command
    }

    pub fn hardwon(&self, arguments: &[&str]) -> Value {
        let answer: Value =
            serde_json::from_slice(&self.command(arguments).output().unwrap().stdout).unwrap();
        assert!(answer["error"].is_null(), "{answer}");
        answer
    }

    /// Opens a run through the library, so that its parts can be called one by one.
    pub fn open(&self) -> Result<(Journal, Task, Snapshot)> {
        let (file, home) = (TaskFile::read(&self.root)?, self.folder.path().join("home"));
        let TaskSettings::Speed(settings) = file.task else { panic!("it is a speed task") };
        let project = Project::inspect(&Origin::at(&self.root), settings, file.sandbox)?;
        let journal = Journal::create(
            &home.join("runs/run"),
            Charter::new(project.identity(), file.budget.ledger()),
            Arc::new(()),
        )?;
        let baseline = journal.baseline(|blobs| project.capture().snapshot(blobs))?;
        let lab = project.into_lab(
            &baseline,
            &Host { launcher: HARDWON.into(), home, cluster: None, interrupt: Arc::default() },
            journal.blobs(),
        )?;
        Ok((journal, lab.task(Box::new(ReplyReader::new(lab.surface()))), baseline))
    }

    /// Saves a reply outside the project, and returns its path.
    pub fn reply(&self, text: &str) -> String {
        let path = self.folder.path().join("reply.md");
        fs::write(&path, text).unwrap();
        path.display().to_string()
    }
}

/// Runs one of the benchmark's own commands outside any sandbox, and returns its seconds.
pub fn run(folder: &Path, script: &str) -> f64 {
    let began = Instant::now();
    let output = Command::new("sh")
        .args(["-c", script])
        .current_dir(folder)
        .env_remove("CARGO_TARGET_DIR")
        .output()
        .unwrap();
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    began.elapsed().as_secs_f64()
}

pub fn quantile(values: &[f64], share: f64) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[((sorted.len() - 1) as f64 * share).round() as usize]
}
