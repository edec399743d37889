//! `hardwon run`

use hardwon::Team;
use hardwon_core::{ErrorKind, Result, Run, Stop};

use super::{Context, NewRun, review};
use crate::outcome::Outcome;

pub fn run(new: NewRun, context: &Context) -> Result<Outcome> {
    let project = context.project()?;
    let mut team = context.team(&project)?;
    search_and_conclude(context.open(project, &context.search(new)?)?.run, &mut team, context)
}

pub fn search_and_conclude(mut run: Run, team: &mut Team, context: &Context) -> Result<Outcome> {
    let stop = team.search(&mut run);
    let (made, pending) = {
        let search = &run.journal().state().search;
        (search.attempts.len(), search.pending().next().map(|attempt| attempt.number))
    };
    let say = |why: &dyn std::fmt::Display| context.console.say(&format!("The search ends: {why}"));
    let stopped = match (stop, pending) {
        (Err(error), Some(number)) if error.kind == ErrorKind::Review => {
            return review::waiting(number, run.journal().folder(), context);
        }
        (Err(error), _) => return Err(error),
        // With no proposal made there is nothing to conclude, and the budget is what needs mending.
        (Ok(Stop::Budget(error)), _) if made == 0 => return Err(error),
        (Ok(Stop::Budget(error)), _) => {
            say(&error);
            "budget"
        }
        (Ok(Stop::Target), _) => {
            say(&"the target is reached");
            "target"
        }
        (Ok(Stop::Stagnation), _) => {
            say(&"nothing has improved within its patience");
            "stagnation"
        }
        (Ok(Stop::Exhausted), _) => "exhausted",
        (Ok(Stop::Frozen), _) => "frozen",
    };
    let mut outcome = super::confirm::conclude(run, context)?;
    outcome.json["stopped"] = stopped.into();
    Ok(outcome)
}
