//! `hardwon solve`

use std::num::{NonZeroU64, NonZeroUsize};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use hardwon_core::{Error, Result};
use hardwon_problems::{BuiltIn, Family, Instance, SolveError, Solved, solve};
use hardwon_rko::{Progress, Search, StopReason};
use serde_json::json;

use super::Context;
use crate::console::Console;
use crate::outcome::{Exit, Outcome};

const DEFAULT_SECONDS: f64 = 1.0;
/// The least time between two lines of progress, where there is no terminal to redraw one.
const LOG_INTERVAL: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Args {
    /// knapsack, scheduling, set-cover or tsp
    family: Family,
    /// The instance, as JSON or in the family's usual format
    file: PathBuf,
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
    /// Threads that search together
    #[arg(long, value_name = "COUNT", default_value = "1")]
    threads: NonZeroUsize,
    /// Which instance of a file that holds several, from 1
    #[arg(long, value_name = "NUMBER", default_value_t = 1)]
    index: usize,
}

pub fn run(args: Args, context: &Context) -> Result<Outcome> {
    let Args { family, file, seconds, evaluations, target, seed, threads, index } = args;
    let (instance, count) = read(family, &context.input(&file), index)?;
    let (things, _) = words(family);
    let which = if count > 1 { format!(", instance {index} of {count}") } else { String::new() };
    context.console.say(&format!("{}{which}: {} {things}", file.display(), instance.n_keys()));

    let (start, interrupt) = (Instant::now(), context.console.interrupt());
    let search = Search::new(instance.n_keys())
        .seconds(seconds.or(evaluations.is_none().then_some(DEFAULT_SECONDS)))
        .evaluations(evaluations.map(u64::from))
        .started_at(start)
        .seed(seed)
        .cancel_on(&interrupt)
        .observe(reporter(&instance, context.console));
    match solve(&instance, BuiltIn::Default, search, threads.get(), target) {
        Ok(solved) => Ok(describe(family, solved, target, start.elapsed())),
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

/// What a family's keys stand for, and what its objective is called.
fn words(family: Family) -> (&'static str, &'static str) {
    match family {
        Family::Knapsack => ("items", "profit"),
        Family::Scheduling => ("jobs", "weighted tardiness"),
        Family::SetCover => ("subsets", "cost"),
        Family::Tsp => ("cities", "length"),
    }
}

/// A sum without the dust that adding decimals leaves on it.
fn tidy(number: f64) -> f64 {
    if number.fract() == 0.0 { number } else { format!("{number:.12e}").parse().unwrap_or(number) }
}

fn reporter(instance: &Instance, console: &Console) -> impl FnMut(&Progress) -> ControlFlow<()> {
    let (family, mut logged) = (instance.family(), None::<Progress>);
    move |&progress| {
        let Progress { elapsed, evaluations, cost } = progress;
        let best = tidy(family.sense().orient(cost));
        let line = format!("{} {best}, evaluations {evaluations}", words(family).1);
        if console.is_live() {
            console.show(&format!("{line} (Ctrl-C stops and prints the best)"));
        } else if logged
            .is_none_or(|last| cost < last.cost && elapsed >= last.elapsed + LOG_INTERVAL)
        {
            console.say(&format!("{:.1} s: {line}", elapsed.as_secs_f64()));
            logged = Some(progress);
        }
        ControlFlow::Continue(())
    }
}

fn describe(family: Family, solved: Solved, target: Option<f64>, elapsed: Duration) -> Outcome {
    let Solved { solution, score, outcome } = solved;
    let (stopped, why) = match outcome.stop {
        StopReason::Time => ("seconds", "the time was up"),
        StopReason::Evaluations => ("evaluations", "the evaluations were spent"),
        StopReason::Cancelled => ("interrupted", "it was interrupted"),
        _ if target.is_some_and(|target| family.sense().loss(score.objective, target) <= 0.0) => {
            ("target", "the target was reached")
        }
        _ if score.is_feasible() => ("optimal", "nothing can be better"),
        _ => ("infeasible", "there is no solution"),
    };
    let (things, measure) = words(family);
    let verdict = match score.is_feasible() {
        true => format!("Feasible, with {measure} {}", tidy(score.objective)),
        // The decoders break no constraint that can be met, and only a cover has any that can't.
        false => format!("Not feasible: no subset holds {} of the elements", score.violation),
    };
    let (seconds, evaluations) = (elapsed.as_secs_f64(), outcome.evaluations);
    let indices: Vec<_> = solution.iter().map(usize::to_string).collect();
    let text = format!(
        "Solution ({things}, from 0): {}\n{verdict}\n\
         Stopped at evaluation {evaluations}, after {seconds:.2} s: {why}",
        indices.join(" ")
    );
    let json = json!({
        "family": family.name(),
        "feasible": score.is_feasible(),
        "objective": score.objective,
        "violation": score.violation,
        "solution": solution,
        "evaluations": evaluations,
        "seconds": seconds,
        "stopped": stopped,
    });
    Outcome { json, text, exit: Exit::done_if(score.is_feasible()) }
}
