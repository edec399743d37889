//! A job that stays alive, and answers each line on its standard input with one line.
//!
//! It is frozen between requests, so all that it does is counted towards one of them.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags};
use rustix::fs::{OFlags, fcntl_setfl};
use rustix::process::{Signal, kill_process_group};
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};
use rustix::time::ClockId;

use super::census::Census;
use super::confine::{Confinement, only_core, seconds};
use super::watchdog::{LOOK_EVERY, Watch, wait_for};
use crate::wire::{Report, Streams};
use crate::{Ending, Job, Limits, Usage};

const PIPE_BYTES: usize = 1 << 16;
const IDLE_LOOK_EVERY: Duration = Duration::from_millis(250);
/// A frozen job uses no CPU time, so one that does has woken itself.
const IDLE_CPU_SECONDS: f64 = 0.02;
/// The kernel's limit on CPU time is for a process's whole life.
const MAX_REQUESTS: f64 = 1e6;

pub(super) struct Resident {
    watch: Watch,
    requests: File,
    answers: File,
}

impl Resident {
    /// The inner error is the job's own. The standard error of the first request serves for all.
    pub fn start(
        confinement: &'static Confinement,
        job: &Job,
        streams: &Streams,
    ) -> io::Result<Result<Self, String>> {
        let pipe =
            || io::pipe().map(|(out, into)| [OwnedFd::from(out), into.into()].map(File::from));
        let ([input, requests], [answers, output]) = (pipe()?, pipe()?);
        for own_end in [&requests, &answers] {
            fcntl_setfl(own_end, OFlags::NONBLOCK)?;
        }
        let for_life = Limits { cpu_seconds: job.limits.cpu_seconds * MAX_REQUESTS, ..job.limits };
        let started = confinement.start(
            &Job { limits: for_life, ..job.clone() },
            &[input, output, streams[2].try_clone()?],
        )?;
        Ok(started.map(|started| Self {
            watch: Watch::new(job.limits, &confinement.site.write, started),
            requests,
            answers,
        }))
    }

    /// Sends the first stream, and writes the answer to the second. Unless it succeeds, the job is dead.
    pub fn ask(
        &mut self,
        job: &Job,
        streams: &Streams,
        lifeline: &UnixStream,
    ) -> io::Result<Report> {
        let (group, mut request) = (self.watch.started.pid, Vec::new());
        (&streams[0]).read_to_end(&mut request)?;
        self.watch.set_limits(job.limits);
        let slept = self.watch.usage(&Census::of_group(group)).cpu_seconds;
        let mut stopped = if self.answers.read(&mut [0]).is_ok_and(|read| read > 0) {
            Some(surplus())
        } else {
            let sent = self.wake(&request, job.waking_core, slept)?;
            self.exchange(&request[sent..], streams, lifeline)?
        };
        if stopped.is_none() {
            let wall_seconds = self.watch.usage(&Census::default()).wall_seconds;
            let _ = kill_process_group(group, Signal::STOP);
            self.watch.reap(libc::WNOHANG);
            let census = Census::once_stopped(group);
            let usage = Usage { wall_seconds, ..self.watch.usage(&census) };
            stopped = self.watch.excess(&census, streams).map(Ending::Exceeded);
            if stopped.is_none() {
                self.watch.started.cpu_seconds += usage.cpu_seconds;
                return Ok(Report { ending: Ending::Exited(0), usage });
            }
        }
        let report = self.watch.end(streams);
        let ending = match (stopped, report.ending) {
            (Some(Ending::Exited(_)), Ending::Exited(0)) => {
                Ending::OutOfTurn("ended instead of answering".into())
            }
            (Some(Ending::Exited(_)) | None, own) => own,
            (Some(stopped), _) => stopped,
        };
        Ok(Report { ending, ..report })
    }

