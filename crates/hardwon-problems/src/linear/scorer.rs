//! Trusted scoring of assignments, on the model's own rows, domains and tolerance.

use super::repair::Repair;
use crate::api::{LinearModel, Sparse};
use crate::read::quote;
use crate::{Malformed, Score};

/// Checks, repairs and scores assignments of one model.
pub struct ModelScorer<'a> {
    model: &'a LinearModel,
    /// By variable, since most values are usually zero.
    columns: Sparse,
    sums: Vec<f64>,
    repair: Repair,
}

impl<'a> ModelScorer<'a> {
    /// A scorer whose repair makes up to `sweeps` sweeps over the rows.
    pub fn new(model: &'a LinearModel, sweeps: u32) -> Self {
        let (columns, sums) = (model.columns(), vec![0.0; model.rows.lines()]);
        Self { model, columns, sums, repair: Repair::new(model, sweeps) }
    }

    /// Scores a constructor's assignment, which is first repaired in its continuous variables.
    pub fn repair_and_score(&mut self, values: &mut [f64]) -> Result<Score, Malformed> {
        self.snap(values)?;
        self.repair.apply(self.model, values);
        Ok(self.measure(values))
    }

    /// Scores an assignment as it stands.
    pub fn score(&mut self, values: &[f64]) -> Result<Score, Malformed> {
        let mut values = values.to_vec();
        self.snap(&mut values)?;
        Ok(self.measure(&values))
    }

    /// Puts a value that is within the tolerance of its domain into it, and refuses any other.
    fn snap(&self, values: &mut [f64]) -> Result<(), Malformed> {
        let LinearModel { variables, tolerance, names, .. } = self.model;
        if values.len() != variables.len() {
            return Err(Malformed::Length { given: values.len(), variables: variables.len() });
        }
        for (index, (value, domain)) in values.iter_mut().zip(variables).enumerate() {
            if *value == domain.lower || *value == domain.upper {
                continue;
            }
            let nearest = if domain.integer { value.round() } else { *value };
            let nearest = nearest.clamp(domain.lower, domain.upper);
            if !value.is_finite() || (nearest - *value).abs() > *tolerance {
                return Err(Malformed::OutsideDomain(format!(
                    "variable {index} ({}) has the value {value}, and must be a {} from {} to {}",
                    quote(&names[index]),
                    if domain.integer { "whole number" } else { "number" },
                    domain.lower,
                    domain.upper
                )));
            }
            *value = nearest + 0.0;
        }
        Ok(())
    }

    fn measure(&mut self, values: &[f64]) -> Score {
        let mut objective = self.model.objective_constant;
        self.sums.fill(0.0);
        for (index, &value) in values.iter().enumerate().filter(|&(_, &value)| value != 0.0) {
            objective += self.model.objective[index] * value;
            for &(row, coefficient) in self.columns.line(index) {
                self.sums[row] += coefficient * value;
            }
        }
        let excesses = self.sums.iter().enumerate().map(|(row, &sum)| self.model.excess(row, sum));
        Score { objective, violation: excesses.fold(0.0, |all, excess| all + excess.abs()) }
    }
}
