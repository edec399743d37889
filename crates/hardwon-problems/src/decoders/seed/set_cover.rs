//! Adds subsets in the order of their keys, then drops those that aren't needed.

use crate::api::{Keys, SetCover};

/// Has the engine keep the keys sorted.
pub const WANTS_ORDER: bool = true;

/// Takes each subset that covers something new, and prunes from the last taken to the first.
pub fn decode(keys: Keys, instance: &SetCover, out: &mut Vec<usize>) {
    let mut covers = vec![0_u32; instance.universe_size];
    let mut uncovered = instance.universe_size;
    for subset in keys.order().iter().map(|&subset| subset as usize) {
        if uncovered == 0 {
            break;
        }
        let elements = &instance.subsets[subset];
        if elements.iter().any(|&element| covers[element] == 0) {
            out.push(subset);
            for &element in elements {
                uncovered -= usize::from(covers[element] == 0);
                covers[element] += 1;
            }
        }
    }
    out.reverse();
    out.retain(|&subset| {
        let elements = &instance.subsets[subset];
        let needed = elements.iter().any(|&element| covers[element] == 1);
        if !needed {
            elements.iter().for_each(|&element| covers[element] -= 1);
        }
        needed
    });
}
