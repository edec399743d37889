//! Starts the job's first process with every restriction in place.

use std::fs;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};

use rustix::mm::{MapFlags, ProtFlags, mmap_anonymous};
use rustix::process::{self, Gid, Pid, Resource, Rlimit, Signal, Uid};
use rustix::thread::{self, CapabilitiesSecureBits, CapabilitySet, CapabilitySets};
use rustix::time::{ClockId, clock_gettime};
use seccompiler::BpfProgram;

use super::{checked, files, syscalls};
use crate::Backend;
use crate::identity::Identity;
use crate::job::MIB;
use crate::wire::{Order, Streams};

/// The job's first process, with the clocks as they stood just before its program began.
pub(super) struct Started {
    pub pid: Pid,
    pub wall_seconds: f64,
    pub cpu_seconds: f64,
}

struct Restrictions {
    rlimits: [(Resource, u64); 6],
    id: Option<u32>,
    ruleset: Option<OwnedFd>,
    filter: BpfProgram,
}

pub(super) fn seconds(clock: ClockId) -> f64 {
    let now = clock_gettime(clock);
    now.tv_sec as f64 + now.tv_nsec as f64 * 1e-9
}

/// The inner error is the job's own: its program is missing or can't be executed.
pub(super) fn start(order: &Order, streams: &Streams) -> io::Result<Result<Started, String>> {
    let job = &order.job;
    let Some((program, arguments)) = job.command.split_first() else {
        return Ok(Err("the command is empty".into()));
    };
    let restrictions = Restrictions::new(order)?;
    let [wall, cpu] = shared_clocks()?;
    let mut command = Command::new(program);
    command
        .args(arguments)
        .current_dir(job.folder.as_ref().unwrap_or(&order.scratch))
        .env_clear()
        .envs(&job.environment)
        .envs([("HOME", &order.scratch), ("TMPDIR", &order.scratch)])
        .stdin(streams[0].try_clone()?)
        .stdout(streams[1].try_clone()?)
        .stderr(streams[2].try_clone()?);
    let before_exec = move || {
        restrictions.apply()?;
        cpu.store(seconds(ClockId::ProcessCPUTime).to_bits(), Ordering::Relaxed);
        wall.store(seconds(ClockId::Monotonic).to_bits(), Ordering::Relaxed);
        Ok(())
    };
    // SAFETY: the closure makes system calls only; it neither allocates nor takes a lock.
    let spawned = unsafe { command.pre_exec(before_exec) }.spawn();
    let [wall_seconds, cpu_seconds] =
        [wall, cpu].map(|clock| f64::from_bits(clock.load(Ordering::Relaxed)));
    match spawned {
        Ok(child) => Ok(Ok(Started { pid: Pid::from_child(&child), wall_seconds, cpu_seconds })),
        Err(error) if wall_seconds > 0.0 => Ok(Err(format!("{program}: {error}"))),
        Err(error) => Err(io::Error::other(format!("could not restrict the job: {error}"))),
    }
}

/// Memory that the child shares until it executes its program, and not after.
fn shared_clocks() -> io::Result<&'static [AtomicU64; 2]> {
    let access = ProtFlags::READ | ProtFlags::WRITE;
    // SAFETY: a fresh mapping is aligned and zeroed, and this one is never unmapped.
    unsafe {
        let page = mmap_anonymous(std::ptr::null_mut(), 16, access, MapFlags::SHARED)?;
        Ok(&*page.cast())
    }
}

impl Restrictions {
    fn new(order: &Order) -> io::Result<Self> {
        let abi = files::landlock_abi();
        let in_namespaces = order.backend == Backend::Bubblewrap;
        let ruleset = match abi {
            files::OLDEST_USABLE_ABI.. => files::ruleset(&order.job).map_err(io::Error::other)?,
            _ => None,
        };
        if ruleset.is_none() && !in_namespaces {
            return Err(io::Error::other("it needs Linux 6.2 or later with Landlock enabled"));
        }
        // The kernel counts all of an id's processes, so a shared id needs room for the others.
        let others = match order.identity {
            Identity::Private(_) => 0,
            Identity::Caller if in_namespaces && ruleset.is_some() => 0,
            _ => tasks_on_this_machine()? + 64,
        };
        // These bind each process alone. They sit above the tree's limits, as a backstop, so
        // that it is the watchdog that ends a job and can say why.
        let limits = order.job.limits;
        let rlimits = [
            (Resource::Cpu, limits.cpu_seconds as u64 + 2),
            (Resource::Data, 2 * limits.memory_bytes + 8 * MIB * limits.processes),
            (Resource::Nproc, others + limits.processes + 8),
            (Resource::Fsize, limits.scratch_bytes.max(limits.output_bytes) + 1),
            (Resource::Nofile, 4096),
            (Resource::Core, 0),
        ];
        let filter = syscalls::job_filter(in_namespaces || abi >= files::SIGNAL_SCOPE_ABI);
        let filter = filter.map_err(io::Error::other)?;
        Ok(Self { rlimits, id: order.identity.id(), ruleset, filter })
    }

    fn apply(&self) -> io::Result<()> {
        process::setsid()?;
        for (resource, wanted) in self.rlimits {
            let value = wanted.min(process::getrlimit(resource).maximum.unwrap_or(u64::MAX));
            process::setrlimit(resource, Rlimit { current: Some(value), maximum: Some(value) })?;
        }
        // SAFETY: this only marks descriptors that the controller inherited, to close at exec.
        checked(unsafe {
            libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC)
        })?;
        if let Some(id) = self.id {
            become_user(id)?;
        }
        process::set_parent_process_death_signal(Some(Signal::KILL))?;
        thread::set_no_new_privs(true)?;
        if let Some(ruleset) = &self.ruleset {
            files::enforce(ruleset)?;
        }
        syscalls::install(&self.filter, 0)?;
        Ok(())
    }
}

/// Drops root but keeps the right to pass through private folders, where toolchains often sit.
/// The view of the file system still decides what can be read.
fn become_user(id: u32) -> io::Result<()> {
    let held = thread::capabilities(None)?.permitted;
    // Docker grants only the broader of the two.
    let choices = [CapabilitySet::DAC_READ_SEARCH, CapabilitySet::DAC_OVERRIDE];
    let kept = choices.into_iter().find(|&choice| held.contains(choice));
    thread::set_capabilities_secure_bits(CapabilitiesSecureBits::NO_SETUID_FIXUP)?;
    let (user, group) = (Uid::from_raw(id), Gid::from_raw(id));
    thread::set_thread_groups(&[])?;
    thread::set_thread_res_gid(group, group, group)?;
    thread::set_thread_res_uid(user, user, user)?;
    let set = kept.unwrap_or(CapabilitySet::empty());
    thread::set_capabilities(
        None,
        CapabilitySets { effective: set, permitted: set, inheritable: set },
    )?;
    if let Some(capability) = kept {
        thread::configure_capability_in_ambient_set(capability, true)?;
    }
    Ok(())
}

fn tasks_on_this_machine() -> io::Result<u64> {
    let load = fs::read_to_string("/proc/loadavg")?;
    let total = load.split([' ', '/']).nth(4).and_then(|field| field.parse().ok());
    total.ok_or_else(|| io::Error::other("/proc/loadavg has no count of tasks"))
}
