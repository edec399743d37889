//! `hardwon replay`

use std::path::PathBuf;

use hardwon_core::{Error, ErrorKind, Result};
use hardwon_decoders::Bundle;
use serde_json::json;

use super::{Context, solve};
use crate::outcome::Outcome;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Args {
    /// A folder that `export` wrote
    dir: PathBuf,
    /// An instance of its problem, of any size
    instance: PathBuf,
    /// Refuse any other runtime than the recorded one
    #[arg(long)]
    exact: bool,
    #[command(flatten)]
    options: solve::Options,
}

pub fn run(Args { dir, instance, exact, options }: Args, context: &Context) -> Result<Outcome> {
    let bundle = Bundle::open(&context.input(&dir))?;
    let (manifest, solver) = (&bundle.manifest, bundle.solver()?);
    let runtime = json!({ "hardwon": hardwon::program_identity(&std::env::current_exe()?)?, "toolchain": solver.versions() });
    let differing: Vec<String> = ["hardwon", "toolchain"]
        .into_iter()
        .filter(|&part| runtime[part] != manifest.runtime[part])
        .map(|part| format!("{part} was {}, and is {}", manifest.runtime[part], runtime[part]))
        .collect();
    let comparison = match differing.is_empty() {
        true => "the runtime is the recorded one".to_owned(),
        false => format!("the runtime is not the recorded one: {}", differing.join("; ")),
    };
    if exact && !differing.is_empty() {
        return Err(Error::new(ErrorKind::Refused, comparison)
            .remedy("Install what was recorded, or leave out --exact."));
    }
    context.console.say(&format!(
        "The {} decoder {} matches its hashes, and {comparison}",
        manifest.status,
        manifest.candidate.short()
    ));
    let mut outcome = solve::in_sandbox(solver, &instance, &options, context)?;
    outcome.json["candidate"] = json!(manifest.candidate);
    outcome.json["status"] = json!(manifest.status);
    outcome.json["runtime_is_recorded"] = differing.is_empty().into();
    Ok(outcome)
}
