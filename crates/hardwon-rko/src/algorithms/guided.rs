//! The guided annealer, which learns the moves and the keys that pay on the problem at hand.

use super::Metaheuristic;
use crate::context::Context;
use crate::knob;
use crate::learning::{Bandit, Cooling, KeyMemory, Thermostat};
use crate::meter::Stop;
use crate::operators::{MOVES, Move, Touched};
use crate::point::Point;
use crate::random::Random;
use crate::walk::{Walker, walk};

pub(super) struct Guided {
    cooling: Cooling,
    guide: Guide,
}

struct Guide {
    thermostat: Thermostat,
    bandit: Bandit<{ MOVES.len() }>,
    memory: KeyMemory,
    /// The size of recent gains, so that rewards have no unit.
    typical_gain: f64,
    probe_share: f64,
    probed: usize,
    height: f64,
    window: f64,
    unranked: u64,
}

impl Guided {
    pub fn new(context: &Context) -> Self {
        let memory = KeyMemory::new(context.n_keys);
        let guide = Guide { thermostat: Thermostat::new(), bandit: Bandit::new(), memory, typical_gain: 0.0, probe_share: 1.0, probed: 0, height: 0.0, window: 0.0, unranked: 0 };
        Self { cooling: Cooling::new(context), guide }
    }
}

impl Metaheuristic for Guided {
    fn step(&mut self, context: &mut Context, _: &[f64]) -> Result<f64, Stop> {
        let moves = (context.meter.evaluations / 256).clamp(64, 1024);
        let Self { cooling, guide } = self;
        if knob!("DUMP", 0.0) > 0.0 && context.random.chance(knob!("DUMP", 0.0)) {
            let mut d: Vec<_> = guide.bandit.dump().into_iter().zip(MOVES).collect();
            d.sort_by_key(|x| std::cmp::Reverse(x.0));
            eprintln!("{} L{:.0} cur {} best {} T {:.3} {:?}", context.meter.evaluations, cooling.length, cooling.point.cost, context.best.cost, guide.thermostat.temperature, &d[..5]);
        }
        cooling.advance(context, moves, knob!("HOT", 0.1), &mut guide.thermostat);
        guide.probe_share = (knob!("PINIT", 2.0) * context.n_keys as f64 / (1 + context.meter.evaluations) as f64).clamp(knob!("PMIN", 0.05), knob!("PMAX", 0.5));
        walk(context, &mut cooling.point, guide, moves)?;
        guide.window += moves as f64;
        if guide.window > cooling.length * knob!("WINDOW", 0.05) { guide.window = 0.0; guide.height = 0.0; }
        guide.unranked += moves;
        if guide.unranked >= context.n_keys as u64 / 8 {
            guide.unranked = 0;
            guide.memory.rank();
        }
        guide.bandit.rebalance(knob!("MEM", 1000.0));
        Ok(cooling.point.cost)
    }
}

impl Walker for Guide {
    type Ticket = (u8, Touched);

    #[inline]
    fn propose(&mut self, point: &mut Point, random: &mut Random) -> Option<Self::Ticket> {
        if random.chance(self.probe_share) {
            self.probed = if self.probed + 1 < point.keys().len() { self.probed + 1 } else { 0 };
            return Some((u8::MAX, Move::probe(self.probed, point, &self.memory, random)));
        }
        let arm = self.bandit.pick(random);
        Some((arm as u8, MOVES[arm].apply(point, &self.memory, random)))
    }

    #[inline]
    fn judge(&mut self, (arm, touched): Self::Ticket, rise: f64, random: &mut Random) -> bool {
        let before = self.thermostat.temperature;
        let accepted = self.thermostat.accepts(rise, random);
        if touched.is_informed && before > 0.0 { self.thermostat.temperature = before; }
        for (key, raised) in touched.iter() {
            if touched.is_probe {
                self.memory.record_effect(key, raised, rise);
            }
            if accepted {
                self.memory.record_kept(key, raised, rise != 0.0);
            }
        }
        if accepted { self.height += rise; }
        if self.height < 0.0 {
            let gain = (-self.height).min(f64::MAX);
            self.height = 0.0;
            let ratio = if self.typical_gain.is_normal() { gain / self.typical_gain } else { self.typical_gain = gain; 1.0 };
            self.typical_gain *= ratio.sqrt().sqrt().sqrt();
            if arm != u8::MAX {
                self.bandit.reward(arm.into(), ratio.min(knob!("CLIP", 8.0)));
            }
        }
        accepted
    }
}
