//! MPS and LP files. A library parses them, and whatever it would skip or misread is refused first.

mod lp;
mod mps;

use std::collections::HashMap;

use lp_parser_rs::ParseResult;
use lp_parser_rs::lexer::{RawCoefficient, RawConstraint};
use lp_parser_rs::model::{ComparisonOp, Sense, VariableType};

use super::{ReadError, quote};
use crate::api::LinearModel;
use crate::linear::{Draft, DraftRow, DraftVariable};

const ONLY_LINEAR: &str = "hardwon takes linear rows over continuous and integer variables. Rewrite that part with those.";

/// The first word that is no comment tells the two formats apart.
pub(super) fn parse(text: &str) -> Result<LinearModel, ReadError> {
    let mut lines = text.split(['\n', '\r']).map(str::trim_start);
    let first = lines.find(|line| !line.is_empty()).unwrap_or_default();
    let word = first.split_whitespace().next().unwrap_or_default().to_ascii_uppercase();
    let is_mps = word.starts_with('*') || ["NAME", "ROWS", "OBJSENSE"].contains(&word.as_str());
    if is_mps { mps::parse(text) } else { lp::parse(text) }?.check()
}

fn not_linear(line: impl Into<Option<usize>>, what: &str) -> ReadError {
    ReadError::new(line, format!("{what} is not linear"), ONLY_LINEAR)
}

fn incomplete(text: &str, last_word: &str) -> ReadError {
    let cause = format!("the file ends without {last_word}");
    ReadError::new(text.lines().count(), cause, "Check that the file is complete.")
}

/// The library's messages quote the file, and then list every token that it knows.
fn printable(message: &str) -> String {
    let cause = message.split(", expected one of").next().unwrap_or_default();
    cause.chars().take(200).map(|c| if c.is_control() { '\u{fffd}' } else { c }).collect()
}

/// The variables, in the order in which they are first named.
#[derive(Default)]
struct Columns<'a> {
    indices: HashMap<&'a str, usize>,
    variables: Vec<DraftVariable>,
}

impl<'a> Columns<'a> {
    fn index(&mut self, name: &'a str) -> usize {
        *self.indices.entry(name).or_insert_with(|| {
            let name = name.to_owned();
            self.variables.push(DraftVariable { name, lower: Some(0.0), ..Default::default() });
            self.variables.len() - 1
        })
    }

    fn named(&mut self, name: &'a str) -> &mut DraftVariable {
        let index = self.index(name);
        &mut self.variables[index]
    }

    fn terms(&mut self, coefficients: &[RawCoefficient<'a>]) -> Vec<(usize, f64)> {
        coefficients.iter().map(|term| (self.index(term.name), term.value)).collect()
    }
}

/// The first objective counts. In MPS, any later one is a row with no sides.
fn draft<'a>(parsed: ParseResult<'a>, mut columns: Columns<'a>) -> Result<Draft, ReadError> {
    if let Some(name) = parsed.semi_continuous.first() {
        return Err(not_linear(None, &format!("the semi-continuous variable {}", quote(name))));
    }
    let objective = parsed.objectives.first();
    let costs = objective.map(|objective| columns.terms(&objective.coefficients));
    let mut rows: Vec<DraftRow> = Vec::new();
    for constraint in parsed.constraints.into_iter().chain(parsed.sos) {
        let (name, coefficients, operator, rhs) = match constraint {
            RawConstraint::Standard { name, coefficients, operator, rhs, .. } => {
                (name, coefficients, operator, rhs)
            }
            RawConstraint::SOS { name, .. } => {
                return Err(not_linear(None, &format!("the special ordered set {}", quote(&name))));
            }
        };
        let terms = columns.terms(&coefficients);
        let (lower, upper) = match operator {
            ComparisonOp::GT | ComparisonOp::GTE => (Some(rhs), None),
            ComparisonOp::LT | ComparisonOp::LTE => (None, Some(rhs)),
            ComparisonOp::EQ => (Some(rhs), Some(rhs)),
        };
        // The library splits a ranged row in two.
        let is_first_half = |last: &&mut DraftRow| {
            name.strip_suffix("_rng") == Some(&last.name)
                && last.terms == terms
                && last.lower.and(lower).or(last.upper.and(upper)).is_none()
        };
        match rows.last_mut().filter(is_first_half) {
            Some(last) => (last.lower, last.upper) = (last.lower.or(lower), last.upper.or(upper)),
            None => {
                let name = if name == "__c__" { String::new() } else { name.into_owned() };
                rows.push(DraftRow { name, terms, lower, upper });
            }
        }
    }
    let mut binaries = parsed.binaries;
    for (name, bound) in parsed.bounds {
        let variable = columns.named(name);
        match bound {
            VariableType::Free => (variable.lower, variable.upper) = (None, None),
            VariableType::LowerBound(lower) => variable.lower = Some(lower),
            VariableType::UpperBound(upper) => variable.upper = Some(upper),
            VariableType::DoubleBound(lower, upper) => {
                (variable.lower, variable.upper) = (Some(lower), Some(upper))
            }
            VariableType::Binary => binaries.push(name),
            // These kinds come in lists of their own too.
            VariableType::General
            | VariableType::Integer
            | VariableType::SemiContinuous
            | VariableType::SOS => {}
        }
    }
    for name in parsed.generals.into_iter().chain(parsed.integers) {
        columns.named(name).integer = true;
    }
    for name in binaries {
        let variable = columns.named(name);
        variable.integer = true;
        variable.lower = Some(variable.lower.map_or(0.0, |lower| lower.max(0.0)));
        variable.upper = Some(variable.upper.map_or(1.0, |upper| upper.min(1.0)));
    }
    let mut dense = vec![0.0; columns.variables.len()];
    costs.into_iter().flatten().for_each(|(index, cost)| dense[index] += cost);
    Ok(Draft {
        variables: columns.variables,
        rows,
        objective: dense,
        objective_constant: objective.map_or(0.0, |objective| objective.constant),
        maximize: parsed.sense == Sense::Maximize,
        ..Draft::default()
    })
}
