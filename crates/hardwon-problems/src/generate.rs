//! Seeded generators of instances, in an easy and a hard class for each family.

use rand::seq::index;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use crate::api::{Distances, Knapsack, Metric, Scheduling, SetCover, Tsp};
use crate::{Family, Instance};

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
    pub fn generate(self, class: Class, n_keys: usize, seed: u64) -> Instance {
        let (random, hard) = (&mut Random::seed_from_u64(seed), class == Class::Hard);
        match self {
            Self::Knapsack => Instance::Knapsack(knapsack(random, hard, n_keys)),
            Self::Scheduling => Instance::Scheduling(scheduling(random, hard, n_keys)),
            Self::SetCover => Instance::SetCover(set_cover(random, hard, n_keys)),
            Self::Tsp => Instance::Tsp(tsp(random, hard, n_keys)),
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
