//! Where runs, consent and history live: outside every project.

use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use hardwon_core::{Context, Digest, Error, History, Journal, Result};

/// hardwon's state folder.
#[derive(Clone, Debug)]
pub struct Home(PathBuf);

impl Home {
    /// `$HARDWON_HOME`, or else `hardwon` in the user's state folder.
    pub fn from_environment() -> Result<Self> {
        let variable =
            |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let state = || {
            variable("XDG_STATE_HOME").or_else(|| Some(std::env::home_dir()?.join(".local/state")))
        };
        let folder = variable("HARDWON_HOME").or_else(|| Some(state()?.join("hardwon")));
        Self::at(
            &folder.ok_or_else(|| Error::input("there is no home folder", "Set HARDWON_HOME."))?,
        )
    }

    /// The state folder at `folder`, created if need be.
    pub fn at(folder: &Path) -> Result<Self> {
        let created = DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(folder)
            .and_then(|()| fs::canonicalize(folder));
        let using = created.context(|| format!("could not use {}", folder.display()));
        using
            .map(Self)
            .map_err(|error| error.remedy("Set HARDWON_HOME to a folder that you can write to."))
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// The history of confirmations.
    pub fn history(&self) -> Result<History> {
        History::open(&self.0.join("history"))
    }

    /// Drivers and generators that wait for approval.
    pub fn drafts(&self) -> PathBuf {
        self.0.join("drafts")
    }

    /// Where the report of the run in `folder` goes, unless the user names a file.
    pub fn report_of(&self, folder: &Path) -> Result<PathBuf> {
        let reports = Self::at(&self.0.join("reports"))?;
        Ok(reports.0.join(folder.file_name().unwrap_or_default()).with_added_extension("html"))
    }

    /// Pi's profile, unless a task names another.
    pub fn pi_profile(&self) -> PathBuf {
        self.0.join("pi-profile")
    }

    /// The folders of a project's runs, newest first.
    pub fn runs(&self, project: &Path) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.runs_folder(project)).into_iter().flatten().flatten();
        let mut runs: Vec<_> =
            entries.filter_map(|entry| Some((run_number(&entry.path())?, entry.path()))).collect();
        runs.sort();
        runs.into_iter().rev().map(|(_, folder)| folder).collect()
    }

    /// The run that `name` means: a folder, or a number among the project's. By default, the newest.
    pub fn find_run(&self, project: &Path, name: Option<&str>) -> Result<PathBuf> {
        let mut runs = self.runs(project).into_iter();
        let Some(name) = name else {
            let none = || {
                Error::input(
                    format!("{} has no run yet", project.display()),
                    "Start one with `hardwon run`, `submit` or `prove`.",
                )
            };
            return runs.next().ok_or_else(none);
        };
        let by_name = runs.find(|run| {
            run.ends_with(name) || run_number(run).is_some_and(|number| name.parse() == Ok(number))
        });
        let by_path =
            || std::path::absolute(name).ok().filter(|path| name.contains('/') && path.is_dir());
        by_name.or_else(by_path).ok_or_else(|| {
            Error::input(
                format!("there is no run {name}"),
                "Give a run's number or its folder, as `hardwon status` shows them.",
            )
        })
    }

    /// Held while a run is chosen, so that two controllers that start together don't open one each.
    pub(crate) fn lock_runs(&self, project: &Path) -> Result<File> {
        let folder = self.runs_folder(project);
        let lock = || {
            DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
            File::open(&folder).and_then(|lock| lock.lock().map(|()| lock))
        };
        lock().context(|| format!("could not use {}", folder.display()))
    }

    /// A free name for a project's next run.
    pub(crate) fn next_run(&self, project: &Path, id: Digest) -> PathBuf {
        let number =
            self.runs(project).first().and_then(|newest| run_number(newest)).unwrap_or(0) + 1;
        self.runs_folder(project).join(format!("{number}-{}", &id.short()[..6]))
    }

    /// A name for a run that no command will find, since it is thrown away.
    pub(crate) fn passing_run(&self, project: &Path, id: Digest) -> PathBuf {
        self.runs_folder(project).join(format!("check-{}", id.short()))
    }

    /// The runs that are to be thrown away and that nobody is using.
    pub fn passing_runs(&self, project: &Path) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.runs_folder(project)).into_iter().flatten().flatten();
        let passing =
            entries.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"check-"));
        passing.map(|entry| entry.path()).filter(|folder| !Journal::is_locked(folder)).collect()
    }

    fn runs_folder(&self, project: &Path) -> PathBuf {
        let name: String = project
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .chars()
            .filter(char::is_ascii_alphanumeric)
            .take(24)
            .collect();
        self.0
            .join("runs")
            .join(format!("{name}-{}", Digest::of(project.as_os_str().as_encoded_bytes()).short()))
    }
}

fn run_number(folder: &Path) -> Option<u64> {
    folder.file_name()?.to_str()?.split_once('-')?.0.parse().ok()
}
