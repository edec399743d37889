//! How a search ends: limits, cancellation, bad settings and a failing objective.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;

use hardwon_rko::{
    Algorithm, Batch, Error, Failure, Fault, Keys, Outcome, Search, StopReason, batched,
};

fn sum(keys: Keys) -> f64 {
    keys.iter().sum()
}

fn failure(result: Result<Outcome, Error>) -> Failure {
    match result {
        Err(Error::Objective(failure)) => *failure,
        other => panic!("expected a failure, got {other:?}"),
    }
}

#[test]
fn a_search_stops_at_the_first_cost_that_meets_the_target() {
    let mut hits = 0;
    let outcome = Search::new(10).target(1.0).minimize(|keys: Keys| {
        hits += u32::from(sum(keys) <= 1.0);
        sum(keys)
    });
    assert_eq!((outcome.unwrap().stop, hits), (StopReason::Target, 1));
}

#[test]
fn a_time_limit_ends_every_algorithm_and_never_early() {
    for &algorithm in Algorithm::ALL {
        let outcome = Search::new(50)
            .algorithms([algorithm])
            .seconds(0.01)
            .minimize_parallel(2, || sum)
            .unwrap();
        assert_eq!(outcome.stop, StopReason::Time);
        assert!(outcome.elapsed >= Duration::from_millis(10));
    }
}

#[test]
fn no_evaluation_follows_a_slow_one_that_outlasts_the_time_limit() {
    let mut calls = 0;
    let outcome = Search::new(5).seconds(0.2).minimize(|keys: Keys| {
        calls += 1;
        std::thread::sleep(Duration::from_millis(if calls >= 1_000 { 700 } else { 0 }));
        sum(keys)
    });
    assert!(outcome.unwrap().evaluations <= 1_000);
}

#[test]
fn a_large_search_starts_no_other_algorithm_close_to_its_time_limit() {
    let algorithms_used = |n_keys| {
        let calls = AtomicU64::new(0);
        let clock = || Duration::from_millis(calls.load(Ordering::Relaxed));
        let algorithms = Algorithm::PORTFOLIO[1..].iter().copied();
        let search = Search::new(n_keys).algorithms(algorithms).seconds(0.5).clock(&clock);
        let outcome = search.minimize(|_: Keys| calls.fetch_add(1, Ordering::Relaxed) as f64);
        outcome.unwrap().efforts.len()
    };
    assert!(algorithms_used(100) > 1);
    assert_eq!(algorithms_used(10_000), 1);
}

#[test]
fn no_time_or_no_keys_still_gives_one_evaluation() {
    assert_eq!(Search::new(3).seconds(0.0).minimize(sum).unwrap().evaluations, 1);
    let outcome = Search::new(0).seconds(100.0).minimize_parallel(4, || |_: Keys| 7.0).unwrap();
    assert_eq!((outcome.evaluations, outcome.cost, outcome.stop), (1, 7.0, StopReason::NoKeys));
}

#[test]
fn a_flag_cancels_all_threads_and_the_best_is_kept() {
    let flag = AtomicBool::new(false);
    let cost = |keys: Keys| {
        flag.fetch_or(sum(keys) < 2.0, Ordering::Relaxed);
        sum(keys)
    };
    let outcome = Search::new(20).cancel_on(&flag).minimize_parallel(3, || cost).unwrap();
    assert!(outcome.stop == StopReason::Cancelled && outcome.cost < 2.0);
}

