use hardwon_core::*;
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use crate::fake::{pair, plan};

fn pairs(count: usize, mut times: impl FnMut(usize) -> (f64, f64)) -> Vec<Pair> {
    (0..count)
        .map(|case| {
            let (baseline, finalist) = times(case);
            pair(case, baseline, finalist)
        })
        .collect()
}

/// The share of 1,000 simulated confirmations that promote, at 8% noise.
fn promotion_rate(mut speedup: impl FnMut(&mut StdRng) -> f64) -> f64 {
    let mut random = StdRng::seed_from_u64(7);
    let mut one = || {
        let mut samples = pairs(300, |_| {
            let noise = (0..12).map(|_| random.random::<f64>()).sum::<f64>() - 6.0;
            ((0.08 * noise).exp(), 1.0 / speedup(&mut random))
        });
        samples[80..].iter_mut().for_each(|pair| pair.role = PairKind::Untimed);
        SpeedPlan { cases: 300, ..plan(0.005, 80) }.judge(&samples).verdict == Decision::Promoted
    };
    (0..1000).filter(|_| one()).count() as f64 / 1000.0
}

#[test]
fn a_gain_of_exactly_the_margin_is_rarely_promoted_and_a_true_gain_nearly_always() {
    assert!(promotion_rate(|_| 1.05) <= 0.01);
    assert!(promotion_rate(|_| 1.10) >= 0.97);
}

#[test]
fn a_program_that_is_usually_faster_and_sometimes_far_slower_is_rarely_promoted() {
    assert!(
        promotion_rate(|random| if random.random_bool(0.05) { 1.0 / 6.0 } else { 1.2 }) <= 0.005
    );
}

#[test]
fn the_bound_has_to_be_strictly_above_the_margin() {
    let doubled = pairs(64, |_| (2.0, 1.0));
    let lower = plan(0.005, 64).judge(&doubled).speedup.unwrap().lower;
    let needing =
        |min_speedup| SpeedPlan { min_speedup, ..plan(0.005, 64) }.judge(&doubled).verdict;
    assert_eq!(
        (needing(lower), needing(lower.next_down())),
        (Decision::NotPromoted, Decision::Promoted)
    );
}

#[test]
fn repeats_of_a_case_are_no_evidence_about_other_cases() {
    let times = |index: usize| (1.0, [0.7, 0.8, 1.0][index % 3]);
    let distinct = pairs(81, times);
    let repeated: Vec<Pair> = (0..81).map(|index| distinct[index % 3].clone()).collect();
    assert_eq!(plan(0.005, 81).judge(&distinct).verdict, Decision::Promoted);
    assert_eq!(
        SpeedPlan { cases: 3, ..plan(0.005, 81) }.judge(&repeated).reason,
        Some(Reason::NoGain)
    );
}

#[test]
fn total_time_has_to_be_better_too_and_the_worst_case_is_reported() {
    let verdict = plan(0.005, 80)
        .judge(&pairs(80, |case| if case == 0 { (100.0, 200.0) } else { (1.0, 0.5) }));
    assert!(verdict.detail.contains("total time"), "{}", verdict.detail);
    assert!((verdict.speedup.unwrap().worst - 0.5).abs() < 1e-12);
}

#[test]
fn a_gain_in_cpu_time_may_not_cost_wall_time() {
    let mut samples = pairs(80, |_| (1.0, 0.5));
    samples.iter_mut().for_each(|pair| pair.finalist.wall_seconds = 1.02);
    assert!(plan(0.005, 80).judge(&samples).detail.contains("costs wall time"));
}

#[test]
fn every_planned_case_has_to_be_checked_and_right() {
    let full = SpeedPlan { cases: 300, extra_cases: 1, ..plan(0.005, 80) };
    let mut samples = pairs(301, |_| (1.0, 0.5));
    samples[80..].iter_mut().for_each(|pair| pair.role = PairKind::Untimed);
    samples[300].role = PairKind::Extra;
    assert!(full.judge(&samples).detail.contains("under 1.0%"));
    for missing in [0, 299, 300] {
        let fewer =
            samples.iter().enumerate().filter(|(index, _)| *index != missing).map(|(_, pair)| pair);
        assert_eq!(full.judge(fewer).verdict, Decision::NotPromoted);
    }
    samples[200].finalist.output = Digest::of("another answer");
    assert_eq!(full.judge(&samples).reason, Some(Reason::WrongAnswer));
}

#[test]
fn a_study_needs_every_cell_and_a_gain_above_its_margin() {
    let none = Digest::default();
    let instance = |number: u8| StudyInstance {
        digest: Digest::of([number]),
        name: String::new(),
        is_real: false,
        n_keys: 1,
    };
    let plan = StudyPlan {
        alpha: 0.005,
        min_effect: 0.001,
        arms: vec![Arm::Seed, Arm::Finalist],
        instances: (0..20).map(instance).collect(),
        seeds: vec![0],
        private_cases: 0,
        resamples: 10_000,
        analysis_seed: 0,
    };
    let sample = |instance: &StudyInstance, arm, loss| JobSample {
        arm,
        instance: instance.digest,
        is_private: false,
        engine_seed: 0,
        nonce: none,
        oracle: none,
        artifact: none,
        loss,
        beats_best_known: false,
        objective: None,
        reference: None,
        solution: None,
        invalid: None,
        case: None,
        evaluations: 1,
        cpu_seconds: 1.0,
    };
    let both = |instance| [sample(instance, Arm::Seed, 0.5), sample(instance, Arm::Finalist, 0.25)];
    let samples: Vec<_> = plan.instances.iter().flat_map(both).collect();
    let samples = Vec::from_iter(&samples);
    assert_eq!(plan.judge(&samples).reason, None);
    assert_eq!(plan.judge(&samples[1..]).reason, Some(Reason::Budget));
    assert_eq!(
        StudyPlan { min_effect: 0.25, ..plan.clone() }.judge(&samples).reason,
        Some(Reason::NoGain)
    );
    assert!(!StudyPlan { alpha: 1e-7, resamples: 10_000_000, ..plan }.can_reach_alpha());
}
