//! Problem families for random-key search: knapsack, single-machine tardiness, set cover, TSP and
//! [`linear`] models.
//!
//! Each of the first four has readers, generators, trusted scoring, a constructive baseline, an exact
//! reference for small sizes, a plain seed decoder and a good default decoder.
//!
//! ```
//! use hardwon_problems::{BuiltIn, Decisions, Family, solve};
//! use hardwon_rko::Search;
//!
//! let instance = Family::Knapsack.parse(b"3 10\n6 5\n5 5\n8 7\n")?.remove(0);
//! let search = Search::new(instance.n_keys()).evaluations(1_000);
//! let solved = solve(&instance, BuiltIn::Default, search, 1, None)?;
//! assert_eq!((solved.score.objective, solved.solution), (11.0, Decisions::Indices(vec![0, 1])));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod api;
pub mod decoders;
mod families;
mod family;
mod generate;
mod instance;
pub mod linear;
mod read;
mod score;
mod solve;

pub use decoders::BuiltIn;
pub use family::{Family, Sense, UnknownFamily};
pub use generate::Class;
pub use instance::{Instance, Reference};
pub use read::{LARGEST_FILE, ReadError};
pub use score::{Malformed, Score, Scorer};
pub use solve::{Decisions, Decoding, SolveError, Solved, solve, solve_with};

/// The text of [`api`]. With `mod api;` beside it, `rustc` builds a decoder with no other input.
pub const API_SOURCE: &str = concat!(
    "pub use families::*;\npub use linear::*;\nmod families {\n",
    include_str!("api/families.rs"),
    "}\nmod linear {\n",
    include_str!("api/linear.rs"),
    "}\n"
);
