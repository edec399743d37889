//! Linear models: checking a draft, trusted scoring and repair, and the search for an assignment.
//!
//! ```
//! use hardwon_problems::{BuiltIn, Decisions, Family, solve};
//! use hardwon_rko::Search;
//!
//! let text = "Maximize\n 3 x + 2 y\nSubject To\n x + y <= 4\nBounds\n x <= 3\nGeneral\n x y\nEnd";
//! let model = Family::LinearModel.parse(text.as_bytes())?.remove(0);
//! let solved = solve(&model, BuiltIn::Default, Search::new(2).evaluations(500), 1, None)?;
//! assert_eq!(solved.solution, Decisions::Values(vec![3.0, 1.0]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod draft;
mod fields;
mod implied;
mod repair;
mod scorer;
mod search;

pub use draft::{Draft, DraftRow, DraftVariable, MOST_NON_ZEROS};
pub use fields::{Field, fields};
pub use repair::{DEFAULT_SWEEPS, MOST_SWEEPS};
pub use scorer::ModelScorer;
pub(crate) use search::worst_cost;
pub use search::{Assignment, Effort, ModelSolved, construct, construct_with};
