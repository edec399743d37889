//! Measures the engine's own cost, its gain from a second thread, and how it keeps a time limit.
//!
//! `cargo run --release -p hardwon-rko --example overhead`. `docs/benchmarks/engine.md` has the results.

use std::hint::black_box;
use std::thread;
use std::time::{Duration, Instant};

use hardwon_rko::{Algorithm, Error, Keys, Search};

const REPEATS: u64 = 11;
const LIMITS: u64 = 40;

fn median(measure: impl FnMut(u64) -> Result<f64, Error>) -> Result<f64, Error> {
    let mut samples = (0..REPEATS).map(measure).collect::<Result<Vec<_>, _>>()?;
    samples.sort_by(f64::total_cmp);
    Ok(samples[samples.len() / 2])
}

/// Nearly free, and most moves leave it as it is.
fn few_keys(keys: Keys) -> f64 {
    (keys[0] - 0.3).abs() + keys[keys.len() / 2] - keys[keys.len() - 1]
}

/// Nearly free, and never the same twice, so that every move is an unpredictable rise or fall.
fn noise() -> impl FnMut(Keys) -> f64 {
    let mut state = 1_u64;
    move |_| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as f64
    }
}

/// Nearly free, and every evaluation is a new best.
fn falling() -> impl FnMut(Keys) -> f64 {
    let mut cost = 0.0;
    move |_| {
        cost -= 1.0;
        cost
    }
}

/// Reads every key.
fn rugged(keys: Keys) -> f64 {
    keys.windows(2).map(|pair| (pair[0] - 3.0 * pair[1] * (1.0 - pair[1])).abs()).sum()
}

/// Nanoseconds for each evaluation, with the cost function's own time left in.
fn own_cost<F: FnMut(Keys) -> f64>(
    algorithms: &[Algorithm],
    n_keys: usize,
    cost: fn() -> F,
) -> Result<f64, Error> {
    median(|seed| {
        let search =
            Search::new(n_keys).algorithms(algorithms.iter().copied()).seconds(0.1).seed(seed);
        let outcome = search.minimize(cost())?;
        Ok(outcome.elapsed.as_nanos() as f64 / outcome.evaluations as f64)
    })
}

/// Milliseconds by which the call returned later than the limit and one evaluation allow.
fn overrun(n_keys: usize, seed: u64) -> Result<f64, Error> {
    let (limit, mut slowest) = (Duration::from_millis(50 + 4 * seed), Duration::ZERO);
    let start = Instant::now();
    let outcome =
        Search::new(n_keys).seconds(limit.as_secs_f64()).seed(seed).minimize(|keys: Keys| {
            let start = Instant::now();
            let cost = black_box(rugged(keys));
            slowest = slowest.max(start.elapsed());
            cost
        })?;
    let late = start.elapsed().saturating_sub(limit + slowest);
    drop(outcome);
    Ok(late.as_secs_f64() * 1e3)
}

fn main() -> Result<(), Error> {
    println!(
        "ns for each evaluation: a cost that reads three keys, a noisy one, an ever-falling one"
    );
    for (name, algorithms) in
        [("annealing", &[Algorithm::Annealing][..]), ("default", Algorithm::PORTFOLIO)]
    {
        for n_keys in [100, 10_000] {
            let few = own_cost(algorithms, n_keys, || few_keys)?;
            let (noisy, fall) =
                (own_cost(algorithms, n_keys, noise)?, own_cost(algorithms, n_keys, falling)?);
            println!("  {name}, {n_keys} keys: {few:.1}, {noisy:.1}, {fall:.1}");
        }
    }
    println!(
        "evaluations over those of one thread: two threads, and two separate searches at once"
    );
    for n_keys in [100, 10_000] {
        let run = |threads, seed| {
            let outcome = Search::new(n_keys)
                .seconds(0.3)
                .seed(seed)
                .minimize_parallel(threads, || rugged)?;
            Ok::<_, Error>(outcome.evaluations as f64)
        };
        let together = median(|seed| Ok(run(2, seed)? / run(1, seed)?))?;
        let apart = median(|seed| {
            let (own, other) = thread::scope(|scope| {
                let other = scope.spawn(|| run(1, seed));
                (run(1, seed), other.join().expect("a search doesn't panic"))
            });
            Ok((own? + other?) / run(1, seed)?)
        })?;
        println!("  {n_keys} keys: {together:.2}, {apart:.2}");
    }
    println!("overrun of {LIMITS} time limits, in ms beyond one evaluation: median and worst");
    for n_keys in [100, 10_000, 100_000] {
        let mut late =
            (0..LIMITS).map(|seed| overrun(n_keys, seed)).collect::<Result<Vec<_>, _>>()?;
        late.sort_by(f64::total_cmp);
        println!("  {n_keys} keys: {:.2}, {:.2}", late[late.len() / 2], late[late.len() - 1]);
    }
    Ok(())
}
