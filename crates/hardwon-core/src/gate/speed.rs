//! Judges whether a finalist gives the same answers in less time.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Decision, Verdict};
use crate::stats::{Mean, failure_rate_bound};
use crate::{Digest, Reason, Rejection};

/// The level at which a loss of wall time counts. It only ever prevents a promotion.
const WALL_LOSS_ALPHA: f64 = 0.05;

/// Which clock decides.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    /// User and system time of the whole process tree.
    #[default]
    Cpu,
    /// Elapsed time.
    Wall,
}

/// The terms of a speed comparison.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SpeedPlan {
    /// The chance of promoting a finalist whose speedup is only `min_speedup`.
    pub alpha: f64,
    /// What the lower bound has to be strictly above.
    pub min_speedup: f64,
    /// Which clock decides.
    pub metric: Metric,
    /// The number of timed pairs.
    pub pairs: usize,
    /// The number of distinct sealed cases, timed or not, on which both sides must be correct.
    pub cases: usize,
    /// The number of edge cases and of cases that caught earlier finalists.
    pub extra_cases: usize,
    /// Whether answers must be identical, as opposed to accepted by a checker.
    pub exact: bool,
}

/// One side of a comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    /// The program to beat.
    Baseline,
    /// The challenger.
    Finalist,
}

/// What a pair is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PairKind {
    /// It was run alone, and its times count.
    Timed,
    /// Only its answers count.
    Untimed,
    /// An edge case, or one that caught an earlier finalist. Errors and exit codes count too.
    Extra,
}

/// One run of one artifact on one case.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Observation {
    /// The artifact that ran.
    pub artifact: Digest,
    /// The CPU time of its whole process tree.
    pub cpu_seconds: f64,
    /// Its elapsed time.
    pub wall_seconds: f64,
    /// Its exit code, if it exited.
    pub exit_code: Option<i32>,
    /// Its stored answer.
    pub output: Digest,
}

impl Observation {
    /// Its time by `metric`.
    pub fn seconds(&self, metric: Metric) -> f64 {
        match metric {
            Metric::Cpu => self.cpu_seconds,
            Metric::Wall => self.wall_seconds,
        }
    }
}

/// Who got a case wrong, and how.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    /// Who.
    pub side: Side,
    /// How.
    pub reason: Reason,
}

/// Both sides on one case.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pair {
    /// What it is for.
    pub role: PairKind,
    /// The challenge or confirmation that it answers.
    pub nonce: Digest,
    /// What decided right and wrong.
    pub oracle: Digest,
    /// The hash of the case.
    pub case: Digest,
    /// The seed that generated the case.
    pub seed: Option<u64>,
    /// Which side ran first.
    pub first: Side,
    /// The run of the program to beat.
    pub baseline: Observation,
    /// The challenger's run.
    pub finalist: Observation,
    /// What went wrong.
    pub fault: Option<Fault>,
}

impl Pair {
    /// The logarithm of the speedup on this case.
    pub fn log_ratio(&self, metric: Metric) -> f64 {
        (self.baseline.seconds(metric) / self.finalist.seconds(metric)).ln()
    }
}

/// What the timed pairs show. Each ratio is the baseline's time over the finalist's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Speedup {
    /// The geometric mean over distinct cases.
    pub estimate: f64,
    /// Its one-sided lower bound at `alpha`.
    pub lower: f64,
    /// Its one-sided upper bound at `alpha`.
    pub upper: f64,
    /// The significance level.
    pub alpha: f64,
    /// The ratio of total times.
    pub total: f64,
    /// The geometric mean by wall time.
    pub wall: f64,
    /// The lowest ratio on any case.
    pub worst: f64,
    /// The number of timed pairs.
    pub pairs: usize,
    /// The number of distinct cases that were checked.
    pub cases: usize,
}

