//! Waits for a job, holds its whole process tree to the limits, and leaves none of it alive.

use std::io;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{PidfdFlags, Signal, kill_process_group, pidfd_open};
use rustix::time::ClockId;

use super::census::Census;
use super::confine::{Started, seconds};
use crate::wire::{Report, Streams};
use crate::{Ending, Limit, Limits, Usage};

const LOOK_EVERY: Timespec = Timespec { tv_sec: 0, tv_nsec: 25_000_000 };
/// Walking a large build folder may take this share of the time, and no more.
const DISK_WALK_SHARE: f64 = 0.02;

struct Watch<'a> {
    limits: Limits,
    writable: &'a [PathBuf],
    started: Started,
    streams: &'a Streams,
    status: Option<ExitStatus>,
    reaped_cpu_seconds: f64,
    peak_memory_bytes: u64,
    next_disk_walk: Instant,
}

pub(super) fn watch(
    limits: Limits,
    writable: &[PathBuf],
    started: Started,
    streams: &Streams,
    lifeline: &UnixStream,
) -> io::Result<Report> {
    let next_disk_walk = Instant::now();
    let mut watch = Watch {
        limits,
        writable,
        reaped_cpu_seconds: 0.0,
        started,
        streams,
        status: None,
        peak_memory_bytes: 0,
        next_disk_walk,
    };
    let stopped = watch.until_it_ends(lifeline);
    // Whatever the first process left running is part of the job: it dies now, on the clock.
    let _ = kill_process_group(watch.started.pid, Signal::KILL);
    watch.reap(0);
    let usage = watch.usage();
    watch.next_disk_walk = next_disk_walk;
    let excess = watch.excess(&Census::default(), usage).map(Ending::Exceeded);
    let ending = stopped?.or(excess).unwrap_or_else(|| watch.own_ending());
    Ok(Report { ending, usage })
}

impl Watch<'_> {
    /// Returns why the job must be stopped, or nothing if it ended by itself.
    fn until_it_ends(&mut self, lifeline: &UnixStream) -> io::Result<Option<Ending>> {
        let exit = pidfd_open(self.started.pid, PidfdFlags::empty())?;
        loop {
            let mut events =
                [PollFd::new(lifeline, PollFlags::IN), PollFd::new(&exit, PollFlags::IN)];
            match poll(&mut events, Some(&LOOK_EVERY)) {
                Ok(_) | Err(Errno::INTR) => {}
                Err(error) => return Err(error.into()),
            }
            if !events[0].revents().is_empty() {
                return Ok(Some(Ending::Cancelled));
            }
            if !self.reap(libc::WNOHANG) {
                return Ok(None);
            }
            // Read before the census, so that a process reaped in between isn't counted twice.
            let usage = self.usage();
            let census = Census::of_group(self.started.pid);
            self.peak_memory_bytes = self.peak_memory_bytes.max(census.memory_bytes);
            let excess = self.excess(&census, usage);
            if excess.is_some() || self.status.is_some() {
                return Ok(excess.map(Ending::Exceeded));
            }
        }
    }

    /// Collects the processes that have ended, and says whether any is left.
    fn reap(&mut self, options: libc::c_int) -> bool {
        loop {
            // SAFETY: all zeros is a valid `rusage`, and the call writes only to it and the status.
            let (pid, status, used) = unsafe {
                let (mut status, mut used) = (0, std::mem::zeroed::<libc::rusage>());
                (libc::wait4(-1, &mut status, options | libc::__WALL, &mut used), status, used)
            };
            match pid {
                0 => return true,
                -1 if io::Error::last_os_error().kind() == io::ErrorKind::Interrupted => continue,
                -1 => return false,
                _ if pid == self.started.pid.as_raw_pid() => {
                    self.status = Some(ExitStatus::from_raw(status))
                }
                _ => {}
            }
            let in_seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 * 1e-6;
            self.reaped_cpu_seconds += in_seconds(used.ru_utime) + in_seconds(used.ru_stime);
            self.peak_memory_bytes = self.peak_memory_bytes.max(used.ru_maxrss as u64 * 1024);
        }
    }

    /// The time so far, and the CPU time of the processes that have been reaped.
    fn usage(&self) -> Usage {
        Usage {
            cpu_seconds: (self.reaped_cpu_seconds - self.started.cpu_seconds).max(1e-6),
            wall_seconds: seconds(ClockId::Monotonic) - self.started.wall_seconds,
            peak_memory_bytes: self.peak_memory_bytes,
        }
    }

    fn excess(&mut self, alive: &Census, usage: Usage) -> Option<Limit> {
        let limits = self.limits;
        let output: u64 =
            self.streams[1..].iter().flat_map(|s| s.metadata()).map(|m| m.len()).sum();
        if alive.tasks > limits.processes {
            Some(Limit::Processes)
        } else if usage.peak_memory_bytes.max(alive.memory_bytes) > limits.memory_bytes {
            Some(Limit::Memory)
        } else if output > limits.output_bytes {
            Some(Limit::Output)
        } else if usage.cpu_seconds + alive.cpu_seconds > limits.cpu_seconds {
            Some(Limit::CpuTime)
        } else if usage.wall_seconds > limits.wall_seconds {
            Some(Limit::WallTime)
        } else {
            self.disk_is_overfull(alive).then_some(Limit::Scratch)
        }
    }

    fn disk_is_overfull(&mut self, alive: &Census) -> bool {
        let began = Instant::now();
        if began < self.next_disk_walk {
            return false;
        }
        let bytes = alive.disk_bytes(self.writable);
        let pause = began.elapsed().div_f64(DISK_WALK_SHARE).min(Duration::from_secs(2));
        self.next_disk_walk = began + pause;
        bytes > self.limits.scratch_bytes
    }

    fn own_ending(&self) -> Ending {
        let status = self.status.expect("the first process is a child, and all were reaped");
        match (status.code(), status.signal()) {
            (Some(code), _) => Ending::Exited(code),
            (_, Some(libc::SIGXFSZ)) => Ending::Exceeded(Limit::Scratch),
            (_, signal) => Ending::Signalled(signal.unwrap_or_default()),
        }
    }
}
