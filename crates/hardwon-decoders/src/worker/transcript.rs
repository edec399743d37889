//! What a decoder's process printed, and what its ending means.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use hardwon_core::Reason;

use super::order::{Judgement, Method};

const MAX_PRINTED_BYTES: u64 = 64 << 10;
const QUOTED_BYTES: u64 = 600;

/// The place in the job's standard error where one process began.
pub(super) struct Transcript(u64);

impl Transcript {
    pub fn begin() -> Self {
        Self(printed())
    }

    /// The step's `result`, unless the process went past a limit or died.
    pub fn judge<T>(
        self,
        result: Judgement<T>,
        status: i32,
        cpu_seconds: f64,
        method: &Method,
    ) -> Judgement<T> {
        let (signal, limit) = (ExitStatus::from_raw(status).signal(), method.limit_seconds);
        let start = self.0.max(printed().saturating_sub(QUOTED_BYTES));
        let mut words = vec![0; (printed() - start) as usize];
        let _ = rustix::io::pread(std::io::stderr(), &mut words[..], start);
        let words = String::from_utf8_lossy(&words);
        Err(if printed() - self.0 > MAX_PRINTED_BYTES {
            Reason::Limit.because(format!(
                "it went past the output limit of {} KiB; print nothing",
                MAX_PRINTED_BYTES >> 10
            ))
        } else if signal == Some(libc::SIGPROF) || cpu_seconds > 2.0 * limit {
            let place = words
                .lines()
                .find(|line| line.contains("\"decoder.py\""))
                .map(|line| format!(", at {}", line.trim()));
            Reason::Limit.because(format!(
                "it went past the CPU time limit of {limit:.2} s{}",
                place.unwrap_or_default()
            ))
        } else if signal.is_some() && words.contains("memory allocation of") {
            Reason::Limit.because("it went past the memory limit")
        } else if let Some(signal) = signal {
            Reason::Crash.because(format!("it was killed by signal {signal}: {}", words.trim()))
        } else {
            return result;
        })
    }
}

fn printed() -> u64 {
    rustix::fs::fstat(std::io::stderr()).map_or(0, |file| file.st_size as u64)
}
