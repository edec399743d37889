//! A decoder for a built-in family: it gets typed instances, and the worker scores its indices.

use crate::Instance;
use crate::api::Keys;
use crate::exports::Session;
use crate::interface::{Failure, Flat};

struct Indices<D>(D, Vec<usize>);

pub fn session(decode: impl FnMut(Keys, &mut Vec<usize>) + 'static) -> Box<dyn Session> {
    Box::new(Indices(decode, Vec::new()))
}

impl<D: FnMut(Keys, &mut Vec<usize>)> Session for Indices<D> {
    fn decode(&mut self, keys: Keys) -> Result<&[u64], Failure> {
        const { assert!(usize::BITS == u64::BITS) };
        let Self(decode, out) = self;
        out.clear();
        decode(keys, out);
        // SAFETY: the two types have one size and alignment.
        Ok(unsafe { std::slice::from_raw_parts(out.as_ptr().cast(), out.len()) })
    }

    fn solution(&self) -> Vec<u64> {
        self.1.iter().map(|&index| index as u64).collect()
    }
}

pub fn open(mut words: &[u64]) -> Result<Instance, Failure> {
    Flat::take(&mut words).ok_or((true, "the instance is incomplete".into()))
}

pub fn judge(_operation: u64, _words: &[u64]) -> Result<Vec<u64>, Failure> {
    Err((true, "the worker judges a built-in family".into()))
}
