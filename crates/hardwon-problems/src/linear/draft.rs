//! A model as its source gives it, and the one set of checks that every source goes through.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::implied::imply_bounds;
use crate::ReadError;
use crate::api::{LinearModel, Sparse, Variable};
use crate::read::{LARGEST_NUMBER, quote};

/// The most non-zeros in a model's rows, and also the most variables and rows.
pub const MOST_NON_ZEROS: usize = 10_000_000;
const DEFAULT_TOLERANCE: f64 = 1e-6;
/// Solvers and their files write an absent bound as this or more.
const INFINITE: f64 = 1e20;

/// A model that has not been checked. It is also the `data` of a model in JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with the model's fields")]
pub struct Draft {
    /// The variables, in order.
    pub variables: Vec<DraftVariable>,
    /// The constraints.
    pub rows: Vec<DraftRow>,
    /// A coefficient for each variable.
    pub objective: Vec<f64>,
    /// What the objective adds to their sum.
    #[serde(default)]
    pub objective_constant: f64,
    /// Whether a higher objective is better.
    #[serde(default)]
    pub maximize: bool,
    /// How far a row may be past a side; by default 10⁻⁶.
    pub tolerance: Option<f64>,
    /// It is not kept.
    #[serde(default, skip_serializing)]
    pub name: Option<String>,
}

/// A variable, whose bounds may be absent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DraftVariable {
    /// By default, `x` and its index.
    #[serde(default)]
    pub name: String,
    /// The least value.
    pub lower: Option<f64>,
    /// The greatest value.
    pub upper: Option<f64>,
    /// Whether it takes only whole numbers.
    #[serde(default)]
    pub integer: bool,
}

/// A constraint, whose sides may be absent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DraftRow {
    /// What an error calls it.
    #[serde(default, skip_serializing)]
    pub name: String,
    /// Pairs of a variable's index and its coefficient. Repeats add up.
    #[serde(deserialize_with = "crate::read::terms")]
    pub terms: Vec<(usize, f64)>,
    /// The least that they may add up to.
    pub lower: Option<f64>,
    /// The most that they may add up to.
    pub upper: Option<f64>,
}

fn refuse(cause: String, remedy: &str) -> ReadError {
    ReadError::new(None, cause, remedy)
}

fn checked(number: f64, what: impl FnOnce() -> String) -> Result<f64, ReadError> {
    match number.abs() <= LARGEST_NUMBER {
        true => Ok(number + 0.0),
        false => Err(refuse(
            format!("{} is {number:e}", what()),
            &format!("Use finite numbers within ±{LARGEST_NUMBER:e}."),
        )),
    }
}

/// Two bounds, with infinities for those that are absent.
fn sides(
    lower: Option<f64>,
    upper: Option<f64>,
    owner: &dyn Fn() -> String,
) -> Result<(f64, f64), ReadError> {
    let side = |bound: Option<f64>, sign: f64, name| match bound {
        Some(bound) if bound.is_nan() || sign * bound < INFINITE => {
            checked(bound, || format!("the {name} bound of {}", owner()))
        }
        _ => Ok(sign * f64::INFINITY),
    };
    match (side(lower, -1.0, "lower")?, side(upper, 1.0, "upper")?) {
        (lower, upper) if lower > upper => Err(refuse(
            format!(
                "{} has the lower bound {lower}, which is above its upper bound {upper}",
                owner()
            ),
            "Correct one of the two.",
        )),
        sides => Ok(sides),
    }
}

impl Draft {
    /// Checks every number, and gives each variable a finite domain or names one that has none.
    pub fn check(self) -> Result<LinearModel, ReadError> {
        let non_zeros: usize = self.rows.iter().map(|row| row.terms.len()).sum();
        let (count, tolerance) =
            (self.variables.len(), self.tolerance.unwrap_or(DEFAULT_TOLERANCE));
        if non_zeros.max(count).max(self.rows.len()) > MOST_NON_ZEROS {
            return Err(ReadError::too_large_a_model());
        } else if self.objective.len() != count {
            let given = self.objective.len();
            let cause = format!("the objective has {given} coefficients for {count} variables");
            return Err(refuse(cause, "Give one for each, and 0 where there is none."));
        } else if !(0.0..=0.1).contains(&tolerance) {
            return Err(refuse(format!("the tolerance is {tolerance}"), "Keep it from 0 to 0.1."));
        }
        let mut model = LinearModel {
            variables: Vec::with_capacity(count),
            rows: Sparse { starts: vec![0], entries: Vec::with_capacity(non_zeros) },
            row_lower: Vec::new(),
            row_upper: Vec::new(),
            objective: Vec::with_capacity(count),
            objective_constant: checked(self.objective_constant, || {
                "the objective's constant".into()
            })?,
            maximize: self.maximize,
            tolerance,
            free: Vec::new(),
            names: Vec::with_capacity(count),
        };
        for (variable, coefficient) in self.variables.into_iter().zip(self.objective) {
            add_variable(&mut model, variable, coefficient)?;
        }
        let mut seen = HashSet::with_capacity(count);
        if let Some(name) = model.names.iter().find(|&name| !seen.insert(name)) {
            let cause = format!("two variables are called {}", quote(name));
            return Err(refuse(cause, "Give each a name of its own."));
        }
        self.rows.into_iter().try_for_each(|row| add_row(&mut model, row))?;
        imply_bounds(&mut model);
        refuse_unbounded(&model)?;
        let is_free = |&index: &usize| model.variables[index].lower < model.variables[index].upper;
        model.free = (0..count).filter(is_free).collect();
        Ok(model)
    }
}

