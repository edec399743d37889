//! Shares one thread's evaluations among the algorithms, by how much each has lately gained.

use crate::algorithms::Metaheuristic;
use crate::context::Context;
use crate::learning::Tuner;
use crate::meter::Stop;
use crate::search::Plan;
use crate::{Algorithm, Effort};

/// Beside the guided annealer's 1, the weight of an algorithm that has gained nothing lately.
const IDLE_WEIGHT: f64 = 0.003;
/// The weight of an algorithm that keeps gaining faster than all others.
const WINNING_WEIGHT: f64 = 3.0;
/// This close to a time limit, a large search keeps to the algorithm that it has used most.
const CLOSING_TURNS: u64 = 4;

pub(crate) struct Portfolio {
    members: Vec<Member>,
    minds_memory: bool,
}

struct Member {
    algorithm: Algorithm,
    /// Built at its first turn, so that a short search pays only for what it uses.
    state: Option<Box<dyn Metaheuristic>>,
    tuner: Tuner,
    evaluations: u64,
    /// How its recent turns compared with the portfolio's pace, from 0 to 1.
    merit: f64,
}

impl Portfolio {
    pub fn new(plan: &Plan) -> Self {
        let member = |&algorithm: &Algorithm| {
            let pinned = |name: &str| {
                let mut pins = plan.pinned.iter().rev();
                pins.find(|pin| pin.0 == algorithm && pin.1 == name).map(|pin| pin.2)
            };
            let tuner = Tuner::new(algorithm.parameters(), plan.adaptation, pinned);
            Member { algorithm, state: None, tuner, evaluations: 0, merit: 0.0 }
        };
        Self {
            members: plan.algorithms.iter().map(member).collect(),
            minds_memory: plan.must_mind_memory(),
        }
    }

    /// Gives out turns until the search stops.
    pub fn run(&mut self, context: &mut Context) {
        // The recent gain in the best cost for each evaluation.
        let mut pace = 0.0;
        loop {
            // Catching up with another thread is no gain.
            let (start, cost) =
                (context.meter.evaluations, context.best.cost.min(context.pool.best_cost()));
            let turn = (start / 400).max(128);
            if self.members.len() > 1 {
                context.turn_end = start + turn;
            }
            let drawn = context.random.weighted(self.members.iter().map(Member::weight));
            // Another algorithm's turn may begin by touching megabytes for the first time.
            let is_closing = self.minds_memory
                && context.meter.limits.evaluations.is_none()
                && context.meter.outlook() < (CLOSING_TURNS * turn) as f64;
            let chosen = if is_closing { self.most_used().unwrap_or(drawn) } else { drawn };
            let member = &mut self.members[chosen];
            let ended = member.take_turn(context);
            let spent = context.meter.evaluations - start;
            member.evaluations += spent;
            if ended.is_err() {
                return;
            }
            let gain = (cost - context.best.cost).max(0.0) / spent as f64;
            let merit = if gain > pace { 1.0 - pace / gain } else { 0.0 };
            member.merit += 0.3 * (merit - member.merit);
            pace += 0.05 * (gain.min(f64::MAX) - pace);
        }
    }

    fn most_used(&self) -> Option<usize> {
        let used = self.members.iter().enumerate().filter(|(_, member)| member.evaluations > 0);
        used.max_by_key(|(_, member)| member.evaluations).map(|(index, _)| index)
    }

    pub fn efforts(&self) -> Vec<Effort> {
        let effort = |member: &Member| Effort {
            algorithm: member.algorithm,
            evaluations: member.evaluations,
        };
        self.members.iter().map(effort).collect()
    }
}

impl Member {
    /// An annealer gains only at the end of a cooling, so its recent gains say little of its worth.
    fn weight(&self) -> f64 {
        match self.algorithm {
            Algorithm::Guided => 1.0,
            _ => IDLE_WEIGHT + WINNING_WEIGHT * self.merit * self.merit,
        }
    }

    fn take_turn(&mut self, context: &mut Context) -> Result<(), Stop> {
        let state = self.state.get_or_insert_with(|| self.algorithm.start(context));
        let turn_start = context.meter.evaluations;
        loop {
            let best_before = context.best.cost;
            let reached = state.step(context, self.tuner.values())?;
            let improved = context.best.cost < best_before;
            if improved {
                context.pool.offer(&context.best.keys, context.best.cost);
            }
            self.tuner.learn(reached, improved, &mut context.random);
            if context.turn_left() == 0 && context.meter.evaluations > turn_start {
                return Ok(());
            }
        }
    }
}
