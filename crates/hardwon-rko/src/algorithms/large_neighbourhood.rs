//! Large neighbourhood search: destroy some keys, repair each with its best Farey value, descend.

use super::iterated::Incumbent;
use super::{Metaheuristic, unpack};
use crate::Parameter;
use crate::context::Context;
use crate::learning::Thermostat;
use crate::meter::Stop;
use crate::operators::{FAREY_INTERVALS, Sweep, farey_key};

pub(super) const PARAMETERS: &[Parameter] = &[
    Parameter::share("destroyed", &[0.1, 0.03, 0.25]),
    Parameter::share("acceptance", &[0.1, 0.02, 0.3]),
];

pub(super) struct LargeNeighbourhood {
    incumbent: Incumbent,
    thermostat: Thermostat,
    destroyed: Vec<u32>,
}

impl LargeNeighbourhood {
    pub fn new(context: &Context) -> Self {
        let destroyed = Vec::with_capacity(context.n_keys);
        Self { incumbent: Incumbent::new(context), thermostat: Thermostat::new(), destroyed }
    }
}

impl Metaheuristic for LargeNeighbourhood {
    fn step(&mut self, context: &mut Context, parameters: &[f64]) -> Result<f64, Stop> {
        let [share, acceptance] = unpack(parameters);
        let incumbent = &mut self.incumbent;
        incumbent.recall(context);
        let repairable = context.turn_left() / FAREY_INTERVALS as u64;
        self.destroyed.clear();
        for _ in 0..((share * context.n_keys as f64) as u64).min(repairable).max(1) {
            let (key, interval) =
                (context.random.below(context.n_keys), context.random.below(FAREY_INTERVALS));
            incumbent.point.set(key, farey_key(interval, &mut context.random));
            self.destroyed.push(key as u32);
        }
        context.settle(&mut incumbent.point)?;
        Sweep::Farey.run(context, &mut incumbent.point, &self.destroyed)?;
        let rise = incumbent.descend(context)?;
        self.thermostat.aim(acceptance, 10.0);
        if self.thermostat.accepts(rise, &mut context.random) {
            incumbent.accept();
        }
        Ok(incumbent.point.cost)
    }
}
