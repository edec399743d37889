//! The trusted facts of each family: its measure, its constructive baseline and its optimum.

mod knapsack;
mod scheduling;
mod set_cover;
mod tsp;

use crate::Score;
use crate::score::Marks;

pub(crate) trait Problem {
    fn n_keys(&self) -> usize;

    /// Measures a solution whose shape has been checked.
    fn measure(&self, solution: &[usize], scratch: &mut Marks) -> Score;

    /// What a unit of violation costs in a search.
    fn penalty(&self) -> f64 {
        1.0
    }

    /// Whether any solution is feasible.
    fn is_solvable(&self) -> bool {
        true
    }

    fn baseline(&self) -> Vec<usize>;

    /// The optimum, if dynamic programming finds it in a fraction of a second.
    fn exact(&self) -> Option<f64>;
}

/// The members of a set that is held as bits.
fn members(mut set: usize) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let member = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(member)
    })
}
