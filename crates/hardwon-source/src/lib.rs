//! Syntax catalogs, edits and contracts.
//!
//! A [`Surface`] is the part of a project that proposals may change. It shows that part to a
//! proposer, turns changed files and loose functions into edits, and applies edits under the
//! contract. A [`PureFile`] does the same for one file that is replaced whole. What differs between
//! languages is behind one trait, with one entry for each.

mod blocks;
mod catalog;
mod editable;
mod languages;
mod layout;
mod outline;
mod patterns;
mod pure_file;
mod surface;
mod syntax;

pub use blocks::Blocks;
pub use catalog::Body;
pub use editable::{Editable, Snippet};
pub use languages::language_name;
pub use patterns::globs;
pub use pure_file::PureFile;
pub use surface::{FileBody, HARNESS_FOLDER, Rules, Scope, Signature, Surface, Tripwire, is_test};
