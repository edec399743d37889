//! Scoring, the constructive baselines and the exact references, against plain restatements.

use hardwon_problems::api::{Distances, Knapsack, Metric, Scheduling, SetCover, Tsp};
use hardwon_problems::{Class, Family, Instance, Malformed, Reference, Score, Scorer, Sense};

fn samples(family: Family, n_keys: usize) -> impl Iterator<Item = Instance> {
    (0..6).map(move |seed| {
        family.generate([Class::Easy, Class::Hard][seed as usize % 2], n_keys, seed)
    })
}

/// Takes the candidate of the least rank again and again; a tie goes to the lowest index.
fn greedy(count: usize, mut rank: impl FnMut(&[usize], usize) -> Option<f64>) -> Vec<usize> {
    let mut taken = Vec::new();
    loop {
        let open = (0..count).filter(|index| !taken.contains(index));
        match open
            .filter_map(|index| Some((rank(&taken, index)?, index)))
            .min_by(|a, b| a.0.total_cmp(&b.0))
        {
            Some((_, index)) => taken.push(index),
            None => return taken,
        }
    }
}

fn total(values: &[f64], indices: &[usize]) -> f64 {
    indices.iter().map(|&index| values[index]).sum()
}

fn restated_baseline(instance: &Instance) -> Vec<usize> {
    let count = instance.n_keys();
    greedy(count, |taken, next| match instance {
        Instance::Knapsack(Knapsack { weights, profits, capacity }) => {
            (total(weights, taken) + weights[next] <= *capacity)
                .then(|| -profits[next] / weights[next])
        }
        Instance::Scheduling(Scheduling { processing_times: times, due_dates, weights }) => {
            let now = total(times, taken);
            let mean = (times.iter().sum::<f64>() - now) / (count - taken.len()) as f64;
            let slack = (due_dates[next] - times[next] - now).max(0.0);
            Some(-weights[next] / times[next] * (-slack / (2.0 * mean)).exp())
        }
        Instance::SetCover(SetCover { subsets, costs, .. }) => {
            let is_new =
                |element: &&usize| !taken.iter().any(|&subset| subsets[subset].contains(element));
            let new = subsets[next].iter().filter(is_new).count();
            (new > 0).then(|| costs[next] / new as f64)
        }
        Instance::Tsp(Tsp { distances, .. }) => {
            Some(taken.last().map_or(0.0, |&last| distances.get(last, next)))
        }
        Instance::LinearModel(_) => unreachable!("a linear model has no baseline"),
    })
}

#[test]
fn each_baseline_is_its_textbook_rule_with_ties_by_index() {
    let jobs = Scheduling {
        processing_times: vec![2.0; 9],
        due_dates: vec![3.0; 9],
        weights: vec![1.0; 9],
    };
    let grid: Vec<_> =
        (0..150).map(|city| [f64::from(city * 7 % 15), f64::from(city / 15)]).collect();
    let metrics = [Metric::Rounded, Metric::PseudoEuclidean, Metric::Manhattan, Metric::Geographic];
    let tied = metrics.map(|metric| {
        Instance::Tsp(Tsp {
            distances: Distances::from_coordinates(metric, &grid),
            coordinates: None,
        })
    });
    let generated = Family::INDEXED.into_iter().flat_map(|family| samples(family, 120));
    for instance in generated.chain(tied).chain([Instance::Scheduling(jobs)]) {
        assert_eq!(instance.baseline(), restated_baseline(&instance), "{}", instance.family());
    }
}

/// The best cost among all sequences of distinct indices that extend `solution`.
fn enumerate(scorer: &mut Scorer, count: usize, solution: &mut Vec<usize>) -> f64 {
    let mut best = scorer.score(solution).map_or(f64::INFINITY, |score| scorer.cost(score));
    for index in 0..count {
        if !solution.contains(&index) {
            solution.push(index);
            best = best.min(enumerate(scorer, count, solution));
            solution.pop();
        }
    }
    best
}

#[test]
fn each_exact_reference_agrees_with_enumeration() {
    for family in Family::INDEXED {
        for instance in [0, 1, 2, 7].into_iter().flat_map(|n_keys| samples(family, n_keys)) {
            let best = enumerate(&mut Scorer::new(&instance), instance.n_keys(), &mut Vec::new());
            assert_eq!(
                instance.reference(),
                Some(Reference::Exact(instance.sense().orient(best))),
                "{instance:?}"
            );
        }
    }
}

