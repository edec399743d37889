//! Starts the job's first process with every restriction in place.

use std::fs;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};

use rustix::mm::{MapFlags, ProtFlags, mmap_anonymous};
use rustix::process::{self, Gid, Pid, Resource, Rlimit, Signal, Uid};
use rustix::thread::{self, CapabilitiesSecureBits, CapabilitySet, CapabilitySets, CpuSet};
use rustix::time::{ClockId, clock_gettime};
use seccompiler::BpfProgram;

use super::{checked, files, syscalls};
use crate::identity::Identity;
use crate::job::MIB;
use crate::wire::{Site, Streams};
use crate::{Backend, Job, Limits};

/// The job's first process, with the clocks as they stood just before its program began.
pub(super) struct Started {
    pub pid: Pid,
    pub wall_seconds: f64,
    pub cpu_seconds: f64,
}

/// All that can be prepared once for a launcher's jobs.
pub(super) struct Confinement {
    pub site: Site,
    ruleset: Option<OwnedFd>,
    filter: BpfProgram,
    /// The wall and CPU clocks, in memory that a child shares until it executes its program.
    clocks: &'static [AtomicU64; 2],
}

pub(super) fn seconds(clock: ClockId) -> f64 {
    let now = clock_gettime(clock);
    now.tv_sec as f64 + now.tv_nsec as f64 * 1e-9
}

impl Confinement {
    pub fn new(site: Site) -> io::Result<Self> {
        let (abi, in_namespaces) = (files::landlock_abi(), site.backend != Backend::Landlock);
        let ruleset = match abi {
            files::OLDEST_USABLE_ABI.. => files::ruleset(&site)?,
            _ => None,
        };
        if ruleset.is_none() && !in_namespaces {
            return Err(io::Error::other("it needs Linux 6.2 or later with Landlock enabled"));
        }
        let filter = syscalls::job_filter(in_namespaces || abi >= files::SIGNAL_SCOPE_ABI);
        let access = ProtFlags::READ | ProtFlags::WRITE;
        // SAFETY: a fresh mapping is aligned and zeroed, and this one is never unmapped.
        let clocks =
            unsafe { &*mmap_anonymous(std::ptr::null_mut(), 16, access, MapFlags::SHARED)?.cast() };
        Ok(Self { site, ruleset, filter: filter.map_err(io::Error::other)?, clocks })
    }

    /// The inner error is the job's own: its program is missing or can't be executed.
    pub fn start(
        &'static self,
        job: &Job,
        streams: &Streams,
    ) -> io::Result<Result<Started, String>> {
        let Some((program, arguments)) = job.command.split_first() else {
            return Ok(Err("the command is empty".into()));
        };
        let (scratch, [wall, cpu]) = (&self.site.scratch, self.clocks);
        let mut command = Command::new(program);
        command
            .args(arguments)
            .current_dir(job.folder.as_ref().unwrap_or(scratch))
            .env_clear()
            .envs(&job.environment)
            .envs([("HOME", scratch), ("TMPDIR", scratch)])
            .stdin(streams[0].try_clone()?)
            .stdout(streams[1].try_clone()?)
            .stderr(streams[2].try_clone()?);
        let (rlimits, core) = (self.rlimits(&job.limits)?, job.core.map(only_core).transpose()?);
        wall.store(0, Ordering::Relaxed);
        let before_exec = move || {
            self.apply(&rlimits, core.as_ref())?;
            cpu.store(seconds(ClockId::ProcessCPUTime).to_bits(), Ordering::Relaxed);
            wall.store(seconds(ClockId::Monotonic).to_bits(), Ordering::Relaxed);
            Ok(())
        };
        // SAFETY: the closure makes system calls only; it neither allocates nor takes a lock.
        let spawned = unsafe { command.pre_exec(before_exec) }.spawn();
        let [wall_seconds, cpu_seconds] =
            [wall, cpu].map(|clock| f64::from_bits(clock.load(Ordering::Relaxed)));
        match spawned {
            Ok(child) => {
                Ok(Ok(Started { pid: Pid::from_child(&child), wall_seconds, cpu_seconds }))
            }
            Err(error) if wall_seconds > 0.0 => Ok(Err(format!("{program}: {error}"))),
            Err(error) => Err(io::Error::other(format!("could not restrict the job: {error}"))),
        }
    }

    /// These bind each process alone. They sit above the tree's limits, as a backstop, so that it
    /// is the watchdog that ends a job and can say why.
    fn rlimits(&self, limits: &Limits) -> io::Result<[(Resource, u64); 6]> {
        // The kernel counts all of an id's processes, so a shared id needs room for the others.
        let others = match self.site.identity {
            Identity::Private(_) => 0,
            Identity::Caller
                if self.site.backend == Backend::Bubblewrap && self.ruleset.is_some() =>
            {
                0
            }
            _ => tasks_on_this_machine()? + 64,
        };
        Ok([
            (Resource::Cpu, limits.cpu_seconds as u64 + 2),
            (Resource::Data, 2 * limits.memory_bytes + 8 * MIB * limits.processes),
            (Resource::Nproc, others + limits.processes + 8),
            (Resource::Fsize, limits.scratch_bytes.max(limits.output_bytes) + 1),
            (Resource::Nofile, 4096),
            (Resource::Core, 0),
        ])
    }

    fn apply(&self, rlimits: &[(Resource, u64)], core: Option<&CpuSet>) -> io::Result<()> {
        process::setsid()?;
        if let Some(core) = core {
            thread::sched_setaffinity(None, core)?;
        }
        for &(resource, wanted) in rlimits {
            let value = wanted.min(process::getrlimit(resource).maximum.unwrap_or(u64::MAX));
            process::setrlimit(resource, Rlimit { current: Some(value), maximum: Some(value) })?;
        }
        // SAFETY: this only marks descriptors that the controller inherited, to close at exec.
        checked(unsafe {
            libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC)
        })?;
        if let Some(id) = self.site.identity.id() {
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

pub(super) fn only_core(index: usize) -> io::Result<CpuSet> {
    let (allowed, mut only) = (thread::sched_getaffinity(None)?, CpuSet::new());
    let cores: Vec<usize> = (0..CpuSet::MAX_CPU).filter(|&core| allowed.is_set(core)).collect();
    only.set(cores[index % cores.len()]);
    Ok(only)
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
