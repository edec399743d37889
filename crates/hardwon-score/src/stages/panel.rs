//! Scores a candidate on the public cases, or once if the task has none.

use std::collections::BTreeSet;
use std::sync::Arc;

use hardwon_core::stats::{Mean, mean};
use hardwon_core::unit::CPU_SECONDS;
use hardwon_core::{
    Against, Artifact, Calibration, Challenge, Cost, Digest, Error, ErrorKind, Finding, Judged,
    Measurement, Reason, Receipt, Result, Setback, Verifier, Work, clip,
};
use hardwon_jobs::{MIN_SEALED_CASES, Runner};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::sealed::GENERATED_SEALED_CASES;
use crate::Lab;
use crate::judging::Scored;

pub(crate) const STAGE: &str = "score";
const GENERATED_PUBLIC_CASES: usize = 12;
/// A candidate is stopped once this many cases show, at this level, that it is worse than the baseline.
const EARLIEST_STOP: usize = 4;
const CLEAR: f64 = 0.01;
const MAX_METRICS: usize = 8;
/// The most that calibration may take beyond one case, if the budget has it.
const CALIBRATION_SECONDS: f64 = 3600.0;

/// How the baseline did.
#[derive(Serialize, Deserialize)]
pub(crate) struct Standing {
    /// A task without cases has one that is nothing.
    pub cases: Vec<Option<Digest>>,
    pub scores: Vec<f64>,
    pub summary: String,
    pub metrics: serde_json::Value,
    pub sealed_cases: usize,
}

impl Standing {
    pub fn read(calibration: &Calibration) -> Result<Self> {
        calibration.notes(STAGE)
    }
}

/// Ten significant digits at most.
fn shown(number: f64) -> f64 {
    format!("{number:.9e}").parse().unwrap_or(number)
}

/// The first line is the score, and the rest is what else the judge said of the worst case.
fn describe(results: &[Scored], worst: &Scored, lab: &Lab) -> String {
    let mut text = format!("scores {}", shown(mean(results.iter().map(|result| result.score))));
    if results.len() > 1 {
        text += &format!(" on average over {} public cases", results.len());
    } else if lab.project.settings.evaluator.is_some() {
        text += ", self-reported";
    }
    let others = worst
        .metrics
        .iter()
        .filter(|(name, _)| results.len() == 1 && *name != "combined_score")
        .take(MAX_METRICS);
    let others: Vec<String> = others
        .map(|(name, value)| {
            format!("{} {}", clip(name, 40), shown(value.as_f64().unwrap_or_default()))
        })
        .collect();
    [text, others.join(", "), worst.feedback.clone()]
        .into_iter()
        .filter(|line| !line.is_empty())
        .collect::<Vec<_>>()
        .join("\n")
}

pub(crate) struct Panel(pub Arc<Lab>);

impl Panel {
    /// The public cases, and how many sealed ones a confirmation can have.
    fn gather(&self, baseline: &Artifact, work: &Work) -> Result<(Vec<Option<Digest>>, usize)> {
        let (lab, source) = (&*self.0, Digest::random());
        if lab.project.generate.is_none() {
            let cases: Vec<_> = lab
                .project
                .public
                .iter()
                .map(|case| Ok(Some(case.store(work)?.digest)))
                .collect::<Result<_>>()?;
            return Ok((
                if cases.is_empty() { vec![None] } else { cases },
                lab.project.sealed.len(),
            ));
        }
        let draw = |indices: std::ops::Range<usize>| {
            indices
                .map(|index| lab.generate(baseline, source, index, false, work))
                .collect::<Result<BTreeSet<_>>>()
        };
        let (cases, more) = (
            draw(0..GENERATED_PUBLIC_CASES)?,
            draw(GENERATED_PUBLIC_CASES..GENERATED_PUBLIC_CASES + MIN_SEALED_CASES)?,
        );
        let mut others = more.difference(&cases).count();
        if !draw(0..1)?.is_subset(&cases) || cases.len() == 1 {
            return Err(Error::input(
                "the generator ignores its seed",
                "Draw everything in a case from the seed that `generate` is given.",
            ));
        } else if others == MIN_SEALED_CASES {
            others = GENERATED_SEALED_CASES;
        } else {
            // Other seeds may not find quite as many.
            others = (draw(GENERATED_PUBLIC_CASES..4 * GENERATED_SEALED_CASES)?
                .difference(&cases)
                .count()
                * 9
                / 10)
                .min(GENERATED_SEALED_CASES);
        }
        if others < MIN_SEALED_CASES {
            return Err(Error::input(
                format!(
                    "the generator gives too few distinct cases: a proof needs {MIN_SEALED_CASES} beyond the public ones"
                ),
                "Make its cases vary more with the seed.",
            ));
        }
        Ok((cases.into_iter().map(Some).collect(), others))
    }

