//! Minimises a user's function of keys: a Python one, a vectorised one or a native one.

use hardwon_rko::{Batch, Error, Failure, Keys, batched};
use numpy::{AllowTypeChange, PyArray1, PyArrayLikeDyn, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::InputError;
use crate::search::{Options, Raised, Report, describe};

type NativeCost = unsafe extern "C" fn(*mut f64, isize) -> f64;

/// Hands keys to Python as a copy, so that user code may keep or change what it gets.
#[derive(Default)]
pub struct KeyArray(Option<Py<PyArray1<f64>>>);

impl KeyArray {
    /// A new array would cost more than all the rest of a call, so one that nobody holds is reused.
    #[inline]
    pub fn holding<'py>(&mut self, py: Python<'py>, keys: &[f64]) -> &Bound<'py, PyArray1<f64>> {
        let is_refilled = self.0.as_ref().is_some_and(|array| {
            let array = array.bind(py);
            // SAFETY: the object is alive. Nothing else refers to it, and
            // its shape and type, which user code could have set, are checked before it is written.
            unsafe {
                let is_ours = pyo3::ffi::Py_REFCNT(array.as_ptr()) == 1
                    && array.shape() == [keys.len()]
                    && array.dtype().is(numpy::dtype::<f64>(py));
                is_ours && array.as_slice_mut().map(|slice| slice.copy_from_slice(keys)).is_ok()
            }
        });
        if !is_refilled {
            self.0 = Some(PyArray1::from_slice(py, keys).unbind());
        }
        self.0.as_ref().expect("it was just filled").bind(py)
    }
}

#[inline]
fn number(value: Bound<'_, PyAny>) -> PyResult<f64> {
    value.extract().map_err(|_| {
        let kind = value.get_type();
        PyTypeError::new_err(format!(
            "the cost function must return one number, but returned {kind}"
        ))
    })
}

fn cost_of_batch(cost: &Bound<'_, PyAny>, batch: Batch, costs: &mut [f64]) -> PyResult<()> {
    let shape = [costs.len(), batch.values().len() / costs.len()];
    let keys = PyArray1::from_slice(cost.py(), batch.values()).reshape(shape)?;
    let given = cost.call1((keys,))?;
    let given: PyArrayLikeDyn<f64, AllowTypeChange> = given.extract()?;
    if given.shape() != [costs.len()] {
        return Err(InputError::new_err(format!(
            "a vectorised cost function returns one cost for each row, but gave the shape {:?} for {shape:?}",
            given.shape()
        )));
    }
    costs.iter_mut().zip(given.as_array()).for_each(|(cost, &given)| *cost = given);
    Ok(())
}

/// With `address`, which the shim has checked to be a `NativeCost`, the GIL is released.
#[pyfunction]
pub fn minimize<'py>(
    py: Python<'py>,
    cost: Py<PyAny>,
    decoder: Option<Py<PyAny>>,
    address: Option<usize>,
    n_keys: usize,
    batch_size: Option<usize>,
    options: Options,
) -> PyResult<Report<'py>> {
    let (raised, threads) = (Raised::default(), options.threads);
    let run = || -> PyResult<_> {
        let search = options.search(n_keys, &raised, &Some)?.target(options.target);
        let (cost, decoder, raised) = (&cost, &decoder, &raised);
        Ok(match (address, batch_size) {
            (Some(address), _) => search.minimize_parallel(threads, || {
                // SAFETY: `cost` keeps the function alive, and the shim has checked its signature.
                let function = unsafe { std::mem::transmute::<usize, NativeCost>(address) };
                let mut copy = vec![0.0; n_keys];
                move |keys: Keys| {
                    copy.copy_from_slice(&keys);
                    // SAFETY: the pointer is valid for that many keys during the call.
                    unsafe { function(copy.as_mut_ptr(), copy.len() as isize) }
                }
            }),
            (None, Some(size)) => search.minimize_parallel(threads, || {
                batched(size, move |batch, costs| {
                    costs.fill(f64::NAN);
                    raised.keep(Python::attach(|py| cost_of_batch(cost.bind(py), batch, costs)));
                })
            }),
            (None, None) => search.minimize_parallel(threads, || {
                let mut array = KeyArray::default();
                move |keys: Keys| {
                    let result = Python::attach(|py| {
                        let keys = array.holding(py, &keys);
                        number(match decoder {
                            Some(decoder) => {
                                cost.bind(py).call1((decoder.bind(py).call1((keys,))?,))?
                            }
                            None => cost.bind(py).call1((keys,))?,
                        })
                    });
                    raised.keep(result).unwrap_or(f64::NAN)
                }
            }),
        })
    };
    // Taking the GIL for each call would cost more than the call.
    let ended = if address.is_none() && threads == 1 { run() } else { py.detach(run) }?;
    let (outcome, fault) = match ended {
        Ok(outcome) => (Some(outcome), None),
        Err(Error::Settings(fault)) => return Err(InputError::new_err(fault)),
        Err(Error::Objective(failure)) => {
            let error = InputError::new_err(failure.to_string());
            let Failure { keys, best, .. } = *failure;
            error.value(py).setattr("keys", PyArray1::from_vec(py, keys))?;
            (best, Some(error))
        }
    };
    let fields = outcome.map(|outcome| describe(py, outcome, &Some)).transpose()?;
    Ok((fields, raised.take().or(fault)))
}
