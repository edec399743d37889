//! `hardwon request`

use std::path::PathBuf;

use hardwon::Campaign;
use hardwon_core::{Error, Result};
use hardwon_propose::Prompt;
use serde_json::json;

use super::{Context, NewRun};
use crate::outcome::{Exit, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// Where to write the packet: as JSON or, to a .md or .txt file, as the prompt that a model would get
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Ask about this shortlisted candidate, or `baseline`, and not the run's own choice
    #[arg(long, value_name = "HASH")]
    parent: Option<String>,
    /// List statements and expressions in the catalog too, and not only bodies
    #[arg(long)]
    all_nodes: bool,
    #[command(flatten)]
    new: NewRun,
}

pub fn run(Args { out, parent, all_nodes, new }: Args, context: &Context) -> Result<Outcome> {
    let project = context.project()?;
    let is_decoder = project.file.is_decoder();
    let Campaign { mut run, surface, .. } = context.open(project, &context.search(new)?)?;
    let mut request = run.request(parent.as_deref())?;
    let (folder, blobs) = (run.journal().folder(), run.journal().blobs());
    if let Some(surface) = surface.as_ref().filter(|_| all_nodes) {
        let inner =
            surface.inner_catalog(&blobs.value(request.parent)?, &request.brief.catalog, blobs)?;
        request.brief.catalog.extend(inner);
    }
    let packet = match out
        .extension()
        .is_some_and(|end| ["md", "txt"].iter().any(|text| end.eq_ignore_ascii_case(text)))
    {
        true => Prompt::new(&request).to_string(),
        false => format!("{:#}\n", json!(request)),
    };
    std::fs::write(&out, packet).map_err(|error| {
        Error::input(
            format!("{}: {error}", out.display()),
            "Give --out a file that can be written.",
        )
    })?;

    let flag = if is_decoder { " --reviewed-local-work" } else { "" };
    let submit = format!(
        "submit REPLY --parent {} --hypothesis \"why it helps\"{flag}",
        request.parent.short()
    );
    Ok(Outcome {
        text: format!(
            "Wrote the request for proposal {} to {}\nNext: {}",
            request.attempt,
            out.display(),
            context.command_for(Some(folder), &submit)
        ),
        json: json!({ "parent": request.parent, "attempt": request.attempt, "repair_of": request.repair_of, "out": out.display().to_string(), "run": folder.display().to_string() }),
        exit: Exit::Done,
    })
}
