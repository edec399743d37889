//! The gate: a verdict is a pure function of the locked plan and the raw samples.

mod speed;
mod study;
mod trial;

use serde::{Deserialize, Serialize};

pub use speed::{Fault, Metric, Observation, Pair, PairKind, Side, SpeedPlan, Speedup};
pub use study::{Arm, ArmResult, Contrast, Group, JobSample, StudyInstance, StudyPlan};
pub use trial::{Terms, Trial};

use crate::{Digest, Reason, Rejection, Search, State};

/// What a confirmation measures, and how it is judged.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Plan {
    /// The same answers in less time.
    Speed(SpeedPlan),
    /// Better solutions in the same time.
    Study(StudyPlan),
    /// A better score. It is a study of two arms, in which the loss is the score with its sign turned.
    Score(StudyPlan),
}

impl Plan {
    /// The chance that it promotes a finalist that is no better than the margin.
    pub fn alpha(&self) -> f64 {
        match self {
            Self::Speed(plan) => plan.alpha,
            Self::Study(plan) | Self::Score(plan) => plan.alpha,
        }
    }
}

/// One raw sealed measurement.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Sample {
    /// Both sides on one case.
    Pair(Pair),
    /// One arm of a study on one instance.
    Job(JobSample),
}

impl Sample {
    /// The sample, if it is a pair.
    pub fn pair(&self) -> Option<&Pair> {
        if let Self::Pair(pair) = self { Some(pair) } else { None }
    }

    /// The sample, if it is a study's.
    pub fn job(&self) -> Option<&JobSample> {
        if let Self::Job(job) = self { Some(job) } else { None }
    }
}

/// The answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    /// The finalist won on sealed cases.
    Promoted,
    /// Nothing was shown to be better.
    NotPromoted,
    /// The best candidate is better on public cases, and the task has nothing sealed.
    Shortlisted,
}

/// How a run ended. It holds nothing of any sealed case.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    /// The answer.
    pub verdict: Decision,
    /// Why nothing was promoted.
    pub reason: Option<Reason>,
    /// The grounds, in words.
    pub detail: String,
    /// The snapshot that it is about.
    pub candidate: Option<Digest>,
    /// What the sealed timing showed.
    pub speedup: Option<Speedup>,
    /// What a complete study showed, on all instances first.
    pub study: Option<Vec<Group>>,
}

impl Verdict {
    fn promotion(detail: String) -> Self {
        Self {
            verdict: Decision::Promoted,
            reason: None,
            detail,
            candidate: None,
            speedup: None,
            study: None,
        }
    }

    fn refusal(Rejection { reason, detail, .. }: Rejection) -> Self {
        Self { verdict: Decision::NotPromoted, reason: Some(reason), ..Self::promotion(detail) }
    }

    /// Leaves room for wording and for the last digits, which may differ between releases.
    pub(crate) fn follows_from(&self, recomputed: &Self) -> bool {
        let figures = |verdict: &Self| {
            let rows = verdict.study.iter().flatten().flat_map(|group| &group.arms);
            let contrasts =
                rows.flat_map(|row| &row.contrast).flat_map(|c| [c.effect, c.lower, c.upper, c.p]);
            verdict
                .speedup
                .iter()
                .flat_map(|s| [s.estimate, s.lower, s.upper])
                .chain(contrasts)
                .collect::<Vec<_>>()
        };
        let (recorded, derived) = (figures(self), figures(recomputed));
        (self.verdict, self.reason, self.candidate)
            == (recomputed.verdict, recomputed.reason, recomputed.candidate)
            && recorded.len() == derived.len()
            && recorded.iter().zip(derived).all(|(a, b)| (a - b).abs() <= 1e-6 * b.abs())
    }
}

/// The verdict that the evidence supports if the run ends now.
pub(crate) fn decide(state: &State) -> Verdict {
    let Some(finalist) = state.finalist() else {
        return without_finalist(&state.search);
    };
    let verdict = match &state.lock {
        None => Verdict::refusal(Reason::Budget.because("the confirmation was never started")),
        Some(lock) if !state.samples.iter().all(|sample| trial::is_valid(sample, state)) => {
            Verdict::refusal(
                Reason::Malformed
                    .because(format!("a sample doesn't belong to confirmation {}", lock.step)),
            )
        }
        Some(lock) => match &lock.plan {
            Plan::Speed(plan) => plan.judge(state.samples.iter().filter_map(Sample::pair)),
            Plan::Score(plan) => {
                plan.judge_scores(&state.samples.iter().filter_map(Sample::job).collect::<Vec<_>>())
            }
            Plan::Study(plan) => {
                plan.judge(&state.samples.iter().filter_map(Sample::job).collect::<Vec<_>>())
            }
        },
    };
    Verdict { candidate: finalist.candidate, ..verdict }
}

fn without_finalist(search: &Search) -> Verdict {
    if let Some(best) = search.best() {
        let detail = format!(
            "{}. The task has nothing sealed, so this is no proof",
            best.detail().lines().next().unwrap_or_default()
        );
        return Verdict {
            verdict: Decision::Shortlisted,
            candidate: best.candidate,
            ..Verdict::promotion(detail)
        };
    }
    // A correct candidate that gained nothing came closest.
    let rejected =
        search.attempts.iter().filter_map(|attempt| Some((attempt, attempt.rejection()?)));
    match rejected.max_by_key(|(_, rejection)| rejection.reason == Reason::NoGain) {
        Some((attempt, rejection)) => {
            let mut verdict =
                Verdict { candidate: attempt.candidate, ..Verdict::refusal(rejection.clone()) };
            if let count @ 2.. = search.attempts.len() {
                verdict.detail = format!(
                    "none of {count} proposals was shortlisted; proposal {}: {}",
                    attempt.number, verdict.detail
                );
            }
            verdict
        }
        None => Verdict::refusal(Reason::Budget.because("no proposal was evaluated")),
    }
}
