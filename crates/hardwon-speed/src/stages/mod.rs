//! The public stages, in the order in which a candidate climbs them: tests, screen, reach.

mod advice;
mod profile;
mod project_tests;
mod reach;
mod screen;
mod workload;

pub(crate) use project_tests::Tests;
pub(crate) use reach::{Reach, Reached};
pub(crate) use screen::{MIN_FURTHER_SPEEDUP, Screen};
pub(crate) use workload::Workload;
