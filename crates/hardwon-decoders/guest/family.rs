//! A decoder for a built-in family: it gets typed instances, and the worker scores its decisions.

use crate::api::Keys;
use crate::exports::Session;
use crate::interface::{Failure, Flat};
use crate::{Decision, Instance};

struct Decisions<D>(D, Vec<Decision>);

pub fn session(decode: impl FnMut(Keys, &mut Vec<Decision>) + 'static) -> Box<dyn Session> {
    Box::new(Decisions(decode, Vec::new()))
}

impl<D: FnMut(Keys, &mut Vec<Decision>)> Session for Decisions<D> {
    fn decode(&mut self, keys: Keys) -> Result<&[u64], Failure> {
        const { assert!(size_of::<Decision>() == size_of::<u64>()) };
        let Self(decode, out) = self;
        out.clear();
        decode(keys, out);
        // SAFETY: the two types have one size and alignment.
        Ok(unsafe { std::slice::from_raw_parts(out.as_ptr().cast(), out.len()) })
    }

    fn solution(&self) -> Vec<u64> {
        self.1.to_words().split_off(1)
    }
}

pub fn open(mut words: &[u64]) -> Result<Instance, Failure> {
    Flat::take(&mut words).ok_or((true, "the instance is incomplete".into()))
}

pub fn judge(_operation: u64, _words: &[u64]) -> Result<Vec<u64>, Failure> {
    Err((true, "the worker judges a built-in family".into()))
}