impl SpeedPlan {
    /// The verdict that `pairs` support. Anything short of the whole plan promotes nothing.
    pub fn judge<'a>(&self, pairs: impl IntoIterator<Item = &'a Pair>) -> Verdict {
        let pairs: Vec<&Pair> = pairs.into_iter().collect();
        if let Some(rejection) = pairs.iter().find_map(|pair| self.fault(pair)) {
            return Verdict::refusal(rejection);
        }
        let with_role = |role| pairs.iter().copied().filter(move |pair| pair.role == role);
        let timed: Vec<&Pair> = with_role(PairKind::Timed).collect();
        let cases: BTreeSet<Digest> = timed
            .iter()
            .copied()
            .chain(with_role(PairKind::Untimed))
            .map(|pair| pair.case)
            .collect();
        let incomplete = || {
            Verdict::refusal(
                Reason::Budget.because("the plan was not completed, so nothing is claimed"),
            )
        };
        let measured = self.measure(&timed, cases.len()).filter(|_| timed.len() == self.pairs);
        let Some((speedup, wall)) = measured else {
            return incomplete();
        };
        if let Some(shortfall) = self.shortfall(&speedup, wall) {
            return Verdict {
                speedup: Some(speedup),
                ..Verdict::refusal(Reason::NoGain.because(shortfall))
            };
        }
        if cases.len() < self.cases || with_role(PairKind::Extra).count() < self.extra_cases {
            return incomplete();
        }
        let detail = format!(
            "correct on all {} sealed cases, so wrong on under {:.1}% of such cases (95% confidence)",
            cases.len(),
            100.0 * failure_rate_bound(cases.len())
        );
        Verdict {
            verdict: Decision::Promoted,
            reason: None,
            detail,
            candidate: None,
            speedup: Some(speedup),
        }
    }

    /// Whether the plan is unfinished and could still promote. Once the timed pairs have failed, no
    /// further case can change the answer.
    pub fn is_open<'a>(&self, pairs: impl IntoIterator<Item = &'a Pair>) -> bool {
        self.judge(pairs).reason == Some(Reason::Budget)
    }

    fn fault(&self, pair: &Pair) -> Option<Rejection> {
        let (baseline, finalist) = (&pair.baseline, &pair.finalist);
        let failed = |side: &Observation| pair.role != PairKind::Extra && side.exit_code != Some(0);
        let differs = baseline.exit_code != finalist.exit_code
            || self.exact && baseline.output != finalist.output;
        let Fault { side, reason } = match pair.fault {
            Some(fault) => fault,
            None if failed(baseline) => Fault { side: Side::Baseline, reason: Reason::Crash },
            None if differs => Fault { side: Side::Finalist, reason: Reason::WrongAnswer },
            None => return None,
        };
        let what = match reason {
            Reason::Limit => "went past a limit",
            Reason::Crash => "crashed",
            _ => "gave a wrong answer",
        };
        let who = if side == Side::Baseline { "the baseline itself" } else { "the finalist" };
        Some(reason.because(format!("{who} {what} on a sealed case")))
    }

    fn measure(&self, timed: &[&Pair], cases: usize) -> Option<(Speedup, Mean)> {
        let ratios = by_case(timed, self.metric);
        let (mean, wall) = (Mean::of(&ratios)?, Mean::of(&by_case(timed, Metric::Wall))?);
        let total = |side: fn(&Pair) -> &Observation| {
            timed.iter().map(|pair| side(pair).seconds(self.metric)).sum::<f64>()
        };
        let speedup = Speedup {
            estimate: mean.value.exp(),
            lower: mean.lower(self.alpha).exp(),
            upper: mean.upper(self.alpha).exp().min(f64::MAX),
            alpha: self.alpha,
            total: total(|pair| &pair.baseline) / total(|pair| &pair.finalist),
            wall: wall.value.exp(),
            worst: ratios.iter().copied().fold(f64::INFINITY, f64::min).exp(),
            pairs: timed.len(),
            cases,
        };
        Some((speedup, wall))
    }

    fn shortfall(&self, speedup: &Speedup, wall: Mean) -> Option<String> {
        let costs_wall_time =
            wall.upper(WALL_LOSS_ALPHA) < 0.0 || speedup.wall < 1.0 / self.min_speedup;
        if speedup.lower <= self.min_speedup {
            Some(format!(
                "the lower bound {:.3}× is not above {}×",
                speedup.lower, self.min_speedup
            ))
        } else if speedup.total <= 1.0 {
            Some(format!(
                "most cases are faster, but the total time is not ({:.3}×)",
                speedup.total
            ))
        } else if costs_wall_time {
            Some(format!("it saves CPU time but costs wall time ({:.3}×)", speedup.wall))
        } else {
            None
        }
    }
}

/// Repeats of a case are averaged: they are no evidence about other cases.
fn by_case(timed: &[&Pair], metric: Metric) -> Vec<f64> {
    let mut ratios: BTreeMap<Digest, Vec<f64>> = BTreeMap::new();
    for pair in timed {
        ratios.entry(pair.case).or_default().push(pair.log_ratio(metric));
    }
    ratios.values().map(|repeats| repeats.iter().sum::<f64>() / repeats.len() as f64).collect()
}
