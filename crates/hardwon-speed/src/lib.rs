//! Speed tasks: the same answers in less time.
//!
//! [`Project::inspect`] checks a task against the project and the machine, and
//! [`Project::into_lab`] gives the [`Lab`] whose parts plug into the loop.

mod bout;
mod build;
mod cases;
mod lab;
mod policy;
mod project;
mod sealed;
mod settings;
mod stages;
mod trees;

pub use lab::Lab;
pub use project::Project;
pub use settings::{Mode, Scope, SpeedSettings};
