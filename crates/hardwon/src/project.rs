//! Opens a run on a project: a new one, or the one that is under way.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use hardwon_core::{
    Charter, Context, Cost, Digest, Error, Evidence, Journal, Observer, Phase, Purpose, Result,
    Run, Snapshot, State,
};
use hardwon_jobs::Host;
use hardwon_propose::Places;
use hardwon_source::Surface;
use hardwon_speed::{Origin, Scope};
use serde_json::{Value, json};

use crate::kind::Inspected;
use crate::{Consent, Home, TASK_FILE, TaskFile, TaskSettings};

const CATALOG_CPU_SECONDS: f64 = 30.0;

/// A folder with a task file.
#[derive(Clone, Debug)]
pub struct Project {
    /// The folder, with links resolved.
    pub root: PathBuf,
    /// Where its files are read: that same folder, or a checkout of a revision.
    pub files: PathBuf,
    /// Paths that stay out of its snapshot, beside the task file and the proposers' folders.
    pub not_source: Vec<PathBuf>,
    /// The task.
    pub file: TaskFile,
    /// Where its runs are kept.
    pub home: Home,
    /// The `hardwon` program, which is also the sandbox's launcher. By default, the running one.
    pub launcher: PathBuf,
    /// Set this to stop the run and its jobs.
    pub interrupt: Arc<AtomicBool>,
}

/// Which run to open.
#[derive(Clone, Debug, PartialEq)]
pub enum Opening {
    /// The search that is under way, or else a new one.
    Search,
    /// A new search, whatever is under way.
    NewSearch,
    /// A run of its own for one change.
    Proof,
    /// A run that no later command will find.
    Check,
    /// The run in this folder.
    Existing(PathBuf),
}

/// An open run.
pub struct Campaign {
    /// The loop.
    pub run: Run,
    /// The catalog, in a task whose edits address bodies.
    pub surface: Option<Arc<Surface>>,
    /// What the user should know about the choice of run.
    pub notes: Vec<String>,
}

impl Project {
    /// Reads the task file in `folder`.
    pub fn read(folder: &Path, home: Home) -> Result<Self> {
        Self::of(folder, TaskFile::read(folder)?, home)
    }

    /// The project in `folder`, with a task from elsewhere.
    pub fn of(folder: &Path, file: TaskFile, home: Home) -> Result<Self> {
        let launcher =
            std::env::current_exe().context(|| "could not find hardwon's own program".into())?;
        Ok(Self {
            root: folder.canonicalize()?,
            files: folder.canonicalize()?,
            not_source: Vec::new(),
            file,
            home,
            launcher,
            interrupt: Arc::default(),
        })
    }

    /// The folders that the proposer's paths start from.
    pub fn places(&self) -> Places {
        Places { root: self.root.clone(), pi_profile: self.home.pi_profile() }
    }

    /// Opens a run and wires the task's parts to it. Nothing is built yet.
    pub fn open(&self, opening: &Opening, observer: Arc<dyn Observer>) -> Result<Campaign> {
        let is_any = matches!(&self.file.task, TaskSettings::Speed(settings) if settings.scope == Scope::Any);
        if is_any && matches!(opening, Opening::Search | Opening::NewSearch) {
            return Err(Error::input(
                "scope = \"any\" is for `prove` only, since it lets a change do anything",
                "Set scope to \"private\". `prove --any` admits any change for one proof.",
            ));
        }
        Consent::needed_for_cluster(self).map_or(Ok(()), |consent| consent.require())?;
        let inspected = self.inspect()?;
        let task = self.identity(inspected.identity())?;
        let choosing = self.home.lock_runs(&self.root)?;
        let under_way = match opening {
            Opening::Existing(folder) => Some(folder.clone()),
            Opening::Search => self.search_under_way(&task, &inspected)?,
            _ => None,
        };
        let journal = match &under_way {
            Some(folder) => Journal::open(folder, observer)?,
            None => self.create(opening, task.clone(), observer)?,
        };
        drop(choosing);
        check_can_go_on(&journal.state(), &task)?;
        let baseline = journal.baseline(|blobs| inspected.snapshot(blobs))?;

        let host = self.host();
        let (task, surface) = journal.spend(
            Purpose::SetUp,
            "the catalog",
            Cost::cpu(CATALOG_CPU_SECONDS),
            |work| work.metered(|| inspected.into_task(&baseline, &host, work.blobs())),
        )?;
        let changed = under_way.and_then(|_| baseline.first_changed_in(&self.root));
        let notes = changed.map(|path| format!("{path} has changed since this run took its snapshot, and the run goes on with the snapshot. --new starts afresh."));
        Ok(Campaign {
            run: Run::new(journal, task, self.home.history()?)
                .with_strategy(self.file.search.strategy(self.file.budget.proposals)),
            surface,
            notes: Vec::from_iter(notes),
        })
    }

