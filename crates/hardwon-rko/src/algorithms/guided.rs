//! The guided annealer, which learns the moves and the keys that pay on the problem at hand.

use super::Metaheuristic;
use crate::context::Context;
use crate::learning::{Bandit, Cooling, KeyMemory, Thermostat};
use crate::meter::Stop;
use crate::operators::{MOVES, Mover, Touched};
use crate::point::Point;
use crate::random::Random;
use crate::walk::{Walker, walk};

/// The share of uphill moves accepted at the start of a long cooling.
const ACCEPTANCE: f64 = 0.04;
/// Probes take half the moves until each key has had about this many, and then ever fewer.
const EARLY_PROBES_PER_KEY: f64 = 4.0;
const LEAST_PROBE_SHARE: f64 = 0.08;
/// The share of a cooling within which a move must set a new low to be rewarded.
const REWARD_WINDOW: f64 = 0.1;
/// One lucky move earns at most this many typical gains.
const GREATEST_REWARD: f64 = 10.0;

pub(super) struct Guided {
    cooling: Cooling,
    guide: Guide,
    moves_in_window: f64,
    moves_since_ranking: u64,
}

struct Guide {
    thermostat: Thermostat,
    bandit: Bandit<{ MOVES.len() }>,
    memory: KeyMemory,
    /// Probes pay in knowledge, which the bandit can't see, so they have a share of their own.
    probe_share: f64,
    last_probed: usize,
    /// How far the cost stands above the window's low. Undoing a rise earns nothing.
    height: f64,
    /// The size of recent gains, so that rewards have no unit.
    typical_gain: f64,
}

impl Guided {
    pub fn new(context: &Context) -> Self {
        let guide = Guide {
            thermostat: Thermostat::new(),
            bandit: Bandit::new(MOVES.map(|kind| kind.price(context.n_keys))),
            memory: KeyMemory::new(context.n_keys),
            probe_share: 0.0,
            last_probed: 0,
            height: 0.0,
            typical_gain: 0.0,
        };
        Self { cooling: Cooling::new(context), guide, moves_in_window: 0.0, moves_since_ranking: 0 }
    }
}

impl Metaheuristic for Guided {
    fn step(&mut self, context: &mut Context, _: &[f64]) -> Result<f64, Stop> {
        let (spent, n_keys, guide) = (context.meter.evaluations, context.n_keys, &mut self.guide);
        let moves = (spent / 256).clamp(64, 1024);
        guide.probe_share =
            (EARLY_PROBES_PER_KEY * n_keys as f64 / spent as f64).clamp(LEAST_PROBE_SHARE, 0.5);
        self.cooling.advance(context, moves, ACCEPTANCE, &mut guide.thermostat);
        walk(context, &mut self.cooling.point, guide, moves)?;

        guide.bandit.rebalance();
        self.moves_in_window += moves as f64;
        if self.moves_in_window > REWARD_WINDOW * self.cooling.length {
            (self.moves_in_window, guide.height) = (0.0, 0.0);
        }
        self.moves_since_ranking += moves;
        if self.moves_since_ranking >= n_keys as u64 / 8 {
            self.moves_since_ranking = 0;
            guide.memory.rank();
        }
        Ok(self.cooling.point.cost)
    }
}

impl Walker for Guide {
    /// The bandit's arm, unless the move was a probe in turn.
    type Ticket = (Option<u8>, Touched);

    #[inline]
    fn propose(&mut self, point: &mut Point, random: &mut Random) -> Option<Self::Ticket> {
        if random.chance(self.probe_share) {
            self.last_probed =
                if self.last_probed + 1 < point.keys().len() { self.last_probed + 1 } else { 0 };
            return Some((None, Mover::new(point, &self.memory, random).probe(self.last_probed)));
        }
        let arm = self.bandit.pick(random);
        Some((Some(arm as u8), Mover::new(point, &self.memory, random).make(MOVES[arm])))
    }

    #[inline]
    fn judge(&mut self, (arm, touched): Self::Ticket, rise: f64, random: &mut Random) -> bool {
        if touched.is_probe {
            touched.iter().for_each(|(key, raised)| self.memory.record_effect(key, raised, rise));
        }
        let accepted = self.thermostat.accepts(rise, random);
        if accepted && rise != 0.0 {
            touched.iter().for_each(|(key, raised)| self.memory.record_change(key, raised));
            self.height += rise;
            if self.height < 0.0 {
                self.reward(arm);
            }
        }
        accepted
    }
}

impl Guide {
    fn reward(&mut self, arm: Option<u8>) {
        let gain = (-std::mem::take(&mut self.height)).min(f64::MAX);
        if !self.typical_gain.is_normal() {
            self.typical_gain = gain;
        }
        // A geometric average soon forgets the huge gains of leaving a penalty behind.
        let ratio = gain / self.typical_gain;
        self.typical_gain *= ratio.sqrt().sqrt().sqrt();
        if let Some(arm) = arm {
            self.bandit.reward(arm.into(), ratio.min(GREATEST_REWARD));
        }
    }
}
