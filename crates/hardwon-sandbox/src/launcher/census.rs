//! Counts what a job's process tree holds right now.

use std::collections::HashSet;
use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rustix::process::Pid;

/// An empty file still takes an inode and a folder entry.
const SMALLEST_FILE_BYTES: u64 = 4096;
const LONGEST_STOP: Duration = Duration::from_millis(200);

#[derive(Default)]
pub(super) struct Census {
    members: Vec<Pid>,
    pub tasks: u64,
    pub memory_bytes: u64,
    pub cpu_seconds: f64,
}

impl Census {
    /// A process that ends while it is being counted is simply left out.
    pub fn of_group(group: Pid) -> Self {
        let mut census = Self::default();
        for entry in fs::read_dir("/proc").into_iter().flatten().flatten() {
            let pid = entry.file_name().to_str().and_then(|name| Pid::from_raw(name.parse().ok()?));
            if let Some(pid) = pid.filter(|&pid| is_in_group(pid, group)) {
                census.members.push(pid);
                census.count(pid);
            }
        }
        census
    }

    /// The CPU clock of a thread is exact only once it is off its core.
    pub fn once_stopped(group: Pid) -> Self {
        let is_running = |pid: &Pid| {
            let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
            let mut stats = threads.flat_map(|thread| fs::read(thread.path().join("stat")));
            stats.any(|stat| {
                String::from_utf8_lossy(&stat)
                    .rsplit_once(") ")
                    .is_some_and(|(_, fields)| fields.starts_with('R'))
            })
        };
        let (members, began) = (Self::of_group(group).members, Instant::now());
        while members.iter().any(is_running) && began.elapsed() < LONGEST_STOP {
            std::thread::sleep(Duration::from_micros(50));
        }
        Self::of_group(group)
    }

    fn count(&mut self, pid: Pid) -> Option<()> {
        let read = |path: String| Some(String::from_utf8_lossy(&fs::read(path).ok()?).into_owned());
        let stat = read(format!("/proc/{pid}/stat"))?;
        // The fields follow the process's name, which may hold anything.
        let fields: Vec<&str> = stat.rsplit_once(") ")?.1.split(' ').collect();
        let reaped: u64 = fields.get(13..15)?.iter().flat_map(|field| field.parse::<u64>()).sum();
        self.cpu_seconds +=
            cpu_seconds(pid)? + reaped as f64 / rustix::param::clock_ticks_per_second() as f64;
        self.tasks += fields.get(17)?.parse::<u64>().ok()?;
        // A first thread that has exited shows no memory, so ask the newest.
        let thread = fs::read_dir(format!("/proc/{pid}/task")).ok()?.flatten().last()?;
        for line in read(format!("{}/status", thread.path().display()))?.lines() {
            if let Some(("RssAnon" | "RssShmem" | "VmSwap" | "VmPTE", size)) = line.split_once(':')
            {
                self.memory_bytes +=
                    1024 * size.trim_end_matches("kB").trim().parse::<u64>().ok()?;
            }
        }
        Some(())
    }

    /// Bytes in `folders`, and in files that the job has deleted but holds open.
    pub fn disk_bytes(&self, folders: &[PathBuf]) -> u64 {
        let Some(device) = folders.first().and_then(|f| fs::metadata(f).ok()).map(|m| m.dev())
        else {
            return 0;
        };
        let mut seen = HashSet::new();
        let mut size = |file: &fs::Metadata| match seen.insert(file.ino()) {
            true => (file.blocks() * 512).max(SMALLEST_FILE_BYTES),
            false => SMALLEST_FILE_BYTES,
        };
        let mut total = 0;
        let mut pending = folders.to_vec();
        while let Some(folder) = pending.pop() {
            let entries = match fs::read_dir(folder) {
                Ok(entries) => entries,
                Err(error) => match error.kind() {
                    // What is locked, or nested too deeply to count, could be any size.
                    ErrorKind::InvalidFilename | ErrorKind::PermissionDenied => return u64::MAX,
                    _ => continue,
                },
            };
            for entry in entries.flatten() {
                let Ok(file) = entry.metadata() else { continue };
                total += size(&file);
                if file.is_dir() {
                    pending.push(entry.path());
                }
            }
        }
        let open = self.members.iter().flat_map(|pid| fs::read_dir(format!("/proc/{pid}/fd")));
        for file in open.flatten().flatten().flat_map(|entry| fs::metadata(entry.path())) {
            if file.nlink() == 0 && file.dev() == device {
                total += size(&file);
            }
        }
        total
    }
}

fn cpu_seconds(pid: Pid) -> Option<f64> {
    let (mut clock, mut used) = (0, libc::timespec { tv_sec: 0, tv_nsec: 0 });
    // SAFETY: each call writes only to the value that it is given.
    let is_read = unsafe {
        libc::clock_getcpuclockid(pid.as_raw_pid(), &mut clock) == 0
            && libc::clock_gettime(clock, &mut used) == 0
    };
    is_read.then_some(used.tv_sec as f64 + used.tv_nsec as f64 * 1e-9)
}

fn is_in_group(pid: Pid, group: Pid) -> bool {
    // SAFETY: the call reads no memory. Unlike rustix's, it accepts the group 0 of kernel threads.
    unsafe { libc::getpgid(pid.as_raw_pid()) == group.as_raw_pid() }
}
