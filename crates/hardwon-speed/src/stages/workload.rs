//! Gathers the public cases, and measures the baseline against itself on them.

use std::time::Instant;

use hardwon_core::stats::Mean;
use hardwon_core::unit::CPU_SECONDS;
use hardwon_core::{
    Artifact, Calibration, Digest, Error, Finding, History, Judged, PairKind, Result, Side, Work,
};
use hardwon_jobs::map_in_parallel;
use serde::{Deserialize, Serialize};

use super::screen::STAGE;
use crate::Lab;
use crate::bout::{Bout, first_side};
use crate::cases::{CaseFile, GENERATED_SEALED_CASES, Generator, MIN_SEALED_CASES, discard};
use crate::sealed::pairs_for;

/// Generated public cases, and the pairs in one look at a candidate.
pub(super) const PAIRS_PER_LOOK: usize = 24;
/// Below this, a run is all process start, and no edit can gain anything.
const SHORTEST_RUN_SECONDS: f64 = 0.001;
const COMFORTABLE_RUN_SECONDS: f64 = 0.005;

/// What calibration learned. The cases are in the run's stored files.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Workload {
    pub cases: Vec<Digest>,
    pub edge: Vec<Digest>,
    /// The number of distinct sealed cases that a confirmation will use.
    pub sealed_cases: usize,
    /// The baseline's mean time on a case.
    pub run_seconds: f64,
    /// The standard deviation of the log-ratio of the baseline to itself.
    pub noise: f64,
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

        let bout = Bout {
            lab,
            original: tree,
            holder: tree,
            challenger: tree,
            nonce: Digest::random(),
            work,
        };
        let (began, mut pairs) = (Instant::now(), Vec::new());
        for (index, case) in cases.iter().cycle().take(PAIRS_PER_LOOK).enumerate() {
            work.progress("measuring noise", index, PAIRS_PER_LOOK);
            pairs.push(
                bout.round(PairKind::Timed, case, first_side(bout.nonce, index))?.public(work)?,
            );
        }
        let round_seconds = began.elapsed().as_secs_f64() / PAIRS_PER_LOOK as f64;
        let untimed = |role, cases: &[CaseFile]| -> Judged<()> {
            let rounds =
                map_in_parallel(lab.workers, cases, |case| bout.round(role, case, Side::Baseline))?;
            rounds.into_iter().try_for_each(|round| round.public(work).map(drop))
        };
        untimed(PairKind::Untimed, cases.get(PAIRS_PER_LOOK..).unwrap_or_default())?;
        let round_cpu_seconds = spent_since_last() / cases.len().max(PAIRS_PER_LOOK) as f64;
        let edge = store(&project.edge)?;
        untimed(PairKind::Extra, &edge)?;

        let metric = project.settings.metric;
        let ratios: Vec<f64> = pairs.iter().map(|pair| pair.log_ratio(metric)).collect();
        let digests = |cases: &[CaseFile]| cases.iter().map(|case| case.digest).collect();
        let workload = Self {
            cases: digests(&cases),
            edge: digests(&edge),
            sealed_cases,
            run_seconds: pairs.iter().map(|pair| pair.baseline.seconds(metric)).sum::<f64>()
                / pairs.len() as f64,
            noise: Mean::of(&ratios).map_or(0.0, |mean| mean.deviation),
            round_cpu_seconds,
            round_seconds,
            draw_cpu_seconds,
            edge_cpu_seconds: spent_since_last(),
        };
        work.blobs().put_value(&pairs)?;
        Ok(workload.finding(lab)?)
    }

    fn finding(&self, lab: &Lab) -> Result<Finding> {
        let (milliseconds, noise) = (self.run_seconds * 1e3, self.noise * 100.0);
        let larger = "Make each case do more work, for instance many inputs in one case: 10 to 200 ms is ideal.";
        if self.run_seconds < SHORTEST_RUN_SECONDS {
            let message = format!(
                "the baseline leaves no headroom: a case takes {milliseconds:.2} ms, about what starting a process costs"
            );
            return Err(Error::input(message, larger));
        }
        let summary = format!(
            "takes {milliseconds:.1} ms a case on {} public cases, with {noise:.1}% noise",
            self.cases.len()
        );
        let mut finding = Finding::new(summary, self);
        finding.warnings = lab.surface.warnings().to_vec();
        let (needed, planned) = pairs_for(self.noise, History::alpha(1, 1));
        if self.run_seconds < COMFORTABLE_RUN_SECONDS {
            finding.warnings.push(format!(
                "Starting the process is a large part of each run, which hides gains. {larger}"
            ));
        }
        if needed > planned {
            finding.warnings.push(format!("This much noise would need {needed} pairs, and a plan has at most {planned}: a small gain may go unproved."));
        }
        if lab.project.commands.generate.is_some() && self.sealed_cases < GENERATED_SEALED_CASES {
            finding.warnings.push(format!("The generator repeats itself, so a confirmation will have {} cases and not {GENERATED_SEALED_CASES}.", self.sealed_cases));
        }
        Ok(finding)
    }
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
