//! The built-in decoders: always valid, pure, bounded in their work, and good under search.

use std::process::Command;

use hardwon_problems::api::{Distances, Keys, Knapsack, Metric, Scheduling, SetCover, Tsp};
use hardwon_problems::{API_SOURCE, BuiltIn, Class, Decoding, Family, Instance, Malformed, solve};
use hardwon_rko::{Error, Search, StopReason};

const DECODERS: [BuiltIn; 2] = [BuiltIn::General, BuiltIn::Seed];

/// Keys at both ends, in the middle, on a ramp and scattered.
fn key_patterns(count: usize) -> Vec<Vec<f64>> {
    let patterns: [fn(f64) -> f64; 6] = [
        |_| 0.0,
        |_| 0.5,
        |_| 1.0f64.next_down(),
        |at| at,
        |at| (at * 9_973.3).fract(),
        |at| (at * at * 7_919.7).fract(),
    ];
    patterns.map(|key| (0..count).map(|index| key(index as f64 / count as f64)).collect()).into()
}

fn decode(decoder: BuiltIn, instance: &Instance, keys: &[f64]) -> Vec<usize> {
    decoder.prepare(instance).decoding().solution(Keys::new(keys, &[])).unwrap().0.to_vec()
}

fn degenerate_instances() -> Vec<Instance> {
    let (zeros, mixed) = (vec![0.0; 4], vec![0.0, 3.0, 0.0, 9.0]);
    let cities = |distances| Instance::Tsp(Tsp { distances, coordinates: None });
    vec![
        Instance::Knapsack(Knapsack {
            weights: mixed.clone(),
            profits: zeros.clone(),
            capacity: 10.0,
        }),
        Instance::Knapsack(Knapsack {
            weights: mixed.clone(),
            profits: vec![1.0; 4],
            capacity: 0.0,
        }),
        Instance::Scheduling(Scheduling {
            processing_times: mixed.clone(),
            due_dates: vec![-1.0; 4],
            weights: zeros.clone(),
        }),
        Instance::Scheduling(Scheduling {
            processing_times: zeros.clone(),
            due_dates: mixed.clone(),
            weights: mixed.clone(),
        }),
        Instance::SetCover(SetCover {
            subsets: vec![vec![], vec![0], vec![1, 2], vec![2]],
            costs: mixed,
            universe_size: 3,
        }),
        Instance::SetCover(SetCover { subsets: vec![vec![0]; 4], costs: zeros, universe_size: 1 }),
        cities(Distances::from_coordinates(Metric::Rounded, &[[1.0, 1.0]; 3_000])),
        cities(Distances::from_table(5, (0..25).map(|cell| f64::from(cell * 7 % 11)).collect())),
    ]
}

#[test]
fn any_keys_give_a_feasible_solution_whatever_was_decoded_before() {
    let sizes = |family: Family| {
        [0, 1, 2, 3, 50, 2_500].map(|n_keys| family.generate(Class::Hard, n_keys, 3))
    };
    for instance in Family::INDEXED.into_iter().flat_map(sizes).chain(degenerate_instances()) {
        for decoder in [BuiltIn::Default].into_iter().chain(DECODERS) {
            let prepared = decoder.prepare(&instance);
            let mut used = prepared.decoding();
            for keys in key_patterns(instance.n_keys()) {
                let (keys, mut fresh) = (Keys::new(&keys, &[]), prepared.decoding());
                let decoded = used.solution(keys).unwrap();
                assert!(
                    decoded.1.is_feasible(),
                    "{decoder:?} on {} {}",
                    instance.family(),
                    keys.len()
                );
                assert_eq!(decoded, fresh.solution(keys).unwrap());
            }
        }
    }
}

#[test]
fn no_decoder_searches_or_iterates_until_stable() {
    for family in Family::INDEXED {
        for decoder in DECODERS {
            let source = decoder.source(family);
            let decoding = &source[source.find("pub fn decode").unwrap()..];
            let mut code = decoding.lines().filter(|line| !line.trim_start().starts_with("//"));
            assert!(
                !code.any(|line| line.contains("while ") || line.contains("loop {")),
                "{decoder:?} {family}"
            );

            // A decoder that polished to the end would leave no single move that gains.
            let instance = family.generate(Class::Hard, 80, 0);
            let improvable = |keys: &Vec<f64>| {
                has_better_neighbour(&instance, &decode(decoder, &instance, keys))
            };
            assert!(key_patterns(80).iter().any(improvable), "{decoder:?} {family}");
        }
    }
}

/// Whether it gains to swap two places of an order, or to replace one chosen index.
fn has_better_neighbour(instance: &Instance, solution: &[usize]) -> bool {
    let (sense, own) = (instance.sense(), instance.score(solution).unwrap().objective);
    (0..solution.len() * instance.n_keys()).any(|number| {
        let (place, index, mut other) =
            (number % solution.len(), number / solution.len(), solution.to_vec());
        match solution.iter().position(|&chosen| chosen == index) {
            Some(there) => other.swap(place, there),
            None => other[place] = index,
        }
        let score = instance.score(&other).unwrap();
        score.is_feasible() && sense.loss(score.objective, own) < 0.0
    })
}