#[test]
fn an_observer_sees_progress_and_can_cancel_and_the_history_falls_to_the_result() {
    let mut seen = Vec::new();
    let search = Search::new(200).observe(|progress| {
        seen.push(*progress);
        if seen.len() < 3 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    let outcome = search.minimize_parallel(2, || sum).unwrap();
    assert_eq!((outcome.stop, seen.len()), (StopReason::Cancelled, 3));
    for moments in [&seen, &outcome.history] {
        assert!(moments.is_sorted_by(|a, b| a.elapsed <= b.elapsed
            && a.evaluations <= b.evaluations
            && a.cost >= b.cost));
        assert!(moments[0].cost > moments[moments.len() - 1].cost);
    }
    assert_eq!(outcome.history.last().unwrap().cost, outcome.cost);
}

#[test]
fn nan_an_infinity_or_a_panic_is_an_error_that_keeps_the_best_and_the_keys_at_fault() {
    type Fail = fn() -> f64;
    let faults: [(Fail, &str); 4] = [
        (|| f64::NAN, "returned NaN"),
        (|| f64::INFINITY, "returned inf"),
        (|| f64::NEG_INFINITY, "returned -inf"),
        (|| panic!("no room"), "panicked: no room"),
    ];
    for (fail, message) in faults {
        for algorithm in [Algorithm::Guided, Algorithm::Brkga] {
            let (mut calls, mut least, mut last) = (0, f64::INFINITY, Vec::new());
            let failure =
                failure(Search::new(8).algorithms([algorithm]).evaluations(10_000).minimize(
                    |keys: Keys| {
                        (calls, last) = (calls + 1, keys.to_vec());
                        let cost = if calls == 500 { fail() } else { sum(keys) };
                        least = if calls < 500 { least.min(cost) } else { least };
                        cost
                    },
                ));
            assert!(failure.to_string().contains(message), "{failure}");
            assert_eq!(failure.keys, last);
            let best = failure.best.unwrap();
            assert_eq!((best.cost, best.keys.iter().sum(), best.evaluations), (least, least, 500));
        }
    }
}

#[test]
fn a_batch_that_leaves_a_cost_unwritten_fails_with_no_best() {
    let failure =
        failure(Search::new(4).evaluations(10).minimize(batched(8, |_: Batch, _: &mut [f64]| {})));
    assert!(matches!(failure.fault, Fault::NotFinite(_)) && failure.best.is_none());
}

#[test]
fn a_failure_on_one_thread_stops_the_others() {
    let first = AtomicBool::new(true);
    let result = Search::new(8).target(-1.0).minimize_parallel(2, || {
        let fails = first.swap(false, Ordering::Relaxed);
        move |keys: Keys| if fails { f64::NAN } else { sum(keys) }
    });
    assert_eq!(failure(result).best.unwrap().stop, StopReason::Failed);
}

#[test]
fn bad_settings_are_refused_by_name_before_any_evaluation() {
    let search = || Search::new(2).evaluations(10);
    for (search, threads, message) in [
        (Search::new(2), 1, "never end"),
        (search().evaluations(0), 1, "at least one evaluation"),
        (search().seconds(-1.0), 1, "-1 seconds"),
        (search().seconds(f64::NAN), 1, "NaN seconds"),
        (search().target(f64::NAN), 1, "target"),
        (search(), 0, "threads"),
        (search().pool_size(0), 1, "pool"),
        (search().algorithms([]), 1, "algorithm"),
        (search().warm_start([0.5]), 1, "2 keys"),
        (search().warm_start([0.5, 1.0]), 1, "below 1"),
        (search().parameter(Algorithm::Brkga, "elit", 0.1), 1, "\"elite\""),
        (search().parameter(Algorithm::Brkga, "elite", 2.0), 1, "not 2"),
        (Search::new(usize::MAX).evaluations(1), 1, "at most"),
    ] {
        let error = search.minimize_parallel(threads, || |_: Keys| unreachable!()).unwrap_err();
        assert!(matches!(&error, Error::Settings(text) if text.contains(message)), "{error}");
    }
}

#[test]
fn every_parameter_works_at_both_of_its_bounds() {
    for &algorithm in Algorithm::ALL {
        for parameter in algorithm.parameters() {
            for value in [parameter.bounds.0, parameter.bounds.1] {
                let search = Search::new(6).algorithms([algorithm]).parameter(
                    algorithm,
                    parameter.name,
                    value,
                );
                assert_eq!(search.evaluations(12_000).minimize(sum).unwrap().evaluations, 12_000);
            }
        }
    }
}

#[test]
fn a_clock_of_the_callers_own_decides_when_time_is_up() {
    let calls = std::sync::atomic::AtomicU64::new(0);
    let clock = || Duration::from_secs(calls.load(std::sync::atomic::Ordering::Relaxed));
    let outcome = Search::new(5).seconds(40.0).clock(&clock).minimize(|keys: Keys| {
        calls.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        keys[0]
    });
    let outcome = outcome.unwrap();
    assert_eq!((outcome.stop, outcome.evaluations), (StopReason::Time, 40));
}
