//! Maps each key onto its variable's domain.

use crate::api::{Keys, LinearModel};

/// Gives a value for every variable. A fixed one has no key.
pub fn decode(keys: Keys, model: &LinearModel, out: &mut Vec<f64>) {
    out.extend(model.variables.iter().map(|variable| variable.lower));
    for (&index, &key) in model.free.iter().zip(keys.iter()) {
        out[index] = model.variables[index].at(key);
    }
}
