//! Solves an instance of a built-in family with its default decoder.

use std::path::PathBuf;

use hardwon_problems::{BuiltIn, Decisions, Family, Instance, Solved, solve};
use pyo3::prelude::*;

use crate::search::{Options, Raised, Report, describe};
use crate::{InputError, unreadable};

/// A file's content, or its path.
#[derive(FromPyObject)]
pub enum Source {
    Content(pyo3::pybacked::PyBackedBytes),
    Path(PathBuf),
}

impl Source {
    pub fn read(&self, family: Family) -> PyResult<Vec<Instance>> {
        match self {
            Self::Content(bytes) => family.parse(bytes).map_err(|error| unreadable(error, None)),
            Self::Path(path) => family.read(path).map_err(|error| unreadable(error, Some(path))),
        }
    }
}

/// The objective that a cost stands for, unless it holds a penalty.
pub fn objective_of(instance: &Instance) -> impl Fn(f64) -> Option<f64> + Sync + use<> {
    let (sense, worst) = (instance.sense(), instance.worst_feasible_cost());
    move |cost| (cost <= worst).then(|| sense.orient(cost))
}

#[pyfunction]
pub fn solve_instance<'py>(
    py: Python<'py>,
    family: &str,
    source: Source,
    index: usize,
    options: Options,
) -> PyResult<Report<'py>> {
    let family =
        family.parse::<Family>().map_err(|error| InputError::new_err(error.to_string()))?;
    let instances = py.detach(|| source.read(family))?;
    let instance = instances.get(index.wrapping_sub(1)).ok_or_else(|| {
        InputError::new_err(format!(
            "there is no instance {index}; count from 1 to {}",
            instances.len()
        ))
    })?;
    let (raised, shown) = (Raised::default(), objective_of(instance));
    let Solved { solution, score, outcome } = py.detach(|| {
        let search = options.search(instance.n_keys(), &raised, &shown)?;
        solve(instance, BuiltIn::Default, search, options.threads, options.target)
            .map_err(|error| InputError::new_err(error.to_string()))
    })?;
    let fields = describe(py, outcome, &shown)?;
    fields.set_item("feasible", score.is_feasible())?;
    fields.set_item("objective", score.objective)?;
    match solution {
        Decisions::Indices(indices) => fields.set_item("solution", indices)?,
        Decisions::Values(values) => fields.set_item("solution", values)?,
    }
    Ok((Some(fields), raised.take()))
}