    /// Starts the clock, with `head_start` seconds on it, and returns how much of `request` it sent.
    /// From `core` the job is free to move.
    fn wake(&mut self, request: &[u8], core: Option<usize>, head_start: f64) -> io::Result<usize> {
        let (group, allowed) = (self.watch.started.pid, sched_getaffinity(None)?);
        let is_alive = !self.watch.has_ended();
        let core = core.filter(|_| is_alive && allowed.count() > 1).map(only_core).transpose()?;
        if let Some(core) = &core {
            // The launcher steps aside, or the job could run first and find itself held to one core.
            let mut others = allowed;
            (0..CpuSet::MAX_CPU)
                .filter(|&index| core.is_set(index))
                .for_each(|index| others.unset(index));
            sched_setaffinity(None, &others)?;
            let _ = sched_setaffinity(Some(group), core);
        }
        self.watch.started.wall_seconds = seconds(ClockId::Monotonic) - head_start;
        // After the clock, since a job can wake itself. Before the signal, so that it doesn't
        // sleep again and wake on another core.
        let sent = self.requests.write(request).unwrap_or(0);
        if is_alive {
            let _ = kill_process_group(group, Signal::CONT);
        }
        if core.is_some() {
            let _ = sched_setaffinity(Some(group), &allowed);
            sched_setaffinity(None, &allowed)?;
        }
        Ok(sent)
    }

    /// Returns nothing once the answer is whole, and otherwise why there is none.
    fn exchange(
        &mut self,
        mut unsent: &[u8],
        streams: &Streams,
        lifeline: &UnixStream,
    ) -> io::Result<Option<Ending>> {
        let (mut buffer, mut next_look, mut is_open) =
            (vec![0; PIPE_BYTES], Instant::now() + LOOK_EVERY, true);
        loop {
            match self.requests.write(unsent) {
                Ok(written) => unsent = &unsent[written..],
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                Err(_) => unsent = &[],
            }
            let mut events = vec![PollFd::new(lifeline, PollFlags::IN)];
            events.extend(is_open.then(|| PollFd::new(&self.answers, PollFlags::IN)));
            events
                .extend((!unsent.is_empty()).then(|| PollFd::new(&self.requests, PollFlags::OUT)));
            wait_for(&mut events, next_look.saturating_duration_since(Instant::now()))?;
            if !events[0].revents().is_empty() {
                return Ok(Some(Ending::Cancelled));
            }
            match self.answers.read(&mut buffer) {
                Ok(0) => is_open = false,
                Ok(read) => {
                    // A file that is too large shows at the next look.
                    let _ = (&streams[1]).write_all(&buffer[..read]);
                    match buffer[..read].iter().position(|&byte| byte == b'\n') {
                        Some(end) if end + 1 == read && unsent.is_empty() => return Ok(None),
                        Some(_) => return Ok(Some(surplus())),
                        None => {}
                    }
                }
                Err(_) => {}
            }
            if Instant::now() >= next_look {
                next_look = Instant::now() + LOOK_EVERY;
                self.watch.reap(libc::WNOHANG);
                if self.watch.has_ended() {
                    return Ok(Some(Ending::Exited(0)));
                } else if let Some(limit) =
                    self.watch.excess(&Census::of_group(self.watch.started.pid), streams)
                {
                    return Ok(Some(Ending::Exceeded(limit)));
                }
            }
        }
    }

    /// Waits for the controller's next word.
    pub fn rest(&mut self, lifeline: &UnixStream) -> io::Result<()> {
        loop {
            let mut events = [PollFd::new(lifeline, PollFlags::IN)];
            wait_for(&mut events, IDLE_LOOK_EVERY)?;
            if !events[0].revents().is_empty() {
                return Ok(());
            } else if self.watch.usage(&Census::of_group(self.watch.started.pid)).cpu_seconds
                > IDLE_CPU_SECONDS
            {
                self.watch.kill();
            }
        }
    }
}

fn surplus() -> Ending {
    Ending::OutOfTurn("printed more than one line for a request".into())
}

impl Drop for Resident {
    fn drop(&mut self) {
        self.watch.kill();
    }
}
