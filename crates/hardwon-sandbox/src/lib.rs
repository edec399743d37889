//! Runs one job under limits and says how it ended.
//!
//! A [`Job`] is plain data. A [`Sandbox`] hands it to a launcher, inside bubblewrap where that
//! works or in a container. The launcher confines the job with Landlock, seccomp and resource limits, watches its
//! whole process tree from outside, and sends back a [`Receipt`].
//!
//! The launcher is the calling program itself, so that program's `main` must begin with
//! [`serve_hidden_commands`].

mod bubblewrap;
mod captured;
mod enclosure;
mod error;
mod identity;
mod job;
mod launcher;
mod podman;
mod probe;
mod qualify;
mod remove;
mod resident;
mod sandbox;
mod station;
mod view;
mod wire;

pub use captured::Captured;
pub use enclosure::find_program;
pub use error::Error;
pub use job::{Ending, Job, Limit, Limits, Receipt, Usage};
pub use podman::Image;
pub use qualify::Qualification;
pub use remove::remove_tree;
pub use resident::Resident;
pub use sandbox::{Backend, Config, Sandbox};

/// Acts as the launcher or a qualification probe, and exits, if the arguments ask for one.
pub fn serve_hidden_commands() {
    let mut arguments = std::env::args_os().skip(1);
    match arguments.next() {
        Some(first) if first == launcher::COMMAND => launcher::main(arguments.next().is_some()),
        Some(first) if first == probe::COMMAND => probe::main(arguments),
        _ => {}
    }
}
