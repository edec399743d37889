//! What every search from Python shares: its options, Ctrl-C, callbacks and its report.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::OnceLock;

use hardwon_rko::{Adaptation, Algorithm, Outcome, Progress, Search, StopReason};
use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::InputError;

/// The engine's options, from a dict that has them all.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Options {
    seconds: Option<f64>,
    evaluations: Option<u64>,
    pub target: Option<f64>,
    seed: u64,
    pub threads: usize,
    algorithms: Option<Vec<String>>,
    adaptation: String,
    parameters: BTreeMap<String, BTreeMap<String, f64>>,
    pool_size: usize,
    warm_starts: Vec<Vec<f64>>,
    callback: Option<Py<PyAny>>,
}

/// Turns the engine's cost into what the user calls it, unless it holds a penalty.
pub type Shown<'a> = dyn Fn(f64) -> Option<f64> + Sync + 'a;

/// The first exception that user code or Ctrl-C raised. It ends the search.
#[derive(Default)]
pub struct Raised(OnceLock<PyErr>);

impl Raised {
    #[inline]
    pub fn keep<T>(&self, result: PyResult<T>) -> Option<T> {
        result.map_err(|error| self.0.set(error)).ok()
    }

    pub fn take(self) -> Option<PyErr> {
        self.0.into_inner()
    }
}

impl Options {
    /// The search, but for its target, which may be an objective and not a cost.
    pub fn search<'a>(
        &'a self,
        n_keys: usize,
        raised: &'a Raised,
        shown: &'a Shown<'a>,
    ) -> PyResult<Search<'a>> {
        let named = |name: &String| {
            name.parse::<Algorithm>().map_err(|error| InputError::new_err(error.to_string()))
        };
        let adaptation = match self.adaptation.to_lowercase().replace('_', "-").as_str() {
            "q-learning" => Adaptation::QLearning,
            "fixed" => Adaptation::Fixed,
            _ => return Err(InputError::new_err("adaptation is \"q-learning\" or \"fixed\"")),
        };
        let mut search = Search::new(n_keys)
            .seconds(self.seconds)
            .evaluations(self.evaluations)
            .seed(self.seed)
            .adaptation(adaptation)
            .pool_size(self.pool_size)
            .observe(move |progress| match raised.keep(self.report(progress, shown)) {
                Some(false) => ControlFlow::Continue(()),
                _ => ControlFlow::Break(()),
            });
        if let Some(names) = &self.algorithms {
            search = search.algorithms(names.iter().map(named).collect::<PyResult<Vec<_>>>()?);
        }
        for (algorithm, parameters) in &self.parameters {
            for (name, &value) in parameters {
                search = search.parameter(named(algorithm)?, name, value);
            }
        }
        Ok(self.warm_starts.iter().cloned().fold(search, Search::warm_start))
    }

    /// Returns whether the callback asks to stop.
    fn report(&self, progress: &Progress, shown: &Shown) -> PyResult<bool> {
        Python::attach(|py| {
            py.check_signals()?;
            let Some(callback) = &self.callback else { return Ok(false) };
            callback.bind(py).call1(moment(progress, shown))?.is_truthy()
        })
    }
}

fn moment(progress: &Progress, shown: &Shown) -> (f64, u64, Option<f64>) {
    (progress.elapsed.as_secs_f64(), progress.evaluations, shown(progress.cost))
}

/// The fields that every result has.
pub fn describe<'py>(
    py: Python<'py>,
    outcome: Outcome,
    shown: &Shown,
) -> PyResult<Bound<'py, PyDict>> {
    let stopped = match outcome.stop {
        StopReason::Time => "seconds",
        StopReason::Evaluations => "evaluations",
        StopReason::Target => "target",
        StopReason::Cancelled => "callback",
        StopReason::NoKeys => "no_keys",
        StopReason::Failed => "error",
    };
    let history: Vec<_> = outcome.history.iter().map(|progress| moment(progress, shown)).collect();
    let efforts = outcome.efforts.iter().map(|part| (part.algorithm.to_string(), part.evaluations));
    let fields = PyDict::new(py);
    fields.set_item("keys", PyArray1::from_vec(py, outcome.keys))?;
    fields.set_item("cost", outcome.cost)?;
    fields.set_item("evaluations", outcome.evaluations)?;
    fields.set_item("seconds", outcome.elapsed.as_secs_f64())?;
    fields.set_item("stopped", stopped)?;
    fields.set_item("history", history)?;
    fields.set_item("efforts", efforts.collect::<BTreeMap<_, _>>())?;
    Ok(fields)
}

/// A search's fields, if it got anywhere, and the exception that ended it, if one did.
pub type Report<'py> = (Option<Bound<'py, PyDict>>, Option<PyErr>);
