//! A user's own problem: its file reads instances and scores solutions.

use std::fmt::Display;
use std::path::Path;

use crate::api::Keys;
use crate::exports::{Session, guarded, instance};
use crate::interface::{Failure, Flat, INSPECT};
use crate::{Instance, problem};

/// What a problem gets if it doesn't define its own.
pub mod defaults {
    pub const MAXIMIZE: bool = false;

    pub fn baseline(_: &crate::Instance) {}
}

/// The forms that a problem's function may return.
pub trait Gives<T> {
    fn given(self) -> T;
}

macro_rules! gives {
    ($([$($generic:tt)*] $from:ty => $to:ty: $convert:expr;)*) => {$(
        impl<$($generic)*> Gives<$to> for $from {
            fn given(self) -> $to {
                $convert(self)
            }
        }
    )*};
}

gives! {
    [] f64 => (f64, f64): |objective| (objective, 0.0);
    [] (f64, f64) => (f64, f64): |score| score;
    [] Instance => Vec<Instance>: |instance| vec![instance];
    [] Vec<Instance> => Vec<Instance>: |instances| instances;
    [] () => Option<Vec<u64>>: |()| None;
    [T: Flat] Vec<T> => Option<Vec<u64>>: |solution: Vec<T>| Some(solution.to_words());
}

pub fn accepted<T>(result: Result<impl Gives<T>, impl Display>) -> Result<T, Failure> {
    result.map(Gives::given).map_err(|error| (true, error.to_string()))
}

struct Scored<D, E, T> {
    decode: D,
    evaluate: E,
    out: Vec<T>,
    score: [u64; 2],
}

pub fn session<T: Flat + 'static>(
    decode: impl FnMut(Keys, &mut Vec<T>) + 'static,
    evaluate: impl Fn(&Vec<T>) -> Result<(f64, f64), Failure> + 'static,
) -> Box<dyn Session> {
    Box::new(Scored { decode, evaluate, out: Vec::new(), score: [0; 2] })
}

impl<D, E, T: Flat> Session for Scored<D, E, T>
where
    D: FnMut(Keys, &mut Vec<T>),
    E: Fn(&Vec<T>) -> Result<(f64, f64), Failure>,
{
    fn decode(&mut self, keys: Keys) -> Result<&[u64], Failure> {
        self.out.clear();
        (self.decode)(keys, &mut self.out);
        let (objective, violation) = guarded(true, || (self.evaluate)(&self.out))?;
        self.score = [objective.to_bits(), violation.to_bits()];
        Ok(&self.score)
    }

    fn solution(&self) -> Vec<u64> {
        self.out.to_words()
    }
}

fn given<T: Flat>(mut words: &[u64]) -> Result<T, Failure> {
    T::take(&mut words).ok_or((true, "the solution has another type than `evaluate` takes".into()))
}

fn read(path: String) -> Result<Vec<Instance>, Failure> {
    accepted(problem::read(Path::new(&path)))
}

pub fn open(words: &[u64]) -> Result<Instance, Failure> {
    let (path, index): (String, usize) = given(words)?;
    Ok(read(path)?.swap_remove(index - 1))
}

pub fn judge(operation: u64, words: &[u64]) -> Result<Vec<u64>, Failure> {
    if operation == INSPECT {
        let describe = |instance| -> (usize, Option<Vec<u64>>) {
            (problem::n_keys(instance), problem::baseline(instance).given())
        };
        let instances = read(given(words)?)?;
        return Ok(
            (problem::MAXIMIZE, instances.iter().map(describe).collect::<Vec<_>>()).to_words()
        );
    }
    let solution: Vec<_> = given(words)?;
    let score: (f64, f64) = accepted(problem::evaluate(&solution, instance()))?;
    Ok((score, format!("{solution:?}")).to_words())
}
