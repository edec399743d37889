//! The settings of a search, and the calls that start it.

use std::ops::ControlFlow;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use crate::meter::{Clock, Limits, Observer};
use crate::{Adaptation, Algorithm, Error, Objective, Outcome, Progress, driver};

const MOST_KEYS: usize = 100_000_000;
const MOST_THREADS: usize = 1024;
const LARGEST_POOL: usize = 10_000;
const KEYS_WITH_SLOW_MEMORY: usize = 5_000;

/// A search, set up step by step. It needs at least one way to stop.
///
/// On one thread, the same seed and evaluation budget always give the same result.
#[must_use]
pub struct Search<'a> {
    plan: Plan<'a>,
    seconds: Option<f64>,
    observer: Option<Box<Observer<'a>>>,
}

/// The settings that all threads read.
pub(crate) struct Plan<'a> {
    pub n_keys: usize,
    pub seed: u64,
    pub start: Option<Instant>,
    pub clock: Option<&'a Clock<'a>>,
    pub limits: Limits<'a>,
    pub algorithms: Vec<Algorithm>,
    pub adaptation: Adaptation,
    pub pinned: Vec<(Algorithm, String, f64)>,
    pub pool_size: usize,
    pub warm_starts: Vec<Vec<f64>>,
}

impl Plan<'_> {
    /// Whether touching new memory, or giving it back, could overrun a time limit by milliseconds.
    pub fn must_mind_memory(&self) -> bool {
        self.n_keys >= KEYS_WITH_SLOW_MEMORY && self.limits.time.is_some()
    }
}

impl<'a> Search<'a> {
    /// A search over `n_keys` keys with the whole portfolio and seed 0.
    pub fn new(n_keys: usize) -> Self {
        let plan = Plan {
            n_keys,
            seed: 0,
            start: None,
            clock: None,
            limits: Limits::default(),
            algorithms: Algorithm::PORTFOLIO.to_vec(),
            adaptation: Adaptation::default(),
            pinned: Vec::new(),
            pool_size: 10,
            warm_starts: Vec::new(),
        };
        Self { plan, seconds: None, observer: None }
    }

    /// Stops after this much wall time. One evaluation is always made.
    pub fn seconds(mut self, seconds: impl Into<Option<f64>>) -> Self {
        self.seconds = seconds.into();
        self
    }

    /// Counts time from an earlier moment, so that the caller's preparation is inside the limit.
    pub fn started_at(mut self, start: Instant) -> Self {
        self.plan.start = Some(start);
        self
    }

    /// Takes the time spent so far from `clock`, such as CPU time, in place of wall time.
    pub fn clock(mut self, clock: &'a (dyn Fn() -> Duration + Sync)) -> Self {
        self.plan.clock = Some(clock);
        self
    }

    /// Stops after this many evaluations, counted over all threads.
    pub fn evaluations(mut self, evaluations: impl Into<Option<u64>>) -> Self {
        self.plan.limits.evaluations = evaluations.into();
        self
    }

    /// Stops at a cost this low or lower.
    pub fn target(mut self, cost: impl Into<Option<f64>>) -> Self {
        self.plan.limits.target = cost.into();
        self
    }

    /// Stops once the flag is set, as by a signal handler or another thread.
    pub fn cancel_on(mut self, flag: &'a AtomicBool) -> Self {
        self.plan.limits.cancel = Some(flag);
        self
    }

    /// Seeds every random choice.
    pub fn seed(mut self, seed: u64) -> Self {
        self.plan.seed = seed;
        self
    }

    /// Uses only these algorithms. Several share the time by how well they do.
    pub fn algorithms(mut self, algorithms: impl IntoIterator<Item = Algorithm>) -> Self {
        self.plan.algorithms = algorithms.into_iter().collect();
        self
    }

    /// Whether the algorithms' parameters stay at their defaults or are learned.
    pub fn adaptation(mut self, adaptation: Adaptation) -> Self {
        self.plan.adaptation = adaptation;
        self
    }

    /// Pins one of [`Algorithm::parameters`] to a value.
    pub fn parameter(mut self, algorithm: Algorithm, name: &str, value: f64) -> Self {
        self.plan.pinned.push((algorithm, name.to_owned(), value));
        self
    }

    /// The number of elite solutions kept, 10 by default. The pool starts empty.
    pub fn pool_size(mut self, size: usize) -> Self {
        self.plan.pool_size = size;
        self
    }

    /// Adds keys that are evaluated first and enter the pool, in place of a random start.
    pub fn warm_start(mut self, keys: impl Into<Vec<f64>>) -> Self {
        // Adding zero turns -0.0, whose bits would sort last, into 0.0.
        self.plan.warm_starts.push(keys.into().into_iter().map(|key| key + 0.0).collect());
        self
    }

    /// Calls `observer` on the calling thread, after the first evaluation and then about twenty
    /// times a second. It can cancel the search by returning [`ControlFlow::Break`].
    pub fn observe(mut self, observer: impl FnMut(&Progress) -> ControlFlow<()> + 'a) -> Self {
        self.observer = Some(Box::new(observer));
        self
    }

    /// Searches on the calling thread.
    pub fn minimize(mut self, mut objective: impl Objective) -> Result<Outcome, Error> {
        self.check(1).map_err(Error::Settings)?;
        driver::run_alone(&self.plan, &mut objective, self.observer)
    }

    /// Searches on `threads` threads, the calling one included, which cooperate through the pool.
    /// Each gets an objective of its own from `make_objective`.
    pub fn minimize_parallel<O: Objective>(
        mut self,
        threads: usize,
        make_objective: impl Fn() -> O + Sync,
    ) -> Result<Outcome, Error> {
        self.check(threads).map_err(Error::Settings)?;
        driver::run_together(&self.plan, threads, &|| Box::new(make_objective()), self.observer)
    }

    fn check(&mut self, threads: usize) -> Result<(), String> {
        let plan = &mut self.plan;
        if let Some(seconds) = self.seconds {
            let time = Duration::try_from_secs_f64(seconds);
            plan.limits.time =
                Some(time.map_err(|_| format!("a time limit can't be {seconds} seconds"))?);
        }
        let Limits { time, evaluations, target, cancel } = plan.limits;
        let ends = time.is_some() || evaluations.is_some() || target.is_some();
        let require = |holds: bool, fault: String| holds.then_some(()).ok_or(fault);
        require(
            ends || cancel.is_some() || self.observer.is_some(),
            "the search would never end; set seconds, evaluations or a target".into(),
        )?;
        require(evaluations != Some(0), "a search needs at least one evaluation".into())?;
        require(target.is_none_or(f64::is_finite), "the target must be a finite number".into())?;
        require(plan.n_keys <= MOST_KEYS, format!("a search takes at most {MOST_KEYS} keys"))?;
        require((1..=MOST_THREADS).contains(&threads), format!("use 1 to {MOST_THREADS} threads"))?;
        require(
            (1..=LARGEST_POOL).contains(&plan.pool_size),
            format!("the pool holds 1 to {LARGEST_POOL} solutions"),
        )?;
        require(!plan.algorithms.is_empty(), "choose at least one algorithm".into())?;
        for keys in &plan.warm_starts {
            require(
                keys.len() == plan.n_keys && keys.iter().all(|key| (0.0..1.0).contains(key)),
                format!("a warm start must be {} keys, each at least 0 and below 1", plan.n_keys),
            )?;
        }
        plan.pinned
            .iter()
            .try_for_each(|(algorithm, name, value)| algorithm.check_parameter(name, *value))
    }
}
