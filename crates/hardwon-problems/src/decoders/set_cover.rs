//! Covers the elements one by one with the subset that looks cheapest, at prices that keys bend.

use crate::api::{Keys, SetCover, sorted_by};
use hardwon_rko::knob;

/// The keys are read one by one.
pub const WANTS_ORDER: bool = false;

/// Each element's worth and best subsets, with scratch space.
#[derive(Clone)]
pub struct Prepared<'a> {
    instance: &'a SetCover,
    /// Elements, those that are dearest to cover first.
    elements: Vec<u32>,
    /// For each element, the subsets that are considered for it.
    candidates: Vec<Vec<u32>>,
    worths: Vec<f64>,
    /// The worth of each element that is still uncovered, else zero.
    open: Vec<f64>,
    covers: Vec<u32>,
}

/// Prices the elements, and shortlists subsets for each.
pub fn prepare(instance: &SetCover) -> Prepared<'_> {
    let SetCover { subsets, costs, universe_size } = instance;
    let mut candidates = vec![Vec::new(); *universe_size];
    for (subset, elements) in subsets.iter().enumerate() {
        elements.iter().for_each(|&element| candidates[element].push(subset as u32));
    }
    let share = |&subset: &u32| costs[subset as usize] / subsets[subset as usize].len() as f64;
    let mut worths: Vec<f64> = candidates.iter().map(|list| list.iter().map(share).reduce(f64::min).unwrap_or(0.0) + 1e-300).collect();
    let total = |worths: &[f64], subset: usize| subsets[subset].iter().map(|&element| worths[element]).sum::<f64>();
    // Two passes raise each worth until one of the element's subsets is paid for.
    for _ in 0..knob!("PASSES", 2.0) as usize {
        let ratios: Vec<f64> = (0..subsets.len()).map(|subset| costs[subset] / total(&worths, subset)).collect();
        for (worth, list) in worths.iter_mut().zip(&candidates) {
            *worth = *worth * list.iter().map(|&subset| ratios[subset as usize]).reduce(f64::min).unwrap_or(0.0) + 1e-300;
        }
    }
    let ratios: Vec<f64> = (0..subsets.len()).map(|subset| costs[subset] / total(&worths, subset)).collect();
    for list in &mut candidates {
        list.sort_by(|&a, &b| ratios[a as usize].total_cmp(&ratios[b as usize]));
        list.truncate(knob!("CAND", 6.0) as usize);
    }
    let elements = sorted_by(*universe_size, |element| -worths[element]);
    Prepared { instance, elements, candidates, open: worths.clone(), worths, covers: vec![0; *universe_size] }
}

/// Adds subsets until all is covered, then drops those that aren't needed.
pub fn decode(keys: Keys, prepared: &mut Prepared, out: &mut Vec<usize>) {
    let Prepared { instance: SetCover { subsets, costs, .. }, elements, candidates, worths, open, covers } = prepared;
    open.copy_from_slice(worths);
    covers.fill(0);
    for &element in elements.iter() {
        if covers[element as usize] > 0 {
            continue;
        }
        let (mut best, mut best_value) = (None, -1.0);
        for &subset in &candidates[element as usize] {
            let subset = subset as usize;
            let gain: f64 = subsets[subset].iter().map(|&element| open[element]).sum();
            let value = gain / (costs[subset] * (knob!("BASE", 0.5) + keys[subset]));
            if value > best_value {
                (best, best_value) = (Some(subset), value);
            }
        }
        if let Some(subset) = best {
            out.push(subset);
            for &element in &subsets[subset] {
                covers[element] += 1;
                open[element] = 0.0;
            }
        }
    }
    out.retain(|&subset| {
        let needed = subsets[subset].iter().any(|&element| covers[element] == 1);
        if !needed {
            subsets[subset].iter().for_each(|&element| covers[element] -= 1);
        }
        needed
    });
}
