//! `hardwon confirm`, and the ending that `run`, `prove` and `demo` share with it.

use hardwon::Opening;
use hardwon_core::{Decision, Evidence, Result, Run};

use super::Context;
use crate::outcome::{Exit, Outcome};
use crate::summary;

pub fn run(context: &Context) -> Result<Outcome> {
    let (project, folder) = (context.project()?, context.open_search_folder()?);
    conclude(context.open(project, &Opening::Existing(folder))?.run, context)
}

pub fn conclude(run: Run, context: &Context) -> Result<Outcome> {
    let folder = run.journal().folder().to_owned();
    let verdict = run.confirm()?;
    let state = Evidence::open(&folder)?.state()?;
    let next = match verdict.verdict {
        Decision::Promoted | Decision::Shortlisted if summary::is_decoder(&state.charter) => {
            "export best DIR"
        }
        Decision::Promoted => "apply",
        Decision::Shortlisted => "apply --dry-run",
        Decision::NotPromoted => "status",
    };
    let next = context.command_for(Some(&folder), next);
    let mut json = summary::verdict_json(&verdict, &(&state).into());
    json["run"] = folder.display().to_string().into();
    json["task"] = state.charter.task_digest().to_string().into();
    json["proposals"] = state.search.attempts.len().into();
    json["ledger"] = summary::ledger_json(&state.ledger);
    json["next"] = next.as_str().into();
    let text = format!(
        "\n{}{}\n{}\nNext: {next}",
        summary::verdict(&verdict, &state.charter),
        summary::caveats(&verdict, &state),
        summary::cost(&state.ledger)
    );
    Ok(Outcome { json, text, exit: Exit::done_if(verdict.verdict != Decision::NotPromoted) })
}
