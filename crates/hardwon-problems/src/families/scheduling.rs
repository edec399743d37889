//! Scheduling: weighted tardiness, the apparent-tardiness-cost rule, and the optimum over subsets.

use super::{Problem, members};
use crate::Score;
use crate::api::{Scheduling, sorted_by};
use crate::score::Marks;

const MOST_JOBS_FOR_EXACT: usize = 20;
/// The rule's `k`: how many mean processing times ahead a due date starts to count.
const LOOK_AHEAD: f64 = 2.0;

impl Scheduling {
    #[inline]
    fn tardiness(&self, job: usize, finished: f64) -> f64 {
        let late = finished - self.due_dates[job];
        self.weights[job] * if late > 0.0 { late } else { 0.0 }
    }
}

impl Problem for Scheduling {
    fn n_keys(&self) -> usize {
        self.processing_times.len()
    }

    fn measure(&self, jobs: &[usize], _: &mut Marks) -> Score {
        let (mut time, mut objective) = (0.0, 0.0);
        for &job in jobs {
            time += self.processing_times[job];
            objective += self.tardiness(job, time);
        }
        Score { objective, violation: 0.0 }
    }

    /// Next is the job with the greatest `w/p · exp(-max(d - p - t, 0) / (k · mean p))`, where the
    /// mean is over the remaining jobs and ties go by index.
    fn baseline(&self) -> Vec<usize> {
        let mut waiting = Waiting::new(self);
        let (mut time, total) = (0.0, self.processing_times.iter().sum::<f64>());
        let next = |remaining: usize| {
            let horizon = (LOOK_AHEAD * (total - time) / remaining as f64).max(f64::MIN_POSITIVE);
            let job = waiting.take_most_urgent(time, horizon);
            time += self.processing_times[job];
            job
        };
        (1..=self.n_keys()).rev().map(next).collect()
    }

    fn exact(&self) -> Option<f64> {
        if self.n_keys() > MOST_JOBS_FOR_EXACT {
            return None;
        }
        // The least tardiness of each set of jobs, when it goes first.
        let mut least = vec![0.0; 1 << self.n_keys()];
        for set in 1..least.len() {
            let finished = members(set).map(|job| self.processing_times[job]).sum();
            let with_last = |job: usize| least[set ^ 1 << job] + self.tardiness(job, finished);
            least[set] = members(set).map(with_last).fold(f64::INFINITY, f64::min);
        }
        least.pop()
    }
}

/// The remaining jobs, as a tournament tree over their latest starts. Each node bounds the
/// priorities below it, which spares the rule its quadratic scan.
struct Waiting {
    nodes: Vec<Option<Bound>>,
}

#[derive(Clone, Copy)]
struct Bound {
    /// Priorities are compared as logarithms, since far due dates would underflow to a tie.
    log_ratio: f64,
    latest_start: f64,
    job: usize,
}

/// A negated log-priority and a job, so that the least is the most urgent.
type Rank = (f64, usize);

impl Waiting {
    fn new(instance: &Scheduling) -> Self {
        let Scheduling { processing_times, due_dates, weights } = instance;
        let latest_start = |job: usize| due_dates[job] - processing_times[job];
        let leaves = weights.len().next_power_of_two();
        let mut waiting = Self { nodes: vec![None; 2 * leaves] };
        for (leaf, job) in sorted_by(weights.len(), latest_start).into_iter().enumerate() {
            let job = job as usize;
            let log_ratio = if processing_times[job] == 0.0 {
                f64::MAX
            } else {
                (weights[job] / processing_times[job]).ln().min(f64::MAX)
            };
            waiting.nodes[leaves + leaf] =
                Some(Bound { log_ratio, latest_start: latest_start(job), job });
        }
        (1..leaves).rev().for_each(|node| waiting.update(node));
        waiting
    }

    fn update(&mut self, node: usize) {
        self.nodes[node] =
            self.nodes[2 * node..][..2].iter().flatten().copied().reduce(|a, b| Bound {
                log_ratio: a.log_ratio.max(b.log_ratio),
                latest_start: a.latest_start.min(b.latest_start),
                job: a.job.min(b.job),
            });
    }

    fn take_most_urgent(&mut self, time: f64, horizon: f64) -> usize {
        let rank = |bound: Bound| {
            ((bound.latest_start - time).max(0.0) / horizon - bound.log_ratio, bound.job)
        };
        let mut best = ((f64::INFINITY, usize::MAX), 0);
        self.search(1, &rank, &mut best);
        let ((_, job), mut node) = best;
        self.nodes[node] = None;
        while node > 1 {
            node /= 2;
            self.update(node);
        }
        job
    }

    fn search(&self, node: usize, rank: &impl Fn(Bound) -> Rank, best: &mut (Rank, usize)) {
        let Some(bound) = self.nodes[node].map(rank).filter(|bound| *bound < best.0) else {
            return;
        };
        if 2 * node >= self.nodes.len() {
            *best = (bound, node);
            return;
        }
        let first = 2 * node
            + usize::from(self.nodes[2 * node + 1].map(rank) < self.nodes[2 * node].map(rank));
        self.search(first, rank, best);
        self.search(first ^ 1, rank, best);
    }
}