proptest::proptest! {
    #[test]
    fn the_exact_knapsack_takes_decimals_zeros_ties_and_items_that_never_fit(
        items in proptest::collection::vec((0..30_u8, 0..12_u8), 0..10),
        capacity in 0..60_u8,
        unit in proptest::sample::select(&[1.0, 0.1]),
    ) {
        let scaled = |number| f64::from(number) * unit;
        let (weights, profits) = items.iter().map(|&(a, b)| (scaled(a), scaled(b))).unzip();
        let instance = Instance::Knapsack(Knapsack { weights, profits, capacity: scaled(capacity) });
        let score = |mask: usize| {
            let chosen: Vec<_> = (0..items.len()).filter(|item| mask >> item & 1 == 1).collect();
            instance.score(&chosen).unwrap()
        };
        let feasible = (0..1 << items.len()).map(score).filter(Score::is_feasible);
        let best = feasible.map(|score| score.objective).fold(0.0, f64::max);
        assert!((instance.exact().unwrap() - best).abs() < 1e-9);
    }
}

#[test]
fn a_large_instance_falls_back_on_its_baseline_and_an_uncoverable_one_has_no_reference() {
    let large = Family::Tsp.generate(Class::Easy, 50, 0);
    let baseline = large.score(&large.baseline()).unwrap().objective;
    assert_eq!(large.reference(), Some(Reference::Constructive(baseline)));
    let uncoverable =
        Instance::SetCover(SetCover { subsets: vec![vec![0]], costs: vec![1.0], universe_size: 2 });
    assert_eq!(uncoverable.reference(), None);
}

#[test]
fn loss_is_the_signed_gap_over_the_larger_magnitude() {
    assert_eq!(Sense::Minimize.loss(125.0, 100.0), 0.2);
    assert_eq!(Sense::Minimize.loss(80.0, 100.0), -0.2);
    assert_eq!(Sense::Maximize.loss(80.0, 100.0), 0.2);
    assert_eq!(Sense::Maximize.loss(-100.0, -80.0), 0.2);
    assert_eq!((Sense::Minimize.loss(3.0, 0.0), Sense::Minimize.loss(0.0, 0.0)), (1.0, 0.0));
}

#[test]
fn a_solution_of_the_wrong_shape_gets_no_score() {
    for family in Family::INDEXED {
        let instance = family.generate(Class::Easy, 3, 0);
        assert_eq!(instance.score(&[0, 3, 1]), Err(Malformed::OutOfRange { index: 3, count: 3 }));
        assert_eq!(instance.score(&[1, 0, 1]), Err(Malformed::Repeated(1)));
        let is_order = matches!(family, Family::Scheduling | Family::Tsp);
        assert_eq!(instance.score(&[2, 0]).err(), is_order.then_some(Malformed::Missing(1)));
    }
}

#[test]
fn a_broken_constraint_is_measured_and_costs_more_than_any_feasible_solution() {
    let items = Instance::Knapsack(Knapsack {
        weights: vec![0.1, 0.2, 1.3],
        profits: vec![1.0, 2.0, 9.0],
        capacity: 0.3,
    });
    let cover = Instance::SetCover(SetCover {
        subsets: vec![vec![0], vec![0, 1]],
        costs: vec![1.0, 50.0],
        universe_size: 2,
    });
    for (instance, broken, objective, feasible) in [(items, 2, 9.0, 3.0), (cover, 0, 1.0, 51.0)] {
        let mut scorer = Scorer::new(&instance);
        let (bad, good) = (scorer.score(&[broken]).unwrap(), scorer.score(&[0, 1]).unwrap());
        assert_eq!(bad, Score { objective, violation: 1.0 });
        assert_eq!(good, Score { objective: feasible, violation: 0.0 });
        assert!(scorer.cost(bad) > scorer.cost(good));
    }
}

#[test]
fn a_generator_follows_its_seed_size_and_class_and_gives_feasible_instances() {
    for family in Family::INDEXED {
        let instance = family.generate(Class::Hard, 40, 1);
        assert_eq!((instance.n_keys(), &instance), (40, &family.generate(Class::Hard, 40, 1)));
        assert_ne!(instance, family.generate(Class::Hard, 40, 2));
        assert_ne!(instance, family.generate(Class::Easy, 40, 1));
        assert!(
            samples(family, 300)
                .all(|instance| instance.score(&instance.baseline()).unwrap().is_feasible())
        );
    }
}
