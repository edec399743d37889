//! `hardwon run`

use hardwon_core::{ErrorKind, Result, Stop};

use super::{Context, Generating, review};
use crate::outcome::Outcome;

pub fn run(Generating { consent, new }: Generating, context: &Context) -> Result<Outcome> {
    let project = context.project()?;
    let mut proposer = context.proposer(&project, consent)?;
    let mut run = context.open(project, &context.search(new)?)?.run;
    let stop = run.search(&mut *proposer);
    let (made, pending) = {
        let search = &run.journal().state().search;
        (search.attempts.len(), search.pending().next().map(|attempt| attempt.number))
    };
    match (stop, pending) {
        (Err(error), Some(number)) if error.kind == ErrorKind::Review => {
            return review::waiting(number, run.journal().folder(), context);
        }
        (Err(error), _) => return Err(error),
        // With no proposal made there is nothing to conclude, and the budget is what needs mending.
        (Ok(Stop::Budget(error)), _) if made == 0 => return Err(error),
        (Ok(Stop::Budget(error)), _) => context.console.say(&format!("The search ends: {error}")),
        (Ok(_), _) => {}
    }
    super::confirm::conclude(run, context)
}
