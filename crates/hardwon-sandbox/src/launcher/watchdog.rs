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

pub(super) const LOOK_EVERY: Duration = Duration::from_millis(25);
/// Walking a large build folder may take this share of the time, and no more.
const DISK_WALK_SHARE: f64 = 0.02;

pub(super) struct Watch {
    limits: Limits,
    writable: &'static [PathBuf],
    /// What the job uses is counted from these clocks.
    pub started: Started,
    status: Option<ExitStatus>,
    reaped_cpu_seconds: f64,
    peak_memory_bytes: u64,
    next_disk_walk: Instant,
}

/// Waits until one of `events` happens, or for `longest`.
pub(super) fn wait_for(events: &mut [PollFd], longest: Duration) -> io::Result<()> {
    match poll(events, Some(&Timespec::try_from(longest).map_err(io::Error::other)?)) {
        Ok(_) | Err(Errno::INTR) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

impl Watch {
    pub fn new(limits: Limits, writable: &'static [PathBuf], started: Started) -> Self {
        Self {
            limits,
            writable,
            started,
            status: None,
            reaped_cpu_seconds: 0.0,
            peak_memory_bytes: 0,
            next_disk_walk: Instant::now(),
        }
    }

    pub fn until_it_ends(mut self, streams: &Streams, lifeline: &UnixStream) -> io::Result<Report> {
        let stopped = self.wait(streams, lifeline);
        let report = self.end(streams);
        Ok(Report { ending: stopped?.unwrap_or(report.ending), ..report })
    }

    /// Returns why the job must be stopped, or nothing if it ended by itself.
    fn wait(&mut self, streams: &Streams, lifeline: &UnixStream) -> io::Result<Option<Ending>> {
        let exit = pidfd_open(self.started.pid, PidfdFlags::empty())?;
        loop {
            let mut events =
                [PollFd::new(lifeline, PollFlags::IN), PollFd::new(&exit, PollFlags::IN)];
            wait_for(&mut events, LOOK_EVERY)?;
            if !events[0].revents().is_empty() {
                return Ok(Some(Ending::Cancelled));
            }
            if !self.reap(libc::WNOHANG) {
                return Ok(None);
            }
            let excess = self.excess(&Census::of_group(self.started.pid), streams);
            if excess.is_some() || self.has_ended() {
                return Ok(excess.map(Ending::Exceeded));
            }
        }
    }

    /// Whatever the first process left running is part of the job: it dies now, on the clock.
    pub fn end(&mut self, streams: &Streams) -> Report {
        self.kill();
        let (nobody, own_ending) = (Census::default(), self.own_ending());
        let usage = self.usage(&nobody);
        self.next_disk_walk = Instant::now();
        Report { ending: self.excess(&nobody, streams).map_or(own_ending, Ending::Exceeded), usage }
    }

    pub fn kill(&mut self) {
        // Once all are reaped, the group's number may be another's.
        if self.reap(libc::WNOHANG) {
            let _ = kill_process_group(self.started.pid, Signal::KILL);
            self.reap(0);
        }
    }

    pub fn has_ended(&self) -> bool {
        self.status.is_some()
    }

    /// Collects the processes that have ended, and says whether any is left.
    pub fn reap(&mut self, options: libc::c_int) -> bool {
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

    /// What has been used so far. `alive` must be newer than the last reaping, or a process counts twice.
    pub fn usage(&self, alive: &Census) -> Usage {
        Usage {
            cpu_seconds: (self.reaped_cpu_seconds + alive.cpu_seconds - self.started.cpu_seconds)
                .max(1e-6),
            wall_seconds: seconds(ClockId::Monotonic) - self.started.wall_seconds,
            peak_memory_bytes: self.peak_memory_bytes.max(alive.memory_bytes),
        }
    }

    pub fn excess(&mut self, alive: &Census, streams: &Streams) -> Option<Limit> {
        let (limits, usage) = (self.limits, self.usage(alive));
        let output: u64 = streams[1..].iter().flat_map(|s| s.metadata()).map(|m| m.len()).sum();
        self.peak_memory_bytes = usage.peak_memory_bytes;
        if alive.tasks > limits.processes {
            Some(Limit::Processes)
        } else if usage.peak_memory_bytes > limits.memory_bytes {
            Some(Limit::Memory)
        } else if output > limits.output_bytes {
            Some(Limit::Output)
        } else if usage.cpu_seconds > limits.cpu_seconds {
            Some(Limit::CpuTime)
        } else if usage.wall_seconds > limits.wall_seconds {
            Some(Limit::WallTime)
        } else {
            self.disk_is_overfull(alive).then_some(Limit::Scratch)
        }
    }

    /// The limits hold for each request of a resident job, and may differ between them.
    pub fn set_limits(&mut self, limits: Limits) {
        self.limits = limits;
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
