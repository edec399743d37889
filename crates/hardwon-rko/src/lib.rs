//! Search the unit cube for keys that minimise a function.
//!
//! The caller turns a vector of keys in `[0, 1)` into a solution and returns its cost; the engine
//! knows nothing else of the problem. It touches no files and starts no processes.
//!
//! ```
//! use hardwon_rko::{Keys, Search};
//!
//! // Put twenty numbers in order: the cost is how far each stands from its place.
//! let outcome = Search::new(20).evaluations(100_000).target(0.0).minimize(hardwon_rko::ordered(
//!     |keys: Keys| {
//!         let places = keys.order().iter().enumerate();
//!         places.map(|(place, &item)| place.abs_diff(item as usize) as f64).sum()
//!     },
//! ))?;
//! assert_eq!(outcome.cost, 0.0);
//! # Ok::<(), hardwon_rko::Error>(())
//! ```

mod algorithms;
mod context;
mod driver;
mod keys;
mod learning;
mod meter;
mod objective;
mod operators;
mod order;
mod outcome;
mod point;
mod pool;
mod portfolio;
mod random;
mod search;
mod walk;

pub use algorithms::Algorithm;
pub use learning::{Adaptation, Parameter};
pub use objective::{Batch, Keys, Objective, batched, ordered};
pub use outcome::{Effort, Error, Failure, Fault, Outcome, Progress, StopReason};
pub use search::Search;
