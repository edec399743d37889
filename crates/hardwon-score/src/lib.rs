//! Score tasks: a higher score from the user's judge.
//!
//! [`Project::inspect`] checks a task against the project and the machine, and
//! [`Project::into_lab`] gives the [`Lab`] whose parts plug into the loop.

mod build;
mod judging;
mod lab;
mod policy;
mod project;
mod settings;
mod stages;

pub use lab::Lab;
pub use project::Project;
pub use settings::{Evaluator, ScoreSettings};
