//! Public results, as numbers and as a table. Neither holds an objective, so neither gives a reference away.

use std::collections::BTreeMap;

use hardwon_core::stats::mean;
use serde::{Deserialize, Serialize};

use crate::grid::FAILED_LOSS;

const SHOWN_ROWS: usize = 20;

/// One search.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Cell {
    pub loss: f64,
    pub evaluations: u64,
    pub seconds: f64,
    pub is_record: bool,
}

/// One arm's searches, by instance and then by seed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Column(pub Vec<Vec<Cell>>);

impl Column {
    pub fn loss(&self, instance: usize) -> f64 {
        mean(self.0[instance].iter().map(|cell| cell.loss))
    }

    pub fn losses(&self) -> Vec<f64> {
        (0..self.0.len()).map(|instance| self.loss(instance)).collect()
    }

    pub fn mean_loss(&self) -> f64 {
        mean(self.losses())
    }

    /// The searches of one instance that ended with nothing feasible.
    pub fn failures(&self, instance: usize) -> usize {
        self.0[instance].iter().filter(|cell| cell.loss == FAILED_LOSS).count()
    }

    pub fn evaluations_per_second(&self, instance: usize) -> f64 {
        let sum = |part: fn(&Cell) -> f64| self.0[instance].iter().map(part).sum::<f64>();
        sum(|cell| cell.evaluations as f64) / sum(|cell| cell.seconds).max(1e-9)
    }

    /// The microseconds of one evaluation, with its share of preparation, by number of keys.
    pub fn cost_by_size(&self, sizes: &[usize]) -> BTreeMap<usize, f64> {
        let mut sums: BTreeMap<usize, (f64, u64)> = BTreeMap::new();
        for (cells, &size) in self.0.iter().zip(sizes) {
            for cell in cells.iter().filter(|cell| cell.evaluations > 0) {
                let (seconds, evaluations) = sums.entry(size).or_default();
                (*seconds, *evaluations) =
                    (*seconds + cell.seconds, *evaluations + cell.evaluations);
            }
        }
        sums.into_iter()
            .map(|(size, (seconds, evaluations))| (size, 1e6 * seconds / evaluations as f64))
            .collect()
    }

    pub fn cost_in_words(&self, sizes: &[usize]) -> String {
        let costs: Vec<_> = self.cost_by_size(sizes).into_iter().collect();
        let shown = costs
            .iter()
            .enumerate()
            .filter(|(index, _)| index % costs.len().div_ceil(6) == 0 || index + 1 == costs.len());
        let parts: Vec<String> =
            shown.map(|(_, (size, cost))| format!("{cost:.1} µs at {size} keys")).collect();
        if parts.is_empty() {
            "no search of it ran to its end".into()
        } else {
            format!("a call costs {}", parts.join(", "))
        }
    }
}

/// The loss of each column on each instance, and the speed of the first. A long table keeps the
/// instances where the first does worst.
pub(super) fn table(columns: &[(&str, &Column)], sizes: &[usize]) -> String {
    let first = columns[0].1;
    let mut shown: Vec<usize> = (0..sizes.len()).collect();
    shown.sort_by(|&a, &b| first.loss(b).total_cmp(&first.loss(a)));
    shown.truncate(SHOWN_ROWS);
    shown.sort();
    let line = |label: &str, size: &str, cell: &dyn Fn(&str, &Column) -> String, rate: &str| {
        let cells: String = columns
            .iter()
            .map(|(name, column)| {
                format!(" {:>width$}", cell(name, column), width = name.len().max(7))
            })
            .collect();
        format!("{label:>8} {size:>6}{cells} {rate:>8}").trim_end().to_owned()
    };
    let mut lines = vec![line("instance", "keys", &|name, _| name.into(), "evals/s")];
    for &instance in &shown {
        let loss = |_: &str, column: &Column| {
            Some(column.loss(instance))
                .filter(|&loss| loss < FAILED_LOSS)
                .map_or("failed".into(), |loss| format!("{loss:.4}"))
        };
        lines.push(line(
            &(instance + 1).to_string(),
            &sizes[instance].to_string(),
            &loss,
            &format!("{:.0}", first.evaluations_per_second(instance)),
        ));
    }
    let label =
        if shown.len() < sizes.len() { format!("all {}", sizes.len()) } else { "mean".into() };
    lines.push(line(&label, "", &|_, column| format!("{:.4}", column.mean_loss()), ""));
    lines.join("\n")
}
