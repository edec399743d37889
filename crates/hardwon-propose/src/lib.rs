//! Ways to get proposals, and the one reader for all their replies.
//!
//! A proposer here is given a [`Request`](hardwon_core::Request) and nothing else, so it has no
//! way to name a sealed case.

mod api;
mod command;
mod failure;
mod model;
mod pi;
mod process;
mod prompt;
mod reply;
mod saved;
mod settings;
mod tune;

pub use api::{Api, ApiSettings, Key, Provider};
pub use command::{CommandSettings, Program};
pub use model::Price;
pub use pi::{Pi, PiSettings, write_profile};
pub use prompt::{Prompt, fenced};
pub use reply::{ReplyReader, code_blocks};
pub use saved::{Saved, given_reply, read_reply, reply_files};
pub use settings::{Places, ProposerSettings};
pub use tune::Tune;