    pub(crate) fn host(&self) -> Host {
        Host {
            launcher: self.launcher.clone(),
            home: self.home.path().to_owned(),
            cluster: self.file.cluster.clone(),
            interrupt: self.interrupt.clone(),
        }
    }

    pub(crate) fn inspect(&self) -> Result<Inspected> {
        let places = Places { root: self.files.clone(), ..self.places() };
        let replies = self
            .file
            .proposers
            .iter()
            .filter_map(|proposer| proposer.folder(&places)?.canonicalize().ok());
        let not_source = replies
            .chain(self.not_source.clone())
            .chain([self.files.join(TASK_FILE), self.home.path().to_owned()]);
        let exclude = not_source.filter(|path| !self.files.starts_with(path)).collect();
        Inspected::new(
            &Origin { root: self.root.clone(), files: self.files.clone(), exclude },
            &self.file,
        )
    }

    fn identity(&self, mut task: Value) -> Result<Value> {
        task["hardwon"] = program_identity(&self.launcher)?;
        task["proposers"] = json!(self.file.proposers);
        task["search"] = json!(self.file.search);
        task["budget"] = json!(self.file.budget);
        // Calibration holds for one kind of machine. How many, and for how long, may change.
        task["cluster"] = json!(self.file.cluster.as_ref().map(|cluster| [&cluster.partition]));
        Ok(task)
    }

    fn search_under_way(&self, task: &Value, inspected: &Inspected) -> Result<Option<PathBuf>> {
        for folder in self.home.runs(&self.root) {
            let evidence = Evidence::open(&folder)?;
            let state = evidence.glance()?;
            if state.charter.origin != "search" {
                continue;
            }
            let goes_on = match state.phase {
                Phase::Finished | Phase::Abandoned => false,
                // No proposal has been paid for, so a project that has changed simply starts over.
                Phase::Preparing if !Journal::is_locked(&folder) => {
                    let baseline = evidence.blobs()?.value::<Snapshot>(state.baseline).ok();
                    let unchanged =
                        baseline.filter(|baseline| baseline.first_changed_in(&self.root).is_none());
                    state.charter.task == *task
                        && unchanged
                            .map(|baseline| inspected.has_files_beyond(&baseline))
                            .transpose()?
                            == Some(false)
                }
                _ => true,
            };
            return Ok(goes_on.then_some(folder));
        }
        Ok(None)
    }

    pub(crate) fn create(
        &self,
        opening: &Opening,
        task: Value,
        observer: Arc<dyn Observer>,
    ) -> Result<Journal> {
        let budget = &self.file.budget;
        let mut charter = Charter::new(task, budget.ledger());
        (charter.project, charter.seed) = (self.root.clone(), self.file.search.seed);
        charter.wall_seconds = budget.wall_minutes.map(|minutes| minutes * 60.0);
        (charter.repairs, charter.replications) = (budget.repairs, self.file.replications());
        let (origin, folder) = match opening {
            Opening::Check => ("check", self.home.passing_run(&self.root, charter.id)),
            Opening::Proof => ("proof", self.home.next_run(&self.root, charter.id)),
            _ => ("search", self.home.next_run(&self.root, charter.id)),
        };
        charter.origin = origin.into();
        Journal::create(&folder, charter, observer)
    }
}

/// The version and hash of the `hardwon` program at `path`, as a run records them.
pub fn program_identity(path: &Path) -> Result<Value> {
    let file = File::open(path).context(|| format!("could not read {}", path.display()))?;
    Ok(json!({ "version": env!("CARGO_PKG_VERSION"), "sha256": Digest::of_reader(file)? }))
}

fn check_can_go_on(state: &State, task: &Value) -> Result<()> {
    if matches!(state.phase, Phase::Finished | Phase::Abandoned) {
        let message = format!("the run is {}, and is never resumed or run again", state.phase);
        return Err(Error::input(
            message,
            "`hardwon status` shows its result, and `hardwon run` starts another.",
        ));
    }
    let parts = task.as_object().into_iter().flatten();
    let changed: Vec<&str> = parts
        .filter(|(name, part)| state.charter.task[name] != **part)
        .map(|(name, _)| name.as_str())
        .collect();
    match changed.is_empty() || state.phase == Phase::Halted {
        true => Ok(()),
        false => Err(Error::input(
            format!(
                "the run's task is frozen, and this has changed since it opened: {}",
                changed.join(", ")
            ),
            "Restore that to go on, or start a new run by adding --new to `run`, `request` or `submit`.",
        )),
    }
}
