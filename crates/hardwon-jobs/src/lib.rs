//! What every kind of task needs to run jobs: a sandbox that charges the ledger, a private place to
//! work, the user's commands and toolchains, and feedback that is safe to pass on.

mod cases;
mod command;
mod diagnostics;
mod input;
mod parallel;
mod runner;
mod settings;
mod toolchain;
mod workspace;

pub use cases::{
    CaseFile, MAX_CASE_BYTES, MIN_SEALED_CASES, check_sealed, read_folder, refuse_copies,
};
pub use command::Command;
pub use diagnostics::{Diagnostics, compiler_errors, failure, last_words, without_excerpts};
pub use input::{one_or_more, read_limited};
pub use parallel::{cores, map_in_parallel};
pub use runner::{Host, Runner, sandbox_error};
pub use settings::{BackendChoice, SandboxSettings};
pub use toolchain::Toolchain;
pub use workspace::Workspace;

/// One mebibyte.
pub const MIB: u64 = 1 << 20;
