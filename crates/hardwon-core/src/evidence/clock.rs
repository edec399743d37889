//! The time of a run's records, which doesn't jump when someone sets the machine's clock.

use std::time::SystemTime;

use rustix::time::{ClockId, clock_gettime};

pub(super) struct Clock {
    /// Seconds since 1970 when the machine started.
    offset: f64,
}

impl Clock {
    /// It reads the calendar once, and never shows a time before `latest`.
    pub fn starting_after(latest: f64) -> Self {
        let calendar = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();
        Self { offset: calendar.max(latest) - uptime() }
    }

    /// Seconds since 1970, to the millisecond.
    pub fn now(&self) -> f64 {
        ((self.offset + uptime()) * 1e3).round() / 1e3
    }
}

/// It counts the time that the machine sleeps, too.
fn uptime() -> f64 {
    let now = clock_gettime(ClockId::Boottime);
    now.tv_sec as f64 + now.tv_nsec as f64 * 1e-9
}
