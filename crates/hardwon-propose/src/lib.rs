//! Ways to get proposals, and the one reader for all their replies.
//!
//! A proposer here is given a [`Request`](hardwon_core::Request) and nothing else, so it has no
//! way to name a sealed case.

mod api;
mod prompt;
mod reply;
mod saved;

pub use api::{Api, ApiSettings, Price, Provider};
pub use prompt::Prompt;
pub use reply::ReplyReader;
pub use saved::{Saved, read_reply, reply_files};
