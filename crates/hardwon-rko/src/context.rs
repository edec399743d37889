//! The one gate to the objective: every evaluation is checked, counted and compared with the best.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::keys::Solution;
use crate::meter::{Meter, Stop};
use crate::point::{Point, PointId};
use crate::pool::Pool;
use crate::random::Random;
use crate::{Batch, Fault, Keys, Objective, StopReason, order};

/// Bounds the memory of a batch, whatever size the objective would take.
const MOST_KEYS_IN_A_BATCH: usize = 1 << 21;
const MOST_ROWS_IN_A_BATCH: usize = 1024;

/// All that an algorithm works with on one thread.
pub(crate) struct Context<'a> {
    pub n_keys: usize,
    pub random: Random,
    pub pool: &'a Pool,
    pub meter: Meter<'a>,
    /// The best that this thread has evaluated.
    pub best: Solution,
    pub fault: Option<(Fault, Vec<f64>)>,
    /// Long steps wind up at this evaluation, so that another algorithm can have a turn.
    pub turn_end: u64,
    pub stage: Stage,
    objective: &'a mut dyn Objective,
    keeps_order: bool,
    best_source: PointId,
}

/// Rows that wait to be evaluated together.
pub(crate) struct Stage {
    pub capacity: usize,
    /// How many moves to try at once. It follows how often moves are accepted.
    pub speculation: f64,
    pub costs: Vec<f64>,
    rows: usize,
    values: Vec<f64>,
    orders: Vec<u32>,
}

impl Stage {
    pub fn push(&mut self, keys: Keys<'_>) {
        self.values.extend_from_slice(keys.values);
        self.orders.extend_from_slice(keys.order);
        self.rows += 1;
    }

    pub fn row(&self, row: usize) -> &[f64] {
        let n_keys = self.values.len() / self.rows;
        &self.values[row * n_keys..][..n_keys]
    }

    pub fn clear(&mut self) {
        self.values.clear();
        self.orders.clear();
        self.rows = 0;
    }
}

impl<'a> Context<'a> {
    pub fn new(
        n_keys: usize,
        objective: &'a mut dyn Objective,
        random: Random,
        pool: &'a Pool,
        meter: Meter<'a>,
    ) -> Self {
        let most_rows = (MOST_KEYS_IN_A_BATCH / n_keys.max(1)).clamp(1, MOST_ROWS_IN_A_BATCH);
        let capacity = objective.batch_size().clamp(1, most_rows);
        let keeps_order = objective.wants_order();
        let stage = Stage {
            capacity,
            speculation: 2.0,
            costs: Vec::with_capacity(capacity),
            rows: 0,
            values: Vec::with_capacity(capacity * n_keys),
            orders: Vec::with_capacity(if keeps_order { capacity * n_keys } else { 0 }),
        };
        Self {
            n_keys,
            random,
            pool,
            meter,
            best: Solution::blank(n_keys),
            fault: None,
            turn_end: u64::MAX,
            stage,
            objective,
            keeps_order,
            best_source: PointId::default(),
        }
    }

    pub fn new_point(&self) -> Point {
        Point::new(self.n_keys, self.keeps_order)
    }

    /// The evaluations left in this turn.
    pub fn turn_left(&self) -> u64 {
        self.turn_end.saturating_sub(self.meter.evaluations)
    }

    /// The cost of a point with its pending move, which the caller then commits or undoes.
    #[inline(always)]
    pub fn evaluate(&mut self, point: &mut Point) -> Result<f64, Stop> {
        let keys = point.view();
        let cost = match catch_unwind(AssertUnwindSafe(|| self.objective.cost(keys))) {
            Ok(cost) if cost.is_finite() => cost,
            Ok(cost) => return Err(self.fail(Fault::NotFinite(cost), keys.to_vec(), 1)),
            Err(payload) => return Err(self.fail(panic_fault(payload), keys.to_vec(), 1)),
        };
        if cost < self.best.cost {
            point.update_copy(&mut self.best.keys, &mut self.best_source);
            self.set_best_cost(cost);
        }
        self.meter.count(1, self.best.cost)?;
        Ok(cost)
    }

    /// Evaluates a point and keeps its pending move, whatever that costs.
    pub fn settle(&mut self, point: &mut Point) -> Result<(), Stop> {
        let cost = self.evaluate(point)?;
        point.commit(cost);
        Ok(())
    }

    /// Gives each solution its cost, in batches where the objective takes them.
    pub fn evaluate_all(&mut self, mut solutions: &mut [Solution]) -> Result<(), Stop> {
        while !solutions.is_empty() {
            let (now, later) = solutions.split_at_mut(self.batch_room().min(solutions.len()));
            self.stage.clear();
            for solution in now.iter() {
                self.stage.push(Keys { values: &solution.keys, order: &[] });
                if self.keeps_order {
                    let start = self.stage.orders.len();
                    self.stage.orders.extend(0..self.n_keys as u32);
                    order::sort(&mut self.stage.orders[start..], &solution.keys);
                }
            }
            self.evaluate_stage()?;
            for (solution, &cost) in now.iter_mut().zip(&self.stage.costs) {
                solution.cost = cost;
            }
            solutions = later;
        }
        Ok(())
    }

    pub fn evaluate_one(&mut self, solution: &mut Solution) -> Result<(), Stop> {
        self.evaluate_all(std::slice::from_mut(solution))
    }

    /// The most rows that the next batch may have.
    pub fn batch_room(&self) -> usize {
        self.meter.allowance().min(self.stage.capacity as u64) as usize
    }

    /// Fills `stage.costs` for the staged rows.
    pub fn evaluate_stage(&mut self) -> Result<(), Stop> {
        let Stage { costs, rows, values, orders, .. } = &mut self.stage;
        let (rows, batch) = (*rows, Batch { values, orders, rows: *rows });
        costs.clear();
        costs.resize(rows, f64::NAN);
        if let Err(payload) =
            catch_unwind(AssertUnwindSafe(|| self.objective.cost_batch(batch, costs)))
        {
            return Err(self.fail(panic_fault(payload), self.stage.values.clone(), rows));
        }
        for row in 0..rows {
            let cost = self.stage.costs[row];
            if cost.is_finite() && cost < self.best.cost {
                self.best.keys.copy_from_slice(self.stage.row(row));
                self.best_source = PointId::default();
                self.set_best_cost(cost);
            }
        }
        if let Some(row) = self.stage.costs.iter().position(|cost| !cost.is_finite()) {
            let fault = Fault::NotFinite(self.stage.costs[row]);
            return Err(self.fail(fault, self.stage.row(row).to_vec(), rows));
        }
        self.meter.count(rows as u64, self.best.cost)
    }

    fn set_best_cost(&mut self, cost: f64) {
        self.best.cost = cost;
        if self.meter.limits.target.is_some_and(|target| cost <= target) {
            self.meter.board.stop(StopReason::Target);
        }
    }

    #[cold]
    fn fail(&mut self, fault: Fault, keys: Vec<f64>, evaluations: usize) -> Stop {
        self.fault = Some((fault, keys));
        let stop = self.meter.board.stop(StopReason::Failed);
        self.meter.count(evaluations as u64, self.best.cost).err().unwrap_or(stop)
    }
}

fn panic_fault(payload: Box<dyn Any + Send>) -> Fault {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    let text = text.or_else(|| payload.downcast_ref::<&str>().copied());
    Fault::Panic(text.unwrap_or("no message").to_owned())
}