#[test]
fn the_scheduling_decoder_makes_one_pass_so_no_job_gains_more_than_a_place() {
    let instance = Family::Scheduling.generate(Class::Hard, 200, 0);
    let jobs = decode(BuiltIn::General, &instance, &key_patterns(200)[3]);
    assert_eq!(
        jobs.iter().enumerate().map(|(place, &job)| job.saturating_sub(place)).max(),
        Some(1)
    );
}

#[test]
fn every_decoder_builds_with_rustc_against_the_one_api_file() {
    let folder = tempfile::tempdir().unwrap();
    let mut root = format!("#![forbid(unsafe_code)]\npub mod api {{\n{API_SOURCE}}}\n");
    for (number, (decoder, family)) in
        DECODERS.into_iter().flat_map(|d| Family::ALL.map(|f| (d, f))).enumerate()
    {
        root += &format!("pub mod decoder{number} {{\n{}}}\n", decoder.source(family));
    }
    std::fs::write(folder.path().join("decoders.rs"), root).unwrap();
    let arguments =
        ["--edition=2024", "--crate-type=lib", "--emit=metadata", "-Dwarnings", "decoders.rs"];
    let output = Command::new("rustc").args(arguments).current_dir(folder.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn the_default_decoders_reach_the_optimum_of_small_instances() {
    for (family, n_keys) in Family::INDEXED.into_iter().zip([150, 14, 70, 13]) {
        for seed in 0..8 {
            let instance =
                family.generate([Class::Easy, Class::Hard][seed as usize % 2], n_keys, seed);
            let (optimum, search) =
                (instance.exact().unwrap(), Search::new(n_keys).evaluations(200_000));
            let solved = solve(&instance, BuiltIn::Default, search, 1, Some(optimum)).unwrap();
            assert_eq!(
                (solved.score.objective, solved.outcome.stop),
                (optimum, StopReason::Target),
                "{family} {seed}"
            );
        }
    }
}

#[test]
fn an_evolved_decoder_is_the_default_only_where_it_does_better() {
    let tour = |distances| Instance::Tsp(Tsp { distances, coordinates: None });
    let row = |gap: f64| {
        let points: Vec<_> =
            (0..40).map(|x| [f64::from(x) + gap * f64::from(x / 20), 0.0]).collect();
        tour(Distances::from_coordinates(Metric::Euclidean, &points))
    };
    let table = |back| tour(Distances::from_table(2, vec![0.0, 1.0, back, 0.0]));
    let cover = |cost| {
        let (subsets, costs) = (vec![vec![0]; 300], [1.0, cost].repeat(150));
        Instance::SetCover(SetCover { subsets, costs, universe_size: 1 })
    };
    let generated = |family: Family, n_keys| family.generate(Class::Hard, n_keys, 0);
    for (suited, unsuited) in [
        (row(0.0), row(100.0)),
        (table(1.0), table(2.0)),
        (cover(2.0), cover(1.0)),
        (cover(2.0), generated(Family::SetCover, 200)),
        (generated(Family::Scheduling, 500), generated(Family::Scheduling, 501)),
    ] {
        assert!(
            BuiltIn::Default.is_evolved_on(&suited) && !BuiltIn::General.is_evolved_on(&suited)
        );
        assert!(!BuiltIn::Default.is_evolved_on(&unsuited));
    }

    for family in [Family::Scheduling, Family::Tsp] {
        let instance = generated(family, 500 + usize::from(family == Family::Tsp));
        let [evolved, general] = [BuiltIn::Default, BuiltIn::General].map(|decoder| {
            let search = Search::new(instance.n_keys()).evaluations(200);
            solve(&instance, decoder, search, 1, None).unwrap().score.objective
        });
        assert!(evolved < general, "{family}: {evolved}, {general}");
    }
}

#[test]
fn a_hundred_thousand_keys_are_no_worse_than_the_baseline_after_a_few_evaluations() {
    for family in Family::INDEXED {
        let instance = family.generate(Class::Hard, 100_000, 0);
        let solved =
            solve(&instance, BuiltIn::Default, Search::new(100_000).evaluations(20), 1, None)
                .unwrap();
        let baseline = instance.score(&instance.baseline()).unwrap().objective;
        assert!(solved.score.is_feasible());
        assert!(
            instance.sense().loss(solved.score.objective, baseline) <= 0.0,
            "{family}: {:?}, {baseline}",
            solved.score
        );
    }
}

#[test]
fn a_malformed_solution_ends_the_search_and_its_keys_tell_why() {
    let instance = Family::Tsp.generate(Class::Easy, 3, 0);
    let decoding = || {
        Decoding::new(&instance, false, |keys: Keys, out: &mut Vec<usize>| {
            out.extend([0, 1, 1 + usize::from(keys[0] > 0.01)])
        })
    };
    let Err(Error::Objective(failure)) = Search::new(3).evaluations(10_000).minimize(decoding())
    else {
        panic!()
    };
    assert_eq!(decoding().solution(Keys::new(&failure.keys, &[])), Err(Malformed::Repeated(1)));
}
