//! Decoder tasks: better solutions from the same engine in the same time.
//!
//! A [`Project`] is a task as the user's files give it. Its [`Lab`] supplies the loop's parts: a
//! candidate is checked on the ends of the key range, compared with its parent on the public panel,
//! and confirmed in a locked study. A [`Solver`] runs one decoder on one instance, and a [`Bundle`]
//! carries one with its evidence.
//!
//! Decoders run only under the worker, in the sandbox. The worker is the calling program itself, so
//! that program's `main` must begin with [`serve_hidden_commands`].

mod bench;
mod brief;
mod bundle;
mod compile;
mod corpus;
mod grid;
#[path = "../guest/interface.rs"]
mod interface;
mod kit;
mod lab;
mod project;
mod settings;
mod solver;
mod stages;
mod worker;

use hardwon_problems::api;

pub use bundle::{Bundle, Manifest, Standing};
pub use kit::Problem;
pub use lab::Lab;
pub use project::Project;
pub use settings::{Arms, DecoderSettings, Engine, Feasibility, Preset, Seeds};
pub use solver::{Query, Solution, Solver};
pub use worker::order::Found;
pub use worker::serve_hidden_commands;
