//! Model-written decoders that won their campaigns, and where each is the default.
//!
//! They were evolved on instances of up to a few thousand keys. On other kinds some lose to the
//! general decoders, and their time or memory grows faster than the instance.

pub mod knapsack;
pub mod linear_model;
pub mod scheduling;
pub mod set_cover;
pub mod tsp;

use crate::Instance;
use crate::api::{Distances, Nearby};

const MOST_ITEMS: usize = 100_000;
const MOST_JOBS: usize = 500;
/// Among so few, the optimum is in reach of a decoder that leaves none out.
const FEW_SUBSETS: usize = 200;
/// Elements times subsets. The decoder may keep a bit for each.
const MOST_CELLS: usize = 500_000_000;
const MOST_CITIES: usize = 30_000;
/// Up to this size, insertion has time to find better ways between clusters.
const FEW_CITIES: usize = 500;

/// Whether the evolved decoder was measured to do better on instances like this one.
pub(crate) fn suits(instance: &Instance) -> bool {
    let n_keys = instance.n_keys();
    match instance {
        Instance::Knapsack(_) => n_keys <= MOST_ITEMS,
        Instance::Scheduling(_) => n_keys <= MOST_JOBS,
        Instance::SetCover(cover) => {
            n_keys > FEW_SUBSETS
                && n_keys.saturating_mul(cover.universe_size) <= MOST_CELLS
                && cover.costs.iter().any(|&cost| cost != cover.costs[0])
        }
        Instance::Tsp(cities) => {
            (1..=MOST_CITIES).contains(&n_keys)
                && is_symmetric(&cities.distances)
                && (n_keys > FEW_CITIES || is_one_cluster(&cities.distances))
        }
        Instance::LinearModel(_) => false,
    }
}

fn is_symmetric(distances: &Distances) -> bool {
    let both_ways = |a| (0..a).all(|b| distances.get(a, b) == distances.get(b, a));
    distances.metric().is_some() || (0..distances.cities()).all(both_ways)
}

/// Whether the edges that the decoder builds with join all cities.
fn is_one_cluster(distances: &Distances) -> bool {
    let mut clusters: Vec<u32> = (0..distances.cities() as u32).collect();
    let cities = clusters.clone();
    let (nearby, mut found) = (Nearby::new(distances, &cities), Vec::new());
    for city in 0..cities.len() {
        nearby.nearest(city, tsp::GREEDY, &mut found);
        for &(_, other) in &found {
            let (own, theirs) = (clusters[city], clusters[other as usize]);
            if own != theirs {
                clusters.iter_mut().filter(|at| **at == theirs).for_each(|at| *at = own);
            }
        }
    }
    clusters.iter().all(|&cluster| cluster == clusters[0])
}
