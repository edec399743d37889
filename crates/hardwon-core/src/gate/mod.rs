//! The gate: a verdict is a pure function of the locked plan and the raw samples.

mod speed;
mod trial;

use serde::{Deserialize, Serialize};

pub use speed::{Fault, Metric, Observation, Pair, PairKind, Side, SpeedPlan, Speedup};
pub use trial::Trial;

use crate::{Digest, Reason, Rejection, Search, State};

/// What a confirmation measures, and how it is judged.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Plan {
    /// The same answers in less time.
    Speed(SpeedPlan),
}

impl Plan {
    /// The chance that it promotes a finalist that is no better than the margin.
    pub fn alpha(&self) -> f64 {
        match self {
            Self::Speed(plan) => plan.alpha,
        }
    }
}

/// One raw sealed measurement.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Sample {
    /// Both sides on one case.
    Pair(Pair),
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
}

impl Verdict {
    fn refusal(rejection: Rejection) -> Self {
        let Rejection { reason, detail, .. } = rejection;
        Self {
            verdict: Decision::NotPromoted,
            reason: Some(reason),
            detail,
            candidate: None,
            speedup: None,
        }
    }

    /// Leaves room for wording and for the last digits, which may differ between releases.
    pub(crate) fn follows_from(&self, recomputed: &Self) -> bool {
        let figures = |verdict: &Self| {
            verdict.speedup.iter().flat_map(|s| [s.estimate, s.lower, s.upper]).collect::<Vec<_>>()
        };
        let (recorded, derived) = (figures(self), figures(recomputed));
        (self.verdict, self.reason, self.candidate)
            == (recomputed.verdict, recomputed.reason, recomputed.candidate)
            && recorded.len() == derived.len()
            && recorded.iter().zip(derived).all(|(a, b)| (a / b - 1.0).abs() < 1e-6)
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
            Plan::Speed(plan) => plan.judge(state.samples.iter().map(|Sample::Pair(pair)| pair)),
        },
    };
    Verdict { candidate: finalist.candidate, ..verdict }
}

fn without_finalist(search: &Search) -> Verdict {
    if let Some(best) = search.best() {
        let detail = format!("{}. The task has nothing sealed, so this is no proof", best.detail());
        return Verdict {
            verdict: Decision::Shortlisted,
            reason: None,
            detail,
            candidate: best.candidate,
            speedup: None,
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
