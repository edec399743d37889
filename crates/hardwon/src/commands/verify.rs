//! `hardwon verify`

use std::fs::File;
use std::io::BufWriter;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use hardwon_core::{Audit, Error, Evidence, Result, audit};
use serde_json::json;

use super::Context;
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
            summary::verdict(verdict)
        );
    }
    if let Some(path) = export {
        let file = File::options().write(true).create_new(true).mode(0o600).open(&path);
        let file = file.map_err(|error| {
            Error::input(
                format!("{}: {error}", path.display()),
                "Give --export a file that doesn't exist yet.",
            )
        })?;
        Evidence::open(&folder)?.export(BufWriter::new(file))?;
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
