//! Reads a task and wires hardwon's parts together. It decides nothing about a candidate.
//!
//! A [`Project`] is a folder with a `hardwon.toml`. [`Project::open`] gives a [`Campaign`], whose
//! [`Run`](hardwon_core::Run) is the loop. Runs, consent and history are kept in a [`Home`].

mod config;
mod consent;
mod examples;
mod home;
mod kind;
pub mod openevolve;
mod preparation;
mod project;
mod revision;
mod searching;

pub use config::{BudgetSettings, TASK_FILE, TaskFile, TaskSettings};
pub use consent::Consent;
pub use examples::{Example, write_new};
pub use home::Home;
pub use project::{Campaign, Opening, Project, program_identity};
pub use revision::Revision;
pub use searching::{SearchSettings, StrategyChoice, Team};
