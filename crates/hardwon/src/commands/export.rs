//! `hardwon export`

use std::path::PathBuf;

use hardwon_core::Result;
use hardwon_decoders::Bundle;
use serde_json::json;

use super::{Context, quoted};
use crate::outcome::{Exit, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// A shortlisted candidate's hash, or `best`, or `baseline`
    hash: String,
    /// A new folder for the bundle
    dir: PathBuf,
}

pub fn run(Args { hash, dir }: Args, context: &Context) -> Result<Outcome> {
    let manifest = Bundle::export(&context.run_folder()?, &hash, &dir)?;
    let text = format!(
        "Wrote the {} decoder {} to {}\nNext: {}",
        manifest.status,
        manifest.candidate.short(),
        dir.display(),
        context.command_for(None, &format!("replay {} INSTANCE", quoted(&dir)))
    );
    let mut json = json!(manifest);
    json["bundle"] = std::path::absolute(&dir)?.display().to_string().into();
    Ok(Outcome { json, text, exit: Exit::Done })
}
