//! `hardwon apply`

use std::sync::Arc;

use hardwon::TASK_FILE;
use hardwon_core::{Applied, Direction, Error, ErrorKind, Evidence, Journal, Result, apply};
use serde_json::json;

use super::Context;
use crate::outcome::{Exit, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// Put the original files back
    #[arg(long)]
    undo: bool,
    /// Print the best candidate as a patch, and change nothing
    #[arg(long, conflicts_with = "undo")]
    dry_run: bool,
}

pub fn run(Args { undo, dry_run }: Args, context: &Context) -> Result<Outcome> {
    let folder = context.run_folder()?;
    if dry_run {
        return show(&Evidence::open(&folder)?);
    }
    let journal = Journal::open(&folder, Arc::new(()))?;
    let root = if context.root.join(TASK_FILE).exists() {
        context.root.clone()
    } else {
        journal.state().charter.project.clone()
    };
    let direction = if undo { Direction::Undo } else { Direction::Apply };
    let Applied { changed, unchanged, drifted } = apply(&journal, &root, direction)?;

    let mut lines: Vec<String> = changed
        .iter()
        .map(|path| format!("{} {path}", if undo { "Restored" } else { "Changed" }))
        .collect();
    lines.extend(unchanged.iter().map(|path| format!("{path} is that way already")));
    if !undo {
        lines.extend(
            drifted
                .iter()
                .map(|path| format!("note: {path} has changed since the proof, so run your tests")),
        );
        lines.push(format!(
            "To take it back: {}",
            context.command_for(Some(&folder), "apply --undo")
        ));
    }
    let json = json!({ "direction": direction, "changed": changed, "unchanged": unchanged, "run": folder.display().to_string() });
    Ok(Outcome { json, text: lines.join("\n"), exit: Exit::Done })
}

fn show(evidence: &Evidence) -> Result<Outcome> {
    let (search, blobs) = (evidence.state()?.search, evidence.blobs()?);
    let candidate = search.best().and_then(|best| best.candidate);
    let candidate = candidate.ok_or_else(|| {
        Error::new(ErrorKind::Refused, "this run has shortlisted no candidate")
            .remedy("See `hardwon status`.")
    })?;
    let patch = crate::diff::between(search.baseline, candidate, &blobs)?;
    Ok(Outcome {
        json: json!({ "candidate": candidate, "patch": patch }),
        text: patch,
        exit: Exit::Done,
    })
}
