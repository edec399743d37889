//! Tells the user what a run is doing, as it records it.

use std::sync::Mutex;
use std::sync::atomic::Ordering;

use hardwon_core::{Event, Observer, Plan, State, clip};

use crate::console::Console;
use crate::summary;

pub struct Progress {
    console: Console,
    /// The latest activity, so that a log gets one line for each.
    activity: Mutex<String>,
}

impl Progress {
    pub fn new(console: &Console) -> Self {
        Self { console: console.clone(), activity: Mutex::default() }
    }
}

impl Observer for Progress {
    fn recorded(&self, event: &Event, state: &State) {
        let line = match event {
            Event::Reserved { label, .. } => return self.console.show(label),
            Event::Qualified { runtime } => {
                format!(
                    "Sandbox: {}, with its limits tried",
                    runtime["sandbox"]["backend"].as_str().unwrap_or_default()
                )
            }
            Event::Joined { node, runtime } => format!(
                "  The Slurm job {node} has {}, with its limits tried",
                runtime["sandbox"]["backend"].as_str().unwrap_or_default()
            ),
            Event::Lost { node, cause } => format!(
                "  The Slurm job {node} is lost, and its work is charged as unknown: {cause}"
            ),
            Event::Calibrated { finding, .. } => {
                let warnings =
                    finding.warnings.iter().map(|warning| format!("\n  warning: {warning}"));
                format!("The baseline {}{}", finding.summary, warnings.collect::<String>())
            }
            Event::Started { attempt, proposer, repair_of, .. } => {
                let repair = repair_of
                    .map_or(String::new(), |failed| format!(", after the failure of {failed}"));
                format!("Proposal {attempt}, from {proposer}{repair}")
            }
            Event::TryFailed { detail, .. } => format!("  failed: {detail}"),
            Event::Proposed { hypothesis, .. } => {
                format!("  \"{}\"", clip(&hypothesis.replace('\n', " "), 200))
            }
            Event::Decided { attempt, .. } => {
                let attempt = state.search.attempt(*attempt).expect("it was just decided");
                // Calls overlap in a long search, so an outcome may not follow its own heading.
                let number = if attempt.number as usize == state.search.attempts.len() {
                    String::new()
                } else {
                    format!("{} is ", attempt.number)
                };
                format!("  {number}{}", summary::attempt(attempt).replace('\n', "\n    "))
            }
            Event::Remeasured { attempt, .. } => {
                let attempt = state.search.attempt(*attempt).expect("it was shortlisted");
                format!(
                    "  {} leads, and on a fresh measurement is {}",
                    attempt.number,
                    summary::attempt(attempt).lines().next().unwrap_or_default()
                )
            }
            Event::Locked { lock } => {
                let terms = match &lock.plan {
                    Plan::Speed(plan) => {
                        format!("{} sealed cases, with {} timed pairs", plan.cases, plan.pairs)
                    }
                    Plan::Score(plan) => format!("{} sealed cases", plan.instances.len()),
                    Plan::Study(plan) => format!(
                        "{} sealed instances, with {} arms and {} seeds",
                        plan.instances.len(),
                        plan.arms.len(),
                        plan.seeds.len()
                    ),
                };
                format!(
                    "Confirming proposal {} on {terms} at α = {:.2e}",
                    state.finalist.unwrap_or_default(),
                    lock.plan.alpha()
                )
            }
            _ => return,
        };
        self.console.say(&line);
    }

    fn progress(&self, activity: &str, done: usize, total: usize) {
        let mut latest = self.activity.lock().expect("no thread panics while it reports");
        if !self.console.is_live() && *latest != activity {
            self.console.say(&format!("  {activity}…"));
            activity.clone_into(&mut latest);
        }
        self.console.show(&if total == 0 {
            activity.to_owned()
        } else {
            format!("{activity}: {done} of {total}")
        });
    }

    fn is_interrupted(&self) -> bool {
        self.console.interrupt().load(Ordering::Relaxed)
    }
}
