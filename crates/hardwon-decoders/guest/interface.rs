//! The C interface between the worker and a compiled decoder. Both sides are built from this file.
//!
//! Everything crosses it as 64-bit words, since Rust's own layouts may differ between compilers.

use crate::api::{
    Distances, Knapsack, LinearModel, Metric, Scheduling, SetCover, Sparse, Tsp, Variable,
};

/// Makes the instance that follows the current one.
pub const OPEN: u64 = 0;
/// Runs the decoder's `prepare`, and answers whether it wants the order of the keys.
pub const PREPARE: u64 = 1;
/// Answers with the latest solution.
pub const SOLUTION: u64 = 2;
/// Answers with the failure of the latest decoding.
pub const FAILURE: u64 = 3;
/// Describes the instances in the file that follows.
pub const INSPECT: u64 = 4;
/// Scores the solution that follows.
pub const JUDGE: u64 = 5;

/// Whether the problem's own code refused, as opposed to the decoder's panicking, and the message.
pub type Failure = (bool, String);

/// Words that stay valid until the next call. A null start stands for a failure.
#[repr(C)]
pub struct Words {
    pub start: *const u64,
    pub length: usize,
}

/// A value that can be written as words.
pub trait Flat: Sized {
    fn put(&self, words: &mut Vec<u64>);

    fn take(words: &mut &[u64]) -> Option<Self>;

    fn to_words(&self) -> Vec<u64> {
        let mut words = Vec::new();
        self.put(&mut words);
        words
    }
}

macro_rules! one_word {
    ($($kind:ty: $put:expr, $take:expr;)*) => {$(
        impl Flat for $kind {
            fn put(&self, words: &mut Vec<u64>) {
                words.push($put(*self));
            }

            fn take(words: &mut &[u64]) -> Option<Self> {
                let (&word, rest) = words.split_first()?;
                *words = rest;
                Some($take(word))
            }
        }
    )*};
    ($($kind:ty),*) => { one_word! { $($kind: |value| value as u64, |word| word as $kind;)* } };
}

one_word!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);
one_word! {
    f64: f64::to_bits, f64::from_bits;
    bool: u64::from, |word| word != 0;
}

macro_rules! fields {
    ($([$($generic:ident),*] $kind:ty { $($field:tt),* } => $make:expr;)*) => {$(
        impl<$($generic: Flat),*> Flat for $kind {
            fn put(&self, words: &mut Vec<u64>) {
                $(self.$field.put(words);)*
            }

            fn take(words: &mut &[u64]) -> Option<Self> {
                Some($make($({ let _ = stringify!($field); Flat::take(words)? }),*))
            }
        }
    )*};
}

fields! {
    [A, B] (A, B) { 0, 1 } => |a, b| (a, b);
    [A, B, C] (A, B, C) { 0, 1, 2 } => |a, b, c| (a, b, c);
    [] Knapsack { weights, profits, capacity } => |weights, profits, capacity| Knapsack { weights, profits, capacity };
    [] Scheduling { processing_times, due_dates, weights } => |processing_times, due_dates, weights| Scheduling { processing_times, due_dates, weights };
    [] SetCover { subsets, costs, universe_size } => |subsets, costs, universe_size| SetCover { subsets, costs, universe_size };
    [] Variable { lower, upper, integer } => |lower, upper, integer| Variable { lower, upper, integer };
    [] Sparse { starts, entries } => |starts, entries| Sparse { starts, entries };
    [] LinearModel { variables, rows, row_lower, row_upper, objective, objective_constant, maximize, tolerance, free }
        => |variables, rows, row_lower, row_upper, objective, objective_constant, maximize, tolerance, free|
        LinearModel { variables, rows, row_lower, row_upper, objective, objective_constant, maximize, tolerance, free, names: Vec::new() };
}

impl<T: Flat> Flat for Vec<T> {
    fn put(&self, words: &mut Vec<u64>) {
        self.len().put(words);
        self.iter().for_each(|item| item.put(words));
    }

    fn take(words: &mut &[u64]) -> Option<Self> {
        (0..usize::take(words)?).map(|_| T::take(words)).collect()
    }
}

impl<T: Flat> Flat for Option<T> {
    fn put(&self, words: &mut Vec<u64>) {
        self.is_some().put(words);
        self.iter().for_each(|value| value.put(words));
    }

    fn take(words: &mut &[u64]) -> Option<Self> {
        if bool::take(words)? { T::take(words).map(Some) } else { Some(None) }
    }
}

impl Flat for String {
    fn put(&self, words: &mut Vec<u64>) {
        self.as_bytes().to_vec().put(words);
    }

    fn take(words: &mut &[u64]) -> Option<Self> {
        String::from_utf8(Flat::take(words)?).ok()
    }
}

impl Flat for Tsp {
    fn put(&self, words: &mut Vec<u64>) {
        let metric = self.distances.metric().map(|metric| metric as usize);
        let points = self
            .coordinates
            .as_ref()
            .map(|points| points.iter().map(|&[x, y]| (x, y)).collect::<Vec<_>>());
        let table = if metric.is_some() { Vec::new() } else { self.distances.to_table() };
        (metric, points, table).put(words);
    }

    fn take(words: &mut &[u64]) -> Option<Self> {
        type Parts = (Option<usize>, Option<Vec<(f64, f64)>>, Vec<f64>);
        let (metric, points, table) = Parts::take(words)?;
        let coordinates =
            points.map(|points| points.into_iter().map(<[f64; 2]>::from).collect::<Vec<_>>());
        let distances = match metric {
            Some(metric) => {
                Distances::from_coordinates(*Metric::ALL.get(metric)?, coordinates.as_ref()?)
            }
            None => Distances::from_table((table.len() as f64).sqrt() as usize, table),
        };
        Some(Self { distances, coordinates })
    }
}
