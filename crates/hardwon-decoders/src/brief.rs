//! What a proposer is told of a decoder task.

use hardwon_core::clip;
use hardwon_problems::Family;

use crate::{Feasibility, Lab, Problem};

const MAX_PROBLEM_BYTES: usize = 16_000;

const LOCAL_WORK: &str = "\
Local work is bounded. Beyond building one solution, a call of `prepare` or of `decode` may make at most two \
deterministic passes of n²+n moves each, and n repair steps that only add or only remove; n is the number of keys, \
and a move is one change that is looked at, to a solution or to a price. Never start over, iterate until stable or run a search of your own; \
searching is the engine's job. The same keys must always give the same solution, on an instance of any size; a cache \
that keeps to that is fine.";

const ENGINE: &str = "\
A fixed engine searches the keys. It starts from uniform random ones, mostly redraws, nudges or swaps one or a few at \
a time, accepts some worse results as annealing does, and ranks every feasible solution above every other. The \
finalist is also compared with itself on random keys, so leave the search something to find.";

const PYTHON: &str = "\
Define `decode(keys, instance)`. `keys` is a read-only NumPy array in [0, 1), and `instance` a read-only mapping. \
An optional `prepare(instance)` runs once, inside the search's time, and `decode` then gets what it returns.";

const RUST: &str = "\
`Keys` is `crate::api::Keys`. It dereferences to `&[f64]` in [0, 1), and `keys.order()` gives the indices as `u32` by \
rising key; with `pub const WANTS_ORDER: bool = true;` the engine keeps that order, so nothing is sorted. \
`crate::api::sorted_by(count, |index: usize| -> f64) -> Vec<u32>` gives indices by any other rising value. `out` arrives empty. An optional \
`pub fn prepare(instance: &I) -> T` runs once, inside the search's time, and `decode` then takes `&T` or `&mut T`, \
which may hold scratch space and borrow the instance. Only safe Rust 2024 is allowed.";

/// The goal, the fields in Python, and the type in Rust.
fn describe(family: Family) -> [&'static str; 3] {
    match family {
        Family::Knapsack => [
            "0/1 knapsack: choose items of the greatest total profit whose weights fit the capacity. There is one key for each item, and a solution is distinct item indices.",
            "`weights` and `profits` (float arrays) and `capacity`",
            "Knapsack { weights: Vec<f64>, profits: Vec<f64>, capacity: f64 }`, whose `limit() -> f64` is the capacity with a hair of room for rounding, and `by_ratio() -> Vec<u32>` the items by falling profit for their weight",
        ],
        Family::Scheduling => [
            "Single-machine scheduling: order the jobs for the least total weighted tardiness. There is one key for each job, and a solution is every job index once.",
            "`processing_times`, `due_dates` and `weights` (float arrays)",
            "Scheduling { processing_times: Vec<f64>, due_dates: Vec<f64>, weights: Vec<f64> }`",
        ],
        Family::SetCover => [
            "Set cover: choose subsets that cover every element at the least total cost. There is one key for each subset, and a solution is distinct subset indices.",
            "`subsets` (a tuple of integer arrays), `costs` (a float array) and `universe_size`",
            "SetCover { subsets: Vec<Vec<usize>>, costs: Vec<f64>, universe_size: usize }`",
        ],
        Family::Tsp => [
            "Travelling salesman: find the shortest round trip. There is one key for each city, and a solution is every city index once.",
            "`distances` (an n×n float array) and, only where they are known, `coordinates` (n×2)",
            "Tsp { distances: Distances, coordinates: Option<Vec<[f64; 2]>> }`, with `distances.cities() -> usize` and `distances.get(usize, usize) -> f64`, which an explicit table need not make symmetric. \
             `crate::api::Nearby::new(&distances, &[u32])` indexes those cities: `nearest(city: usize, count: usize, &mut Vec<(f64, u32)>)` clears the list and fills it with the closest others, and `remove(city: usize)` takes one out",
        ],
        Family::LinearModel => [
            "Linear model: give every variable a value within its finite domain, whole where it is an integer, so that each row's sum lies between its sides and the objective is best. \
             Key k belongs to variable `free[k]`; the others are fixed at their lower bound. A solution is a value for every variable, fixed ones too, in the model's order, and a value outside its domain ends the job. \
             Trusted code then repairs the continuous variables by projection onto broken rows, and leaves the integers alone.",
            "`variables` (the arrays `lower`, `upper` and `integer`), `rows` (the arrays `lower` and `upper`, which are infinite where a side is absent, and `starts`, `columns` and `coefficients` in CSR form), \
             `objective` (an array), `objective_constant`, `maximize`, `tolerance`, `free` (an array) and `n_keys`",
            "LinearModel { variables: Vec<Variable>, rows: Sparse, row_lower: Vec<f64>, row_upper: Vec<f64>, objective: Vec<f64>, objective_constant: f64, maximize: bool, tolerance: f64, free: Vec<usize> }`. \
             An absent side is infinite, and a row holds if it is within `tolerance`. A `Variable { lower: f64, upper: f64, integer: bool }` has `at(key) -> f64`, a `Sparse` has `lines() -> usize`, `line(i) -> &[(usize, f64)]` and `dot(i, &values)`, and `columns()` gives the transpose of `rows`",
        ],
    }
}

