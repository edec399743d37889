//! The mapping that a Python constructor gets, in the sandbox and in the library alike.

use crate::api::{LinearModel, Variable};

/// One entry's value.
#[derive(Clone, Debug)]
pub enum Field {
    /// An array of floats.
    Reals(Vec<f64>),
    /// An array of integers.
    Wholes(Vec<usize>),
    /// An array of booleans.
    Flags(Vec<bool>),
    /// A float.
    Real(f64),
    /// An integer.
    Whole(usize),
    /// A boolean.
    Flag(bool),
}

/// Every entry by name. One called `a.b` belongs in the inner mapping `a`.
pub fn fields(model: &LinearModel) -> Vec<(&'static str, Field)> {
    let of_variables = |part: fn(&Variable) -> f64| model.variables.iter().map(part).collect();
    let (columns, coefficients) = model.rows.entries.iter().copied().unzip();
    let integer = model.variables.iter().map(|variable| variable.integer).collect();
    vec![
        ("variables.lower", Field::Reals(of_variables(|variable| variable.lower))),
        ("variables.upper", Field::Reals(of_variables(|variable| variable.upper))),
        ("variables.integer", Field::Flags(integer)),
        ("rows.starts", Field::Wholes(model.rows.starts.clone())),
        ("rows.columns", Field::Wholes(columns)),
        ("rows.coefficients", Field::Reals(coefficients)),
        ("rows.lower", Field::Reals(model.row_lower.clone())),
        ("rows.upper", Field::Reals(model.row_upper.clone())),
        ("objective", Field::Reals(model.objective.clone())),
        ("objective_constant", Field::Real(model.objective_constant)),
        ("maximize", Field::Flag(model.maximize)),
        ("tolerance", Field::Real(model.tolerance)),
        ("free", Field::Wholes(model.free.clone())),
        ("n_keys", Field::Whole(model.n_keys())),
    ]
}
