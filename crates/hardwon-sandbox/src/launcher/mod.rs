//! The launcher: a trusted process that starts one job, watches it and reports on it.
//!
//! It stays outside the job's Landlock domain and seccomp filter, so the job can neither signal
//! it nor touch its clock.

mod broker;
mod census;
mod confine;
mod files;
mod syscalls;
mod watchdog;

use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;

use rustix::process::{DumpableBehavior, getpid, set_child_subreaper, set_dumpable_behavior};

pub(crate) use files::landlock_abi;

use crate::wire::{self, Order, Report};
use crate::{Backend, Ending, Usage};

pub(crate) const COMMAND: &str = "__launch";

pub(crate) fn main() -> ! {
    if let Err(error) = serve() {
        eprintln!("{error}");
        std::process::exit(1);
    }
    std::process::exit(0)
}

fn serve() -> io::Result<()> {
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let streams = wire::receive_streams(&socket)?;
    let order: Order = wire::receive(&socket)?;
    set_child_subreaper(Some(getpid()))?;
    if order.backend == Backend::Bubblewrap {
        // On a kernel with no Landlock, this is what keeps the job out of /proc/1.
        set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    } else if order.identity.id().is_none() {
        broker::start(order.job.write.clone())?;
    }
    let report = match confine::start(&order, &streams)? {
        Ok(started) => watchdog::watch(&order.job, started, &streams, &socket)?,
        Err(cause) => Report { ending: Ending::NotStarted(cause), usage: Usage::default() },
    };
    wire::send(&socket, &report)
}

/// Turns a system call's `-1` into the error that it stands for.
fn checked(result: libc::c_long) -> io::Result<libc::c_long> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}