fn add_variable(
    model: &mut LinearModel,
    DraftVariable { name, lower, upper, integer }: DraftVariable,
    coefficient: f64,
) -> Result<(), ReadError> {
    let name = if name.is_empty() { format!("x{}", model.names.len()) } else { name };
    let owner = || format!("the variable {}", quote(&name));
    let (mut lower, mut upper) = sides(lower, upper, &owner)?;
    if integer {
        (lower, upper) =
            ((lower - model.tolerance).ceil() + 0.0, (upper + model.tolerance).floor());
    }
    if lower > upper {
        let cause =
            format!("{} is an integer, but no whole number lies within its bounds", owner());
        return Err(refuse(cause, "Correct its bounds."));
    }
    let what = || format!("the objective's coefficient of {}", quote(&name));
    model.objective.push(checked(coefficient, what)?);
    model.variables.push(Variable { lower, upper, integer });
    model.names.push(name);
    Ok(())
}

fn add_row(model: &mut LinearModel, row: DraftRow) -> Result<(), ReadError> {
    let (DraftRow { name, mut terms, lower, upper }, index) = (row, model.row_lower.len());
    let owner = || {
        if name.is_empty() { format!("row {index}") } else { format!("the row {}", quote(&name)) }
    };
    let (lower, upper) = sides(lower, upper, &owner)?;
    terms.sort_by_key(|term| term.0);
    for same in terms.chunk_by(|a, b| a.0 == b.0) {
        let variable = same[0].0;
        let Some(name) = model.names.get(variable) else {
            let cause = format!("{} names variable {variable}, which doesn't exist", owner());
            return Err(refuse(cause, "Count the variables from 0."));
        };
        let what = || format!("the coefficient of {} in {}", quote(name), owner());
        let coefficient = checked(same.iter().map(|term| term.1).sum(), what)?;
        model.rows.entries.extend((coefficient != 0.0).then_some((variable, coefficient)));
    }
    model.rows.starts.push(model.rows.entries.len());
    model.row_lower.push(lower);
    model.row_upper.push(upper);
    Ok(())
}

fn refuse_unbounded(model: &LinearModel) -> Result<(), ReadError> {
    let is_open = |(variable, _): &(&Variable, _)| (variable.upper - variable.lower).is_infinite();
    let mut open = model.variables.iter().zip(&model.names).filter(is_open);
    let Some((variable, name)) = open.next() else { return Ok(()) };
    let side = if variable.lower.is_infinite() { "lower" } else { "upper" };
    let others = match open.count() {
        0 => String::new(),
        count => format!(" ({} variables are unbounded)", count + 1),
    };
    Err(refuse(
        format!(
            "the variable {} has no {side} bound, and the rows imply none{others}",
            quote(name)
        ),
        "Keys need a finite domain. Give it bounds, as tight as you can.",
    ))
}

impl From<&LinearModel> for Draft {
    fn from(model: &LinearModel) -> Self {
        let variable = |(domain, name): (&Variable, &String)| DraftVariable {
            name: name.clone(),
            lower: Some(domain.lower),
            upper: Some(domain.upper),
            integer: domain.integer,
        };
        let side = |side: f64| side.is_finite().then_some(side);
        let row = |row| DraftRow {
            name: String::new(),
            terms: model.rows.line(row).to_vec(),
            lower: side(model.row_lower[row]),
            upper: side(model.row_upper[row]),
        };
        Self {
            variables: model.variables.iter().zip(&model.names).map(variable).collect(),
            rows: (0..model.rows.lines()).map(row).collect(),
            objective: model.objective.clone(),
            objective_constant: model.objective_constant,
            maximize: model.maximize,
            tolerance: Some(model.tolerance),
            name: None,
        }
    }
}