impl Lab {
    pub(crate) fn contract_in_words(&self) -> String {
        let (kit, settings) = (&self.bench.kit, &self.settings);
        let effort = match (settings.evaluations, settings.seconds_per_key) {
            (Some(evaluations), _) => format!("{evaluations} evaluations"),
            (_, Some(seconds)) => format!(
                "{seconds} CPU-seconds for each key, so a cheaper decoder gets more evaluations"
            ),
            _ => format!(
                "{} CPU-seconds, so a cheaper decoder gets more evaluations",
                settings.search_seconds(0).unwrap_or_default()
            ),
        };
        let feasibility = match settings.feasibility() {
            Feasibility::StrictFeasible => "Every output must be feasible, whatever the keys.",
            Feasibility::FeasibilityFirst => {
                "An output may break constraints, but a search that never finds a feasible one has failed."
            }
        };
        let problem = match (&kit.problem, kit.is_python()) {
            (Problem::Family(family), true) => {
                format!("{}\n\n{PYTHON} It has {}.", describe(*family)[0], describe(*family)[1])
            }
            (Problem::Family(family), false) => {
                let [goal, _, instance] = describe(*family);
                let decision = if settings.is_linear() { "f64" } else { "usize" };
                format!(
                    "{goal}\n\nDefine `pub fn decode(keys: Keys, instance: &I, out: &mut Vec<{decision}>)`, where `I` is `crate::api::{instance}. {RUST}"
                )
            }
            (Problem::Own { source, .. }, is_python) => {
                let signature = if is_python {
                    format!("{PYTHON} You can't import the problem's file.")
                } else {
                    format!(
                        "Define `pub fn decode(keys: Keys, instance: &I, out: &mut Vec<_>)`, where `I` is `crate::problem::Instance`. {RUST}"
                    )
                };
                format!(
                    "This frozen file defines the problem, and its `evaluate` says what a solution is:\n````\n{}\n````\n\n{signature}",
                    clip(source.trim_end(), MAX_PROBLEM_BYTES)
                )
            }
        };
        format!(
            "Improve a decoder, which turns keys into a solution, for a random-key optimizer. {ENGINE} Each search gets \
             {effort}. Lower the mean loss on instances that you will not see, some of them larger than the public ones.\n\n{problem}\n\n\
             Return decisions, never a score. {feasibility} {LOCAL_WORK} Use no files, clocks, randomness or solvers, and print \
             nothing. You may use only {}.",
            kit.file.library()
        )
    }
}
