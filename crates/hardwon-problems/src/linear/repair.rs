//! Moves continuous variables towards feasibility, by projecting onto each broken row in turn.

use crate::api::{LinearModel, Sparse};

/// The most sweeps over the rows, unless a caller sets another number.
pub const DEFAULT_SWEEPS: u32 = 1024;
/// The most that a caller may set.
pub const MOST_SWEEPS: u32 = 10_000;
/// One sweep may lose what several gain, so progress is judged over this many.
const WINDOW: u32 = 8;

pub(super) struct Repair {
    /// The rows that hold a free continuous variable.
    rows: Vec<usize>,
    /// For each of those, such terms, and the others.
    movable: Sparse,
    settled: Sparse,
    settled_sums: Vec<f64>,
    sweeps: u32,
}

impl Repair {
    pub fn new(model: &LinearModel, sweeps: u32) -> Self {
        let empty = || Sparse { starts: vec![0], entries: Vec::new() };
        let (mut rows, mut movable, mut settled) = (Vec::new(), empty(), empty());
        let can_move = |term: &(usize, f64)| {
            let variable = model.variables[term.0];
            !variable.integer && variable.lower < variable.upper
        };
        for row in (0..model.rows.lines()).filter(|&row| model.rows.line(row).iter().any(can_move))
        {
            for term in model.rows.line(row) {
                if can_move(term) { &mut movable } else { &mut settled }.entries.push(*term);
            }
            rows.push(row);
            movable.starts.push(movable.entries.len());
            settled.starts.push(settled.entries.len());
        }
        Self { rows, movable, settled, settled_sums: Vec::new(), sweeps }
    }

    /// Ends early once the rows hold, or once the sweeps left can't get there at the present pace.
    pub fn apply(&mut self, model: &LinearModel, values: &mut [f64]) {
        self.settled_sums.clear();
        self.settled_sums.extend((0..self.rows.len()).map(|line| self.settled.dot(line, values)));
        let mut earlier = f64::INFINITY;
        for sweep in 0..self.sweeps {
            let broken: f64 =
                (0..self.rows.len()).map(|line| self.project(model, line, values)).sum();
            let windows_left = f64::from((self.sweeps - sweep) / WINDOW + 1);
            let is_due = sweep % WINDOW == 0;
            if broken == 0.0 || is_due && (earlier - broken) * windows_left < broken {
                return;
            } else if is_due {
                earlier = broken;
            }
        }
    }

    /// Returns by how much the row was broken, or 0 if nothing in it can move.
    fn project(&self, model: &LinearModel, line: usize, values: &mut [f64]) -> f64 {
        let sum = self.settled_sums[line] + self.movable.dot(line, values);
        let (excess, terms) = (model.excess(self.rows[line], sum), self.movable.line(line));
        if excess == 0.0 {
            return 0.0;
        }
        // A variable at the bound that it is pushed against takes no share of the step.
        let has_room = |&&(index, coefficient): &&(usize, f64)| match excess * coefficient > 0.0 {
            true => values[index] > model.variables[index].lower,
            false => values[index] < model.variables[index].upper,
        };
        let step = excess / terms.iter().filter(has_room).map(|term| term.1 * term.1).sum::<f64>();
        if !step.is_finite() {
            return 0.0;
        }
        for &(index, coefficient) in terms {
            let domain = model.variables[index];
            values[index] = (values[index] - step * coefficient).clamp(domain.lower, domain.upper);
        }
        excess.abs()
    }
}
