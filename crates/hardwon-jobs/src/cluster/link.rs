//! One Slurm task, seen from the controller.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::{Arc, Weak};
use std::time::Instant;

use hardwon_sandbox::{Captured, Job, Qualification, Receipt, Sandbox};

use super::mailbox::{Briefing, Mailbox, Order, Reply};
use crate::Resident;

/// How long past a job's limit a task may stay silent, though Slurm still lists it.
const GRACE_SECONDS: f64 = 120.0;

/// Why there is no receipt.
pub(crate) type Loss = String;

#[derive(Debug)]
pub(crate) struct Link {
    pub task: String,
    pub host: String,
    pub is_qualified: bool,
    pub(super) core: usize,
    mailbox: Mailbox,
    residents: Vec<Weak<()>>,
}

impl Link {
    /// Nothing, until the task has reported.
    pub(super) fn to_arrival(shared: &Path, task: String) -> Option<Self> {
        let mailbox = Mailbox::of(shared, &task);
        let Reply::Arrived { host } =
            mailbox.receive(Mailbox::REPLY, || false, |reply, _| Ok(reply)).ok()??
        else {
            return None;
        };
        Some(Self { task, host, is_qualified: false, core: 0, mailbox, residents: Vec::new() })
    }

    pub fn qualify(
        &mut self,
        briefing: &Briefing,
        goes_on: &dyn Fn() -> bool,
    ) -> Result<Qualification, Loss> {
        let read = |reply, _: &mut dyn Read| match reply {
            Reply::Qualified(qualification) => Ok(qualification),
            other => Err(unexpected(other)),
        };
        let order = Order::Qualify(briefing.clone());
        let qualification =
            self.exchange(&order, io::empty(), Sandbox::QUALIFICATION_CPU_SECONDS, goes_on, read)?;
        self.is_qualified = true;
        Ok(qualification)
    }

    /// Runs `job`, or sends a line to the resident that it is the job of.
    pub fn run(
        &mut self,
        mut job: Job,
        request: Option<(&Resident, &[u8])>,
        goes_on: &dyn Fn() -> bool,
    ) -> Result<Receipt, Loss> {
        let input: Box<dyn Read> = match (request, job.input.take()) {
            (Some((_, line)), _) => Box::new(line),
            (None, Some(path)) => Box::new(File::open(path).map_err(|error| error.to_string())?),
            (None, None) => Box::new(io::empty()),
        };
        // An address names a resident, and is no other's while it is listed here.
        let name = |life: &Weak<()>| life.as_ptr() as u64;
        let asked = request.map(|(resident, _)| Arc::downgrade(&resident.life));
        self.residents.retain(|life| life.strong_count() > 0);
        let living_residents: Vec<u64> = self.residents.iter().map(name).collect();
        let resident = asked.as_ref().map(name);
        self.residents.extend(asked.filter(|life| !living_residents.contains(&name(life))));

        let read = |reply, bytes: &mut dyn Read| match reply {
            Reply::Ran { ending, usage, output_bytes } => {
                let stdout = Captured::of(bytes.take(output_bytes))?;
                Ok(Receipt { ending, usage, stdout, stderr: Captured::of(bytes)? })
            }
            other => Err(unexpected(other)),
        };
        let seconds = job.limits.wall_seconds;
        job.core = job.core.map(|_| self.core);
        self.exchange(
            &Order::Run { job, resident, living_residents },
            input,
            seconds,
            goes_on,
            read,
        )
    }

    fn exchange<T>(
        &mut self,
        order: &Order,
        input: impl Read,
        seconds: f64,
        goes_on: &dyn Fn() -> bool,
        read: impl FnOnce(Reply, &mut dyn Read) -> io::Result<T>,
    ) -> Result<T, Loss> {
        self.mailbox.turn += 1;
        let began = Instant::now();
        let goes_on = || goes_on() && began.elapsed().as_secs_f64() < seconds + GRACE_SECONDS;
        let sent = self.mailbox.send(Mailbox::ORDER, order, input);
        let replied = sent.and_then(|()| self.mailbox.receive(Mailbox::REPLY, goes_on, read));
        replied.map_err(|error| error.to_string())?.ok_or_else(|| "it gave no receipt".into())
    }
}

fn unexpected(reply: Reply) -> io::Error {
    io::Error::other(if let Reply::Failed(cause) = reply {
        cause
    } else {
        "it answered out of turn".into()
    })
}
