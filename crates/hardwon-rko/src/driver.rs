//! Runs a checked plan: starts the threads, lets each search, and gathers one outcome.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Instant;

use crate::context::{Context, Stage};
use crate::keys::Solution;
use crate::meter::{Board, Limits, Meter, Observer, Stop};
use crate::pool::Pool;
use crate::portfolio::Portfolio;
use crate::random::Random;
use crate::search::Plan;
use crate::{Effort, Error, Failure, Fault, Objective, Outcome, Progress, StopReason};

type MakeObjective<'a> = dyn Fn() -> Box<dyn Objective + 'a> + Sync + 'a;

pub(crate) fn run_alone(
    plan: &Plan,
    objective: &mut dyn Objective,
    observer: Option<Box<Observer>>,
) -> Result<Outcome, Error> {
    let run = Run::new(plan, 1);
    let share = run.with_alarm(|| run.search(0, objective, observer));
    run.gather(vec![share])
}

pub(crate) fn run_together(
    plan: &Plan,
    threads: usize,
    make_objective: &MakeObjective,
    observer: Option<Box<Observer>>,
) -> Result<Outcome, Error> {
    let run = Run::new(plan, threads);
    let search = |thread, observer| {
        // A panic outside an evaluation must not leave the other threads running.
        catch_unwind(AssertUnwindSafe(|| run.search(thread, &mut *make_objective(), observer)))
            .inspect_err(|_| _ = run.board.stop(StopReason::Failed))
    };
    let shares = run.with_alarm(|| {
        thread::scope(|scope| {
            let others: Vec<_> =
                (1..run.threads).map(|thread| scope.spawn(move || search(thread, None))).collect();
            let own = search(0, observer);
            let others = others.into_iter().map(|other| other.join().flatten());
            std::iter::once(own).chain(others).collect::<Result<Vec<_>, _>>()
        })
    });
    run.gather(shares.unwrap_or_else(|panic| resume_unwind(panic)))
}

struct Run<'a> {
    plan: &'a Plan<'a>,
    threads: usize,
    board: Board<'a>,
    pool: Pool,
}

/// What one thread brings back.
struct Share {
    best: Solution,
    evaluations: u64,
    history: Vec<Progress>,
    efforts: Vec<Effort>,
    fault: Option<(Fault, Vec<f64>)>,
    /// Of no more use, and kept so that it is freed with the rest.
    _memory: (Portfolio, Stage),
}

impl<'a> Run<'a> {
    fn new(plan: &'a Plan<'a>, threads: usize) -> Self {
        let useful = if plan.n_keys == 0 { 1 } else { plan.limits.evaluations.unwrap_or(u64::MAX) };
        let threads = useful.min(threads as u64) as usize;
        Self {
            plan,
            threads,
            board: Board::new(plan.start.unwrap_or_else(Instant::now), plan.clock),
            pool: Pool::new(plan.pool_size),
        }
    }

    /// Searches read the clock only every few evaluations. Should evaluations suddenly turn slow,
    /// a sleeping thread still stops them on time. Where none may be started, polling must do.
    fn with_alarm<T>(&self, work: impl FnOnce() -> T) -> T {
        let (Some(limit), None) = (self.plan.limits.time, self.plan.clock) else { return work() };
        thread::scope(|scope| {
            let (_working, finished) = mpsc::channel::<()>();
            _ = thread::Builder::new().stack_size(64 << 10).spawn_scoped(scope, move || {
                let left = limit.saturating_sub(self.board.elapsed());
                if finished.recv_timeout(left) == Err(RecvTimeoutError::Timeout) {
                    self.board.stop(StopReason::Time);
                }
            });
            work()
        })
    }

    fn search(
        &self,
        thread: usize,
        objective: &mut dyn Objective,
        mut observer: Option<Box<Observer>>,
    ) -> Share {
        let plan = self.plan;
        let own_part = |total: u64| {
            total / self.threads as u64 + u64::from((thread as u64) < total % self.threads as u64)
        };
        let limits = Limits { evaluations: plan.limits.evaluations.map(own_part), ..plan.limits };
        let meter =
            Meter::new(&self.board, limits, observer.as_deref_mut().map(|observer| observer as _));
        let random = Random::new(plan.seed, thread);
        let mut context = Context::new(plan.n_keys, objective, random, &self.pool, meter);
        let mut portfolio = Portfolio::new(plan);
        if self.fill_pool(&mut context).is_ok() {
            portfolio.run(&mut context);
        }
        let efforts = portfolio.efforts();
        let Context { best, fault, meter: Meter { evaluations, history, .. }, stage, .. } = context;
        Share { best, fault, evaluations, history, efforts, _memory: (portfolio, stage) }
    }

    /// Evaluates the warm starts, or else random keys, so that every algorithm has a start.
    fn fill_pool(&self, context: &mut Context) -> Result<(), Stop> {
        let mut start = Solution::blank(context.n_keys);
        for number in 0..self.plan.warm_starts.len().max(1) {
            match self.plan.warm_starts.get(number) {
                Some(keys) => start.keys.copy_from_slice(keys),
                None => context.random.fill(&mut start.keys),
            }
            context.evaluate_one(&mut start)?;
            self.pool.offer(&start.keys, start.cost);
        }
        if context.n_keys == 0 { Err(self.board.stop(StopReason::NoKeys)) } else { Ok(()) }
    }

    fn gather(self, mut shares: Vec<Share>) -> Result<Outcome, Error> {
        let fault = shares.iter_mut().find_map(|share| share.fault.take());
        let evaluations = shares.iter().map(|share| share.evaluations).sum();
        let mut history: Vec<_> = shares.iter().flat_map(|share| &share.history).copied().collect();
        history.sort_by(|a, b| b.cost.total_cmp(&a.cost));
        // Threads read the clock and the tally a moment apart.
        for later in 1..history.len() {
            history[later].elapsed = history[later].elapsed.max(history[later - 1].elapsed);
            history[later].evaluations =
                history[later].evaluations.max(history[later - 1].evaluations);
        }
        let mut efforts = shares[0].efforts.clone();
        for share in &shares[1..] {
            efforts
                .iter_mut()
                .zip(&share.efforts)
                .for_each(|(sum, part)| sum.evaluations += part.evaluations);
        }
        efforts.retain(|effort| effort.evaluations > 0);

        let bests =
            shares.iter_mut().map(|share| &mut share.best).filter(|best| best.cost.is_finite());
        let best = bests.min_by(|a, b| a.cost.total_cmp(&b.cost)).map(|best| Outcome {
            keys: std::mem::take(&mut best.keys),
            cost: best.cost,
            evaluations,
            elapsed: self.board.elapsed(),
            stop: self.board.reason().unwrap_or(StopReason::Evaluations),
            history,
            efforts,
        });
        if self.plan.must_mind_memory() {
            // All of it and last, since a thread that unmaps memory holds up any other that does.
            let memory = (shares, self.pool);
            _ = thread::Builder::new().spawn(move || drop(memory));
        }
        match fault {
            Some((fault, keys)) => Err(Error::Objective(Box::new(Failure { fault, keys, best }))),
            None => Ok(best.expect("every thread evaluates at least once")),
        }
    }
}
