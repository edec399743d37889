//! One module for each command, and what they share.

pub mod apply;
pub mod check;
pub mod confirm;
pub mod demo;
pub mod export;
pub mod init;
pub mod mcp;
pub mod openevolve;
pub mod pi_profile;
pub mod propose;
pub mod prove;
pub mod replay;
pub mod report;
pub mod request;
pub mod review;
pub mod run;
pub mod solve;
pub mod status;
pub mod study;
pub mod submit;
pub mod verify;

use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hardwon::{Campaign, Consent, Home, Opening, Project, Team};
use hardwon_core::{Error, Evidence, Phase, Result};

use crate::console::Console;
use crate::progress::Progress;

/// Where a command runs, and how it talks to the user.
#[derive(Clone)]
pub struct Context {
    /// The project's folder, which is also the working folder.
    pub root: PathBuf,
    /// The working folder before `-C`.
    pub started_in: PathBuf,
    /// The value of `--run`.
    pub run: Option<String>,
    /// Whether `--consent` was given.
    pub consents: bool,
    pub console: Console,
}

/// The option of the commands that open a run when none is open.
#[derive(clap::Args, Default)]
pub struct NewRun {
    /// Start a new run, even if one is under way
    #[arg(long, conflicts_with = "run")]
    new: bool,
}

/// The option of the commands that hand in a decoder.
#[derive(clap::Args)]
pub struct Attestation {
    /// You have read the decoder: it makes at most two passes and n repair steps, and runs no search
    #[arg(long)]
    reviewed_local_work: bool,
}

impl Attestation {
    /// Refuses to go on with a decoder that nobody vouches for.
    fn require(&self, project: &Project) -> Result<bool> {
        match project.file.is_decoder() && !self.reviewed_local_work {
            true => Err(Error::input(
                "no check can tell whether a decoder runs a search of its own, so someone has to read it",
                "If it makes at most two passes of n²+n moves and n one-way repair steps, add --reviewed-local-work.",
            )),
            false => Ok(self.reviewed_local_work),
        }
    }
}

fn quoted(path: &Path) -> String {
    hardwon_jobs::Command::quoted(&path.to_string_lossy())
}

/// A private file for the value of `option`. It overwrites none.
fn create_new(path: &Path, option: &str) -> Result<std::io::BufWriter<File>> {
    let file = File::options().write(true).create_new(true).mode(0o600).open(path);
    let refuse = |error| {
        Error::input(
            format!("{}: {error}", path.display()),
            format!("Give {option} a file that doesn't exist yet."),
        )
    };
    file.map(std::io::BufWriter::new).map_err(refuse)
}

impl Context {
    fn project(&self) -> Result<Project> {
        Project::read(&self.root, Home::from_environment()?)
    }

    /// The run that `--run` names, or the newest.
    fn run_folder(&self) -> Result<PathBuf> {
        Home::from_environment()?.find_run(&self.root, self.run.as_deref())
    }

    /// As [`Context::run_folder`], but a proof made meanwhile doesn't hide the search that is under way.
    fn open_search_folder(&self) -> Result<PathBuf> {
        for run in
            Home::from_environment()?.runs(&self.root).into_iter().filter(|_| self.run.is_none())
        {
            let state = Evidence::open(&run)?.glance()?;
            if !matches!(state.phase, Phase::Finished | Phase::Abandoned) {
                return Ok(run);
            } else if state.charter.origin == "search" {
                break;
            }
        }
        self.run_folder()
    }

    /// The task's proposers, once the user has agreed to them.
    fn team(&self, project: &Project) -> Result<Team> {
        if project.file.proposers.is_empty() {
            return Err(Error::input(
                "the task has no [proposer]",
                "Add one with kind = \"api\", \"pi\", \"command\", \"tune\" or \"files\", or hand changes in with `prove` or `submit`.",
            ));
        }
        let proposers = project.file.proposers.iter();
        proposers
            .filter_map(|settings| Consent::needed_for(project, settings))
            .try_for_each(|consent| self.obtain(consent))?;
        Team::of(project)
    }

    fn obtain(&self, consent: Consent) -> Result<()> {
        if !consent.is_given() {
            self.console.say(&consent.statement);
            if self.consents || self.console.agrees("Go on?") {
                consent.give()?;
            }
        }
        consent.require()
    }

    /// A file that the user named: in the project or, failing that, where they stood.
    fn input(&self, path: &Path) -> PathBuf {
        Some(self.started_in.join(path))
            .filter(|there| there.exists() && !path.exists())
            .unwrap_or(path.to_owned())
    }

    fn search(&self, NewRun { new }: NewRun) -> Result<Opening> {
        Ok(match (&self.run, new) {
            (Some(_), _) => Opening::Existing(self.run_folder()?),
            (None, true) => Opening::NewSearch,
            (None, false) => Opening::Search,
        })
    }

    fn open(&self, project: Project, opening: &Opening) -> Result<Campaign> {
        if self.run.is_some() && !matches!(opening, Opening::Existing(_)) {
            return Err(Error::input(
                "this command always opens a run of its own",
                "Leave --run out.",
            ));
        }
        Consent::needed_for_cluster(&project).map_or(Ok(()), |consent| self.obtain(consent))?;
        let project = Project { interrupt: self.console.interrupt(), ..project };
        let campaign = project.open(opening, Arc::new(Progress::new(&self.console)))?;
        campaign.notes.iter().for_each(|note| self.console.say(&format!("note: {note}")));
        Ok(campaign)
    }

    /// The command line that does `command` to the run in `folder`, from where the user stands.
    fn command_for(&self, folder: Option<&Path>, command: &str) -> String {
        let mut line = "hardwon".to_owned();
        if self.root != self.started_in {
            line += &format!(" -C {}", quoted(&self.root));
        }
        let newest = Home::from_environment().and_then(|home| home.find_run(&self.root, None)).ok();
        if let Some(folder) = folder.filter(|&folder| newest.as_deref() != Some(folder)) {
            line += &format!(" --run {}", quoted(folder));
        }
        format!("{line} {command}")
    }
}
