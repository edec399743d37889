//! Syntax catalogs, edits and contracts.
//!
//! A [`Surface`] is the part of a project that proposals may change. It shows that part to a
//! proposer, turns changed files and loose functions into edits, and applies edits under the
//! contract. What differs between languages is behind one trait, with one entry for each.

mod catalog;
mod languages;
mod surface;
mod syntax;

pub use catalog::Body;
pub use surface::{FileBody, Rules, Snippet, Surface, Tripwire, globs};
