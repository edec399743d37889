//! The owned copy of a linear model, and its search.

use hardwon_core::Digest;
use hardwon_problems::api::{Keys, LinearModel};
use hardwon_problems::linear::{
    Assignment, Draft, DraftRow, DraftVariable, Effort, Field, ModelScorer, ModelSolved, construct,
    construct_with, fields,
};
use hardwon_problems::{BuiltIn, Family, Instance};
use numpy::{AllowTypeChange, PyArray1, PyArrayLikeDyn, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::cost::KeyArray;
use crate::instance::{Source, objective_of};
use crate::search::{Options, Raised, Report, describe};
use crate::{InputError, unreadable};

/// A name, the two bounds, and whether it is an integer.
type Variable = (String, Option<f64>, Option<f64>, bool);
/// A name, the two sides, the variables' indices and their coefficients.
type Row = (String, Option<f64>, Option<f64>, Vec<usize>, Vec<f64>);

/// A checked linear model. It refers to nothing of the user's.
#[pyclass(frozen, module = "hardwon._native")]
pub struct Model(Instance);

impl Model {
    fn linear(&self) -> &LinearModel {
        self.0.model().expect("it holds nothing else")
    }
}

#[pymethods]
impl Model {
    #[new]
    fn new(
        variables: Vec<Variable>,
        rows: Vec<Row>,
        objective: Vec<f64>,
        objective_constant: f64,
        maximize: bool,
    ) -> PyResult<Self> {
        let variable =
            |(name, lower, upper, integer)| DraftVariable { name, lower, upper, integer };
        let row = |(name, lower, upper, columns, coefficients): Row| DraftRow {
            name,
            lower,
            upper,
            terms: columns.into_iter().zip(coefficients).collect(),
        };
        let draft = Draft {
            variables: variables.into_iter().map(variable).collect(),
            rows: rows.into_iter().map(row).collect(),
            objective,
            objective_constant,
            maximize,
            ..Draft::default()
        };
        Ok(Self(Instance::LinearModel(draft.check().map_err(|error| unreadable(error, None))?)))
    }

    #[staticmethod]
    fn read(py: Python<'_>, source: Source) -> PyResult<Self> {
        Ok(Self(py.detach(|| source.read(Family::LinearModel))?.swap_remove(0)))
    }

    fn names(&self) -> Vec<String> {
        self.linear().names.clone()
    }

    fn n_keys(&self) -> usize {
        self.0.n_keys()
    }

    fn to_json(&self) -> String {
        self.0.to_json().to_string()
    }

    fn fingerprint(&self) -> String {
        Digest::of(self.to_json()).to_string()
    }

    fn fields<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let all = PyDict::new(py);
        for (name, field) in fields(self.linear()) {
            match field {
                Field::Reals(values) => all.set_item(name, PyArray1::from_vec(py, values)),
                Field::Wholes(values) => all.set_item(
                    name,
                    PyArray1::from_iter(py, values.into_iter().map(|value| value as i64)),
                ),
                Field::Flags(values) => all.set_item(name, PyArray1::from_vec(py, values)),
                Field::Real(value) => all.set_item(name, value),
                Field::Whole(value) => all.set_item(name, value),
                Field::Flag(value) => all.set_item(name, value),
            }?;
        }
        Ok(all)
    }

    /// The objective and the violation of an assignment as it stands.
    fn check(&self, values: Vec<f64>) -> PyResult<(f64, f64)> {
        let score = ModelScorer::new(self.linear(), 1).score(&values);
        let score = score.map_err(|fault| InputError::new_err(fault.to_string()))?;
        Ok((score.objective, score.violation))
    }

    /// `construction` takes the keys alone.
    fn solve<'py>(
        &self,
        py: Python<'py>,
        construction: Option<Py<PyAny>>,
        repair_sweeps: u32,
        options: Options,
    ) -> PyResult<Report<'py>> {
        let (model, raised, shown) = (self.linear(), Raised::default(), objective_of(&self.0));
        let effort = Effort { threads: options.threads, target: options.target, repair_sweeps };
        let solved = py.detach(|| -> PyResult<_> {
            let (search, raised) = (options.search(model.n_keys(), &raised, &shown)?, &raised);
            let Some(construction) = &construction else {
                return Ok(construct(model, BuiltIn::Default, search, effort));
            };
            let make = || {
                let mut array = KeyArray::default();
                move |keys: Keys, out: &mut Vec<f64>| {
                    let called = Python::attach(|py| {
                        assignment(&construction.bind(py).call1((array.holding(py, &keys),))?, out)
                    });
                    // No model takes this value, so the search ends.
                    raised.keep(called).unwrap_or_else(|| out.push(f64::NAN));
                }
            };
            Ok(construct_with(model, make, search, effort))
        })?;
        let ModelSolved { best_feasible, best_search, outcome } = match solved {
            Ok(solved) => solved,
            Err(error) => {
                return Err(raised.take().unwrap_or(InputError::new_err(error.to_string())));
            }
        };
        let parts = |Assignment { values, score }| {
            (PyArray1::from_vec(py, values), score.objective, score.violation)
        };
        let fields = describe(py, outcome, &shown)?;
        fields.set_item("best_feasible", best_feasible.map(parts))?;
        fields.set_item("best_search", parts(best_search))?;
        Ok((Some(fields), raised.take()))
    }
}

fn assignment(given: &Bound<'_, PyAny>, out: &mut Vec<f64>) -> PyResult<()> {
    let values = given.extract::<PyArrayLikeDyn<f64, AllowTypeChange>>().ok();
    let values = values.filter(|values| values.ndim() == 1).ok_or_else(|| {
        InputError::new_err(
            "`construction` must return a flat sequence with a number for every variable",
        )
    })?;
    out.extend(values.as_array().iter());
    Ok(())
}
