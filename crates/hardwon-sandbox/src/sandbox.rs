//! The controller's side: chooses a backend, finds each job a launcher, and cleans up.

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use serde::{Deserialize, Serialize};

use crate::captured::{memory_file, sealed_copy};
use crate::enclosure::Enclosure;
use crate::identity::Identities;
use crate::station::{Access, Station};
use crate::view::View;
use crate::wire::{Report, Streams};
use crate::{Captured, Ending, Error, Image, Job, Qualification, Receipt};

const MAX_IDLE_LAUNCHERS: usize = 16;

/// What confines a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Backend {
    /// Fresh namespaces around all that [`Backend::Landlock`] does.
    Bubblewrap,
    /// Landlock, seccomp, resource limits and a watchdog. Needs no namespace and no other program.
    Landlock,
    /// A rootless container of [`Config::image`] around all that.
    Podman,
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// How to set a [`Sandbox`] up.
#[derive(Clone, Debug, Default)]
pub struct Config {
    /// A program that calls [`serve_hidden_commands`](crate::serve_hidden_commands).
    pub launcher: PathBuf,
    /// The backend to insist on. By default, bubblewrap where it works and otherwise Landlock.
    pub backend: Option<Backend>,
    /// The image for [`Backend::Podman`].
    pub image: Option<Image>,
    /// A private folder in which scratch folders are made.
    pub scratch_root: PathBuf,
    /// Paths that no job may see, even inside a folder that it may read.
    pub hidden: Vec<PathBuf>,
    /// When this is set, running jobs are killed and end as cancelled.
    pub cancel: Arc<AtomicBool>,
}

/// Runs jobs, from any number of threads, once it is qualified.
#[derive(Debug)]
pub struct Sandbox {
    pub(crate) config: Config,
    enclosure: Enclosure,
    view: View,
    identities: Identities,
    pub(crate) qualification: OnceLock<Qualification>,
    failed_clean_up: OnceLock<String>,
    /// The most recently used is last.
    idle: Mutex<Vec<Station>>,
}

impl Sandbox {
    /// Finds a backend that can start a job. Call [`Sandbox::qualify`] next.
    pub fn new(config: Config) -> Result<Self, Error> {
        let backends = match config.backend {
            Some(backend) => vec![backend],
            None => vec![Backend::Bubblewrap, Backend::Landlock],
        };
        let mut causes = Vec::new();
        for backend in backends {
            match Self::with_backend(config.clone(), backend) {
                Ok(sandbox) => return Ok(sandbox),
                Err(Error::Unavailable(cause) | Error::Launcher(cause)) => {
                    causes.push(format!("{backend}: {cause}"));
                }
                Err(error) => return Err(error),
            }
        }
        Err(Error::Unavailable(causes.join("; ")))
    }

    fn with_backend(config: Config, backend: Backend) -> Result<Self, Error> {
        let sandbox = Self {
            enclosure: Enclosure::of(backend, &config)?,
            view: View::new(&config.hidden, backend != Backend::Podman)?,
            identities: Identities::for_this_process(),
            qualification: OnceLock::new(),
            failed_clean_up: OnceLock::new(),
            idle: Mutex::default(),
            config,
        };
        sandbox.try_starting()?;
        Ok(sandbox)
    }

    /// The backend in use.
    pub fn backend(&self) -> Backend {
        self.enclosure.backend()
    }

    /// Makes one file or folder the property of the jobs that get it in [`Job::write`].
    pub fn hand_over(&self, path: &Path) -> io::Result<()> {
        match self.identities.owner.id() {
            Some(id) => std::os::unix::fs::lchown(path, Some(id), Some(id)),
            None => Ok(()),
        }
    }

    /// Runs `job` to its end. No process of it is alive when this returns.
    pub fn run(&self, job: &Job) -> Result<Receipt, Error> {
        self.check_qualified()?;
        self.run_unqualified(job)
    }

    pub(crate) fn check_qualified(&self) -> Result<(), Error> {
        self.qualification
            .get()
            .map(drop)
            .ok_or_else(|| Error::Unqualified("its limits have not been tried".into()))
    }

    pub(crate) fn run_unqualified(&self, job: &Job) -> Result<Receipt, Error> {
        let streams = [sealed_copy(job.input.as_deref())?, memory_file()?, memory_file()?];
        let mut station = self.station_for(job)?;
        let report = station.run(job, false, &streams, &self.config.cancel);
        let is_reusable = report.as_ref().is_ok_and(|report| report.ending != Ending::Cancelled)
            && station.is_clean();
        let retired = if is_reusable { self.park(station) } else { Some(station) };
        retired.map_or(Ok(()), Station::close).map_err(|cause| self.disable(cause))?;
        self.receipt(report, streams, job)
    }

    pub(crate) fn receipt(
        &self,
        report: Result<Report, String>,
        streams: Streams,
        job: &Job,
    ) -> Result<Receipt, Error> {
        let Report { ending, usage } = report.map_err(|complaint| match complaint.is_empty() {
            // Killed from outside, it can't have cleaned up.
            true => self.disable("a launcher ended without a word".into()),
            false => Error::Launcher(complaint),
        })?;
        let ([_, stdout, stderr], limit) = (streams, job.limits.output_bytes);
        Ok(Receipt {
            ending,
            usage,
            stdout: Captured::new(stdout, limit)?,
            stderr: Captured::new(stderr, limit)?,
        })
    }

    /// Refuses all further jobs, since what an earlier one left could reach them.
    pub fn disable(&self, cause: String) -> Error {
        Error::Disabled(self.failed_clean_up.get_or_init(|| cause).clone())
    }

    pub(crate) fn station_for(&self, job: &Job) -> Result<Station, Error> {
        if let Some(cause) = self.failed_clean_up.get() {
            return Err(Error::Disabled(cause.clone()));
        }
        let (access, mut idle) = (Access::of(job)?, self.idle());
        if let Some(index) = idle.iter().rposition(|station| station.access == access) {
            return Ok(idle.remove(index));
        }
        drop(idle);
        let identity =
            if job.write.is_empty() { self.identities.next() } else { self.identities.owner };
        let read = self.view.readable(&job.read)?;
        Ok(Station::start(&self.config, &self.enclosure, access, read, identity)?)
    }

    /// Returns the launcher that has to make room, if one has to.
    fn park(&self, station: Station) -> Option<Station> {
        let mut idle = self.idle();
        idle.push(station);
        (idle.len() > MAX_IDLE_LAUNCHERS).then(|| idle.remove(0))
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Station>> {
        self.idle.lock().expect("no thread panics while it holds the launchers")
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.idle().drain(..).for_each(|station| drop(station.close()));
    }
}
