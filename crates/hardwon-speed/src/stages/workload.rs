//! Gathers the public cases, and measures the baseline against itself on them.

use std::time::Instant;

use hardwon_core::stats::Mean;
use hardwon_core::unit::CPU_SECONDS;
use hardwon_core::{
    Artifact, Calibration, Digest, Error, ErrorKind, Finding, Judged, PairKind, Result, Setback,
    Work,
};
use hardwon_jobs::{CaseFile, MIN_SEALED_CASES, Post};
use hardwon_sandbox::{Ending, Limit, Limits};
use serde::{Deserialize, Serialize};

use super::screen::STAGE;
use super::{advice, profile};
use crate::bout::{Bout, Player, count_non_finite};
use crate::cases::{GENERATED_SEALED_CASES, Generator, discard};
use crate::settings::MAX_WARM_UP;
use crate::trees::Tree;
use crate::{Lab, Mode};

/// Generated public cases, and the pairs in one look at a candidate.
pub(super) const PAIRS_PER_LOOK: usize = 24;
/// What the baseline gets to warm up, unless the task says how many cases.
const WARM_UP_SECONDS: f64 = 0.3;
const FEWEST_WARM_UP_CASES: usize = 3;

/// A process's luck counts as noise, so each answers as few cases as its warm-up makes worthwhile.
fn timed_per_sitting(warm_up_cases: usize, pairs: usize) -> usize {
    (warm_up_cases / 2).clamp(2, if pairs < 200 { 4 } else { 10 })
}

/// What calibration learned. The cases are in the run's stored files.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Workload {
    pub cases: Vec<Digest>,
    pub edge: Vec<Digest>,
    /// The number of distinct sealed cases that a confirmation will use.
    pub sealed_cases: usize,
    /// The baseline's mean time on a case.
    pub run_seconds: f64,
    /// The standard deviation of the log-ratio of the baseline to itself.
    pub noise: f64,
    /// What the program takes on an empty input. In resident mode, nothing of that is timed.
    pub start_seconds: f64,
    pub warm_up_cases: usize,
    pub has_non_finite_answers: bool,
    /// What the `profile` command printed.
    pub profile: Option<String>,
    /// One pair, with its checks.
    pub round_cpu_seconds: f64,
    pub round_seconds: f64,
    pub draw_cpu_seconds: f64,
    pub edge_cpu_seconds: f64,
}

impl Workload {
    pub fn read(calibration: &Calibration) -> Result<Self> {
        calibration.notes(STAGE)
    }

    pub fn warm_up(&self) -> (&[Digest], usize) {
        (&self.cases, self.warm_up_cases)
    }

    pub fn timed_per_sitting(&self, pairs: usize) -> usize {
        timed_per_sitting(self.warm_up_cases, pairs)
    }

    pub(super) fn calibrate(lab: &Lab, baseline: &Artifact, work: &Work) -> Judged<Finding> {
        let (project, tree) = (&lab.project, &lab.tree(baseline, work)?);
        let mut room = work.room(CPU_SECONDS);
        let mut spent_since_last =
            || std::mem::replace(&mut room, work.room(CPU_SECONDS)) - work.room(CPU_SECONDS);
        let store = |cases: &[CaseFile]| {
            cases.iter().map(|case| case.store(work)).collect::<Result<Vec<_>>>()
        };

        let mut generator = Generator::public(lab, tree);
        let (cases, sealed_cases) = match project.commands.generate {
            Some(_) => generate(&mut generator, work)?,
            None => (store(&project.public)?, project.sealed.len()),
        };
        let draw_cpu_seconds = spent_since_last() / generator.draws.max(1) as f64;

        let digests = |cases: &[CaseFile]| cases.iter().map(|case| case.digest).collect::<Vec<_>>();
        let (public, warm_up_cases) = (
            digests(&cases),
            lab.runner.dispatch(work, |post| count_warm_up(lab, post, tree, &cases, work))?,
        );
        let nonce = Digest::random();
        let bout = Bout {
            lab,
            original: tree,
            holder: tree,
            challenger: tree,
            nonce,
            order: nonce,
            warm_up: (&public, warm_up_cases),
            timed_per_sitting: timed_per_sitting(warm_up_cases, 0),
            work,
        };
        let (began, mut pairs) = (Instant::now(), Vec::new());
        let timed: Vec<CaseFile> = cases.iter().cycle().take(PAIRS_PER_LOOK).cloned().collect();
        bout.play(PairKind::Timed, 0, &timed, |index, round| {
            work.progress("measuring noise", index + 1, PAIRS_PER_LOOK);
            pairs.push(round.public(work)?);
            Ok::<_, Setback>(true)
        })?;
        let round_seconds = began.elapsed().as_secs_f64() / PAIRS_PER_LOOK as f64;
        bout.check(PairKind::Untimed, public.get(PAIRS_PER_LOOK..).unwrap_or_default())?;
        let round_cpu_seconds = spent_since_last() / cases.len().max(PAIRS_PER_LOOK) as f64;
        let edge = digests(&store(&project.edge)?);
        bout.check(PairKind::Extra, &edge)?;
        let edge_cpu_seconds = spent_since_last();

        let metric = project.settings.metric;
        let ratios: Vec<f64> = pairs.iter().map(|pair| pair.log_ratio(metric)).collect();
        let run_seconds = pairs.iter().map(|pair| pair.baseline.seconds(metric)).sum::<f64>()
            / pairs.len() as f64;
        let first_answer = work.blobs().read(pairs[0].baseline.output)?;
        let workload = Self {
            cases: public,
            edge,
            sealed_cases,
            run_seconds,
            noise: Mean::of(&ratios).map_or(0.0, |mean| mean.deviation),
            start_seconds: if project.settings.mode == Mode::Process {
                start_seconds(lab, tree, run_seconds, work)?
            } else {
                0.0
            },
            warm_up_cases,
            has_non_finite_answers: count_non_finite(&first_answer) > 0,
            profile: profile::take(lab, tree, &cases[0], &first_answer, work)?,
            round_cpu_seconds,
            round_seconds,
            draw_cpu_seconds,
            edge_cpu_seconds,
        };
        work.blobs().put_value(&pairs)?;
        Ok(advice::finding(&workload, lab)?)
    }
}

