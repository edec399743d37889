//! What the engine learns while it searches: temperatures, moves, keys and parameters.

mod bandit;
mod cooling;
mod key_memory;
mod thermostat;
mod tuner;

pub(crate) use bandit::Bandit;
pub(crate) use cooling::Cooling;
pub(crate) use key_memory::KeyMemory;
pub(crate) use thermostat::Thermostat;
pub(crate) use tuner::Tuner;
pub use tuner::{Adaptation, Parameter};
