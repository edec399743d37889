//! How often the gate promotes what it shouldn't, and what it should.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use hardwon_core::*;
use hardwon_jobs::{cores, map_in_parallel};
use hardwon_propose::Saved;
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

use crate::languages::{KERNELS, Language};
use crate::workload::{Trial, quantile};

const GAIN_TRIALS: usize = 30;
const REPLAYS: usize = 60_000;

/// Confirms edits that change nothing but where code lies.
pub fn no_effect(language: &Language, count: usize, busy: bool) {
    let lengths = language.lengths_for(0.004);
    let runs = trials(count, busy, |index| {
        let trial = language.trial(index % KERNELS, lengths[index % KERNELS]);
        confirm_unscreened(&trial, language.idle_edit(2 * index as u64 + u64::from(busy))).unwrap()
    });
    let promoted =
        runs.iter().filter(|(verdict, ..)| verdict.verdict == Decision::Promoted).count();
    let speedups: Vec<&Speedup> =
        runs.iter().map(|(verdict, ..)| verdict.speedup.as_ref().expect("it was timed")).collect();
    let [estimates, lower, pairs] =
        [|s: &Speedup| s.estimate, |s: &Speedup| s.lower, |s: &Speedup| s.pairs as f64]
            .map(|figure| speedups.iter().map(|speedup| figure(speedup)).collect::<Vec<_>>());
    println!(
        "{}: {promoted} of {count} edits with no effect were promoted; estimates from {:.3} to {:.3}, highest lower bound {:.3}, median pairs {}",
        language.name,
        quantile(&estimates, 0.0),
        quantile(&estimates, 1.0),
        quantile(&lower, 1.0),
        quantile(&pairs, 0.5)
    );
    // Resampling takes pairs as independent, which those of one resident process aren't.
    if runs[0].2[0].sitting.is_none() {
        replay(&runs);
    }
}

/// Adds a gain of exactly `min_speedup` to the recorded pairs, and judges them again.
fn replay(runs: &[(Verdict, SpeedPlan, Vec<Pair>)]) {
    let promotes = |plan: &SpeedPlan, pairs: &mut dyn Iterator<Item = (&Pair, f64)>| {
        let gain = |((pair, bias), case): ((&Pair, f64), u32)| {
            let mut pair = Pair { case: Digest::of(case.to_le_bytes()), ..pair.clone() };
            pair.baseline.cpu_seconds *= plan.min_speedup / bias.exp();
            pair.baseline.wall_seconds *= plan.min_speedup / bias.exp();
            pair
        };
        let pairs: Vec<Pair> = pairs.zip(0..).map(gain).collect();
        SpeedPlan { cases: plan.pairs, ..plan.clone() }.judge(&pairs).verdict == Decision::Promoted
    };
    let mut random = StdRng::seed_from_u64(1);
    let mut resampled = || {
        let (_, plan, pairs) = runs.choose(&mut random).unwrap();
        let mean =
            pairs.iter().map(|pair| pair.log_ratio(plan.metric)).sum::<f64>() / pairs.len() as f64;
        promotes(plan, &mut (0..plan.pairs).map(|_| (pairs.choose(&mut random).unwrap(), mean)))
    };
    let rate = (0..REPLAYS).filter(|_| resampled()).count() as f64 / REPLAYS as f64;
    println!("A gain of exactly min_speedup, at α = {}%:", 100.0 * runs[0].1.alpha);
    println!(
        "  on each confirmation's noise, centred and resampled: promoted {:.2}% of {REPLAYS} times",
        100.0 * rate
    );
    let as_recorded = runs
        .iter()
        .filter(|(_, plan, pairs)| promotes(plan, &mut pairs.iter().map(|pair| (pair, 0.0))))
        .count();
    println!(
        "  on the pairs as recorded, with whatever the edit did to layout: promoted {as_recorded} of {} times",
        runs.len()
    );
}

/// Proves a real gain with the command line, through every gate.
pub fn true_gain(language: &Language, busy: bool) {
    let lengths = language.lengths_for(0.010);
    let answers = trials(GAIN_TRIALS, busy, |index| {
        let trial = language.trial(index % KERNELS, lengths[index % KERNELS]);
        trial.hardwon(&["prove", &trial.reply(&language.faster())])
    });
    let promoted = answers.iter().filter(|answer| answer["verdict"] == "promoted").count();
    let estimates: Vec<f64> =
        answers.iter().filter_map(|answer| answer["speedup"]["estimate"].as_f64()).collect();
    println!(
        "{}: {promoted} of {} true gains were promoted; the median estimate is {:.3}",
        language.name,
        answers.len(),
        quantile(&estimates, 0.5)
    );
    for answer in answers.iter().filter(|answer| answer["verdict"] != "promoted") {
        println!("  missed: {} {}", answer["detail"], answer["speedup"]);
    }
}

/// Busy means a spinning thread on every core, and twice as many trials at once as there are cores.
fn trials<T: Send>(count: usize, busy: bool, trial: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let done = Arc::new(AtomicBool::new(!busy));
    for done in std::iter::repeat_n(done.clone(), cores()) {
        std::thread::spawn(move || while !done.load(Ordering::Relaxed) {});
    }
    let results =
        map_in_parallel(if busy { 2 * cores() } else { 1 }, 0..count, |index| Ok(trial(index)));
    done.store(true, Ordering::Relaxed);
    results.unwrap()
}

/// The public screen would stop these edits, so it is told to let them through to the gate.
struct Lenient(Box<dyn Verifier>);

impl Verifier for Lenient {
    fn name(&self) -> &'static str {
        self.0.name()
    }

    fn oracle(&self) -> Digest {
        self.0.oracle()
    }

    fn maximum(&self, calibration: &Calibration) -> Result<Cost> {
        self.0.maximum(calibration)
    }

    fn calibrate(&mut self, baseline: &Artifact, work: &Work) -> Judged<Finding> {
        self.0.calibrate(baseline, work)
    }

    fn verify(&mut self, challenge: &Challenge, _: &Work) -> Judged<Receipt> {
        Ok(Receipt::passed(challenge, self.oracle()))
    }
}

fn confirm_unscreened(trial: &Trial, reply: String) -> Result<(Verdict, SpeedPlan, Vec<Pair>)> {
    let (journal, mut task, _) = trial.open()?;
    let (folder, history) =
        (journal.folder().to_owned(), History::open(&trial.folder.path().join("home/history"))?);
    task.verifiers = vec![
        Box::new(Lenient(task.verifiers.remove(0))),
        Box::new(Lenient(task.verifiers.remove(0))),
    ];

    let mut run = Run::new(journal, task, history);
    run.attempt(&mut Saved::given("the benchmark", Reply { text: reply, ..Reply::default() }))?;
    let verdict = run.confirm()?;
    let state = audit(&folder)?.state;
    let Some(Lock { plan: Plan::Speed(plan), .. }) = state.lock else { panic!("{verdict:?}") };
    let pairs = state
        .samples
        .iter()
        .filter_map(Sample::pair)
        .filter(|pair| pair.role == PairKind::Timed)
        .cloned();
    Ok((verdict, plan, pairs.collect()))
}
