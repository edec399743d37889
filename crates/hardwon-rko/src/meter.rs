//! Counts one thread's evaluations, watches the limits, and records and reports progress.

use std::ops::ControlFlow;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::{Progress, StopReason};

/// Reading the clock costs more than a cheap evaluation, so it is read about this often.
const POLL_INTERVAL: Duration = Duration::from_micros(40);
const MOST_EVALUATIONS_BETWEEN_POLLS: u64 = 256;
const REPORT_INTERVAL: Duration = Duration::from_millis(50);

pub(crate) type Observer<'a> = dyn FnMut(&Progress) -> ControlFlow<()> + 'a;

pub(crate) type Clock<'a> = dyn Fn() -> Duration + Sync + 'a;

/// The search is over. Algorithms pass this up with `?`.
#[derive(Debug)]
pub(crate) struct Stop;

/// When a search ends.
#[derive(Clone, Copy, Default)]
pub(crate) struct Limits<'a> {
    pub time: Option<Duration>,
    pub evaluations: Option<u64>,
    pub target: Option<f64>,
    pub cancel: Option<&'a AtomicBool>,
}

/// What all threads of a search see of its state.
pub(crate) struct Board<'a> {
    start: Instant,
    clock: Option<&'a Clock<'a>>,
    reason: OnceLock<StopReason>,
    tally: Tally,
}

/// On cache lines of its own: it is written often, and `reason` is read at every evaluation.
#[repr(align(128))]
struct Tally {
    evaluations: AtomicU64,
    best_cost: AtomicU64,
}

impl<'a> Board<'a> {
    pub fn new(start: Instant, clock: Option<&'a Clock<'a>>) -> Self {
        let tally = Tally { evaluations: 0.into(), best_cost: f64::INFINITY.to_bits().into() };
        Self { start, clock, reason: OnceLock::new(), tally }
    }

    pub fn elapsed(&self) -> Duration {
        self.clock.map_or_else(|| self.start.elapsed(), |clock| clock())
    }

    /// Stops every thread. The first reason stands.
    pub fn stop(&self, reason: StopReason) -> Stop {
        self.reason.get_or_init(|| reason);
        Stop
    }

    #[inline]
    pub fn reason(&self) -> Option<StopReason> {
        self.reason.get().copied()
    }
}

pub(crate) struct Meter<'a> {
    pub evaluations: u64,
    pub history: Vec<Progress>,
    pub board: &'a Board<'a>,
    pub limits: Limits<'a>,
    observer: Option<&'a mut Observer<'a>>,
    next_poll: u64,
    polled_evaluations: u64,
    /// When this thread's preparation was over.
    began_at: Duration,
    polled_at: Duration,
    reported_at: Duration,
    /// The evaluation at which the newest history entry was opened.
    entry_opened: u64,
}

impl<'a> Meter<'a> {
    /// `limits.evaluations` is this thread's own share.
    pub fn new(
        board: &'a Board<'a>,
        limits: Limits<'a>,
        observer: Option<&'a mut Observer<'a>>,
    ) -> Self {
        let began_at = board.elapsed();
        Self {
            evaluations: 0,
            history: Vec::with_capacity(2048),
            board,
            limits,
            observer,
            next_poll: 1,
            polled_evaluations: 0,
            began_at,
            polled_at: began_at,
            reported_at: Duration::ZERO,
            entry_opened: 0,
        }
    }

    /// Counts finished evaluations and says whether another may start.
    #[inline]
    pub fn count(&mut self, evaluations: u64, best_cost: f64) -> Result<(), Stop> {
        self.evaluations += evaluations;
        if self.evaluations < self.next_poll && self.board.reason().is_none() {
            return Ok(());
        }
        self.poll(best_cost)
    }

    /// The evaluations left in the budget.
    pub fn allowance(&self) -> u64 {
        self.limits.evaluations.unwrap_or(u64::MAX) - self.evaluations
    }

    /// The evaluations likely to be left. With a budget this ignores the clock, so runs repeat.
    pub fn outlook(&self) -> f64 {
        match self.limits {
            Limits { time: Some(limit), evaluations: None, .. } => {
                let left = limit.saturating_sub(self.polled_at).as_secs_f64();
                let searching = self.polled_at - self.began_at;
                self.evaluations as f64 * left / searching.as_secs_f64().max(1e-9)
            }
            _ => self.allowance() as f64,
        }
    }

    #[cold]
    fn poll(&mut self, best_cost: f64) -> Result<(), Stop> {
        let now = self.board.elapsed();
        let fresh = self.evaluations - self.polled_evaluations;
        let fitting =
            u128::from(fresh) * POLL_INTERVAL.as_nanos() / (now - self.polled_at).as_nanos().max(1);
        let stride = (fitting as u64).min(2 * fresh).clamp(1, MOST_EVALUATIONS_BETWEEN_POLLS);
        self.next_poll = self.evaluations + stride.min(self.allowance());
        (self.polled_at, self.polled_evaluations) = (now, self.evaluations);

        let tally = &self.board.tally;
        let evaluations = tally.evaluations.fetch_add(fresh, Relaxed) + fresh;
        let lowered = tally.best_cost.fetch_update(Relaxed, Relaxed, |bits| {
            (best_cost < f64::from_bits(bits)).then_some(best_cost.to_bits())
        });
        let cost = lowered.map_or_else(f64::from_bits, |_| best_cost);
        let progress = Progress { elapsed: now, evaluations, cost };
        if lowered.is_ok() {
            self.record(progress);
        }

        if self.limits.cancel.is_some_and(|flag| flag.load(Relaxed))
            || self.report(&progress).is_break()
        {
            self.board.stop(StopReason::Cancelled);
        }
        if self.limits.time.is_some_and(|limit| now >= limit) {
            self.board.stop(StopReason::Time);
        }
        // A spent share stops only this thread: the others still have theirs.
        if self.board.reason().is_some() || self.allowance() == 0 { Err(Stop) } else { Ok(()) }
    }

    /// Merging close gains bounds the history by the logarithm of the run's length.
    fn record(&mut self, progress: Progress) {
        if progress.evaluations <= self.entry_opened + self.entry_opened / 100 {
            self.history.pop();
        } else {
            self.entry_opened = progress.evaluations;
        }
        self.history.push(progress);
    }

    fn report(&mut self, progress: &Progress) -> ControlFlow<()> {
        let due =
            self.reported_at.is_zero() || progress.elapsed >= self.reported_at + REPORT_INTERVAL;
        match &mut self.observer {
            Some(observer) if due && progress.cost.is_finite() => {
                self.reported_at = progress.elapsed;
                observer(progress)
            }
            _ => ControlFlow::Continue(()),
        }
    }
}
