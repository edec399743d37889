//! Runs the jobs in the order of their keys, then makes one pass of swaps between neighbours.

use crate::api::{Keys, Scheduling};

/// Has the engine keep the keys sorted.
pub const WANTS_ORDER: bool = true;

/// A job's numbers, side by side in memory.
#[derive(Clone, Copy)]
pub struct Job {
    time: f64,
    due: f64,
    weight: f64,
}

impl Job {
    #[inline]
    fn tardiness(self, finished: f64) -> f64 {
        let late = finished - self.due;
        self.weight * if late > 0.0 { late } else { 0.0 }
    }
}

/// Lays the jobs out for the pass.
pub fn prepare(instance: &Scheduling) -> Vec<Job> {
    let numbers = instance.processing_times.iter().zip(&instance.due_dates).zip(&instance.weights);
    numbers.map(|((&time, &due), &weight)| Job { time, due, weight }).collect()
}

/// Carries a job towards the end for as long as letting the next one go first is cheaper.
pub fn decode(keys: Keys, jobs: &[Job], out: &mut Vec<usize>) {
    let order = keys.order();
    let Some((&first, rest)) = order.split_first() else { return };
    let (mut held, mut now) = (first as usize, 0.0);
    out.extend(rest.iter().map(|&next| {
        let mut going = next as usize;
        let (a, b) = (jobs[held], jobs[going]);
        let end = now + a.time + b.time;
        if a.tardiness(now + a.time) + b.tardiness(end)
            <= b.tardiness(now + b.time) + a.tardiness(end)
        {
            std::mem::swap(&mut held, &mut going);
        }
        now += jobs[going].time;
        going
    }));
    out.push(held);
}