/// Both sides get the same number of cases, however fast they are.
fn count_warm_up(
    lab: &Lab,
    post: &Post,
    baseline: &Tree,
    cases: &[CaseFile],
    work: &Work,
) -> Result<usize> {
    if lab.project.settings.mode == Mode::Process {
        return Ok(0);
    } else if cases.len() < 2 {
        return Err(Error::input(
            "resident mode needs at least 2 public cases, since a process is warmed on other cases than it is timed on",
            "Add cases, or use `generate`.",
        ));
    }
    let (mut player, mut seconds) = (Player::new(lab, post, baseline, cases[0].digest), 0.0);
    for (index, case) in cases.iter().cycle().enumerate().take(MAX_WARM_UP) {
        let receipt = player.answer(&case.path, work)?;
        if receipt.ending == Ending::Exceeded(Limit::WallTime)
            && receipt.usage.cpu_seconds < receipt.usage.wall_seconds / 4.0
        {
            return Err(Error::new(ErrorKind::Baseline, "the baseline waits instead of answering").remedy("In resident mode, `run` reads one line, prints one line, flushes its output, and waits for the next."));
        }
        if let Some(count) = lab.project.settings.warmup.or(lab
            .project
            .kit
            .warms_up_at_once
            .then_some(FEWEST_WARM_UP_CASES))
        {
            return Ok(count);
        }
        // The first request pays for the start.
        seconds += if index > 0 { receipt.usage.wall_seconds } else { 0.0 };
        if !receipt.ending.is_success() || seconds >= WARM_UP_SECONDS {
            return Ok((index + 1).max(FEWEST_WARM_UP_CASES));
        }
    }
    Ok(MAX_WARM_UP)
}

/// The least of a few runs with no input, however they end.
pub(super) fn start_seconds(
    lab: &Lab,
    baseline: &Tree,
    run_seconds: f64,
    work: &Work,
) -> Result<f64> {
    let limits = Limits { wall_seconds: 1.0 + run_seconds.min(1.0), ..lab.run_limits() };
    let mut least = f64::INFINITY;
    for _ in 0..3 {
        let job = lab.job_in(&lab.project.commands.run, &[], baseline, limits);
        let receipt = lab.runner.dispatch(work, |post| post.run(job.clone(), work))?;
        if matches!(receipt.ending, Ending::Exceeded(_)) {
            return Ok(0.0);
        }
        least = least.min(receipt.usage.cpu_seconds);
    }
    Ok(least)
}

/// The public cases, and how many other distinct ones the generator can be relied on for.
fn generate(generator: &mut Generator, work: &Work) -> Result<(Vec<CaseFile>, usize)> {
    work.progress("generating public cases", 0, 0);
    let drawn = generator.draw(PAIRS_PER_LOOK, work)?;
    let cases = drawn.iter().map(|case| case.store(work)).collect::<Result<Vec<_>>>()?;
    let again = generator.generate(drawn[0].seed.expect("it was generated"), work)?;
    discard(&drawn)?;
    discard(std::slice::from_ref(&again))?;
    if again.digest != drawn[0].digest || drawn.len() == 1 {
        let symptom = if drawn.len() == 1 {
            "different seeds gave the same case"
        } else {
            "the same seed gave two different cases"
        };
        return Err(Error::input(
            format!("the generator ignores its seed: {symptom}"),
            "Draw everything in a case from the seed that `generate` is given.",
        ));
    }
    if drawn.len() == PAIRS_PER_LOOK {
        return Ok((cases, GENERATED_SEALED_CASES));
    }
    let mut others = 0;
    while generator.draws < 2 * GENERATED_SEALED_CASES && others < GENERATED_SEALED_CASES {
        let more = generator.draw(PAIRS_PER_LOOK, work)?;
        discard(&more)?;
        others += more.len();
        if more.is_empty() && others < MIN_SEALED_CASES {
            break;
        }
    }
    match others {
        GENERATED_SEALED_CASES.. => Ok((cases, GENERATED_SEALED_CASES)),
        // Other seeds may not find quite as many.
        MIN_SEALED_CASES.. => Ok((cases, (others * 9 / 10).max(MIN_SEALED_CASES))),
        _ => Err(Error::input(
            format!(
                "the generator gives only {others} distinct cases beyond the public ones, and a proof needs at least {MIN_SEALED_CASES}"
            ),
            "Make its cases vary more with the seed.",
        )),
    }
}
