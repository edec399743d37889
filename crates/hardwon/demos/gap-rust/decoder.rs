//! Each job's key names its agent.

use crate::api::Keys;
use crate::problem::Instance;

pub fn decode(keys: Keys, instance: &Instance, out: &mut Vec<usize>) {
    out.extend(keys.iter().map(|key| (key * instance.capacities.len() as f64) as usize));
}
