//! Scores a program with an evaluator in OpenEvolve's form.
//!
//! A resident template imports the evaluator once, and forks for each call. It never runs a
//! candidate itself, and is replaced if one leaves anything behind.

use hardwon_core::{Artifact, Error, ErrorKind, Judged, Reason, Work, clip};
use hardwon_jobs::{Command, Resident, failure, last_words, without_excerpts};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::Scored;
use crate::{Evaluator, Lab};

const MAX_ARTIFACT_BYTES: usize = 1500;
const STAGES: usize = 3;

/// A number that isn't finite is null here.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Evaluation {
    metrics: Map<String, Value>,
    artifacts: Map<String, Value>,
    error: Option<String>,
    /// The stages that the evaluator defines.
    stages: usize,
    is_tainted: bool,
}

impl Evaluator {
    /// `combined_score`, or else the mean of the other numbers.
    fn fitness(&self, metrics: &Map<String, Value>) -> Option<f64> {
        let counted = metrics.iter().filter(|(name, value)| {
            (value.is_number() || value.is_null())
                && *name != "error"
                && !self.features.contains(name)
        });
        let mean = || {
            let values: Vec<f64> =
                counted.map(|(_, value)| value.as_f64()).collect::<Option<_>>()?;
            Some(values.iter().sum::<f64>() / values.len() as f64)
        };
        metrics
            .get("combined_score")
            .map_or_else(mean, Value::as_f64)
            .filter(|score| score.abs() < 1e300)
    }
}

impl Lab {
    pub(super) fn evaluate(
        &self,
        evaluator: &Evaluator,
        program: &Artifact,
        baseline: &Artifact,
        work: &Work,
    ) -> Judged<Scored> {
        let path = &self.project.editable[0];
        let source =
            work.blobs().read(program.source().get(path).expect("no edit removes it").content)?;
        let (mut all, mut cpu_seconds, mut stopped) = (Evaluation::default(), 0.0, String::new());
        for stage in 1..=STAGES {
            let request = json!({ "name": path.file_name(), "source": String::from_utf8_lossy(&source), "arguments": evaluator.arguments, "stage": evaluator.thresholds.as_ref().map(|_| stage) });
            let (evaluation, seconds) = self.ask_evaluator(evaluator, &request, baseline, work)?;
            // Evaluators catch the candidate's exception, and return its text beside a score of zero.
            let caught = evaluation
                .metrics
                .get("error")
                .and_then(Value::as_str)
                .filter(|error| !error.is_empty());
            if let Some(error) = evaluation.error.as_deref().or(caught) {
                let error = without_excerpts(error);
                let reason =
                    if error.contains("MemoryError") { Reason::Limit } else { Reason::Crash };
                return Err(reason
                    .because(format!(
                        "the evaluation failed: {}",
                        error[error.floor_char_boundary(error.len().saturating_sub(1200))..].trim()
                    ))
                    .into());
            }
            cpu_seconds += seconds;
            all.metrics.extend(evaluation.metrics);
            all.artifacts.extend(evaluation.artifacts);
            let threshold = evaluator
                .thresholds
                .iter()
                .flatten()
                .nth(stage - 1)
                .filter(|_| stage < evaluation.stages);
            match (threshold, evaluator.fitness(&all.metrics)) {
                (Some(&threshold), Some(fitness)) if fitness >= threshold => continue,
                (Some(threshold), _) => {
                    stopped =
                        format!("It stopped after stage {stage}, which asks for {threshold}.\n")
                }
                _ => {}
            }
            break;
        }
        let score = evaluator
            .fitness(&all.metrics)
            .ok_or_else(|| Reason::WrongAnswer.because("the evaluator gave no finite score"))?;
        let shown = all.artifacts.iter().filter(|_| evaluator.shows_artifacts);
        let artifacts: String = shown
            .map(|(name, text)| {
                format!(
                    "{}: {}\n",
                    clip(name, 60),
                    clip(text.as_str().unwrap_or_default(), MAX_ARTIFACT_BYTES / 2)
                )
            })
            .collect();
        all.metrics.retain(|_, value| value.is_number());
        Ok(Scored {
            score,
            metrics: all.metrics,
            feedback: (stopped + &clip(&artifacts, MAX_ARTIFACT_BYTES)).trim().into(),
            answer: None,
            cpu_seconds,
        })
    }

    fn ask_evaluator(
        &self,
        evaluator: &Evaluator,
        request: &Value,
        baseline: &Artifact,
        work: &Work,
    ) -> Judged<(Evaluation, f64)> {
        let mut slot = self.evaluator.lock().expect("no thread panics while it evaluates");
        if slot.is_none() {
            let mut original = self.original.lock().expect("no thread panics at the stage");
            let command = Command::of([
                &self.project.run.words[0],
                "-c",
                include_str!("template.py"),
                evaluator.path.as_str(),
            ]);
            let mut job = self.project.toolchain.job(
                &command,
                &[],
                original.show(baseline, work.blobs())?,
                self.limits(),
            );
            // A pool of threads doesn't survive a fork.
            job.environment.extend(
                ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"]
                    .map(|name| (name.into(), "1".into())),
            );
            *slot = Some(Resident::new(job));
        }
        let (template, line) = (slot.as_mut().expect("it was just made"), request.to_string());
        let receipt =
            self.runner.dispatch(work, |post| post.ask(template, line.as_bytes(), work))?;
        if let Some(rejection) = failure("the evaluation", &receipt, &self.limits(), Reason::Crash)?
        {
            return Err(match work.calibration().finding(crate::stages::STAGE).is_none() && rejection.reason == Reason::Crash {
                true => Error::new(ErrorKind::Baseline, format!("the evaluator can't be loaded:\n{}", last_words(&receipt, 1500)?)).remedy("Install what it imports, and activate that environment. Jobs see its folder, and have no network.").into(),
                false => rejection.into(),
            });
        }
        let evaluation = serde_json::from_str::<Evaluation>(&receipt.stdout.head(1 << 22)?);
        if evaluation.as_ref().ok().is_none_or(|evaluation| evaluation.is_tainted) {
            *slot = None;
        }
        Ok((
            evaluation
                .map_err(|_| Reason::Malformed.because("the evaluation's result can't be read"))?,
            receipt.usage.cpu_seconds,
        ))
    }
}
