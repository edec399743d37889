//! Visits the cities in the order of their keys.

use crate::api::{Keys, Tsp};

/// Has the engine keep the keys sorted.
pub const WANTS_ORDER: bool = true;

/// Lists the cities by rising key.
pub fn decode(keys: Keys, _instance: &Tsp, out: &mut Vec<usize>) {
    out.extend(keys.order().iter().map(|&city| city as usize));
}
