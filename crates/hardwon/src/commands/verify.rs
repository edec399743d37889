//! `hardwon verify`

use std::path::PathBuf;

use hardwon_core::{Audit, Evidence, Result, audit};
use serde_json::json;

use super::{Context, create_new};
use crate::outcome::{Exit, Outcome};
use crate::summary;

#[derive(clap::Args)]
pub struct Args {
    /// Also write the evidence to a new file, as JSON Lines with nothing sealed in it
    #[arg(long, value_name = "FILE")]
    export: Option<PathBuf>,
}

pub fn run(Args { export }: Args, context: &Context) -> Result<Outcome> {
    let folder = context.run_folder()?;
    let Audit { state, files } = audit(&folder)?;
    let mut text = format!(
        "The evidence is intact: {} records and {files} files match their hashes",
        state.events
    );
    if let Some(verdict) = &state.verdict {
        text += &format!(
            ", and the verdict follows from {} sealed samples\n{}",
            state.samples.len(),
            summary::verdict(verdict, &state.charter)
        );
    }
    if let Some(path) = export {
        Evidence::open(&folder)?.export(create_new(&path, "--export")?)?;
        text += &format!("\nWrote {}", path.display());
    }
    let json = json!({
        "intact": true,
        "records": state.events,
        "files": files,
        "last_record": state.head,
        "state": state.phase,
        "verdict": state.verdict.map(|verdict| verdict.verdict),
        "run": folder.display().to_string(),
    });
    Ok(Outcome { json, text, exit: Exit::Done })
}
