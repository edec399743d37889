//! A shared library for `benchmarks/engine/compare.py`. It gives hardwon and a peer the very same
//! cost function, and keeps the record of their progress itself, so neither engine times itself.

mod decoders;

use std::cell::RefCell;
use std::ffi::{CStr, c_char};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Instant;

use hardwon_problems::api::Keys;
use hardwon_rko::{Search, ordered};

/// The decoder, file and index that were last opened.
static ROW: Mutex<Option<(String, PathBuf, usize)>> = Mutex::new(None);
static RECORD: Mutex<Record> = Mutex::new(Record::EMPTY);

thread_local! {
    /// The peer calls from a thread of its own, which loads the row before its clock starts.
    static COST: RefCell<Option<decoders::Cost>> = const { RefCell::new(None) };
}

struct Record {
    start: Option<Instant>,
    evaluations: u64,
    best: f64,
    /// Seconds and cost, for each new best.
    gains: Vec<[f64; 2]>,
}

impl Record {
    const EMPTY: Self =
        Self { start: None, evaluations: 0, best: f64::INFINITY, gains: Vec::new() };
}

fn load() -> (usize, decoders::Cost) {
    let (decoder, path, index) = ROW.lock().unwrap().clone().expect("a row is open");
    decoders::load(&decoder, &path, index)
        .unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

fn evaluate(keys: Keys) -> f64 {
    let mut record = RECORD.lock().unwrap();
    COST.with_borrow_mut(|cost| {
        if record.start.is_none() {
            *cost = Some(load().1);
        }
        let start = *record.start.get_or_insert_with(Instant::now);
        let cost = cost.as_mut().expect("one thread makes all calls")(keys);
        record.evaluations += 1;
        if cost < record.best {
            record.best = cost;
            record.gains.push([start.elapsed().as_secs_f64(), cost]);
        }
        cost
    })
}

/// Chooses the decoder and instance, clears the record, and returns the number of keys.
///
/// # Safety
/// Both pointers are C strings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bridge_open(
    decoder: *const c_char,
    path: *const c_char,
    index: usize,
) -> usize {
    // SAFETY: the caller vouches for both.
    let [decoder, path] =
        [decoder, path].map(|text| unsafe { CStr::from_ptr(text) }.to_string_lossy());
    *ROW.lock().unwrap() = Some((decoder.into_owned(), Path::new(&*path).to_owned(), index));
    *RECORD.lock().unwrap() = Record::EMPTY;
    load().0
}

/// The cost function for the peer. Its clock starts at its first call, so its set-up is free.
///
/// # Safety
/// `keys` points to `count` numbers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bridge_cost(keys: *const f64, count: usize) -> f64 {
    // SAFETY: the caller vouches for the length.
    evaluate(Keys::new(unsafe { std::slice::from_raw_parts(keys, count) }, &[]))
}

/// Runs hardwon's default search. Its clock starts before its set-up.
#[unsafe(no_mangle)]
pub extern "C" fn bridge_search(seconds: f64, seed: u64, keeps_order: bool) {
    let (n_keys, cost) = load();
    COST.set(Some(cost));
    RECORD.lock().unwrap().start = Some(Instant::now());
    let search = Search::new(n_keys).seconds(seconds).seed(seed);
    let cost = |keys: hardwon_rko::Keys| evaluate(Keys::new(keys.values(), keys.order()));
    let outcome = if keeps_order { search.minimize(ordered(cost)) } else { search.minimize(cost) };
    outcome.expect("the decoders give finite costs");
}

/// The number of evaluations on record.
#[unsafe(no_mangle)]
pub extern "C" fn bridge_evaluations() -> u64 {
    RECORD.lock().unwrap().evaluations
}

/// The best cost on record within so many seconds.
#[unsafe(no_mangle)]
pub extern "C" fn bridge_cost_after(seconds: f64) -> f64 {
    RECORD
        .lock()
        .unwrap()
        .gains
        .iter()
        .rfind(|gain| gain[0] <= seconds)
        .map_or(f64::INFINITY, |gain| gain[1])
}

/// The seconds on record until a cost this low, or infinity.
#[unsafe(no_mangle)]
pub extern "C" fn bridge_seconds_until(cost: f64) -> f64 {
    RECORD
        .lock()
        .unwrap()
        .gains
        .iter()
        .find(|gain| gain[1] <= cost)
        .map_or(f64::INFINITY, |gain| gain[0])
}