    /// Spoils the editable files, which has to spoil the answer.
    fn check_that_it_runs(
        &self,
        baseline: &Artifact,
        case: Option<Digest>,
        answer: Option<Digest>,
        work: &Work,
    ) -> Result<()> {
        let (lab, planted) = (&*self.0, work.blobs().put(b") a planted failure (\n")?);
        let source = lab
            .project
            .editable
            .iter()
            .fold(baseline.source().clone(), |source, path| source.with(path.clone(), planted));
        let outputs = match lab.build(&source, work) {
            Ok(outputs) => outputs,
            Err(Setback::Rejected(_)) => return Ok(()),
            Err(Setback::Failed(error)) => return Err(error),
        };
        let mut stage = lab.candidate.lock().expect("no thread panics at the stage");
        let files = source
            .iter()
            .chain(outputs.iter())
            .map(|(path, entry)| (path.clone(), *entry))
            .collect();
        let receipt = lab.answer(stage.show_files(files, work.blobs())?, case, work)?;
        match receipt.ending.is_success() && Some(Digest::of_reader(receipt.stdout.reader()?)?) == answer {
            true => Err(Error::new(ErrorKind::Baseline, "a failure planted in the editable files changed nothing, so `run` doesn't use the snapshot's copy of them").remedy("Make `run` start the files in `edit`, by a relative path.")),
            false => Ok(()),
        }
    }
}

impl Verifier for Panel {
    fn name(&self) -> &'static str {
        STAGE
    }

    fn oracle(&self) -> Digest {
        self.0.project.oracle
    }

    fn maximum(&self, calibration: &Calibration) -> Result<Cost> {
        let lab = &*self.0;
        let Some(baseline) = calibration.finding(STAGE) else {
            return Ok(Cost::cpu(
                CALIBRATION_SECONDS
                    + lab.case_seconds()
                    + Runner::maximum_seconds(&lab.build_limits(calibration)),
            ));
        };
        let cases = baseline.notes["cases"].as_array().map_or(1, Vec::len) as f64;
        // A candidate may use all its time on every case, unless there are too many for that to fit any budget.
        Ok(Cost::cpu(
            (cases * lab.case_seconds())
                .min(lab.case_seconds() + (20.0 * baseline.cost.amount(CPU_SECONDS)).max(1200.0)),
        ))
    }

    fn measures(&self) -> Option<Against> {
        Some(Against::Baseline)
    }

    fn gain_at(&self, target: f64, calibration: &Calibration) -> Result<f64> {
        Ok(self.0.project.settings.oriented(target - mean(Standing::read(calibration)?.scores)))
    }

    fn calibrate(&mut self, baseline: &Artifact, work: &Work) -> Judged<Finding> {
        let (lab, (cases, sealed_cases)) = (&*self.0, self.gather(baseline, work)?);
        let results = cases
            .iter()
            .map(|&case| lab.score(baseline, baseline, case, work))
            .collect::<Judged<Vec<_>>>()?;
        if lab.project.settings.evaluator.is_none() {
            self.check_that_it_runs(baseline, cases[0], results[0].answer, work)?;
        }
        let again = lab.score(baseline, baseline, cases[0], work)?.score;
        let warning = (again != results[0].score).then(|| {
            format!("Its score varies from run to run ({} and then {}). Leaders are measured again, and a gain smaller than that may be luck: seed its random numbers.", shown(results[0].score), shown(again))
        });
        let (summary, metrics) = (describe(&results, &results[0], lab), json!(results[0].metrics));
        let standing = Standing {
            cases,
            scores: results.iter().map(|result| result.score).collect(),
            summary,
            metrics,
            sealed_cases,
        };
        Ok(Finding {
            warnings: Vec::from_iter(warning),
            ..Finding::new(standing.summary.lines().next().unwrap_or_default(), &standing)
        })
    }

    fn verify(&mut self, challenge: &Challenge, work: &Work) -> Judged<Receipt> {
        let (lab, standing) = (&*self.0, Standing::read(work.calibration())?);
        let (settings, mut results, mut gains) = (&lab.project.settings, Vec::new(), Vec::new());
        for (&case, before) in standing.cases.iter().zip(&standing.scores) {
            let result = lab.score(challenge.candidate, challenge.baseline, case, work)?;
            gains.push(settings.oriented(result.score - before));
            results.push(result);
            if gains.len() >= EARLIEST_STOP
                && Mean::of(&gains).is_some_and(|gain| gain.upper(CLEAR) < 0.0)
            {
                break;
            }
        }
        let worst = (0..gains.len()).min_by(|&a, &b| gains[a].total_cmp(&gains[b])).unwrap_or(0);
        let (gain, summary) = (mean(gains), describe(&results, &results[worst], lab));
        let samples: Vec<_> = results.iter().map(|result| (result.score, result.answer)).collect();
        let mut figures = json!({ "score": mean(results.iter().map(|result| result.score)) });
        if let [only] = &results[..]
            && !only.metrics.is_empty()
        {
            figures["metrics"] = only.metrics.clone().into_iter().take(4 * MAX_METRICS).collect();
        }
        let measurement = Measurement {
            gain,
            seconds: results.iter().map(|result| result.cpu_seconds).sum::<f64>().max(1e-6),
            figures,
            samples: results[0].answer.map(|_| work.blobs().put_value(&samples)).transpose()?,
            summary,
        };
        let rejection = (gain <= settings.min_effect).then(|| {
            Reason::NoGain.because(measurement.summary.replacen(
                '\n',
                ", no better than the original\n",
                1,
            ))
        });
        Ok(Receipt {
            measurement: Some(measurement),
            rejection,
            ..Receipt::passed(challenge, self.oracle())
        })
    }
}
