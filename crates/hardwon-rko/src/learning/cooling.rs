//! A point's way through a series of coolings, each longer than the last, so that a good result
//! comes early and a better one later. The last is stretched to end with the search.

use super::Thermostat;
use crate::context::Context;
use crate::keys::Solution;
use crate::point::Point;

const FIRST_MOVES_PER_KEY: f64 = 10.0;
const GROWTH: f64 = 2.0;
/// Each cooling steers to its acceptance rate until this much progress, then lets the temperature
/// fall. Steering all the way would be fooled by one cheap move that goes back and forth.
const WARMING_ENDS: f64 = 0.06;
/// The share of the peak temperature that the fall heads for.
const FINAL_SHARE: f64 = 0.1;
/// From here on no rise is accepted.
const QUENCH_BEGINS: f64 = 0.9;
/// A cooling with few moves for each key can't repair much disorder, so it starts cooler.
const ACCEPTANCE_FOR_A_MOVE_PER_KEY: f64 = 1e-4;

pub(crate) struct Cooling {
    pub point: Point,
    /// The moves in this cooling.
    pub length: f64,
    /// From 0 at its start to 1 at its end.
    progress: f64,
    /// The meter's reading at its start, if it is the last.
    last_since: Option<u64>,
    start_cost: f64,
    /// Scales the acceptance rate at the start, by how earlier coolings went.
    heat: f64,
    /// The temperature that the warming found.
    peak: f64,
    elite: Solution,
}

impl Cooling {
    pub fn new(context: &Context) -> Self {
        let mut cooling = Self {
            point: context.new_point(),
            length: 0.0,
            progress: 0.0,
            last_since: None,
            start_cost: 0.0,
            heat: 1.0,
            peak: 0.0,
            elite: Solution::blank(context.n_keys),
        };
        cooling.begin(context, FIRST_MOVES_PER_KEY * context.n_keys as f64 + 200.0);
        cooling
    }

    /// Sets the thermostat for the next `moves`, and starts a new cooling if one has ended.
    /// `acceptance` is the share of uphill moves to accept at the hot start.
    pub fn advance(
        &mut self,
        context: &Context,
        moves: u64,
        acceptance: f64,
        thermostat: &mut Thermostat,
    ) {
        if self.progress >= 1.0 {
            // Ending where it began calls for more heat, and ending worse for less.
            let rise = self.point.cost - self.start_cost;
            self.heat *= if rise == 0.0 {
                2.0
            } else if rise > 0.0 {
                0.7
            } else {
                1.0
            };
            self.heat = self.heat.clamp(0.03, 8.0);
            context.pool.offer(self.point.keys(), self.point.cost);
            self.begin(context, self.length * GROWTH);
            thermostat.hold(self.peak);
        }
        if self.progress < WARMING_ENDS {
            let affordable = ACCEPTANCE_FOR_A_MOVE_PER_KEY * self.length / context.n_keys as f64;
            thermostat.aim(
                (self.heat * acceptance.min(affordable)).min(0.7),
                self.length * WARMING_ENDS / 20.0,
            );
            self.peak = thermostat.temperature;
        } else if self.progress < QUENCH_BEGINS {
            thermostat.hold(self.peak * FINAL_SHARE.powf(self.progress - WARMING_ENDS));
        } else {
            thermostat.hold(0.0);
        }
        self.progress = match self.last_since {
            // Other algorithms spend the same budget, so this goes by the meter.
            Some(since) => {
                let spent = (context.meter.evaluations - since + moves) as f64;
                (spent / (spent + context.meter.outlook())).min(0.999)
            }
            None => self.progress + moves as f64 / self.length,
        };
    }

    /// Starts a cooling from the pool's best.
    fn begin(&mut self, context: &Context, length: f64) {
        let outlook = context.meter.outlook();
        let is_last = self.length > 0.0 && outlook < length * GROWTH;
        self.length = if is_last { outlook.max(64.0) } else { length };
        self.last_since = is_last.then_some(context.meter.evaluations);
        self.progress = 0.0;
        context.pool.best(&mut self.elite);
        self.point.load(&self.elite.keys, self.elite.cost);
        self.start_cost = self.elite.cost;
    }
}
