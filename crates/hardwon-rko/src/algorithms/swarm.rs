//! Particle swarm optimisation: particles are drawn to their own best and to the pool's.

use super::population::{affordable, produce};
use super::{Metaheuristic, unpack};
use crate::Parameter;
use crate::context::Context;
use crate::keys::{Solution, clamp};
use crate::meter::Stop;

pub(super) const PARAMETERS: &[Parameter] = &[
    Parameter::count("particles", &[30.0]),
    Parameter::share("inertia", &[0.72, 0.55, 0.8]),
    Parameter { name: "attraction", choices: &[1.5, 1.2, 1.7], bounds: (0.0, 4.0) },
];

/// After this many steps in which no particle did better, the swarm is scattered.
const PATIENCE: usize = 30;

pub(super) struct Swarm {
    positions: Vec<Solution>,
    memories: Vec<Memory>,
    leader: Solution,
    idle_steps: usize,
}

struct Memory {
    velocity: Vec<f64>,
    best: Solution,
}

impl Swarm {
    pub fn new(context: &Context) -> Self {
        let leader = Solution::blank(context.n_keys);
        Self { positions: Vec::new(), memories: Vec::new(), leader, idle_steps: 0 }
    }
}

impl Metaheuristic for Swarm {
    fn step(&mut self, context: &mut Context, parameters: &[f64]) -> Result<f64, Stop> {
        let [particles, inertia, attraction] = unpack(parameters);
        let Self { positions, memories, leader, .. } = self;
        context.pool.best(leader);
        produce(context, positions, affordable(particles, context), |number, position, random| {
            if number == memories.len() {
                memories.push(Memory {
                    velocity: vec![0.0; position.len()],
                    best: Solution::blank(position.len()),
                });
            }
            let Memory { velocity, best } = &mut memories[number];
            if best.cost.is_infinite() {
                return random.fill(position);
            }
            for (((key, speed), own), lead) in
                position.iter_mut().zip(velocity).zip(&best.keys).zip(&leader.keys)
            {
                let pull = random.unit() * (own - *key) + random.unit() * (lead - *key);
                let moved = clamp(*key + inertia * *speed + attraction * pull);
                (*speed, *key) = (moved - *key, moved);
            }
        })?;
        self.idle_steps += 1;
        for (position, memory) in positions.iter().zip(memories.iter_mut()) {
            if position.cost < memory.best.cost {
                memory.best.assign(&position.keys, position.cost);
                self.idle_steps = 0;
            }
        }
        if self.idle_steps >= PATIENCE {
            memories.iter_mut().for_each(|memory| memory.best.cost = f64::INFINITY);
        }
        Ok(positions.iter().map(|position| position.cost).fold(f64::INFINITY, f64::min))
    }
}
