//! `hardwon prove`

use std::path::PathBuf;

use hardwon::Opening;
use hardwon_core::{Reply, Result};
use hardwon_propose::{Saved, read_reply};

use super::{Attestation, Context};
use crate::outcome::Outcome;

#[derive(clap::Args)]
pub struct Args {
    /// A patch against the project as it is now, or a reply with whole functions
    patch: PathBuf,
    #[command(flatten)]
    attestation: Attestation,
}

pub fn run(Args { patch, attestation }: Args, context: &Context) -> Result<Outcome> {
    let project = context.project()?;
    let mut change = Saved::given(
        &patch.display().to_string(),
        Reply { attested: attestation.reviewed_local_work, ..read_reply(&context.input(&patch))? },
    );
    let mut run = context.open(project, &Opening::Proof)?.run;
    run.attempt(&mut change)?;
    super::confirm::conclude(run, context)
}
