//! The seccomp filters: what a job could do to others or keep for later, and Landlock leaves open.

use std::collections::BTreeMap;
use std::io;

use libc::{c_long, c_ulong};
use seccompiler::SeccompCmpOp::{Eq, MaskedEq, Ne};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule, sock_filter,
};

use super::checked;

type Rules = BTreeMap<c_long, Vec<SeccompRule>>;

const REFUSED: &[c_long] = &[
    // The network.
    libc::SYS_socket,
    libc::SYS_connect,
    libc::SYS_bind,
    // Other processes.
    libc::SYS_ptrace,
    libc::SYS_process_vm_readv,
    libc::SYS_process_vm_writev,
    libc::SYS_process_madvise,
    libc::SYS_pidfd_getfd,
    libc::SYS_setpriority,
    libc::SYS_ioprio_set,
    libc::SYS_migrate_pages,
    libc::SYS_move_pages,
    libc::SYS_perf_event_open,
    // State that would outlast the job.
    libc::SYS_shmget,
    libc::SYS_shmat,
    libc::SYS_shmctl,
    libc::SYS_msgget,
    libc::SYS_msgsnd,
    libc::SYS_msgrcv,
    libc::SYS_msgctl,
    libc::SYS_semget,
    libc::SYS_semop,
    libc::SYS_semtimedop,
    libc::SYS_semctl,
    libc::SYS_mq_open,
    libc::SYS_mq_unlink,
    libc::SYS_add_key,
    libc::SYS_request_key,
    libc::SYS_keyctl,
    libc::SYS_setxattr,
    libc::SYS_lsetxattr,
    libc::SYS_fsetxattr,
    libc::SYS_removexattr,
    libc::SYS_lremovexattr,
    libc::SYS_fremovexattr,
    // Ways round the view of the file system.
    libc::SYS_open_by_handle_at,
    libc::SYS_inotify_add_watch,
    libc::SYS_fanotify_init,
    libc::SYS_unshare,
    libc::SYS_setns,
    libc::SYS_mount,
    libc::SYS_bpf,
    libc::SYS_userfaultfd,
    libc::SYS_syslog,
];

/// Libraries fall back on another call when these seem to be missing.
const ABSENT: &[c_long] = &[
    libc::SYS_clone3,
    libc::SYS_io_uring_setup,
    libc::SYS_memfd_create,
    libc::SYS_memfd_secret,
    libc::SYS_fallocate,
];

/// These succeed and do nothing. The first two keep a job in one process group, which one
/// signal kills however fast it forks.
const IGNORED: &[c_long] = &[
    libc::SYS_setsid,
    libc::SYS_setpgid,
    libc::SYS_fchown,
    libc::SYS_fchownat,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chown,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_lchown,
];

/// These too succeed and do nothing: runtimes set their threads' priorities, and fail if they can't.
const PRIORITIES: &[c_long] = &[libc::SYS_sched_setparam, libc::SYS_sched_setscheduler];

/// Allowed only with 0, the caller itself, as their first argument.
const ON_ITSELF_ONLY: &[c_long] =
    &[libc::SYS_prlimit64, libc::SYS_sched_setaffinity, libc::SYS_sched_setattr];

const SIGNALS: &[c_long] = &[
    libc::SYS_kill,
    libc::SYS_tkill,
    libc::SYS_tgkill,
    libc::SYS_pidfd_send_signal,
    libc::SYS_rt_sigqueueinfo,
    libc::SYS_rt_tgsigqueueinfo,
];

/// Typing into a terminal, setting a file's flags or attributes, and choosing who gets SIGIO.
const REFUSED_IOCTLS: &[u64] = &[0x5412, 0x4008_6602, 0x4008_7602, 0x401c_5820, 0x8901, 0x8902];
/// `F_SETOWN` and `F_SETOWN_EX`, which send signals by another road.
const REFUSED_FCNTLS: &[u64] = &[8, 15];
/// Calls from `setxattrat` on, and the x32 ones, are unknown to these lists.
const FIRST_UNKNOWN_CALL: u32 = 463;

const RETURN: u16 = (libc::BPF_RET | libc::BPF_K) as u16;

