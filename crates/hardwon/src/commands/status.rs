//! `hardwon status`

use hardwon_core::{Decision, Direction, Evidence, Journal, Phase, Result, State, clip};
use serde_json::json;

use super::Context;
use crate::outcome::{Exit, Outcome};
use crate::summary;

const LISTED_ATTEMPTS: usize = 50;

pub fn run(context: &Context) -> Result<Outcome> {
    let folder = context.run_folder()?;
    let (state, is_active) = (Evidence::open(&folder)?.state()?, Journal::is_locked(&folder));
    let search = &state.search;
    let listed = &search.attempts[search.attempts.len().saturating_sub(LISTED_ATTEMPTS)..];

    let mut lines = vec![format!(
        "The run {} is {}{}",
        folder.display(),
        state.phase,
        if is_active { ", and hardwon is at work on it" } else { "" }
    )];
    lines.extend(state.cause.clone());
    for attempt in listed {
        let candidate = attempt.candidate.map_or("-".repeat(12), |candidate| candidate.short());
        let outcome = summary::attempt(attempt);
        lines.push(format!(
            "{:>4}  {candidate}  {}",
            attempt.number,
            clip(outcome.lines().next().unwrap_or_default(), 140)
        ));
    }
    lines.extend(state.verdict.as_ref().map(summary::verdict));
    lines.push(summary::cost(&state.ledger));
    let next = next_command(&state).filter(|_| !is_active).map(|next| {
        context.command_for(
            Some(&folder)
                .filter(|_| !next.starts_with("run --new") && next != "check")
                .map(|f| &**f),
            next,
        )
    });
    lines.extend(next.as_ref().map(|next| format!("Next: {next}")));

    let json = json!({
        "state": state.phase,
        "active": is_active,
        "cause": state.cause,
        "proposals": search.attempts.len(),
        "best": search.best().and_then(|best| best.candidate),
        "pending": search.pending().map(|attempt| attempt.number).collect::<Vec<_>>(),
        "baseline": search.baseline,
        "ledger": summary::ledger_json(&state.ledger),
        "attempts": listed,
        "result": state.verdict.as_ref().map(|verdict| summary::verdict_json(verdict, &state)),
        "run": folder.display().to_string(),
        "task": state.charter.task_digest(),
        "next": next,
    });
    Ok(Outcome { json, text: lines.join("\n"), exit: Exit::Done })
}

fn next_command(state: &State) -> Option<&'static str> {
    let is_promoted =
        state.verdict.as_ref().is_some_and(|verdict| verdict.verdict == Decision::Promoted);
    let has_proposer =
        !state.charter.task["proposer"].is_null() && state.charter.origin == "search";
    Some(match state.phase {
        Phase::Preparing | Phase::Abandoned => "check",
        Phase::Searching if state.search.pending().next().is_some() => "review show",
        Phase::Searching if has_proposer => "run",
        Phase::Searching if state.search.best().is_none() && state.charter.origin == "search" => {
            "request --out request.json"
        }
        Phase::Searching | Phase::Confirming => "confirm",
        Phase::Halted => "run --new",
        Phase::Finished if state.applied == Some((Direction::Undo, false)) => "apply --undo",
        Phase::Finished if is_promoted && summary::is_decoder(state) => "export best DIR",
        Phase::Finished if is_promoted && state.applied != Some((Direction::Apply, true)) => {
            "apply"
        }
        Phase::Finished => return None,
    })
}
