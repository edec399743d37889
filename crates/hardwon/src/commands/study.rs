//! `hardwon study`

use std::path::PathBuf;

use hardwon_core::{Error, Evidence, Result, State};
use serde_json::json;

use super::{Context, create_new};
use crate::outcome::{Exit, Outcome};
use crate::study;

#[derive(clap::Args)]
pub struct Args {
    /// Also write a new file with one row for each replication, instance and arm
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
}

pub fn run(Args { csv }: Args, context: &Context) -> Result<Outcome> {
    let folder = context.run_folder()?;
    let state = Evidence::open(&folder)?.state()?;
    let (Some(plan), Some(verdict)) = (study::plan(&state), &state.verdict) else {
        return Err(Error::input(
            "this run has no finished study",
            "A decoder task gets one from `hardwon confirm`, once a candidate is shortlisted.",
        ));
    };
    let runs = replications(&state)?;
    let pooled = study::Pooled::of(&runs, state.charter.replications);
    let mut text = crate::summary::verdict(verdict, &state.charter);
    text.extend(pooled.iter().map(|pooled| format!("\n\n{pooled}")));
    if let Some(path) = &csv {
        study::write_csv(&runs, create_new(path, "--csv")?)?;
        text += &format!("\nWrote {}", path.display());
    }
    let json = json!({
        "complete": verdict.study.is_some(),
        "verdict": verdict.verdict,
        "study": verdict.study,
        "alpha": plan.alpha,
        "min_effect": plan.min_effect,
        "pooled": pooled,
        "run": folder.display().to_string(),
    });
    Ok(Outcome { json, text, exit: Exit::Done })
}

/// The runs that share this one's task and significance step, oldest first.
fn replications(state: &State) -> Result<Vec<State>> {
    let step = |state: &State| state.lock.as_ref().map(|lock| lock.step);
    let mut runs = Vec::new();
    for folder in hardwon::Home::from_environment()?
        .runs(&state.charter.project)
        .iter()
        .filter(|_| state.charter.replications > 1)
    {
        let other = Evidence::open(folder)?.state()?;
        if other.charter.task == state.charter.task
            && other.search.baseline == state.search.baseline
            && step(&other) == step(state)
        {
            runs.insert(0, other);
        }
    }
    Ok(if runs.is_empty() { vec![state.clone()] } else { runs })
}