/// The job's filter. `may_signal` says that something else keeps its signals inside the job.
pub(super) fn job_filter(may_signal: bool) -> Result<BpfProgram, BackendError> {
    let mut refused = always(REFUSED);
    if !may_signal {
        refused.extend(always(SIGNALS));
    }
    for &call in ON_ITSELF_ONLY {
        refused.insert(call, vec![when(0, Ne, 0)?]);
    }
    let one_of =
        |values: &[u64]| values.iter().map(|&value| when(1, Eq, value)).collect::<Result<_, _>>();
    refused.insert(libc::SYS_ioctl, one_of(REFUSED_IOCTLS)?);
    refused.insert(libc::SYS_fcntl, one_of(REFUSED_FCNTLS)?);
    let new_user = libc::CLONE_NEWUSER as u64;
    refused.insert(libc::SYS_clone, vec![when(0, MaskedEq(new_user), new_user)?]);
    // Unlike a stream, a datagram pair can send to any named socket. `SOCK_RAW` gives one too.
    let datagram = when(1, MaskedEq(0xe), libc::SOCK_DGRAM as u64)?;
    refused.insert(libc::SYS_socketpair, vec![datagram, when(0, Ne, libc::AF_UNIX as u64)?]);

    let error = |number: i32| SeccompAction::Errno(number as u32);
    Ok(chain([
        unknown_calls(),
        compile(refused, error(libc::EPERM))?,
        compile(always(ABSENT), error(libc::ENOSYS))?,
        compile(always(&[IGNORED, PRIORITIES].concat()), error(0))?,
    ]))
}

/// A filter that hands `calls` to whoever holds its listener.
pub(super) fn notifying_filter(calls: &[c_long]) -> Result<BpfProgram, BackendError> {
    // seccompiler has no such action, so another stands in for it.
    let mut program = compile(always(calls), SeccompAction::Log)?;
    for step in &mut program {
        if step.code == RETURN && step.k == libc::SECCOMP_RET_LOG {
            step.k = libc::SECCOMP_RET_USER_NOTIF;
        }
    }
    Ok(program)
}

/// Puts the calling thread and its future children under `program`.
pub(super) fn install(program: &BpfProgram, flags: c_ulong) -> io::Result<c_long> {
    let program =
        libc::sock_fprog { len: program.len() as u16, filter: program.as_ptr() as *mut _ };
    // Some kernels otherwise switch off speculation under seccomp, which changes timings.
    let flags = flags | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    // SAFETY: `program` points at `len` steps, which the kernel copies.
    checked(unsafe {
        libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &raw const program)
    })
}

fn always(calls: &[c_long]) -> Rules {
    calls.iter().map(|&call| (call, Vec::new())).collect()
}

fn when(argument: u8, comparison: SeccompCmpOp, value: u64) -> Result<SeccompRule, BackendError> {
    let condition = SeccompCondition::new(argument, SeccompCmpArgLen::Dword, comparison, value)?;
    SeccompRule::new(vec![condition])
}

fn compile(rules: Rules, action: SeccompAction) -> Result<BpfProgram, BackendError> {
    let architecture = std::env::consts::ARCH.try_into()?;
    SeccompFilter::new(rules, SeccompAction::Allow, action, architecture)?.try_into()
}

fn unknown_calls() -> BpfProgram {
    let step = |code: u32, k, jf| sock_filter { code: code as u16, jt: 0, jf, k };
    vec![
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(libc::BPF_JMP | libc::BPF_JGE | libc::BPF_K, FIRST_UNKNOWN_CALL, 1),
        step(RETURN.into(), libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32, 0),
        step(RETURN.into(), libc::SECCOMP_RET_ALLOW, 0),
    ]
}

/// Joins filters so that what one allows goes on to the next: each install costs start-up time.
fn chain(programs: impl IntoIterator<Item = BpfProgram>) -> BpfProgram {
    let mut joined = BpfProgram::new();
    for program in programs {
        let next = joined.len();
        for (index, step) in joined.iter_mut().enumerate() {
            if step.code == RETURN && step.k == libc::SECCOMP_RET_ALLOW {
                step.code = (libc::BPF_JMP | libc::BPF_JA) as u16;
                step.k = (next - index - 1) as u32;
            }
        }
        joined.extend(program);
    }
    joined
}

#[cfg(test)]
mod tests {
    use rustix::io::Errno;
    use rustix::process::{getpid, test_kill_process};

    use super::*;

    fn signal_under_filter(may_signal: bool) -> Result<(), Errno> {
        let filtered = std::thread::spawn(move || {
            rustix::thread::set_no_new_privs(true).unwrap();
            install(&job_filter(may_signal).unwrap(), 0).unwrap();
            test_kill_process(getpid())
        });
        filtered.join().unwrap()
    }

    #[test]
    fn signals_are_refused_where_nothing_else_keeps_them_inside_the_job() {
        assert_eq!(signal_under_filter(false), Err(Errno::PERM));
        assert_eq!(signal_under_filter(true), Ok(()));
    }
}
