//! The launcher: a trusted process that starts jobs one at a time, watches each and reports on it.
//!
//! It stays outside the job's Landlock domain and seccomp filter, so the job can neither signal
//! it nor touch its clock.

mod broker;
mod census;
mod confine;
mod files;
mod resident;
mod syscalls;
mod watchdog;

use std::io;
use std::os::fd::BorrowedFd;
use std::os::unix::net::UnixStream;

use rustix::process::{DumpableBehavior, getpid, set_child_subreaper, set_dumpable_behavior};

pub(crate) use files::landlock_abi;

use self::confine::Confinement;
use self::resident::Resident;
use self::watchdog::Watch;
use crate::wire::{self, Report, Site};
use crate::{Backend, Ending, Job, Usage};

pub(crate) const COMMAND: &str = "__launch";

pub(crate) fn main(is_in_container: bool) -> ! {
    if let Err(error) = serve(is_in_container) {
        eprintln!("{error}");
        std::process::exit(1);
    }
    std::process::exit(0)
}

fn serve(is_in_container: bool) -> io::Result<()> {
    // SAFETY: the controller opened this descriptor, and nothing here closes it.
    let given = unsafe { BorrowedFd::borrow_raw(if is_in_container { 3 } else { 0 }) };
    let socket = UnixStream::from(given.try_clone_to_owned()?);
    let site: Site = wire::receive(&socket)?;
    set_child_subreaper(Some(getpid()))?;
    if site.backend != Backend::Landlock {
        // On a kernel with no Landlock, this is what keeps a job out of /proc/1.
        set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    } else if site.identity.id().is_none() {
        broker::start(site.write.clone())?;
    }
    let confinement = &*Box::leak(Box::new(Confinement::new(site)?));
    let mut resident = None;
    while let Some(streams) = wire::receive_streams(&socket)? {
        let (job, is_resident): (Job, bool) = wire::receive(&socket)?;
        let report = if is_resident {
            match resident
                .take()
                .map_or_else(|| Resident::start(confinement, &job, &streams), |live| Ok(Ok(live)))?
            {
                Ok(live) => Ok(resident.insert(live).ask(&job, &streams, &socket)?),
                Err(cause) => Err(cause),
            }
        } else {
            match confinement.start(&job, &streams)? {
                Ok(started) => Ok(Watch::new(job.limits, &confinement.site.write, started)
                    .until_it_ends(&streams, &socket)?),
                Err(cause) => Err(cause),
            }
        };
        let not_started =
            |cause| Report { ending: Ending::NotStarted(cause), usage: Usage::default() };
        wire::send(&socket, &report.unwrap_or_else(not_started))?;
        resident.iter_mut().try_for_each(|live| live.rest(&socket))?;
    }
    Ok(())
}

/// Turns a system call's `-1` into the error that it stands for.
fn checked(result: libc::c_long) -> io::Result<libc::c_long> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}
