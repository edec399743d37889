//! `hardwon run`

use hardwon::{Consent, Project};
use hardwon_core::{Error, Proposer, Result, Stop};

use super::{Context, NewRun};
use crate::outcome::Outcome;

#[derive(clap::Args)]
pub struct Args {
    /// Agree that source and the API key go where the task file says
    #[arg(long)]
    consent: bool,
    #[command(flatten)]
    new: NewRun,
}

pub fn run(Args { consent, new }: Args, context: &Context) -> Result<Outcome> {
    let project = context.project()?;
    let mut proposer = proposer(&project, consent, context)?;
    let mut run = context.open(project, &context.search(new)?)?.run;
    if let Stop::Budget(error) = run.search(&mut *proposer)? {
        // With no proposal made there is nothing to conclude, and the budget is what needs mending.
        if run.journal().state().search.attempts.is_empty() {
            return Err(error);
        }
        context.console.say(&format!("The search ends: {error}"));
    }
    super::confirm::conclude(run, context)
}

fn proposer(project: &Project, flag: bool, context: &Context) -> Result<Box<dyn Proposer>> {
    let settings = project.file.proposer.as_ref().ok_or_else(|| {
        Error::input("the task has no [proposer]", "Add one with kind = \"api\" or \"files\", or hand changes in with `prove` or `submit`.")
    })?;
    if let Some(consent) =
        Consent::needed_for(project, settings).filter(|consent| !consent.is_given())
    {
        context.console.say(&consent.statement);
        if !flag && !context.console.agrees("Go on?") {
            let message = format!(
                "nothing was sent, since that needs your consent. {}",
                consent.statement.replace('\n', " ")
            );
            return Err(Error::input(
                message,
                "If you agree, run the command again with --consent.",
            ));
        }
        consent.give()?;
    }
    project.proposer(settings)
}
