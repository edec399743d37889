//! `hardwon solve`

mod describe;

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::time::Instant;

use hardwon::Home;
use hardwon_core::{Error, Result};
use hardwon_decoders::{Found, Problem, Query, Solution, Solver};
use hardwon_jobs::Host;
use hardwon_problems::linear::{DEFAULT_SWEEPS, Effort, MOST_SWEEPS};
use hardwon_problems::{BuiltIn, Family, Instance, Score, Sense, SolveError, Solved, solve_with};
use hardwon_rko::{Search, StopReason};
use serde_json::json;

use self::describe::{describe, reporter, words};
use super::Context;
use crate::outcome::Outcome;

const DEFAULT_SECONDS: f64 = 1.0;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Args {
    /// knapsack, scheduling, set-cover, tsp or linear-model; or the file of your own problem
    family: String,
    /// The instance, as JSON or in the family's usual format
    file: PathBuf,
    /// Use this Python or Rust decoder, in the sandbox, in place of the built-in one
    #[arg(long, value_name = "FILE")]
    decoder: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args)]
pub struct Options {
    /// Stop after this much time [default: 1, unless --evaluations is given]
    #[arg(long)]
    seconds: Option<f64>,
    /// Stop after this many evaluations. On one thread, the result then repeats exactly
    #[arg(long, value_name = "COUNT")]
    evaluations: Option<NonZeroU64>,
    /// Stop early at an objective this good
    #[arg(long, value_name = "OBJECTIVE")]
    target: Option<f64>,
    /// Seed for every random choice
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Cores to search on
    #[arg(long, value_name = "COUNT", default_value = "1")]
    threads: NonZeroUsize,
    /// Which instance of a file that holds several, from 1
    #[arg(long, value_name = "NUMBER", default_value_t = 1)]
    index: usize,
    /// The memory limit of a decoder in the sandbox
    #[arg(long, value_name = "MIB", default_value_t = 512)]
    memory_mb: u64,
    /// The most sweeps of repair for a linear model's continuous variables
    #[arg(long, value_name = "COUNT", default_value_t = DEFAULT_SWEEPS, value_parser = clap::value_parser!(u32).range(1..=i64::from(MOST_SWEEPS)))]
    repair_sweeps: u32,
    /// Also write a page that plots the convergence and draws the solution
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "solution.html")]
    report: Option<PathBuf>,
}

impl Options {
    fn seconds(&self) -> Option<f64> {
        self.seconds.or(self.evaluations.is_none().then_some(DEFAULT_SECONDS))
    }

    fn is_reached(&self, score: Score, sense: Sense) -> bool {
        score.is_feasible()
            && self.target.is_some_and(|target| sense.loss(score.objective, target) <= 0.0)
    }
}

pub fn run(Args { family, file, decoder, options }: Args, context: &Context) -> Result<Outcome> {
    let problem = match family.parse() {
        Ok(family) => Problem::Family(family),
        Err(_) if family.ends_with(".py") || family.ends_with(".rs") => {
            Solver::own_problem(&context.input(family.as_ref()))?
        }
        Err(unknown) => {
            return Err(Error::input(unknown, "Or name your own problem's .py or .rs file."));
        }
    };
    match (problem.family(), decoder) {
        (_, Some(decoder)) => {
            in_sandbox(Solver::read(problem, &context.input(&decoder))?, &file, &options, context)
        }
        (Some(family), None) => built_in(family, &file, &options, context),
        (None, None) => Err(Error::input(
            "your own problem has no built-in decoder",
            "Name one with --decoder.",
        )),
    }
}

pub fn in_sandbox(
    solver: Solver,
    file: &Path,
    options: &Options,
    context: &Context,
) -> Result<Outcome> {
    let Options { evaluations, target, seed, threads, index, memory_mb, repair_sweeps, .. } =
        *options;
    let (seconds, evaluations) = (options.seconds(), evaluations.map(u64::from));
    let query = Query {
        file: context.input(file),
        index,
        seconds,
        evaluations,
        target,
        seed,
        searches: threads.get(),
        memory_mb,
        repair_sweeps,
    };
    let host = Host {
        launcher: std::env::current_exe()?,
        home: Home::from_environment()?.path().to_owned(),
        cluster: None,
        interrupt: context.console.interrupt(),
    };
    context.console.show("searching in the sandbox (Ctrl-C stops and prints the best)");
    let Solution { found, sense, instance } = solver.solve(&query, &host)?;
    let stop = match () {
        _ if host.interrupt.load(Ordering::Relaxed) => StopReason::Cancelled,
        _ if options.is_reached(found.score, sense) => StopReason::Target,
        _ if evaluations.is_some_and(|most| found.evaluations >= most) => StopReason::Evaluations,
        _ if instance.as_ref().is_some_and(|instance| instance.model().is_some())
            && found.evaluations == 1
            && found.seconds < seconds.unwrap_or(f64::MAX) =>
        {
            StopReason::NoKeys
        }
        _ => StopReason::Time,
    };
    Ok(describe(&found, instance.as_ref(), stop, file, options, context))
}

fn built_in(family: Family, file: &Path, options: &Options, context: &Context) -> Result<Outcome> {
    let Options { evaluations, target, seed, threads, index, repair_sweeps, .. } = *options;
    let (instance, count) = read(family, &context.input(file), index)?;
    let (things, _) = words(family);
    let which = if count > 1 { format!(", instance {index} of {count}") } else { String::new() };
    context.console.say(&format!("{}{which}: {} {things}", file.display(), instance.n_keys()));

    let (start, interrupt) = (Instant::now(), context.console.interrupt());
    let search = Search::new(instance.n_keys())
        .seconds(options.seconds())
        .evaluations(evaluations.map(u64::from))
        .started_at(start)
        .seed(seed)
        .cancel_on(&interrupt)
        .observe(reporter(&instance, &context.console));
    let effort = Effort { threads: threads.get(), target, repair_sweeps };
    match solve_with(&instance, BuiltIn::Default, search, effort) {
        Ok(Solved { solution, score, outcome }) => {
            let feasible =
                outcome.history.iter().filter(|step| step.cost <= instance.worst_feasible_cost());
            let found = Found {
                history: feasible
                    .map(|step| (step.evaluations, instance.sense().orient(step.cost)))
                    .collect(),
                solution: json!(solution),
                score,
                evaluations: outcome.evaluations,
                seconds: start.elapsed().as_secs_f64(),
            };
            // The search also stops at an objective that can't be bettered.
            let stop = if outcome.stop == StopReason::Target
                && !options.is_reached(score, instance.sense())
            {
                StopReason::NoKeys
            } else {
                outcome.stop
            };
            Ok(describe(&found, Some(&instance), stop, file, options, context))
        }
        Err(SolveError::Search(hardwon_rko::Error::Settings(fault))) => {
            Err(Error::input(fault, "See `hardwon solve --help`."))
        }
        Err(error) => Err(Error::infrastructure(error)),
    }
}

/// The chosen instance, and how many the file holds.
fn read(family: Family, path: &Path, index: usize) -> Result<(Instance, usize)> {
    let instances = family
        .read(path)
        .map_err(|error| Error::input(format!("{}: {error}", path.display()), error.remedy))?;
    let count = instances.len();
    let instance = instances.into_iter().nth(index.wrapping_sub(1)).ok_or_else(|| {
        Error::input(
            format!("{} has no instance {index}; it holds {count}", path.display()),
            format!("Give --index a number from 1 to {count}."),
        )
    })?;
    Ok((instance, count))
}
