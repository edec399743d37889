//! The loop that improves a program and keeps only the gains that it can prove.
//!
//! ```text
//! request ─► propose ─► admit ─► build ─► verify on public cases ─► shortlist
//!    ▲                                          │                       │ freeze one finalist
//!    └──────────── public feedback ─────────────┘                       ▼
//!                              apply ◄─ verdict ◄─ confirm on sealed cases, once
//! ```
//!
//! This crate knows no language, provider or problem. A caller brings a [`Task`] (an
//! [`EditPolicy`], a [`Compiler`], public [`Verifier`]s and a [`SealedVerifier`]) and a
//! [`Proposer`], and a [`Run`] drives them. `examples/own_parts.rs` is a whole program that does so.
//!
//! Types carry the custody rules. Each part is handed a [`Work`], which exists only while a
//! reservation on the [`Ledger`] is open. The sealed verifier is consumed by its one use. A
//! [`Request`] is built from the [`Search`] alone, which holds nothing sealed.

mod apply;
mod artifact;
mod calibration;
mod capture;
mod cost;
mod digest;
mod error;
mod evidence;
mod gate;
mod history;
mod ledger;
mod outcome;
mod path;
mod process_group;
mod proposal;
mod request;
mod run;
mod search;
mod snapshot;
pub mod stats;
mod task;
mod work;

pub use apply::{Applied, Direction, apply};
pub use artifact::Artifact;
pub use calibration::{Calibration, Finding};
pub use capture::Capture;
pub use cost::{Cost, unit};
pub use digest::Digest;
pub use error::{Context, Error, ErrorKind, Result};
pub use evidence::{
    Audit, Blobs, Charter, Event, Evidence, FORMAT, Glance, Journal, Lock, Observer, Phase, Record,
    State, audit,
};
pub use gate::{
    Arm, ArmResult, Contrast, Decision, Fault, Group, JobSample, Metric, Observation, Pair,
    PairKind, Plan, Sample, Side, SpeedPlan, Speedup, StudyInstance, StudyPlan, Terms, Trial,
    Verdict,
};
pub use history::History;
pub use ledger::{Ledger, Purpose, Totals};
pub use outcome::{Judged, Outcome, Reason, Rejection, Setback, clip};
pub use path::RelPath;
pub use process_group::ProcessGroup;
pub use proposal::{Edit, MAX_EDITS, Proposal, Reply};
pub use request::{Brief, CatalogEntry, Recollection, Request, SecondParent, SourceView};
pub use run::{Member, Run, Stop, Stopping};
pub use search::{
    Account, Attempt, BestOfN, Choice, Islands, Niche, Population, Refine, Review, Search, Strategy,
};
pub use snapshot::{Entry, FileKind, Snapshot};
pub use task::{
    Against, Challenge, Compiler, EditPolicy, Failure, Generation, JsonReader, Measurement,
    Proposer, Reader, Receipt, SealedVerifier, Task, Verifier,
};
pub use work::Work;
