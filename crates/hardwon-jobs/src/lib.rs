//! What every kind of task needs to run jobs: a sandbox that charges the ledger, a private place to
//! work, the user's commands and toolchains, and feedback that is safe to pass on.

mod allowance;
mod cases;
mod cluster;
mod command;
mod diagnostics;
mod input;
mod parallel;
mod post;
mod programs;
mod runner;
mod settings;
mod toolchain;
mod workspace;

pub use cases::{
    CaseFile, MAX_CASE_BYTES, MIN_SEALED_CASES, check_sealed, read_folder, refuse_copies,
};
pub use cluster::ClusterSettings;
pub use command::Command;
pub use diagnostics::{Diagnostics, compiler_errors, failure, last_words, without_excerpts};
pub use input::{one_or_more, read_limited};
pub use parallel::{cores, map_in_parallel};
pub use post::{Post, Resident};
pub use runner::{Host, Runner, sandbox_error};
pub use settings::{BackendChoice, SandboxSettings};
pub use toolchain::Toolchain;
pub use workspace::Workspace;

/// One mebibyte.
pub const MIB: u64 = 1 << 20;

/// Acts as the sandbox's launcher or as a node of a cluster, and exits, if the arguments ask for that.
pub fn serve_hidden_commands() {
    hardwon_sandbox::serve_hidden_commands();
    let mut arguments = std::env::args_os().skip(1);
    if let (Some(command), Some(folder)) = (arguments.next(), arguments.next())
        && command == cluster::node::COMMAND
    {
        cluster::node::main(folder.into());
    }
}
