//! `hardwon status`

use hardwon_core::{Decision, Direction, Evidence, Glance, Journal, Phase, Result, clip};
use serde_json::json;

use super::Context;
use crate::outcome::{Exit, Outcome};
use crate::summary;

pub fn run(context: &Context) -> Result<Outcome> {
    let folder = context.run_folder()?;
    let (state, is_active) = (Evidence::open(&folder)?.glance()?, Journal::is_locked(&folder));

    let mut lines = vec![format!(
        "The run {} is {}{}",
        folder.display(),
        state.phase,
        if is_active { ", and hardwon is at work on it" } else { "" }
    )];
    lines.extend(state.cause.clone());
    for attempt in &state.recent {
        let candidate = attempt.candidate.map_or("-".repeat(12), |candidate| candidate.short());
        let outcome = summary::attempt(attempt);
        lines.push(format!(
            "{:>4}  {candidate}  {}",
            attempt.number,
            clip(outcome.lines().next().unwrap_or_default(), 140)
        ));
    }
    lines.extend(state.best.as_ref().filter(|_| state.proposals > 1).map(|best| {
        format!(
            "The best is {}: {}",
            best.number,
            clip(best.detail().lines().next().unwrap_or_default(), 140)
        )
    }));
    let accounts = state.accounts.iter().filter(|_| state.accounts.len() > 1);
    lines.extend(accounts.map(|(name, account)| {
        format!(
            "From {name}: {} proposals, {} of them better than their parents",
            account.turns, account.improvements
        )
    }));
    lines.extend(state.verdict.as_ref().map(|verdict| summary::verdict(verdict, &state.charter)));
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
        "proposals": state.proposals,
        "best": state.best.as_ref().and_then(|best| best.candidate),
        "pending": state.pending,
    "proposers": state.accounts.iter().map(|(name, account)| json!({ "name": name, "proposals": account.turns, "improvements": account.improvements, "charged": account.charged })).collect::<Vec<_>>(),
        "baseline": state.baseline,
        "ledger": summary::ledger_json(&state.ledger),
        "attempts": state.recent,
        "result": state.verdict.as_ref().map(|verdict| summary::verdict_json(verdict, &state)),
        "run": folder.display().to_string(),
        "task": state.charter.task_digest(),
        "next": next,
    });
    Ok(Outcome { json, text: lines.join("\n"), exit: Exit::Done })
}

fn next_command(state: &Glance) -> Option<&'static str> {
    let is_promoted =
        state.verdict.as_ref().is_some_and(|verdict| verdict.verdict == Decision::Promoted);
    let has_proposer =
        !state.charter.task["proposers"][0].is_null() && state.charter.origin == "search";
    Some(match state.phase {
        Phase::Preparing | Phase::Abandoned => "check",
        Phase::Searching if !state.pending.is_empty() => "review show",
        Phase::Searching if has_proposer => "run",
        Phase::Searching if state.best.is_none() && state.charter.origin == "search" => {
            "request --out request.json"
        }
        Phase::Searching | Phase::Confirming => "confirm",
        Phase::Halted => "run --new",
        Phase::Finished if state.applied == Some((Direction::Undo, false)) => "apply --undo",
        Phase::Finished if is_promoted && summary::is_decoder(&state.charter) => "export best DIR",
        Phase::Finished if is_promoted && state.applied != Some((Direction::Apply, true)) => {
            "apply"
        }
        Phase::Finished => return None,
    })
}
