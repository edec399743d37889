//! All that a Rust decoder sees: its keys and the typed instances. It uses only `std`.
//!
//! A decoder is one file that starts with `use crate::api::…` and defines
//!
//! ```text
//! pub fn decode(keys: Keys, instance: &Knapsack, out: &mut Vec<usize>)
//! ```
//!
//! `out` arrives empty and keeps its capacity between calls. For a [`LinearModel`] it is a
//! `Vec<f64>`. Two more items are optional:
//!
//! - `pub fn prepare(instance: &Knapsack) -> T` runs once, and `decode` then takes `&T` or
//!   `&mut T` in place of the instance. Scratch space may live there, but no call may depend on
//!   an earlier one.
//! - `pub const WANTS_ORDER: bool = true;` has the engine keep [`Keys::order`] up to date.

mod families;
mod linear;

pub use families::*;
pub use linear::*;
