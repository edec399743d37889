//! `hardwon confirm`, and the ending that `run`, `prove` and `demo` share with it.

use hardwon::Opening;
use hardwon_core::{Decision, Evidence, Phase, Result, Run};

use super::Context;
use crate::outcome::{Exit, Outcome};
use crate::summary;

pub fn run(context: &Context) -> Result<Outcome> {
    let (project, mut folder) = (context.project()?, context.run_folder()?);
    // A proof made meanwhile doesn't hide the search that is under way.
    for run in project.home.runs(&project.root).into_iter().filter(|_| context.run.is_none()) {
        let state = Evidence::open(&run)?.state()?;
        let is_over = matches!(state.phase, Phase::Finished | Phase::Abandoned);
        if !is_over || state.charter.origin == "search" {
            folder = if is_over { folder } else { run };
            break;
        }
    }
    conclude(context.open(project, &Opening::Existing(folder))?.run, context)
}

pub fn conclude(run: Run, context: &Context) -> Result<Outcome> {
    let folder = run.journal().folder().to_owned();
    let verdict = run.confirm()?;
    let state = Evidence::open(&folder)?.state()?;
    let next = match verdict.verdict {
        Decision::Promoted | Decision::Shortlisted if summary::is_decoder(&state) => {
            "export best DIR"
        }
        Decision::Promoted => "apply",
        Decision::Shortlisted => "apply --dry-run",
        Decision::NotPromoted => "status",
    };
    let next = context.command_for(Some(&folder), next);
    let mut json = summary::verdict_json(&verdict, &state);
    json["run"] = folder.display().to_string().into();
    json["task"] = state.charter.task_digest().to_string().into();
    json["proposals"] = state.search.attempts.len().into();
    json["ledger"] = summary::ledger_json(&state.ledger);
    json["next"] = next.as_str().into();
    let text = format!(
        "\n{}{}\n{}\nNext: {next}",
        summary::verdict(&verdict),
        summary::caveats(&verdict, &state),
        summary::cost(&state.ledger)
    );
    Ok(Outcome { json, text, exit: Exit::done_if(verdict.verdict != Decision::NotPromoted) })
}
