//! The decoders that both engines are given.

use std::error::Error;
use std::path::Path;

use hardwon_problems::api::Keys;
use hardwon_problems::api::Knapsack;
use hardwon_problems::{BuiltIn, Family, Instance};

/// What a unit over a capacity costs.
const PENALTY: f64 = 100_000.0;

pub type Cost = Box<dyn FnMut(Keys) -> f64>;

/// The number of keys and the cost function for a file. `decoder` is `threshold`, `assignment`,
/// or the name of a family, which stands for its plain sorting decoder.
pub fn load(decoder: &str, path: &Path, index: usize) -> Result<(usize, Cost), Box<dyn Error>> {
    if decoder == "assignment" {
        return assignment(&std::fs::read_to_string(path)?);
    }
    let family = if decoder == "threshold" { Family::Knapsack } else { decoder.parse()? };
    let instance: &Instance = Box::leak(Box::new(family.read(path)?.swap_remove(index - 1)));
    if let (Instance::Knapsack(items), "threshold") = (instance, decoder) {
        return Ok((instance.n_keys(), Box::new(|keys| threshold(items, &keys))));
    }
    let mut decoding = BuiltIn::Seed.prepare(instance).decoding();
    let cost = move |keys: Keys| {
        decoding
            .solution(keys)
            .map_or(f64::NAN, |(_, score)| instance.sense().orient(score.objective))
    };
    Ok((instance.n_keys(), Box::new(cost)))
}

/// Packs each item whose key is above one half.
fn threshold(items: &Knapsack, keys: &[f64]) -> f64 {
    let (mut profit, mut weight) = (0.0, 0.0);
    for ((&key, item_profit), item_weight) in keys.iter().zip(&items.profits).zip(&items.weights) {
        let packed = f64::from(key > 0.5);
        profit += packed * item_profit;
        weight += packed * item_weight;
    }
    PENALTY * (weight - items.capacity).max(0.0) - profit
}

/// Generalized assignment from an OR-Library file: a job's key names its agent.
fn assignment(text: &str) -> Result<(usize, Cost), Box<dyn Error>> {
    let numbers = text.split_whitespace().map(str::parse).collect::<Result<Vec<f64>, _>>()?;
    let (agents, jobs) = (numbers[0] as usize, numbers[1] as usize);
    let mut loads = vec![0.0; agents];
    let cost = move |keys: Keys| {
        let (costs, rest) = numbers[2..].split_at(agents * jobs);
        let (uses, capacities) = rest.split_at(agents * jobs);
        let mut total = 0.0;
        loads.fill(0.0);
        for (job, key) in keys.iter().enumerate() {
            let agent = ((key * agents as f64) as usize).min(agents - 1);
            total += costs[agent * jobs + job];
            loads[agent] += uses[agent * jobs + job];
        }
        total
            + PENALTY
                * loads
                    .iter()
                    .zip(capacities)
                    .map(|(load, capacity)| (load - capacity).max(0.0))
                    .sum::<f64>()
    };
    Ok((jobs, Box::new(cost)))
}
