//! The loop, the ledger and the evidence, driven with parts that run nothing.

mod budget;
mod confirmation;
mod evidence;
mod fake;
mod gate;
mod search;
