//! `hardwon openevolve`

use std::path::PathBuf;

use hardwon::Home;
use hardwon::openevolve::{Config, OpenEvolve, write_best};
use hardwon_core::{Evidence, Phase, Result};
use serde_json::Value;

use super::{Context, NewRun};
use crate::outcome::Outcome;

#[derive(clap::Args)]
pub struct Args {
    /// The initial program
    initial_program: PathBuf,
    /// The file that defines evaluate(path)
    evaluation_file: PathBuf,
    /// The project's config.yaml
    #[arg(short, long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Where best/ goes [default: openevolve_output, beside the program]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// The number of proposals
    #[arg(short, long, value_name = "N")]
    iterations: Option<u32>,
    /// Stop at this score
    #[arg(short, long, value_name = "SCORE", allow_negative_numbers = true)]
    target_score: Option<f64>,
    /// The address of an OpenAI-compatible API
    #[arg(long, value_name = "URL")]
    api_base: Option<String>,
    /// The model, in place of those in the configuration
    #[arg(long, value_name = "NAME")]
    primary_model: Option<String>,
    /// A second model
    #[arg(long, value_name = "NAME")]
    secondary_model: Option<String>,
    /// Keyword arguments for the evaluator, as a JSON object
    #[arg(long, value_name = "JSON", value_parser = |text: &str| serde_json::from_str::<Value>(text))]
    evaluator_args: Option<Value>,
    /// Has no effect: the same command goes on with an interrupted run by itself
    #[arg(long, value_name = "DIR")]
    checkpoint: Option<PathBuf>,
    #[arg(short, long, hide = true)]
    log_level: Option<String>,
    #[command(flatten)]
    new: NewRun,
}

pub fn run(args: Args, context: &Context) -> Result<Outcome> {
    let mut config = args.config.as_deref().map_or(Ok(Config::default()), Config::read)?;
    let flags = [
        ("llm.models", args.primary_model.as_ref().map(|_| Value::Array(Vec::new()))),
        ("llm.primary_model", args.primary_model.map(Value::from)),
        ("llm.secondary_model", args.secondary_model.map(Value::from)),
        ("llm.api_base", args.api_base.map(Value::from)),
        ("max_iterations", args.iterations.map(Value::from)),
        ("target_score", args.target_score.map(Value::from)),
        ("evaluator.evaluator_args", args.evaluator_args),
        ("--checkpoint", args.checkpoint.map(|_| Value::Bool(true))),
        ("--log-level", args.log_level.map(Value::from)),
    ];
    flags
        .into_iter()
        .filter_map(|(path, value)| Some((path, value?)))
        .for_each(|(path, value)| config.set(path, value));
    let OpenEvolve { project, program, output } = OpenEvolve::read(
        &args.initial_program,
        &args.evaluation_file,
        args.output.as_deref(),
        &mut config,
        Home::from_environment()?,
    )?;
    let unused = config.unused();
    if !unused.is_empty() {
        context.console.say(&format!("These settings have no effect here: {}", unused.join(", ")));
    }

    let context = &Context { root: project.root.clone(), ..context.clone() };
    let mut team = context.team(&project)?;
    let run = context.open(project, &context.search(args.new)?)?.run;
    let folder = run.journal().folder().to_owned();
    let outcome = super::run::search_and_conclude(run, &mut team, context);
    // What was found so far is written even if the run was cut short.
    let has_result =
        matches!(Evidence::open(&folder)?.glance()?.phase, Phase::Searching | Phase::Finished);
    let best =
        has_result.then(|| write_best(&folder, &program, &output)).transpose()?.unwrap_or_default();
    let mut outcome = outcome?;
    outcome.json["best_program"] = best.display().to_string().into();
    outcome.json["unused_settings"] = unused.into();
    let result =
        outcome.text.rsplit_once("\nNext:").map_or(outcome.text.as_str(), |(result, _)| result);
    let text = format!(
        "{result}\nThe score is self-reported: the evaluator shares a process with the program, so read the program.\nThe best program is {}",
        best.display()
    );
    Ok(Outcome { text, ..outcome })
}
