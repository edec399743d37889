//! One launcher, seen from the controller. It runs no job's code itself, so it serves job after
//! job with the same view of the files, and only the first pays for starting it.

use std::fs::{self, File};
use std::io;
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process_group};

use crate::captured::memory_file;
use crate::enclosure::Enclosure;
use crate::identity::Identity;
use crate::wire::{self, Report, Site, Streams};
use crate::{Captured, Config, Job, remove_tree};

/// How long past a job's limit a launcher may stay silent before it counts as broken.
const GRACE: Duration = Duration::from_secs(30);
const CANCEL_CHECK: Timespec = Timespec { tv_sec: 0, tv_nsec: 100_000_000 };

/// What a job reads and writes. With each path goes its inode, since a mount outlives a folder
/// that is removed and made again.
#[derive(Debug, PartialEq)]
pub(crate) struct Access {
    read: Vec<(PathBuf, u64)>,
    write: Vec<(PathBuf, u64)>,
}

impl Access {
    pub fn of(job: &Job) -> io::Result<Self> {
        let identify = |paths: &[PathBuf]| {
            paths
                .iter()
                .map(|path| Ok((path.clone(), path.metadata()?.ino())))
                .collect::<io::Result<_>>()
        };
        Ok(Self { read: identify(&job.read)?, write: identify(&job.write)? })
    }
}

#[derive(Debug)]
pub(crate) struct Station {
    pub access: Access,
    process: Child,
    socket: UnixStream,
    complaints: File,
    scratch: PathBuf,
    fresh_scratch: Stamp,
}

type Stamp = (u32, [i64; 4]);

impl Station {
    /// `read` is all that its jobs may read, the system's own paths included.
    pub fn start(
        config: &Config,
        enclosure: &Enclosure,
        access: Access,
        read: Vec<PathBuf>,
        identity: Identity,
    ) -> io::Result<Self> {
        let scratch = tempfile::tempdir_in(&config.scratch_root)?;
        if let Some(id) = identity.id() {
            std::os::unix::fs::chown(&scratch, Some(id), Some(id))?;
        }
        let write = access
            .write
            .iter()
            .map(|(path, _)| path.clone())
            .chain([scratch.path().to_owned()])
            .collect();
        let backend = enclosure.backend();
        let site = Site { read, write, scratch: scratch.path().to_owned(), backend, identity };
        let (fresh_scratch, complaints) = (stamp(scratch.path())?, memory_file()?);
        let (socket, launchers_end) = UnixStream::pair()?;
        let process = enclosure
            .launcher(&config.launcher, &site)
            .stdin(OwnedFd::from(launchers_end))
            .stdout(Stdio::null())
            .stderr(complaints.try_clone()?)
            // Ctrl-C must not reach the launcher, which has to outlive a job to kill it.
            .process_group(0)
            .spawn()?;
        // If the launcher has failed already, its first job will tell.
        let _ = wire::send(&socket, &site);
        Ok(Self { access, process, socket, complaints, scratch: scratch.keep(), fresh_scratch })
    }

    /// The error is what the launcher said before it failed, which is nothing if it was killed.
    pub fn run(
        &mut self,
        job: &Job,
        is_resident: bool,
        streams: &Streams,
        cancel: &AtomicBool,
    ) -> Result<Report, String> {
        let sent = wire::send_streams(&self.socket, streams)
            .and_then(|()| wire::send(&self.socket, &(job, is_resident)));
        sent.and_then(|()| self.await_report(job.limits.wall_seconds, cancel)).map_err(|_| {
            let _ = kill_process_group(Pid::from_child(&self.process), Signal::KILL);
            let words =
                self.complaints.try_clone().and_then(|file| Captured::new(file, 1000)?.head(1000));
            words.unwrap_or_default().trim().to_owned()
        })
    }

    /// Whether the last job left no trace for the next to find.
    pub fn is_clean(&self) -> bool {
        stamp(&self.scratch).is_ok_and(|stamp| stamp == self.fresh_scratch)
            && fs::read_dir(&self.scratch).is_ok_and(|mut entries| entries.next().is_none())
    }

    /// Ends the launcher, and removes its scratch folder.
    pub fn close(mut self) -> Result<(), String> {
        let _ = self.socket.shutdown(Shutdown::Both);
        let closed = self.process.wait().and_then(|_| remove_tree(&self.scratch));
        closed.map_err(|error| format!("{}: {error}", self.scratch.display()))
    }

    fn await_report(&self, wall_seconds: f64, cancel: &AtomicBool) -> io::Result<Report> {
        let deadline = Instant::now() + Duration::from_secs_f64(wall_seconds) + GRACE;
        while Instant::now() < deadline {
            match poll(&mut [PollFd::new(&self.socket, PollFlags::IN)], Some(&CANCEL_CHECK)) {
                Ok(0) | Err(rustix::io::Errno::INTR) => {}
                _ => return wire::receive(&self.socket),
            }
            if cancel.load(Ordering::Relaxed) {
                self.socket.shutdown(Shutdown::Write)?;
            }
        }
        Err(io::ErrorKind::TimedOut.into())
    }
}

fn stamp(folder: &Path) -> io::Result<Stamp> {
    let folder = folder.metadata()?;
    Ok((folder.mode(), [folder.mtime(), folder.mtime_nsec(), folder.ctime(), folder.ctime_nsec()]))
}
