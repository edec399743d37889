//! What to run, and what came of it.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::Captured;

pub(crate) const MIB: u64 = 1 << 20;

/// One command, with all that it may see and use.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Job {
    /// The program and its arguments. No shell is involved.
    pub command: Vec<String>,
    /// The working folder, which must be readable or writable. By default, the scratch folder.
    pub folder: Option<PathBuf>,
    /// The whole environment, but for `HOME` and `TMPDIR`: those name a fresh scratch folder.
    pub environment: BTreeMap<String, String>,
    /// A file whose bytes are the standard input. The job gets a copy and never learns the path.
    pub input: Option<PathBuf>,
    /// What the job may read and execute, beside the system's programs and libraries.
    pub read: Vec<PathBuf>,
    /// Folders that the job may change. Give them to it with [`Sandbox::hand_over`](crate::Sandbox::hand_over).
    pub write: Vec<PathBuf>,
    /// Holds the job to one core: this one, counted among those that the caller may use.
    pub core: Option<usize>,
    /// The core, counted likewise, on which a resident job begins a request. It is not held there.
    pub waking_core: Option<usize>,
    /// Bounds on the whole process tree.
    pub limits: Limits,
}

/// Bounds that hold for a job's whole process tree.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    /// Elapsed time.
    pub wall_seconds: f64,
    /// CPU time, summed over processes and threads.
    pub cpu_seconds: f64,
    /// Resident memory.
    pub memory_bytes: u64,
    /// Processes and threads alive at once.
    pub processes: u64,
    /// Bytes on disk in the scratch folder and the writable folders.
    pub scratch_bytes: u64,
    /// Bytes on standard output and standard error together.
    pub output_bytes: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            wall_seconds: 10.0,
            cpu_seconds: 10.0,
            memory_bytes: 512 * MIB,
            processes: 32,
            scratch_bytes: 16 * MIB,
            output_bytes: 16 * MIB,
        }
    }
}

impl Limits {
    /// CPU time that a job can use past its limit: until the watchdog looks, and while its
    /// memory is freed.
    pub fn kill_allowance_seconds(&self) -> f64 {
        let cores = rustix::thread::sched_getaffinity(None).map_or(1, |set| set.count());
        1.0 + 0.25 * f64::from(cores) + self.memory_bytes as f64 / (2048 * MIB) as f64
    }

    /// Says in words what `limit` is set to.
    pub fn describe(&self, limit: Limit) -> String {
        match limit {
            Limit::WallTime => format!("time limit of {:.1} s", self.wall_seconds),
            Limit::CpuTime => format!("CPU time limit of {:.1} s", self.cpu_seconds),
            Limit::Memory => format!("memory limit of {} MiB", self.memory_bytes / MIB),
            Limit::Processes => format!("limit of {} processes and threads", self.processes),
            Limit::Scratch => format!("scratch limit of {} MiB", self.scratch_bytes / MIB),
            Limit::Output => format!("output limit of {} MiB", self.output_bytes / MIB),
        }
    }
}

/// One of the [`Limits`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Limit {
    WallTime,
    CpuTime,
    Memory,
    Processes,
    Scratch,
    Output,
}

/// How a job ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// Its first process exited with this code. A resident job that answers counts as exiting with 0.
    Exited(i32),
    /// Its first process died of this signal.
    Signalled(i32),
    /// It went past a limit.
    Exceeded(Limit),
    /// The program could not be started.
    NotStarted(String),
    /// A resident job did this, instead of answering with one line.
    OutOfTurn(String),
    /// The caller asked for it to be stopped.
    Cancelled,
}

impl Ending {
    /// Whether the job exited with code 0.
    pub fn is_success(&self) -> bool {
        *self == Self::Exited(0)
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(code) => write!(f, "exited with code {code}"),
            Self::Signalled(signal) => write!(f, "was killed by signal {signal}"),
            Self::Exceeded(limit) => write!(f, "went past its limit ({limit:?})"),
            Self::NotStarted(cause) => write!(f, "could not be started: {cause}"),
            Self::OutOfTurn(deed) => f.write_str(deed),
            Self::Cancelled => f.write_str("was cancelled"),
        }
    }
}

/// What a job's whole process tree used, measured from outside it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// User and system time from the program's start. The sandbox's own start is left out.
    pub cpu_seconds: f64,
    /// Elapsed time from the program's start until no process of the job is left.
    pub wall_seconds: f64,
    /// The most memory that was seen in use.
    pub peak_memory_bytes: u64,
}

/// What the sandbox reports of one job.
#[derive(Debug)]
pub struct Receipt {
    /// How it ended.
    pub ending: Ending,
    /// What it used.
    pub usage: Usage,
    /// Its standard output, up to the limit.
    pub stdout: Captured,
    /// Its standard error, up to the limit.
    pub stderr: Captured,
}
