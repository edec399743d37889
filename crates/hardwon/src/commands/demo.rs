//! `hardwon demo`

use hardwon::{Example, Home, Opening};
use hardwon_core::{Digest, Result};
use hardwon_propose::{ProposerSettings, Saved, reply_files};

use super::Context;
use crate::outcome::Outcome;

#[derive(clap::Args)]
pub struct Args {
    /// Which kind of task to show
    #[arg(value_enum, default_value_t = Kind::Speed)]
    kind: Kind,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    /// Make a Rust program faster
    Speed,
    /// Evolve a decoder for the knapsack problem
    Decoder,
}

pub fn run(Args { kind }: Args, context: &Context) -> Result<Outcome> {
    let example = match kind {
        Kind::Speed => Example::named("rust")?,
        Kind::Decoder => Example::decoder_demo(),
    };
    let root = Home::from_environment()?.path().join("demo").join(&Digest::random().short()[..6]);
    example.write_to(&root)?;
    context.console.say(&format!(
        "The demo's proposals are scripted, and no model is called. Everything else is real.\nIts project is in {}\n",
        root.display()
    ));
    let context = &Context { root, ..context.clone() };
    let project = context.project()?;
    let Some(ProposerSettings::Files { dir, .. }) = project.file.proposers.first() else {
        unreachable!("each demo has scripted replies");
    };
    let mut script = Saved::files("the script", reply_files(&project.root.join(dir))?);
    let mut run = context.open(project, &Opening::Proof)?.run;
    run.search(&mut script)?;
    let mut outcome = super::confirm::conclude(run, context)?;
    outcome.json["proposals_are"] = "scripted".into();
    outcome.json["project"] = context.root.display().to_string().into();
    Ok(outcome)
}
