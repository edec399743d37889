//! What every algorithm promises, and what the default learns.

use hardwon_rko::{
    Adaptation, Algorithm, Batch, Keys, Outcome, Search, StopReason, batched, ordered,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn bowl(keys: &[f64]) -> f64 {
    keys.iter()
        .enumerate()
        .map(|(index, key)| (key - 0.1 - 0.8 * (index % 7) as f64 / 7.0).powi(2))
        .sum()
}

fn sorted(keys: &[f64]) -> Vec<u32> {
    let mut order: Vec<u32> = (0..keys.len() as u32).collect();
    order.sort_by(|&a, &b| keys[a as usize].total_cmp(&keys[b as usize]));
    order
}

/// The length of a tour of points on a circle, in steps round it. The least is the count.
fn circle_tour(order: &[u32]) -> f64 {
    let count = order.len() as u32;
    let step = |(a, b): (&u32, &u32)| a.abs_diff(*b).min(count - a.abs_diff(*b));
    order.iter().zip(order.iter().cycle().skip(1)).map(step).sum::<u32>().into()
}

fn alone(algorithm: Algorithm, n_keys: usize) -> Search<'static> {
    Search::new(n_keys).algorithms([algorithm])
}

#[test]
fn each_metaheuristic_alone_far_outdoes_random_keys_with_either_adaptation() {
    let run =
        |search: Search| search.evaluations(30_000).minimize(|keys: Keys| bowl(&keys)).unwrap();
    let control = run(alone(Algorithm::RandomKeys, 20)).cost;
    assert_eq!(Algorithm::PORTFOLIO.len(), 12);
    for &algorithm in Algorithm::PORTFOLIO {
        for adaptation in [Adaptation::Fixed, Adaptation::QLearning] {
            let outcome = run(alone(algorithm, 20).adaptation(adaptation));
            assert!(
                outcome.cost < control / 10.0,
                "{algorithm}: {} against {control}",
                outcome.cost
            );
            assert_eq!(
                outcome.efforts.iter().map(|effort| effort.algorithm).collect::<Vec<_>>(),
                [algorithm]
            );
        }
    }
}

