//! `hardwon._native`: the engine, the families and the loop, for the shims in `python/hardwon`.

mod cost;
mod instance;
mod model;
mod run;
mod search;

use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;

pyo3::create_exception!(
    hardwon,
    InputError,
    PyValueError,
    "A model, an instance or a setting can't be used. The message names the cause."
);
pyo3::create_exception!(
    hardwon,
    RunError,
    PyException,
    "A run can't go on. `kind` says why, and `remedy` what to do."
);

fn unreadable(error: hardwon_problems::ReadError, path: Option<&std::path::Path>) -> PyErr {
    let file = path.map_or(String::new(), |path| format!("{}: ", path.display()));
    InputError::new_err(format!("{file}{error}\n{}", error.remedy))
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("InputError", module.py().get_type::<InputError>())?;
    module.add("RunError", module.py().get_type::<RunError>())?;
    module.add_class::<model::Model>()?;
    module.add_function(wrap_pyfunction!(cost::minimize, module)?)?;
    module.add_function(wrap_pyfunction!(instance::solve_instance, module)?)?;
    module.add_function(wrap_pyfunction!(run::drive, module)?)
}
