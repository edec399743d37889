//! Covers the elements one by one with the subset that looks cheapest, at prices that keys bend.

use crate::api::{Keys, SetCover, sorted_by};

/// The keys are read one by one.
pub const WANTS_ORDER: bool = false;

/// The subsets considered for each element.
const SHORTLIST: usize = 8;
/// A subset's cost is multiplied by its key plus this.
const LEAST_FACTOR: f64 = 0.3;
/// Keeps the elements of free subsets from being worth nothing.
const LEAST_WORTH: f64 = 1e-200;

/// Each element's worth and best subsets, with scratch space.
#[derive(Clone)]
pub struct Prepared<'a> {
    instance: &'a SetCover,
    /// The elements, those that are dearest to cover first.
    elements: Vec<u32>,
    shortlists: Vec<Vec<u32>>,
    worths: Vec<f64>,
    /// The worth of each element that is still uncovered, else zero.
    open: Vec<f64>,
    /// How many chosen subsets hold each element.
    covers: Vec<u32>,
}

/// Prices the elements, and shortlists subsets for each.
pub fn prepare(instance: &SetCover) -> Prepared<'_> {
    let SetCover { subsets, costs, universe_size } = instance;
    let mut shortlists = vec![Vec::new(); *universe_size];
    for (subset, elements) in subsets.iter().enumerate() {
        elements.iter().for_each(|&element| shortlists[element].push(subset as u32));
    }
    let prices_at = |worths: &[f64]| -> Vec<f64> {
        let worth_of =
            |elements: &[usize]| elements.iter().map(|&element| worths[element]).sum::<f64>();
        subsets.iter().zip(costs).map(|(elements, cost)| cost / worth_of(elements)).collect()
    };
    // Each of two passes scales an element's worth to where its cheapest subset just pays its way.
    let mut worths = vec![1.0; *universe_size];
    for _ in 0..2 {
        let prices = prices_at(&worths);
        for (worth, list) in worths.iter_mut().zip(&shortlists) {
            let cheapest = list.iter().map(|&subset| prices[subset as usize]).reduce(f64::min);
            *worth = (*worth * cheapest.unwrap_or(0.0)).max(LEAST_WORTH);
        }
    }
    let prices = prices_at(&worths);
    for list in &mut shortlists {
        list.sort_by(|&a, &b| prices[a as usize].total_cmp(&prices[b as usize]));
        list.truncate(SHORTLIST);
    }
    let elements = sorted_by(*universe_size, |element| -worths[element]);
    Prepared {
        instance,
        elements,
        shortlists,
        open: worths.clone(),
        worths,
        covers: vec![0; *universe_size],
    }
}

/// Adds subsets until all is covered, then drops those that aren't needed, the dearest first.
pub fn decode(keys: Keys, prepared: &mut Prepared, out: &mut Vec<usize>) {
    let Prepared {
        instance: SetCover { subsets, costs, .. },
        elements,
        shortlists,
        worths,
        open,
        covers,
    } = prepared;
    open.copy_from_slice(worths);
    covers.fill(0);
    let mut add = |subset: usize, open: &mut [f64]| {
        out.push(subset);
        for &element in &subsets[subset] {
            covers[element] += 1;
            open[element] = 0.0;
        }
    };

    // A key very near zero forces its subset in, so that no cover is out of reach.
    let forcing = 1.0 / keys.len() as f64;
    for subset in (0..keys.len()).filter(|&subset| keys[subset] < forcing) {
        add(subset, open);
    }
    for element in elements.iter().map(|&element| element as usize) {
        if open[element] == 0.0 {
            continue;
        }
        let (mut best, mut best_value) = (None, -1.0);
        for subset in shortlists[element].iter().map(|&subset| subset as usize) {
            let gain: f64 = subsets[subset].iter().map(|&element| open[element]).sum();
            let value = gain / (costs[subset] * (LEAST_FACTOR + keys[subset]));
            if value > best_value {
                (best, best_value) = (Some(subset), value);
            }
        }
        best.into_iter().for_each(|subset| add(subset, open));
    }

    // Few subsets are spare, so only those are sorted.
    let is_needed =
        |subset: usize, covers: &[u32]| subsets[subset].iter().any(|&element| covers[element] == 1);
    let mut needed = 0;
    for place in 0..out.len() {
        if is_needed(out[place], covers) {
            out.swap(place, needed);
            needed += 1;
        }
    }
    let spare = needed..out.len();
    out[needed..].sort_unstable_by(|&a, &b| costs[b].total_cmp(&costs[a]));
    for place in spare {
        if is_needed(out[place], covers) {
            out[needed] = out[place];
            needed += 1;
        } else {
            subsets[out[place]].iter().for_each(|&element| covers[element] -= 1);
        }
    }
    out.truncate(needed);
}
