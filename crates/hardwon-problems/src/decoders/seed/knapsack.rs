//! Packs the items in the order of their keys.

use crate::api::{Keys, Knapsack};

/// Has the engine keep the keys sorted.
pub const WANTS_ORDER: bool = true;

/// Takes each item that still fits.
pub fn decode(keys: Keys, instance: &Knapsack, out: &mut Vec<usize>) {
    let mut room = instance.limit();
    for item in keys.order().iter().map(|&item| item as usize) {
        if instance.weights[item] <= room {
            room -= instance.weights[item];
            out.push(item);
        }
    }
}
