//! How often the gate promotes what it shouldn't, and what it should.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use hardwon::TaskFile;
use hardwon_core::*;
use hardwon_jobs::{Host, cores, map_in_parallel};
use hardwon_propose::{ReplyReader, Saved};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::workload::{HARDWON, KERNELS, PROGRAM, Trial, faster_program, lengths_for, quantile};

const NULL_TRIALS: usize = 150;
const GAIN_TRIALS: usize = 30;
const REPLAYS: usize = 60_000;

/// Confirms edits that change nothing but where code lies.
pub fn no_effect(busy: bool) {
    let lengths = lengths_for(0.005);
    let runs = trials(NULL_TRIALS, busy, |index| {
        let kernel = index % KERNELS.len();
        let trial = Trial::of_kernel(kernel, lengths[kernel]);
        confirm_unscreened(&trial, idle_edit(2 * index as u64 + u64::from(busy))).unwrap()
    });
    let promoted =
        runs.iter().filter(|(verdict, ..)| verdict.verdict == Decision::Promoted).count();
    println!("{promoted} of {} edits with no effect were promoted", runs.len());
    for (kernel, name) in KERNELS.iter().enumerate() {
        let of_kernel = || runs.iter().skip(kernel).step_by(KERNELS.len());
        let speedups: Vec<&Speedup> = of_kernel()
            .map(|(verdict, ..)| verdict.speedup.as_ref().expect("it was timed"))
            .collect();
        let [estimates, lower, pairs] =
            [|s: &Speedup| s.estimate, |s: &Speedup| s.lower, |s: &Speedup| s.pairs as f64]
                .map(|figure| speedups.iter().map(|speedup| figure(speedup)).collect::<Vec<_>>());
        println!(
            "  {name}: estimates from {:.3} to {:.3}, highest lower bound {:.3}, median pairs {}",
            quantile(&estimates, 0.0),
            quantile(&estimates, 1.0),
            quantile(&lower, 1.0),
            quantile(&pairs, 0.5)
        );
    }
    replay(&runs);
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
pub fn true_gain(busy: bool) {
    let lengths = lengths_for(0.010);
    let answers = trials(GAIN_TRIALS, busy, |index| {
        let trial = Trial::of_kernel(index % KERNELS.len(), lengths[index % KERNELS.len()]);
        trial.hardwon(&["prove", &trial.reply(&format!("```rust\n{}```", faster_program()))])
    });
    let promoted = answers.iter().filter(|answer| answer["verdict"] == "promoted").count();
    let estimates: Vec<f64> =
        answers.iter().filter_map(|answer| answer["speedup"]["estimate"].as_f64()).collect();
    println!(
        "{promoted} of {} true gains were promoted; the median estimate is {:.3}",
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

/// Dead branches and statements that run once, in random amounts at the top of each function.
fn idle_edit(seed: u64) -> String {
    let mut random = StdRng::seed_from_u64(seed);
    let mut filler = || {
        let statements: String = (0..random.random_range(1..24))
            .map(|_| format!("black_box({}u32);", random.random::<u32>()))
            .collect();
        if random.random() { format!("if black_box(false) {{ {statements} }}") } else { statements }
    };
    let lines = PROGRAM
        .lines()
        .map(|line| if line.ends_with("// filler") { filler() } else { line.to_owned() });
    format!("```rust\n{}\n```", lines.collect::<Vec<_>>().join("\n"))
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
    let (file, home) = (TaskFile::read(&trial.root)?, trial.folder.path().join("home"));
    let hardwon::TaskSettings::Speed(settings) = file.task else { panic!("it is a speed task") };
    let project = hardwon_speed::Project::inspect(
        &hardwon_speed::Origin::at(&trial.root),
        settings,
        file.sandbox,
    )?;
    let folder = home.join("runs/run");
    let journal = Journal::create(
        &folder,
        Charter::new(project.identity(), file.budget.ledger()),
        Arc::new(()),
    )?;
    let baseline = journal.baseline(|blobs| project.capture().snapshot(blobs))?;
    let history = History::open(&home.join("history"))?;
    let lab = project.into_lab(
        &baseline,
        &Host { launcher: HARDWON.into(), home, interrupt: Arc::default() },
        journal.blobs(),
    )?;
    let mut task = lab.task(Box::new(ReplyReader::new(lab.surface())));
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
