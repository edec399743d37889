//! The compiled decoder's side of the interface.

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::slice::from_raw_parts;

use crate::api::Keys;
use crate::interface::{FAILURE, Failure, Flat, OPEN, PREPARE, SOLUTION, Words};
use crate::{Instance, kind};

/// A decoder that has been prepared.
pub trait Session {
    /// The solution's indices, the bits of its values or, for a user's own problem, the bits of its score.
    fn decode(&mut self, keys: Keys) -> Result<&[u64], Failure>;

    fn solution(&self) -> Vec<u64>;
}

/// Whether the decoder wants the order of its keys, and the decoder.
pub type Prepared = (bool, Box<dyn Session>);

thread_local! {
    static INSTANCE: Cell<Option<&'static Instance>> = const { Cell::new(None) };
    static SESSION: RefCell<Option<Box<dyn Session>>> = const { RefCell::new(None) };
    static LATEST_FAILURE: RefCell<Failure> = const { RefCell::new((false, String::new())) };
    static ANSWER: RefCell<Vec<u64>> = const { RefCell::new(Vec::new()) };
}

/// Turns a panic into a failure, which is the problem's refusal if `is_problem`.
pub fn guarded<T>(
    is_problem: bool,
    step: impl FnOnce() -> Result<T, Failure>,
) -> Result<T, Failure> {
    catch_unwind(AssertUnwindSafe(step))
        .unwrap_or_else(|_| Err((is_problem, LATEST_FAILURE.take().1)))
}

pub fn instance() -> &'static Instance {
    INSTANCE.get().expect("an instance is open")
}

fn answer(result: Result<Words, Failure>) -> Words {
    result.unwrap_or_else(|failure| {
        LATEST_FAILURE.set(failure);
        Words { start: std::ptr::null(), length: 0 }
    })
}

fn respond(operation: u64, words: &[u64]) -> Result<Vec<u64>, Failure> {
    Ok(match operation {
        OPEN => {
            INSTANCE.set(Some(Box::leak(Box::new(kind::open(words)?))));
            Vec::new()
        }
        PREPARE => {
            let (wants_order, session) = crate::prepare(instance());
            SESSION.set(Some(session));
            wants_order.to_words()
        }
        SOLUTION => {
            SESSION.with_borrow(|session| session.as_ref().expect("it is prepared").solution())
        }
        FAILURE => LATEST_FAILURE.take().to_words(),
        _ => kind::judge(operation, words)?,
    })
}

/// # Safety
/// `words` is valid during the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hardwon_1_call(operation: u64, words: Words) -> Words {
    std::panic::set_hook(Box::new(|panic| LATEST_FAILURE.set((false, panic.to_string()))));
    // SAFETY: the caller vouches for it.
    let words = unsafe { from_raw_parts(words.start, words.length) };
    answer(guarded(operation != PREPARE, || {
        ANSWER.set(respond(operation, words)?);
        Ok(ANSWER.with_borrow(|words| Words { start: words.as_ptr(), length: words.len() }))
    }))
}

/// # Safety
/// Both slices are valid during the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hardwon_1_decode(
    keys: *const f64,
    n_keys: usize,
    order: *const u32,
    n_order: usize,
) -> Words {
    // SAFETY: the caller vouches for them.
    let keys = unsafe { Keys::new(from_raw_parts(keys, n_keys), from_raw_parts(order, n_order)) };
    answer(guarded(false, || {
        SESSION.with_borrow_mut(|session| {
            let words = session.as_mut().expect("it is prepared").decode(keys)?;
            Ok(Words { start: words.as_ptr(), length: words.len() })
        })
    }))
}

/// What a decoder gets if it doesn't define its own.
pub mod defaults {
    pub use crate::api::*;

    pub const WANTS_ORDER: bool = false;

    pub fn prepare<T>(instance: &T) -> &T {
        instance
    }
}
