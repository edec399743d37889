//! A point's way through a series of coolings, each longer than the last, so that a good result
//! comes early and a better one later. The last is stretched to end with the search.

use super::Thermostat;
use crate::context::Context;
use crate::keys::Solution;
use crate::knob;
use crate::point::Point;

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
        cooling.begin(context, knob!("FIRST", 10.0) * context.n_keys as f64 + 200.0);
        cooling
    }

    /// Sets the thermostat for the next `moves`, and starts a new cooling if one has ended.
    /// `acceptance` is the share of uphill moves to accept at the hot start.
    pub fn advance(&mut self, context: &Context, moves: u64, acceptance: f64, thermostat: &mut Thermostat) {
        if self.progress >= 1.0 {
            let rise = self.point.cost - self.start_cost;
            self.heat *= if rise == 0.0 { knob!("UP", 2.0) } else if rise > 0.0 { knob!("DOWN", 0.7) } else { 1.0 };
            self.heat = self.heat.clamp(0.03, 8.0);
            context.pool.offer(self.point.keys(), self.point.cost);
            self.begin(context, self.length * knob!("GROWTH", 1.6));
            thermostat.hold(self.peak);
        }
        let warm = knob!("WARM", 0.1);
        if self.progress < warm {
            // A cooling that has few moves for each key can't repair much disorder, so it starts cooler.
            let affordable = self.length / context.n_keys as f64 / knob!("AFFORD", 3000.0);
            thermostat.aim((self.heat * acceptance.min(affordable)).min(0.7), self.length * warm / knob!("SPEED", 20.0));
            self.peak = thermostat.temperature;
        } else if self.progress < knob!("QUENCH", 0.9) {
            thermostat.hold(self.peak * knob!("SPAN", 0.1).powf((self.progress - warm) / (1.0 - warm)));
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
        let is_last = self.length > 0.0 && outlook < length * knob!("LAST", 2.0);
        self.length = if is_last { outlook.max(64.0) } else { length };
        self.last_since = is_last.then_some(context.meter.evaluations);
        self.progress = 0.0;
        context.pool.best(&mut self.elite);
        self.point.load(&self.elite.keys, self.elite.cost);
        self.start_cost = self.elite.cost;
    }
}
