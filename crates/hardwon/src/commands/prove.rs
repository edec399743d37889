//! `hardwon prove`

use std::path::PathBuf;

use hardwon::{Home, Opening, Project, Revision, TaskSettings};
use hardwon_core::{Reply, Result};
use hardwon_propose::{Saved, read_reply};
use hardwon_speed::Scope;

use super::{Attestation, Context};
use crate::outcome::Outcome;

#[derive(clap::Args)]
pub struct Args {
    /// A patch against the project as it is now, or a reply with whole functions
    #[arg(required_unless_present = "rev", conflicts_with = "rev")]
    patch: Option<PathBuf>,
    /// Prove this git revision instead, as it would be merged into --base
    #[arg(long, requires = "base")]
    rev: Option<String>,
    /// The revision that the task, the harness and the tests come from
    #[arg(long, value_name = "REF", requires = "rev")]
    base: Option<String>,
    /// Admit any change but to tests, build scripts and the harness, whatever the task's scope
    #[arg(long)]
    any: bool,
    #[command(flatten)]
    attestation: Attestation,
}

pub fn run(
    Args { patch, rev, base, any, attestation }: Args,
    context: &Context,
) -> Result<Outcome> {
    let home = Home::from_environment()?;
    let revision = rev
        .as_ref()
        .zip(base)
        .map(|(rev, base)| Revision::check_out(&context.root, rev, &base, &home))
        .transpose()?;
    let mut project = match &revision {
        Some(revision) => {
            Project { root: context.root.canonicalize()?, ..Project::read(&revision.base(), home)? }
        }
        None => context.project()?,
    };
    if let (TaskSettings::Speed(settings), true) = (&mut project.file.task, any) {
        settings.scope = Scope::Any;
    }
    let given = patch.as_ref().map(|patch| read_reply(&context.input(patch))).transpose()?;
    let mut campaign = context.open(project, &Opening::Proof)?;
    let reply = match &revision {
        Some(revision) => {
            let (reply, kept) = revision.reply(&campaign)?;
            kept.iter().for_each(|path| {
                context.console.say(&format!("note: {path} is taken from the base"))
            });
            reply
        }
        None => given.unwrap_or_default(),
    };
    let name = rev.or(patch.map(|patch| patch.display().to_string())).unwrap_or_default();
    campaign.run.attempt(&mut Saved::given(
        &name,
        Reply { attested: attestation.reviewed_local_work, ..reply },
    ))?;
    super::confirm::conclude(campaign.run, context)
}
