//! Seeded generators of instances, in an easy and a hard class for each family.

use rand::seq::index;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use crate::api::{Distances, Knapsack, LinearModel, Metric, Scheduling, SetCover, Tsp};
use crate::linear::{Draft, DraftRow, DraftVariable};
use crate::{Family, Instance};

const AGENTS: usize = 5;

/// How badly simple rules do on an instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Independent profits, loose due dates, spread costs or evenly scattered cities.
    Easy,
    /// Profits that follow weights, tight due dates, nearly equal costs or clustered cities.
    Hard,
}

impl Family {
    /// A feasible instance with `n_keys` keys. The same arguments always give the same one.
    ///
    /// A linear model assigns jobs to five agents, so its keys are rounded down to a multiple of five.
    pub fn generate(self, class: Class, n_keys: usize, seed: u64) -> Instance {
        let (random, hard) = (&mut Random::seed_from_u64(seed), class == Class::Hard);
        match self {
            Self::Knapsack => Instance::Knapsack(knapsack(random, hard, n_keys)),
            Self::Scheduling => Instance::Scheduling(scheduling(random, hard, n_keys)),
            Self::SetCover => Instance::SetCover(set_cover(random, hard, n_keys)),
            Self::Tsp => Instance::Tsp(tsp(random, hard, n_keys)),
            Self::LinearModel => Instance::LinearModel(assignment(random, hard, n_keys / AGENTS)),
        }
    }
}

fn whole_numbers(random: &mut Random, count: usize, least: u64, most: u64) -> Vec<f64> {
    (0..count).map(|_| random.random_range(least..=most) as f64).collect()
}

/// Pisinger's uncorrelated and strongly correlated classes.
fn knapsack(random: &mut Random, hard: bool, items: usize) -> Knapsack {
    let weights = whole_numbers(random, items, 1, 1000);
    let profits = match hard {
        true => weights.iter().map(|weight| weight + 100.0).collect(),
        false => whole_numbers(random, items, 1, 1000),
    };
    let capacity = (weights.iter().sum::<f64>() * random.random_range(0.15..0.35)).ceil();
    Knapsack { weights, profits, capacity }
}

/// Potts and Van Wassenhove's scheme: a share of late jobs, and a range of due dates.
fn scheduling(random: &mut Random, hard: bool, jobs: usize) -> Scheduling {
    let (processing_times, weights) =
        (whole_numbers(random, jobs, 1, 100), whole_numbers(random, jobs, 1, 10));
    let (late, range) = if hard { (0.6, 0.4) } else { (0.4, 0.6) };
    let at = |share: f64| (processing_times.iter().sum::<f64>() * share) as u64;
    let due_dates =
        whole_numbers(random, jobs, at(1.0 - late - range / 2.0), at(1.0 - late + range / 2.0));
    Scheduling { processing_times, due_dates, weights }
}

/// Five subsets for each element, each of two to eight elements.
fn set_cover(random: &mut Random, hard: bool, count: usize) -> SetCover {
    let universe_size = (count / 5).max(count.min(12));
    let subset = |_| {
        let size = (random.random_range(2..=8_u32) as usize).min(universe_size);
        index::sample(random, universe_size, size).into_vec()
    };
    let mut subsets: Vec<Vec<usize>> = (0..count).map(subset).collect();
    for element in 0..universe_size {
        subsets[random.random_range(0..count as u64) as usize].push(element);
    }
    for subset in &mut subsets {
        subset.sort_unstable();
        subset.dedup();
    }
    let costs = whole_numbers(random, count, if hard { 80 } else { 1 }, 100);
    SetCover { subsets, costs, universe_size }
}

fn tsp(random: &mut Random, hard: bool, cities: usize) -> Tsp {
    const SIDE: f64 = 1_000_000.0;
    let mut scatter = |count| -> Vec<[f64; 2]> {
        (0..count).map(|_| [(); 2].map(|()| (random.random::<f64>() * SIDE).round())).collect()
    };
    let (mut coordinates, centres) = (scatter(cities), scatter(cities.div_ceil(20)));
    if hard {
        let shrink = 0.5 / (centres.len() as f64).sqrt();
        for (city, centre) in coordinates.iter_mut().zip(centres.iter().cycle()) {
            *city = [0, 1].map(|axis| (centre[axis] + shrink * city[axis]).round());
        }
    }
    Tsp {
        distances: Distances::from_coordinates(Metric::Rounded, &coordinates),
        coordinates: Some(coordinates),
    }
}

/// Generalized assignment with Chu and Beasley's ranges. Each agent has room for the jobs that use
/// least of it, and for 80% (hard) or all (easy) of an even share.
fn assignment(random: &mut Random, hard: bool, jobs: usize) -> LinearModel {
    let objective = whole_numbers(random, AGENTS * jobs, 10, 50);
    let uses = whole_numbers(random, AGENTS * jobs, 5, 25);
    let cell = |agent: usize, job: usize| agent * jobs + job;
    let variable = |index: usize| DraftVariable {
        name: format!("x_{}_{}", index / jobs, index % jobs),
        lower: Some(0.0),
        upper: Some(1.0),
        integer: true,
    };
    let once = |job| DraftRow {
        terms: (0..AGENTS).map(|agent| (cell(agent, job), 1.0)).collect(),
        lower: Some(1.0),
        upper: Some(1.0),
        ..DraftRow::default()
    };
    let capacity = |agent| {
        let terms: Vec<_> =
            (0..jobs).map(|job| (cell(agent, job), uses[cell(agent, job)])).collect();
        let is_lightest =
            |&job: &usize| (0..AGENTS).all(|other| uses[cell(other, job)] >= terms[job].1);
        let needed: f64 = (0..jobs).filter(is_lightest).map(|job| terms[job].1).sum();
        let share = terms.iter().map(|term| term.1).sum::<f64>() / AGENTS as f64;
        let upper = needed.max(if hard { 0.8 * share } else { share }).ceil();
        DraftRow { terms, upper: Some(upper), ..DraftRow::default() }
    };
    let draft = Draft {
        variables: (0..AGENTS * jobs).map(variable).collect(),
        rows: (0..jobs).map(once).chain((0..AGENTS).map(capacity)).collect(),
        objective,
        ..Draft::default()
    };
    draft.check().expect("its variables are binary, and its numbers small")
}
