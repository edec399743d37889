//! `hardwon review`

use std::path::Path;
use std::sync::Arc;

use hardwon::Opening;
use hardwon_core::{Digest, Error, Evidence, Journal, Reply, Result};
use serde_json::json;

use super::{Attestation, Context, submit};
use crate::outcome::{Exit, Outcome};
use crate::{diff, summary};

#[derive(clap::Subcommand)]
pub enum Action {
    /// Print a proposal's hypothesis, diff and hash
    Show {
        /// The proposal's number [default: the first that is waiting]
        number: Option<u32>,
    },
    /// Build and test a pending proposal, in the slot that it has
    Approve {
        /// The proposal's number
        number: u32,
        /// The whole hash that `review show` printed
        #[arg(long, value_name = "HASH", value_parser = |text: &str| text.parse::<Digest>().map_err(|_| "give all 64 digits that `review show` printed"))]
        sha256: Digest,
        #[command(flatten)]
        attestation: Attestation,
    },
    /// Turn a pending proposal down. Its slot and its cost stay charged
    Reject {
        /// The proposal's number
        number: u32,
        /// Why. The proposer is told
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = clap::builder::NonEmptyStringValueParser::new())]
        reason: String,
        /// You have made sure that the processes of this interrupted generation have stopped
        #[arg(long)]
        confirmed_stopped: bool,
    },
}

pub fn run(action: Action, context: &Context) -> Result<Outcome> {
    let folder = context.open_search_folder()?;
    match action {
        Action::Show { number } => show(number, &folder, context),
        Action::Approve { number, sha256, attestation } => {
            let project = context.project()?;
            let attested = attestation.require(&project)?;
            let mut run = context.open(project, &Opening::Existing(folder))?.run;
            let attempt = run.approve(number, sha256, attested)?;
            Ok(submit::judged(&attempt, &run, context))
        }
        Action::Reject { number, reason, confirmed_stopped } => {
            let journal = Journal::open(&folder, Arc::new(()))?;
            let is_pending =
                journal.state().search.pending().any(|attempt| attempt.number == number);
            match confirmed_stopped && !is_pending {
                true => journal.confirm_stopped(number, &reason)?,
                false => journal.reject(number, &reason)?,
            }
            let ledger = &journal.state().ledger;
            let text = format!(
                "Proposal {number} is rejected, and stays charged\n{}\nNext: {}",
                summary::cost(ledger),
                context.command_for(Some(&folder), "run")
            );
            let json = json!({ "attempt": number, "outcome": "rejected", "reason": "declined", "detail": reason, "ledger": summary::ledger_json(ledger) });
            Ok(Outcome { json, text, exit: Exit::Done })
        }
    }
}

/// The ending of a command that has left a proposal waiting.
pub fn waiting(number: u32, folder: &Path, context: &Context) -> Result<Outcome> {
    Ok(Outcome { exit: Exit::Review, ..show(Some(number), folder, context)? })
}

fn show(number: Option<u32>, folder: &Path, context: &Context) -> Result<Outcome> {
    let evidence = Evidence::open(folder)?;
    let (state, blobs) = (evidence.state()?, evidence.blobs()?);
    let attempt =
        number.map_or(state.search.pending().next(), |number| state.search.attempt(number));
    let attempt = attempt
        .ok_or_else(|| Error::input("there is no such proposal", "`hardwon status` lists them."))?;
    let diff = attempt
        .candidate
        .map(|candidate| diff::between(attempt.parent, candidate, &blobs))
        .transpose()?;
    let reply = attempt
        .reply
        .filter(|_| diff.is_none())
        .map(|reply| blobs.value::<Reply>(reply))
        .transpose()?
        .map(|reply| reply.text);
    let (number, outcome) = (attempt.number, summary::attempt(attempt));

    // Models write the hypothesis, so it is kept to one line that can't pass for a part of the diff.
    let mut text = format!(
        "Proposal {number}, from {}, is {outcome}\nHypothesis: {}\n\n{}",
        attempt.proposer,
        attempt.hypothesis.replace('\n', " "),
        diff.as_ref().or(reply.as_ref()).map_or("", String::as_str)
    );
    if let Some(sha256) = attempt.proposal {
        text += &format!("\nSHA-256: {sha256}");
        let flag = if summary::is_decoder(&state.charter) { " --reviewed-local-work" } else { "" };
        let [approve, reject] = [
            format!("review approve {number} --sha256 {sha256}{flag}"),
            format!("review reject {number} --reason TEXT"),
        ]
        .map(|next| context.command_for(Some(folder), &next));
        text.extend(attempt.is_pending().then(|| format!("\nNext: {approve}\n  or: {reject}")));
    }
    let json = json!({
        "attempt": number,
        "pending": attempt.is_pending(),
        "outcome": if attempt.is_pending() { json!("pending") } else { json!(attempt)["outcome"].take() },
        "hypothesis": attempt.hypothesis,
        "diff": diff,
        "reply": reply,
        "sha256": attempt.proposal,
        "parent": attempt.parent,
        "candidate": attempt.candidate,
        "run": folder.display().to_string(),
        "ledger": summary::ledger_json(&state.ledger),
    });
    Ok(Outcome { json, text, exit: Exit::Done })
}
