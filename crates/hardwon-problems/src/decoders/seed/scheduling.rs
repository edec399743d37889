//! Runs the jobs in the order of their keys.

use crate::api::{Keys, Scheduling};

/// Has the engine keep the keys sorted.
pub const WANTS_ORDER: bool = true;

/// Lists the jobs by rising key.
pub fn decode(keys: Keys, _instance: &Scheduling, out: &mut Vec<usize>) {
    out.extend(keys.order().iter().map(|&job| job as usize));
}
