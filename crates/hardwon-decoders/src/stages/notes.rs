//! What calibration found on the public panel, and what the user should know of it.

use std::collections::BTreeMap;

use hardwon_core::Arm;
use hardwon_problems::Instance;
use serde::{Deserialize, Serialize};

use super::table::Column;
use crate::grid::Reference;
use crate::{Feasibility, Lab};

/// With fewer, a search can't try each key even a few times.
const EVALUATIONS_PER_KEY: f64 = 3.0;
const MOST_SHAPES: usize = 16;

#[derive(Serialize, Deserialize)]
pub(super) struct Notes {
    pub sizes: Vec<usize>,
    pub references: Vec<Option<Reference>>,
    /// Where each declared reference comes from.
    #[serde(default)]
    pub provenance: Vec<Option<String>>,
    /// A few words on each instance of a built-in family.
    #[serde(default)]
    pub shapes: Vec<String>,
    pub controls: BTreeMap<Arm, Column>,
    /// The seed's best on the ends of the key range, where outputs may be infeasible.
    pub endpoints: Option<Column>,
}

/// What a decoder's design depends on, and nothing that tells a solution or an objective.
pub(super) fn shape_of(instance: &Instance) -> String {
    let share = |part: f64, whole: f64| format!("{:.1}%", 100.0 * part / whole);
    let range = |values: &[f64]| {
        let ends =
            [f64::min, f64::max].map(|pick| values.iter().copied().reduce(pick).unwrap_or(0.0));
        format!("{:.0} to {:.0}", ends[0], ends[1])
    };
    match instance {
        Instance::Knapsack(items) => format!(
            "weights {}, of which {} fit",
            range(&items.weights),
            share(items.capacity, items.weights.iter().sum())
        ),
        Instance::Scheduling(jobs) => format!(
            "{:.0} of work, due {}",
            jobs.processing_times.iter().sum::<f64>(),
            range(&jobs.due_dates)
        ),
        Instance::SetCover(cover) => {
            let (cells, entries) = (
                cover.universe_size * cover.subsets.len(),
                cover.subsets.iter().map(Vec::len).sum::<usize>(),
            );
            format!(
                "{} elements, {} dense, costs {}",
                cover.universe_size,
                share(entries as f64, cells as f64),
                range(&cover.costs)
            )
        }
        Instance::Tsp(cities) => {
            if cities.coordinates.is_some() { "points" } else { "a table" }.into()
        }
        Instance::LinearModel(model) => {
            let (rows, integers) = (
                0..model.rows.lines(),
                model.variables.iter().filter(|variable| variable.integer).count(),
            );
            let equations =
                rows.clone().filter(|&row| model.row_lower[row] == model.row_upper[row]).count();
            let entries: usize = rows.clone().map(|row| model.rows.line(row).len()).sum();
            format!(
                "{integers} integers, {} rows of which {equations} are equations, {entries} non-zeros",
                rows.len()
            )
        }
    }
}

impl Notes {
    pub fn shapes_in_words(&self) -> String {
        let known =
            (1..).zip(&self.shapes).filter(|(_, shape)| !shape.is_empty()).take(MOST_SHAPES);
        known.map(|(number, shape)| format!("Public instance {number} has {shape}.\n")).collect()
    }

    pub fn columns(&self) -> Vec<(&'static str, &Column)> {
        let name = |arm| match arm {
            Arm::Constructive => "constructive",
            Arm::RandomKeys => "random keys",
            Arm::FixedKeys => "fixed keys",
            _ => "seed",
        };
        let controls = self.controls.iter().map(|(&arm, column)| (name(arm), column));
        controls.chain(self.endpoints.iter().map(|column| ("endpoints", column))).collect()
    }

    pub fn warnings(&self, lab: &Lab) -> Vec<String> {
        let (seed, instances) = (&self.controls[&Arm::Seed], &lab.instances);
        let mut warnings = Vec::new();
        let failures: usize = (0..self.sizes.len()).map(|instance| seed.failures(instance)).sum();
        if failures > 0 {
            let advice = if lab.settings.feasibility() == Feasibility::StrictFeasible {
                ". To let a search pass through infeasible outputs, set feasibility = \"feasibility_first\""
            } else {
                ""
            };
            warnings.push(format!("the seed is infeasible in {failures} of {} searches, which count as failures{advice}", seed.0.iter().flatten().count()));
        }
        let searches = seed.0.iter().zip(&self.sizes).flat_map(|(cells, &size)| {
            cells
                .iter()
                .filter(|cell| cell.evaluations > 0)
                .map(move |cell| (cell.evaluations, size))
        });
        let per_key = |&(evaluations, size): &(u64, usize)| evaluations as f64 / size as f64;
        if let Some((evaluations, size)) = searches
            .min_by(|a, b| per_key(a).total_cmp(&per_key(b)))
            .filter(|fewest| per_key(fewest) < EVALUATIONS_PER_KEY)
        {
            warnings.push(format!("a search gets too few evaluations for its keys: {evaluations} for {size}. Raise `seconds`, use `seconds_per_key`, or take smaller instances"));
        }
        let corpus = instances.corpus();
        let undeclared = corpus
            .public
            .iter()
            .chain(&corpus.sealed)
            .filter(|case| case.is_real && case.declared.is_none())
            .count();
        if instances.references.is_some() && undeclared > 0 {
            warnings.push(format!("`references` has no value for {undeclared} of the instances, so theirs is the constructive baseline's or the seed's"));
        }
        if corpus.sealed.is_empty() && instances.generated_sealed() == 0 {
            warnings.push(
                "the task has nothing sealed, so a candidate can be shortlisted and never promoted"
                    .into(),
            );
        } else if corpus.sealed.is_empty() && !instances.public.is_empty() {
            warnings.push("the sealed instances will be generated, and may be unlike your public files. Name files under `sealed` to be judged on your own kind".into());
        }
        warnings
    }
}
