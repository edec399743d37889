//! The moves and local searches that the algorithms are built from.

mod blend;
mod descent;
mod mover;
mod moves;
mod nelder_mead;
mod shake;
mod sweep;

pub(crate) use blend::Blend;
pub(crate) use descent::{Descent, LocalSearch};
pub(crate) use mover::{Mover, Touched};
pub(crate) use moves::MOVES;
pub(crate) use shake::{shake, shake_once};
pub(crate) use sweep::{FAREY_INTERVALS, Sweep, farey_key};
