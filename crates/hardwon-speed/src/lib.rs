//! Speed tasks: the same answers in less time.
//!
//! [`Project::inspect`] checks a task against the project and the machine, and
//! [`Project::into_lab`] gives the [`Lab`] whose parts plug into the loop.

mod bout;
mod build;
mod cases;
mod commands;
mod ecosystems;
mod lab;
mod policy;
mod project;
pub mod scaffold;
mod sealed;
mod settings;
mod stages;
mod trees;

pub use hardwon_source::Scope;
pub use lab::Lab;
pub use project::{Origin, Project};
pub use settings::{CompilerChoice, Mode, SpeedSettings};
