//! The controller's side: chooses a backend, starts a launcher for each job and cleans up.

use std::fmt;
use std::io;
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde::{Deserialize, Serialize};

use crate::captured::{memory_file, sealed_copy};
use crate::identity::Identities;
use crate::view::View;
use crate::wire::{self, Order, Report};
use crate::{Captured, Error, Job, Qualification, Receipt, bubblewrap, launcher, remove_tree};

/// How long past a job's limit a launcher may stay silent before it counts as broken.
const LAUNCHER_GRACE: Duration = Duration::from_secs(30);
const CANCEL_CHECK: Timespec = Timespec { tv_sec: 0, tv_nsec: 100_000_000 };

/// What confines a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Backend {
    /// Fresh namespaces around all that [`Backend::Landlock`] does.
    Bubblewrap,
    /// Landlock, seccomp, resource limits and a watchdog. Needs no namespace and no other program.
    Landlock,
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Bubblewrap => "bubblewrap",
            Self::Landlock => "landlock",
        })
    }
}

/// How to set a [`Sandbox`] up.
#[derive(Clone, Debug, Default)]
pub struct Config {
    /// A program that calls [`serve_hidden_commands`](crate::serve_hidden_commands).
    pub launcher: PathBuf,
    /// The backend to insist on. By default, bubblewrap where it works and otherwise Landlock.
    pub backend: Option<Backend>,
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
    bwrap: Option<PathBuf>,
    view: View,
    identities: Identities,
    pub(crate) qualification: OnceLock<Qualification>,
    failed_clean_up: OnceLock<String>,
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
        let missing = || Error::Unavailable("bwrap is not on the PATH".into());
        let sandbox = Self {
            bwrap: match backend {
                Backend::Bubblewrap => Some(bubblewrap::find().ok_or_else(missing)?),
                Backend::Landlock => None,
            },
            view: View::new(&config.hidden)?,
            identities: Identities::for_this_process(),
            qualification: OnceLock::new(),
            failed_clean_up: OnceLock::new(),
            config,
        };
        sandbox.try_starting()?;
        Ok(sandbox)
    }

    /// The backend in use.
    pub fn backend(&self) -> Backend {
        if self.bwrap.is_some() { Backend::Bubblewrap } else { Backend::Landlock }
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
        if self.qualification.get().is_none() {
            return Err(Error::Unqualified("its limits have not been tried".into()));
        }
        self.run_unqualified(job)
    }

    pub(crate) fn run_unqualified(&self, job: &Job) -> Result<Receipt, Error> {
        if let Some(cause) = self.failed_clean_up.get() {
            return Err(Error::Disabled(cause.clone()));
        }
        let scratch = tempfile::tempdir_in(&self.config.scratch_root)?.keep();
        let receipt = self.order(job, &scratch).and_then(|order| self.launch(&order));
        if let Err(error) = remove_tree(&scratch) {
            return Err(self.disable(format!("{}: {error}", scratch.display())));
        }
        receipt
    }

    /// Refuses all further jobs, since what an earlier one left could reach them.
    pub fn disable(&self, cause: String) -> Error {
        Error::Disabled(self.failed_clean_up.get_or_init(|| cause).clone())
    }

    fn order(&self, job: &Job, scratch: &Path) -> Result<Order, Error> {
        let identity =
            if job.write.is_empty() { self.identities.next() } else { self.identities.owner };
        if let Some(id) = identity.id() {
            std::os::unix::fs::chown(scratch, Some(id), Some(id))?;
        }
        let mut job = job.clone();
        job.read = self.view.readable(&job.read)?;
        job.write.push(scratch.to_owned());
        Ok(Order { job, scratch: scratch.to_owned(), backend: self.backend(), identity })
    }

    fn launch(&self, order: &Order) -> Result<Receipt, Error> {
        let streams = [sealed_copy(order.job.input.as_deref())?, memory_file()?, memory_file()?];
        let complaints = memory_file()?;
        let (socket, launchers_end) = UnixStream::pair()?;
        let mut child = match &self.bwrap {
            Some(bwrap) => bubblewrap::command(bwrap, &self.config.launcher, order),
            None => Command::new(&self.config.launcher),
        }
        .arg(launcher::COMMAND)
        .env_clear()
        .stdin(OwnedFd::from(launchers_end))
        .stdout(Stdio::null())
        .stderr(complaints.try_clone()?)
        // Ctrl-C must not reach the launcher, which has to outlive the job to kill it.
        .process_group(0)
        .spawn()?;

        let report = wire::send_streams(&socket, &streams)
            .and_then(|()| wire::send(&socket, order))
            .and_then(|()| self.await_report(&socket, order.job.limits.wall_seconds));
        if report.is_err() {
            child.kill()?;
        }
        let status = child.wait()?;
        let Ok(Report { ending, usage }) = report else {
            let complaint = Captured::new(complaints, 1000)?.head(1000)?;
            return Err(match complaint.trim() {
                // Killed from outside, it can't have cleaned up.
                "" => self.disable(format!("the launcher ended without a word ({status})")),
                complaint => Error::Launcher(complaint.to_owned()),
            });
        };
        let [_, stdout, stderr] = streams;
        let limit = order.job.limits.output_bytes;
        let (stdout, stderr) = (Captured::new(stdout, limit)?, Captured::new(stderr, limit)?);
        Ok(Receipt { ending, usage, stdout, stderr })
    }

    fn await_report(&self, socket: &UnixStream, wall_seconds: f64) -> io::Result<Report> {
        let deadline = Instant::now() + Duration::from_secs_f64(wall_seconds) + LAUNCHER_GRACE;
        while Instant::now() < deadline {
            match poll(&mut [PollFd::new(socket, PollFlags::IN)], Some(&CANCEL_CHECK)) {
                Ok(0) | Err(rustix::io::Errno::INTR) => {}
                _ => return wire::receive(socket),
            }
            if self.config.cancel.load(Ordering::Relaxed) {
                socket.shutdown(Shutdown::Write)?;
            }
        }
        Err(io::ErrorKind::TimedOut.into())
    }
}
