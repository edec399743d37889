//! Changes modes and times on a job's behalf, inside its writable folders only.
//!
//! Landlock doesn't cover these calls, and a job with its user's own id could make them on any
//! of that user's files. Builds need them, so they can't simply be refused.

use std::ffi::{CStr, OsStr};
use std::fs::{self, File};
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use libc::{c_int, c_long, seccomp_notif, seccomp_notif_resp};
use rustix::fs::{AtFlags, CWD, Mode, OFlags, Timespec, Timestamps};

use super::syscalls;

const FCHMODAT2: c_long = 452;

const BROKERED: &[c_long] = &[
    libc::SYS_fchmod,
    libc::SYS_fchmodat,
    FCHMODAT2,
    libc::SYS_utimensat,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chmod,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_utime,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_utimes,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_futimesat,
];

/// From here on, those calls of this thread and its children go to a thread of the launcher.
pub(super) fn start(writable: Vec<PathBuf>) -> io::Result<()> {
    let (sender, receiver) = mpsc::channel();
    // Started first, so that it isn't under the filter itself.
    std::thread::Builder::new().spawn(move || receiver.recv().map(|fd| serve(fd, &writable)))?;
    rustix::thread::set_no_new_privs(true)?;
    let filter = syscalls::notifying_filter(BROKERED).map_err(io::Error::other)?;
    let listener = syscalls::install(&filter, libc::SECCOMP_FILTER_FLAG_NEW_LISTENER)?;
    sender.send(listener as c_int).map_err(io::Error::other)
}

fn serve(listener: c_int, writable: &[PathBuf]) {
    loop {
        // SAFETY: all zeros is a valid notification, and the kernel writes only to it.
        let (received, call) = unsafe {
            let mut call: seccomp_notif = std::mem::zeroed();
            (libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_RECV, &mut call), call)
        };
        if received < 0 {
            continue;
        }
        let error = perform(&call, writable).err().map(|e| e.raw_os_error().unwrap_or(libc::EPERM));
        let answer =
            seccomp_notif_resp { id: call.id, val: 0, error: -error.unwrap_or(0), flags: 0 };
        // SAFETY: the kernel only reads the answer. It fails if the caller has died meanwhile.
        unsafe { libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_SEND, &answer) };
    }
}

fn perform(call: &seccomp_notif, writable: &[PathBuf]) -> io::Result<()> {
    let caller = Caller { process: PathBuf::from(format!("/proc/{}", call.pid)), writable };
    let chmod = |file: OwnedFd, mode: u64| {
        Ok(rustix::fs::chmod(own_link(&file), Mode::from_raw_mode(mode as u32 & 0o777))?)
    };
    let [first, second, third, fourth, ..] = call.data.args;
    match c_long::from(call.data.nr) {
        #[cfg(target_arch = "x86_64")]
        libc::SYS_chmod => chmod(caller.open(libc::AT_FDCWD as u64, first, 0)?, second),
        libc::SYS_fchmod => chmod(caller.open(first, 0, 0)?, second),
        libc::SYS_fchmodat => chmod(caller.open(first, second, 0)?, third),
        FCHMODAT2 => chmod(caller.open(first, second, fourth)?, third),
        libc::SYS_utimensat => {
            let file = caller.open(first, second, fourth)?;
            Ok(rustix::fs::utimensat(
                CWD,
                own_link(&file),
                &caller.times(third)?,
                AtFlags::empty(),
            )?)
        }
        // The C library has long used `utimensat` for the rest.
        _ => Err(io::Error::from_raw_os_error(libc::ENOSYS)),
    }
}

fn own_link(file: &OwnedFd) -> String {
    format!("/proc/self/fd/{}", file.as_raw_fd())
}

struct Caller<'a> {
    process: PathBuf,
    writable: &'a [PathBuf],
}

impl Caller<'_> {
    /// Opens the file that the call names. The check is on the open file, so it can't be swapped.
    fn open(&self, folder: u64, path_address: u64, flags: u64) -> io::Result<OwnedFd> {
        let mut path = match folder as c_int {
            libc::AT_FDCWD => self.process.join("cwd"),
            descriptor => self.process.join(format!("fd/{descriptor}")),
        };
        let mut open_flags = OFlags::PATH | OFlags::CLOEXEC;
        let mut buffer = [0; libc::PATH_MAX as usize];
        if path_address != 0 {
            self.read(path_address, &mut buffer)?;
        }
        let name = CStr::from_bytes_until_nul(&buffer).map_err(io::Error::other)?;
        if !name.is_empty() {
            let name = Path::new(OsStr::from_bytes(name.to_bytes()));
            path = match name.strip_prefix("/proc/self") {
                Ok(rest) => self.process.join(rest),
                Err(_) => path.join(name),
            };
            open_flags.set(OFlags::NOFOLLOW, flags as c_int & libc::AT_SYMLINK_NOFOLLOW != 0);
        }
        let file = rustix::fs::open(path, open_flags, Mode::empty())?;
        let real = fs::read_link(own_link(&file))?;
        match self.writable.iter().any(|folder| real.starts_with(folder)) {
            true => Ok(file),
            false => Err(io::Error::from_raw_os_error(libc::EPERM)),
        }
    }

    fn times(&self, address: u64) -> io::Result<Timestamps> {
        let mut words = [0, libc::UTIME_NOW, 0, libc::UTIME_NOW].map(i64::to_ne_bytes);
        if address != 0 {
            self.read(address, words.as_flattened_mut())?;
        }
        let [access, access_ns, change, change_ns] = words.map(i64::from_ne_bytes);
        Ok(Timestamps {
            last_access: Timespec { tv_sec: access, tv_nsec: access_ns },
            last_modification: Timespec { tv_sec: change, tv_nsec: change_ns },
        })
    }

    fn read(&self, address: u64, buffer: &mut [u8]) -> io::Result<usize> {
        File::open(self.process.join("mem"))?.read_at(buffer, address)
    }
}