#[test]
fn each_local_search_alone_outdoes_random_keys() {
    for name in ["swap", "mirror", "farey", "nelder-mead"] {
        let run = |name: &str| {
            alone(name.parse().unwrap(), 60).evaluations(5_000).minimize(|keys: Keys| bowl(&keys))
        };
        assert!(run(name).unwrap().cost < 0.8 * run("random").unwrap().cost, "{name}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_search_spends_its_budget_exactly_on_valid_keys_and_returns_the_best_it_saw(
        algorithm in prop::option::of(prop::sample::select(Algorithm::ALL)),
        n_keys in prop_oneof![1..4_usize, 4..70_usize],
        budget in prop_oneof![1..20_u64, 20..6_000_u64],
        batch_size in prop_oneof![Just(0), 1..100_usize],
        seed: u64,
    ) {
        let cost = |keys: &[f64]| (10.0 * bowl(keys)).floor() + circle_tour(&sorted(keys));
        let (mut calls, mut least) = (0, f64::INFINITY);
        let mut observed = |keys: Keys| {
            assert!(keys.len() == n_keys && keys.iter().all(|key| (0.0..1.0).contains(key)));
            assert!(batch_size > 0 || keys.order() == sorted(&keys));
            (calls, least) = (calls + 1, least.min(cost(&keys)));
            cost(&keys)
        };
        let search = algorithm.map_or(Search::new(n_keys), |algorithm| alone(algorithm, n_keys));
        let search = search.seed(seed).evaluations(budget);
        let outcome = match batch_size {
            0 => search.minimize(ordered(observed)),
            _ => search.minimize(batched(batch_size, |batch: Batch, costs: &mut [f64]| {
                assert!((1..=batch_size).contains(&batch.rows().len()));
                batch.rows().zip(costs).for_each(|(keys, cost)| *cost = observed(keys));
            })),
        };
        let outcome = outcome.unwrap();
        prop_assert_eq!((outcome.evaluations, calls, outcome.stop), (budget, budget, StopReason::Evaluations));
        prop_assert_eq!((outcome.cost, cost(&outcome.keys)), (least, least));
        prop_assert_eq!(outcome.history.last().map(|last| last.cost), Some(least));
    }
}

#[test]
fn a_seed_and_a_budget_repeat_exactly_even_under_a_time_limit_and_another_seed_differs() {
    for algorithms in Algorithm::ALL.chunks(1).chain([Algorithm::PORTFOLIO]) {
        let run = |seed, seconds: Option<f64>| {
            let search =
                Search::new(30).algorithms(algorithms.to_vec()).evaluations(8_000).seconds(seconds);
            search.seed(seed).minimize(|keys: Keys| bowl(&keys)).unwrap().keys
        };
        assert_eq!(run(5, None), run(5, Some(1_000.0)), "{algorithms:?}");
        assert_ne!(run(5, None), run(6, None), "{algorithms:?}");
    }
}

#[test]
fn the_default_is_indifferent_to_the_scale_and_offset_of_the_objective() {
    for (scale, offset) in [(1.0, 0.0), (1e-150, 0.0), (1e150, 0.0), (1.0, 1e12), (1e-3, -1e6)] {
        let search = Search::new(40).evaluations(100_000).target(40.5 * scale + offset);
        let outcome = search
            .minimize(ordered(|keys: Keys| circle_tour(keys.order()) * scale + offset))
            .unwrap();
        assert_eq!(outcome.stop, StopReason::Target, "scale {scale}, offset {offset}");
    }
}

#[test]
fn costs_at_both_ends_of_the_number_range_are_searched_like_any_others() {
    let cost = |keys: Keys| if keys[0] < 0.5 { f64::MAX } else { f64::MIN * keys[1] };
    for algorithms in Algorithm::ALL.chunks(1).chain([Algorithm::PORTFOLIO]) {
        let outcome = Search::new(3)
            .algorithms(algorithms.to_vec())
            .evaluations(20_000)
            .minimize(cost)
            .unwrap();
        assert!(outcome.cost < 0.9 * f64::MIN, "{algorithms:?}");
    }
}

#[test]
fn the_default_learns_which_few_keys_matter() {
    let run = |search: Search| {
        search.evaluations(20_000).minimize(|keys: Keys| bowl(&keys[..10])).unwrap().cost
    };
    assert!(run(Search::new(2_000)) < run(alone(Algorithm::Annealing, 2_000)) / 100.0);
}

#[test]
fn a_portfolio_gives_most_of_its_evaluations_to_the_algorithm_that_gains() {
    let search = Search::new(2_000)
        .algorithms([Algorithm::RandomKeys, Algorithm::Annealing])
        .evaluations(30_000);
    let Outcome { efforts, .. } = search.minimize(|keys: Keys| bowl(&keys)).unwrap();
    assert!(efforts[1].evaluations > 3 * efforts[0].evaluations, "{efforts:?}");
}

#[test]
fn batches_are_filled_and_still_lead_to_the_optimum() {
    let mut calls = 0;
    let objective = batched(32, |batch: Batch, costs: &mut [f64]| {
        calls += 1;
        batch
            .values()
            .chunks(30)
            .zip(costs)
            .for_each(|(keys, cost)| *cost = circle_tour(&sorted(keys)));
    });
    let outcome = Search::new(30).evaluations(100_000).minimize(objective).unwrap();
    assert_eq!(outcome.cost, 30.0);
    assert!(calls < 100_000 / 8, "{calls} calls");
}

#[test]
fn warm_starts_are_evaluated_first_and_searched_from() {
    // Far too narrow a well to be found by chance.
    let well = |keys: Keys| {
        (keys.iter().filter(|&&key| key != 0.25).count() as f64).min(2.0) - keys[0].min(0.9)
    };
    let search = || Search::new(50).warm_start(vec![0.75; 50]).warm_start(vec![0.25; 50]);
    assert_eq!(search().evaluations(2).minimize(well).unwrap().keys, [0.25; 50]);

    let near =
        |keys: Keys| keys[1..].iter().filter(|&&key| key != 0.25).count() as f64 + 1.0 - keys[0];
    assert!(search().evaluations(5_000).minimize(near).unwrap().cost < 0.05);
}

#[test]
fn threads_share_one_budget_and_build_on_each_others_solutions() {
    use std::sync::Barrier;
    use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};

    // The first thread's costs are all lower, so its keys lead the pool once it has offered them.
    let (made, adopted, both_started) =
        (AtomicU64::new(0), AtomicBool::new(false), Barrier::new(2));
    let first_keys = std::sync::OnceLock::new();
    let outcome = Search::new(20).evaluations(40_001).minimize_parallel(2, || {
        let (is_first, mut calls) = (made.fetch_add(1, SeqCst) == 0, 0);
        let (adopted, both_started, first_keys) = (&adopted, &both_started, &first_keys);
        move |keys: Keys| {
            calls += 1;
            if calls == 2 {
                both_started.wait();
            }
            if is_first {
                first_keys.get_or_init(|| keys.to_vec());
            } else if calls > 2 && keys.iter().any(|key| first_keys.get().unwrap().contains(key)) {
                adopted.store(true, SeqCst);
            }
            f64::from(!is_first)
        }
    });
    let outcome = outcome.unwrap();
    assert_eq!((outcome.evaluations, outcome.cost), (40_001, 0.0));
    assert!(adopted.load(SeqCst));
}

#[test]
fn a_pinned_parameter_shapes_its_algorithm() {
    let mut sizes = Vec::new();
    let objective = batched(100, |batch: Batch, costs: &mut [f64]| {
        sizes.push(batch.rows().len());
        costs.fill(1.0);
    });
    let search = alone(Algorithm::Genetic, 5).parameter(Algorithm::Genetic, "population", 12.0);
    search.evaluations(35).minimize(objective).unwrap();
    assert_eq!(sizes, [1, 12, 11, 11]);
}
