//! A search's progress and its result, in words and as JSON.

use std::ops::ControlFlow;
use std::path::Path;
use std::time::Duration;

use hardwon_decoders::Found;
use hardwon_problems::{Family, Instance};
use hardwon_rko::{Progress, StopReason};
use serde_json::{Value, json};

use super::{Context, Options};
use crate::console::Console;
use crate::outcome::{Exit, Outcome};
use crate::report::{SolutionReport, save};

/// The least time between two lines of progress, where there is no terminal to redraw one.
const LOG_INTERVAL: Duration = Duration::from_millis(500);

/// What a family's keys stand for, and what its objective is called.
pub fn words(family: Family) -> (&'static str, &'static str) {
    match family {
        Family::Knapsack => ("items", "profit"),
        Family::Scheduling => ("jobs", "weighted tardiness"),
        Family::SetCover => ("subsets", "cost"),
        Family::Tsp => ("cities", "length"),
        Family::LinearModel => ("free variables", "objective"),
    }
}

/// A sum without the dust that adding decimals leaves on it.
fn tidy(number: f64) -> f64 {
    if number.fract() == 0.0 { number } else { format!("{number:.12e}").parse().unwrap_or(number) }
}

pub fn reporter(
    instance: &Instance,
    console: &Console,
) -> impl FnMut(&Progress) -> ControlFlow<()> {
    let (family, mut logged) = (instance.family(), None::<Progress>);
    let (sense, worst_feasible) = (instance.sense(), instance.worst_feasible_cost());
    move |&progress| {
        let Progress { elapsed, evaluations, cost } = progress;
        let best = match cost <= worst_feasible {
            true => format!("{} {}", words(family).1, tidy(sense.orient(cost))),
            false => "nothing feasible".to_owned(),
        };
        let line = format!("{best}, evaluations {evaluations}");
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

pub fn describe(
    found: &Found,
    instance: Option<&Instance>,
    stop: StopReason,
    file: &Path,
    options: &Options,
    context: &Context,
) -> Outcome {
    let Found { solution, score, evaluations, seconds, .. } = found;
    let (family, variables) = (
        instance.map(Instance::family),
        instance.and_then(|instance| Some(&instance.model()?.names[..])),
    );
    let (stopped, why) = match stop {
        StopReason::Time => ("seconds", "the time was up"),
        StopReason::Evaluations => ("evaluations", "the evaluations were spent"),
        StopReason::Cancelled => ("interrupted", "it was interrupted"),
        StopReason::Target => ("target", "the target was reached"),
        _ if variables.is_some() => ("no_keys", "every variable is fixed"),
        _ if score.is_feasible() => ("optimal", "nothing can be better"),
        _ => ("infeasible", "there is no solution"),
    };
    let (things, measure) = family.map_or(("", "objective"), words);
    let verdict = match (score.is_feasible(), family) {
        (true, _) => format!("Feasible, with {measure} {}", tidy(score.objective)),
        (false, Some(Family::SetCover)) => {
            format!("Not feasible: {} of the elements are not covered", score.violation)
        }
        (false, Some(Family::LinearModel)) => format!(
            "Nothing feasible was found: this assignment breaks rows by {}",
            tidy(score.violation)
        ),
        (false, _) => format!("Not feasible: it breaks constraints by {}", tidy(score.violation)),
    };
    let shown = match (family, variables) {
        (_, Some(names)) => {
            let values = solution.as_array().into_iter().flatten().filter_map(Value::as_f64);
            let not_zero = names.iter().zip(values).filter(|&(_, value)| value != 0.0);
            let lines = not_zero.map(|(name, value)| format!("\n  {name} = {}", tidy(value)));
            format!("Solution (any other variable is 0):{}", lines.collect::<String>())
        }
        (Some(_), _) => format!(
            "Solution ({things}, from 0): {}",
            solution.to_string().replace(',', " ").trim_matches(['[', ']'])
        ),
        (None, _) => format!("Solution: {solution}"),
    };
    let ending = format!("Stopped at evaluation {evaluations}, after {seconds:.2} s: {why}");
    let mut text = format!("{shown}\n{verdict}\n{ending}");
    let mut json = json!({
        "family": family,
        "feasible": score.is_feasible(),
        "status": score.status(),
        "objective": score.objective,
        "violation": score.violation,
        "solution": solution,
        "evaluations": evaluations,
        "seconds": seconds,
        "stopped": stopped,
    });
    if let Some(names) = variables {
        json["variables"] = names.into();
    }
    if let Some(path) = &options.report {
        let title = file.file_name().unwrap_or_default().to_string_lossy();
        // The solution is printed even if its page can't be written.
        match save(
            path,
            &SolutionReport::new(&title, [&shown, &verdict, &ending], measure, found, instance)
                .html(),
        ) {
            Ok(()) => {
                json["report"] = path.display().to_string().into();
                text += &format!("\nWrote {}", path.display());
            }
            Err(error) => context.console.say(&format!("warning: no report was written: {error}")),
        }
    }
    Outcome { json, text, exit: Exit::done_if(score.is_feasible()) }
}
