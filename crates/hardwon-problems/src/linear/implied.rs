//! Fills in absent bounds from the rows. A declared bound is never changed.

use std::collections::VecDeque;

use crate::api::{LinearModel, Variable};
use crate::read::LARGEST_NUMBER;

/// Each side of a row is taken as `sign × row ≤ limit`.
const SIGNS: [f64; 2] = [1.0, -1.0];

/// The least that a term can add, which may be minus infinity.
fn least(variable: &Variable, coefficient: f64) -> f64 {
    coefficient * if coefficient > 0.0 { variable.lower } else { variable.upper }
}

/// A side says something only once at most one of its terms is unbounded, so it is read at most
/// twice, and the time is linear in the non-zeros.
pub(super) fn imply_bounds(model: &mut LinearModel) {
    if model.variables.iter().all(|variable| (variable.upper - variable.lower).is_finite()) {
        return;
    }
    let (declared, columns) = (model.variables.clone(), model.columns());
    let LinearModel { variables, rows, row_lower, row_upper, tolerance, .. } = model;
    let count_open = |row| {
        SIGNS.map(|sign| {
            let is_open =
                |term: &&(usize, f64)| least(&declared[term.0], sign * term.1).is_infinite();
            rows.line(row).iter().filter(is_open).count()
        })
    };
    let mut open: Vec<[usize; 2]> = (0..rows.lines()).map(count_open).collect();
    let all = (0..rows.lines()).flat_map(|row| [(row, 0), (row, 1)]);
    let mut queue: VecDeque<_> = all.filter(|&(row, side)| open[row][side] <= 1).collect();

    while let Some((row, side)) = queue.pop_front() {
        let (limit, open_here) = ([row_upper[row], -row_lower[row]][side], open[row][side]);
        let terms = rows.line(row).iter().map(|&(index, value)| (index, SIGNS[side] * value));
        let leasts = terms.clone().map(|(index, value)| least(&variables[index], value));
        let room = limit - leasts.filter(|least| least.is_finite()).sum::<f64>();
        for (index, coefficient) in terms {
            let (variable, is_upper) = (&mut variables[index], coefficient > 0.0);
            let bound = match (least(variable, coefficient), open_here) {
                (own, 0) => (room + own) / coefficient,
                (f64::NEG_INFINITY, _) => room / coefficient,
                _ => continue,
            };
            let given = if is_upper { declared[index].upper } else { declared[index].lower };
            if given.is_finite() || bound.abs() > LARGEST_NUMBER {
                continue;
            }
            let margin = *tolerance / coefficient.abs() + 1e-12 * bound.abs();
            // Bounds that cross show that nothing is feasible, which scoring will say.
            let before = if is_upper {
                let bound = if variable.integer { (bound + margin).floor() } else { bound };
                let upper = bound.max(variable.lower).min(variable.upper) + 0.0;
                std::mem::replace(&mut variable.upper, upper)
            } else {
                let bound = if variable.integer { (bound - margin).ceil() } else { bound };
                let lower = bound.min(variable.upper).max(variable.lower) + 0.0;
                std::mem::replace(&mut variable.lower, lower)
            };
            for &(other, value) in columns.line(index).iter().filter(|_| before.is_infinite()) {
                let side = usize::from((value > 0.0) == is_upper);
                open[other][side] -= 1;
                queue.extend((open[other][side] <= 1).then_some((other, side)));
            }
        }
    }
}
