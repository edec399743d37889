//! `hardwon submit`

use std::path::PathBuf;

use hardwon_core::{Attempt, Error, ErrorKind, Reason, Result, Review, Run, unit};
use hardwon_propose::{Saved, read_reply};
use serde_json::json;

use super::{Attestation, Context, NewRun};
use crate::outcome::{Exit, Outcome};
use crate::summary;

#[derive(clap::Args)]
pub struct Args {
    /// A patch, a reply with whole functions, or a whole decoder
    file: PathBuf,
    /// What it was written against: the request's `parent`, or `baseline`
    #[arg(long, value_name = "HASH")]
    parent: String,
    /// Why it should help. By default, what the file says
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    hypothesis: Option<String>,
    #[command(flatten)]
    attestation: Attestation,
    #[command(flatten)]
    new: NewRun,
}

pub fn run(
    Args { file, parent, hypothesis, attestation, new }: Args,
    context: &Context,
) -> Result<Outcome> {
    if hypothesis.as_ref().is_some_and(|text| text.trim().is_empty()) {
        return Err(Error::input(
            "the hypothesis is empty",
            "Say in a sentence why the change should help.",
        ));
    }
    let project = context.project()?;
    let mut reply = read_reply(&context.input(&file))?;
    reply.attested = attestation.require(&project)?;
    (reply.parents, reply.hypothesis) = (vec![parent], hypothesis.or(reply.hypothesis));
    let mut run = context.open(project, &context.search(new)?)?.run;
    run.prepare()?;
    let attempt = match run.attempt(&mut Saved::given("a submission", reply)) {
        Err(error) if error.kind == ErrorKind::Budget => Attempt {
            outcome: Some(hardwon_core::Outcome::Rejected(Reason::Budget.because(error))),
            ..Attempt::default()
        },
        attempt => attempt?,
    };

    Ok(judged(&attempt, &run, context))
}

/// The ending of a command that has put one proposal through the public gates.
pub fn judged(attempt: &Attempt, run: &Run, context: &Context) -> Outcome {
    let (folder, state) = (run.journal().folder(), run.journal().state());
    let is_shortlisted = attempt.score().is_some();
    let has_slots = state.ledger.available(hardwon_core::Purpose::Proposal, unit::PROPOSALS) >= 1.0;
    let next = match (attempt.review, is_shortlisted || !has_slots) {
        (Review::None, true) => "confirm",
        (Review::None, false) => "request --out request.json",
        _ => "run",
    };
    let json = json!({
        "outcome": if is_shortlisted { "shortlisted" } else { "rejected" },
        "reason": attempt.rejection().map(|rejection| rejection.reason),
        "detail": attempt.detail(),
        "input": attempt.rejection().and_then(|rejection| rejection.input.as_ref()),
        "candidate": attempt.candidate,
        "attempt": Some(attempt.number).filter(|&number| number > 0),
        "public": attempt.measurement.as_ref().map(|measurement| &measurement.figures),
        "run": folder.display().to_string(),
        "ledger": summary::ledger_json(&state.ledger),
    });
    let text = format!(
        "The proposal is {}{}\n{}\nNext: {}",
        summary::attempt(attempt).lines().next().unwrap_or_default(),
        attempt.rejection().and_then(|rejection| rejection.input.as_ref()).map_or(
            String::new(),
            |input| format!("\nIts input: {}", hardwon_core::clip(input, 400))
        ),
        summary::cost(&state.ledger),
        context.command_for(Some(folder), next)
    );
    Outcome { json, text, exit: Exit::done_if(is_shortlisted) }
}
