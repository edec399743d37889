//! Simulated annealing: one shake at a time, in coolings that each start from the pool's best.

use super::{Metaheuristic, unpack};
use crate::Parameter;
use crate::context::Context;
use crate::learning::{Cooling, Thermostat};
use crate::meter::Stop;
use crate::operators::shake_once;
use crate::point::Point;
use crate::random::Random;
use crate::walk::{Walker, walk};

pub(super) const PARAMETERS: &[Parameter] = &[Parameter::share("acceptance", &[0.05, 0.02, 0.15])];

/// Moves between two settings of the thermostat.
const EPOCH: u64 = 256;
/// Shakes of one kind in a row. A fresh kind for each would be a mispredicted branch each time.
const RUN: usize = 16;

pub(super) struct Annealing {
    cooling: Cooling,
    shaker: Shaker,
}

struct Shaker {
    thermostat: Thermostat,
    made: usize,
}

impl Annealing {
    pub fn new(context: &Context) -> Self {
        Self {
            cooling: Cooling::new(context),
            shaker: Shaker { thermostat: Thermostat::new(), made: 0 },
        }
    }
}

impl Metaheuristic for Annealing {
    fn step(&mut self, context: &mut Context, parameters: &[f64]) -> Result<f64, Stop> {
        let [acceptance] = unpack(parameters);
        // A step ends by copying any new best to the pool, so it is long enough to pay for that.
        for _ in 0..(context.n_keys as u64).min(context.turn_left()).div_ceil(EPOCH).max(1) {
            self.cooling.advance(context, EPOCH, acceptance, &mut self.shaker.thermostat);
            walk(context, &mut self.cooling.point, &mut self.shaker, EPOCH)?;
        }
        Ok(self.cooling.point.cost)
    }
}

impl Walker for Shaker {
    type Ticket = ();

    #[inline]
    fn propose(&mut self, point: &mut Point, random: &mut Random) -> Option<()> {
        self.made += 1;
        shake_once(point, self.made / RUN, random);
        Some(())
    }

    #[inline]
    fn judge(&mut self, (): (), rise: f64, random: &mut Random) -> bool {
        self.thermostat.accepts(rise, random)
    }
}
