//! The `hardwon` program, as users run it, with real builds in a real sandbox.

mod api;
mod bad_candidates;
mod bad_tasks;
mod cargo;
mod cluster;
mod decoders;
mod faults;
mod fixture;
mod formats;
mod languages;
mod mcp;
mod pi;
mod podman;
mod processes;
mod providers;
mod reports;
mod repositories;
mod review;
mod sandbox;
mod sealed;
mod search;
mod server;
mod tutorials;
mod workflow;
