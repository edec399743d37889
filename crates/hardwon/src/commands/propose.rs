//! `hardwon propose`

use hardwon_core::{Error, Outcome as Ending, Result};

use super::{Context, NewRun, review, submit};
use crate::outcome::Outcome;

pub fn run(new: NewRun, context: &Context) -> Result<Outcome> {
    let project = context.project()?;
    let mut team = context.team(&project)?;
    let proposer = team.first();
    let mut run = context.open(project, &context.search(new)?)?.run;
    run.prepare()?;
    if !proposer.has_reply(run.journal().state().search.turns_of(&proposer.name())) {
        return Err(Error::input(
            "the proposer has no more replies",
            "Add some, or go on with `hardwon confirm`.",
        ));
    }
    let attempt = run.propose(proposer)?;
    match &attempt.outcome {
        None => review::waiting(attempt.number, run.journal().folder(), context),
        Some(Ending::GenerationUnknown { detail }) => Err(Error::provider(detail)),
        Some(_) => Ok(submit::judged(&attempt, &run, context)),
    }
}
