//! `hardwon check`

use hardwon::Opening;
use hardwon_core::Result;
use hardwon_propose::ProposerSettings;
use hardwon_sandbox::remove_tree;
use serde_json::json;

use super::Context;
use crate::outcome::{Exit, Outcome};
use crate::summary;

pub fn run(context: &Context) -> Result<Outcome> {
    let project = context.project()?;
    let local = project.file.proposers.iter().filter(|proposer| {
        matches!(proposer, ProposerSettings::Files { .. } | ProposerSettings::Command(_))
    });
    for error in local.filter_map(|proposer| proposer.proposer(&project.places()).err()) {
        context.console.say(&format!("warning: {error}"));
    }
    let next = match (project.file.proposers.first(), project.file.is_decoder()) {
        (Some(_), _) => "run",
        (None, true) => "request --out request.json",
        (None, false) => "prove PATCH",
    };
    let (home, root) = (project.home.clone(), project.root.clone());
    let checked = context.open(project, &Opening::Check).and_then(|mut campaign| {
        campaign.run.prepare()?;
        Ok(campaign.run.journal().state().clone())
    });
    home.passing_runs(&root).iter().try_for_each(|folder| remove_tree(folder))?;
    let state = checked?;

    let warnings: Vec<&String> =
        state.calibration.findings().flat_map(|(_, finding)| &finding.warnings).collect();
    let summaries: serde_json::Map<_, _> = state
        .calibration
        .findings()
        .map(|(stage, finding)| (stage.to_owned(), json!(finding.summary)))
        .collect();
    let json = json!({
        "ready": true,
        "task": state.charter.task_digest(),
        "baseline": state.search.baseline,
        "runtime": state.runtime,
        "calibration": summaries,
        "warnings": warnings,
        "ledger": summary::ledger_json(&state.ledger),
    });
    let text = format!(
        "Ready: the baseline builds and passes, and the work fits the budget\n{}\nNext: {}",
        summary::cost(&state.ledger),
        context.command_for(None, next)
    );
    Ok(Outcome { json, text, exit: Exit::Done })
}
