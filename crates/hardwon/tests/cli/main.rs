//! The `hardwon` program, as users run it, with real builds in a real sandbox.

mod api;
mod bad_candidates;
mod bad_tasks;
mod cargo;
mod crashes;
mod decoders;
mod fixture;
mod languages;
mod mcp;
mod pi;
mod processes;
mod providers;
mod review;
mod sandbox;
mod sealed;
mod search;
mod server;
mod workflow;
