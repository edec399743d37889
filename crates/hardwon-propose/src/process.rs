//! A proposer's program: in a group of its own and an empty private folder, under one deadline and
//! one limit on its output. Its standard error is dropped, since that may hold credentials.

use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use hardwon_core::{Error, Failure, ProcessGroup, Result, Work};
use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, kill_process_group, set_parent_process_death_signal,
    setsid, waitid,
};
use tempfile::TempDir;

use crate::failure::Failed;

/// The time that is set aside for a program's processes to end.
pub(crate) const CLEAN_UP: Duration = Duration::from_secs(15);
const POLL: Duration = Duration::from_millis(20);

/// Why an exchange ended early: the proposer's fault, or the user's wish.
pub(crate) enum Broken {
    Failed(Failed),
    Stopped(Error),
}

impl From<Error> for Broken {
    fn from(error: Error) -> Self {
        Self::Stopped(error)
    }
}

/// Dropping it ends all its processes.
pub(crate) struct Process<'w> {
    child: Child,
    group: ProcessGroup,
    input: Option<Sender<Vec<u8>>>,
    output: Receiver<Vec<u8>>,
    unread: Vec<u8>,
    room: usize,
    limit: usize,
    began: Instant,
    seconds: f64,
    work: Option<&'w Work<'w>>,
    _folder: TempDir,
}

impl<'w> Process<'w> {
    /// Under `work`, it is put on record for the attempt with that number.
    pub fn start(
        command: &mut Command,
        seconds: f64,
        limit: usize,
        work: Option<(&'w Work<'w>, u32)>,
    ) -> Result<Self, Broken> {
        let folder = tempfile::Builder::new()
            .prefix("hardwon-")
            .permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700))
            .tempdir()
            .map_err(Error::from)?;
        command
            .current_dir(&folder)
            .env("PWD", folder.path())
            .env_remove("OLDPWD")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        // SAFETY: the closure makes two system calls, and nothing else.
        unsafe {
            command.pre_exec(|| {
                Ok(setsid().and_then(|_| set_parent_process_death_signal(Some(Signal::KILL)))?)
            })
        };
        let mut child = command.spawn().map_err(|error| {
            Broken::Failed((
                Failure::Final,
                format!("{} could not be started: {error}", command.get_program().display()),
            ))
        })?;

        let (mut stdin, mut stdout) =
            (child.stdin.take().expect("it is piped"), child.stdout.take().expect("it is piped"));
        let ((input, to_write), (read, output)) =
            (mpsc::channel::<Vec<u8>>(), mpsc::sync_channel(16));
        std::thread::spawn(move || to_write.iter().try_for_each(|bytes| stdin.write_all(&bytes)));
        std::thread::spawn(move || {
            let mut chunk = vec![0; 1 << 16];
            while stdout
                .read(&mut chunk)
                .is_ok_and(|length| length > 0 && read.send(chunk[..length].to_vec()).is_ok())
            {
            }
        });
        let group = ProcessGroup::led_by(child.id());
        let process = Self {
            child,
            group,
            input: Some(input),
            output,
            unread: Vec::new(),
            room: limit,
            limit,
            began: Instant::now(),
            seconds,
            work: work.map(|(work, _)| work),
            _folder: folder,
        };
        work.map(|(work, attempt)| work.record_processes(attempt, process.group.clone()))
            .transpose()?;
        Ok(process)
    }

    /// A program that has stopped reading will show that by what it answers.
    pub fn write(&self, text: String) {
        self.input.iter().for_each(|input| drop(input.send(text.clone().into_bytes())));
    }

    /// The next line, or nothing at the end of the output.
    pub fn line(&mut self) -> Result<Option<Vec<u8>>, Broken> {
        let mut searched = 0;
        loop {
            if let Some(end) = self.unread[searched..].iter().position(|&byte| byte == b'\n') {
                return Ok(Some(self.unread.drain(..=searched + end).collect()));
            }
            searched = self.unread.len();
            if !self.read_more()? {
                return Ok(None);
            }
        }
    }

    /// Closes its input, and waits for all its output and its exit.
    pub fn finish(mut self) -> Result<(ExitStatus, Vec<u8>), Broken> {
        self.input = None;
        while self.read_more()? {}
        while !self.has_exited() {
            self.check_time()?;
            std::thread::sleep(Duration::from_millis(1));
        }
        self.kill();
        Ok((self.child.wait().map_err(Error::from)?, std::mem::take(&mut self.unread)))
    }

    fn read_more(&mut self) -> Result<bool, Broken> {
        loop {
            self.check_time()?;
            match self.output.recv_timeout(POLL) {
                Ok(chunk) => {
                    let too_much = || {
                        Broken::Failed((
                            Failure::Broken,
                            format!("it printed more than {} MiB", self.limit >> 20),
                        ))
                    };
                    self.room = self.room.checked_sub(chunk.len()).ok_or_else(too_much)?;
                    self.unread.extend(chunk);
                    return Ok(true);
                }
                // What it left running may be holding its output open.
                Err(RecvTimeoutError::Timeout) if self.has_exited() => self.kill(),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Ok(false),
            }
        }
    }

    fn check_time(&self) -> Result<(), Broken> {
        if let Some(work) = self.work {
            work.check_interrupt()?;
            work.progress("waiting for the model", self.began.elapsed().as_secs() as usize, 0);
        }
        match self.began.elapsed().as_secs_f64() < self.seconds {
            true => Ok(()),
            false => Err(Broken::Failed((
                Failure::Broken,
                format!("no whole reply within {} s", self.seconds),
            ))),
        }
    }

    /// It is not reaped, so that its id stays its own.
    fn has_exited(&self) -> bool {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        !matches!(waitid(WaitId::Pid(Pid::from_child(&self.child)), options), Ok(None))
    }

    fn kill(&self) {
        let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
    }
}

impl Drop for Process<'_> {
    fn drop(&mut self) {
        let began = Instant::now();
        // One that survives this stays on record, and blocks the next generation.
        while !self.group.is_gone() && began.elapsed() < CLEAN_UP {
            self.kill();
            std::thread::sleep(Duration::from_millis(2));
        }
        let _ = self.child.try_wait();
    }
}

/// What a proposer makes of an exchange.
pub(crate) fn generation(
    exchange: Result<hardwon_core::Reply, Broken>,
) -> Result<hardwon_core::Generation> {
    match exchange {
        Ok(reply) => Ok(hardwon_core::Generation::Replied(reply)),
        Err(Broken::Failed((failure, detail))) => {
            Ok(hardwon_core::Generation::Failed(failure, detail))
        }
        Err(Broken::Stopped(error)) => Err(error),
    }
}
