//! Judges whether a finalist gives the same answers in less time.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Verdict;
use crate::stats::{Mean, failure_rate_bound, mean};
use crate::{Digest, Reason, Rejection};

/// The level of the checks on wall time and total time, which can only prevent a promotion.
const GUARD_ALPHA: f64 = 0.05;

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
    /// Whether answers must be identical, as opposed to close or accepted by a checker.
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
    /// It may have run beside others, so its times count only towards the total and the worst case.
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
    /// In resident mode, the number of the first pair that the same two processes answered.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sitting: Option<usize>,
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
    /// The ratio of total times over all cases.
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
        let (extra, checked): (Vec<&Pair>, Vec<&Pair>) =
            pairs.iter().partition(|pair| pair.role == PairKind::Extra);
        let timed: Vec<&Pair> =
            checked.iter().copied().filter(|pair| pair.role == PairKind::Timed).collect();
        let incomplete = || {
            Verdict::refusal(
                Reason::Budget.because("the plan was not completed, so nothing is claimed"),
            )
        };
        let measured =
            (timed.len() == self.pairs).then(|| self.measure(&timed, &checked)).flatten();
        let Some((speedup, wall, total)) = measured else {
            return incomplete();
        };
        let is_complete = speedup.cases >= self.cases && extra.len() >= self.extra_cases;
        if let Some(shortfall) = self.shortfall(&speedup, wall, is_complete.then_some(total)) {
            return Verdict {
                speedup: Some(speedup),
                ..Verdict::refusal(Reason::NoGain.because(shortfall))
            };
        }
        if !is_complete {
            return incomplete();
        }
        let detail = format!(
            "correct on all {} sealed cases, so wrong on under {:.1}% of such cases (95% confidence)",
            speedup.cases,
            100.0 * failure_rate_bound(speedup.cases)
        );
        Verdict { speedup: Some(speedup), ..Verdict::promotion(detail) }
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

    /// Returns the figures, the mean log-ratio of wall times, and the ratio of total times.
    fn measure(&self, timed: &[&Pair], checked: &[&Pair]) -> Option<(Speedup, Mean, Mean)> {
        let log_ratios = |pairs, metric| by_case(pairs, |pair| pair.log_ratio(metric));
        let mut mean = Mean::of(&log_ratios(timed, self.metric))?;
        // A process can be lucky in its compiled code or its heap for all the cases that it answers.
        if timed.iter().any(|pair| pair.sitting.is_some()) {
            let by_process = Mean {
                value: mean.value,
                ..Mean::of(&averaged(
                    timed,
                    |pair| pair.sitting,
                    |pair| pair.log_ratio(self.metric),
                ))?
            };
            mean = if by_process.lower(self.alpha) < mean.lower(self.alpha) {
                by_process
            } else {
                mean
            };
        }
        let wall = Mean::of(&log_ratios(timed, Metric::Wall))?;
        // Rare slow cases can outweigh all the gains, so every case that ran counts towards the total.
        let baseline = by_case(checked, |pair| pair.baseline.seconds(self.metric));
        let total =
            Mean::ratio(&baseline, &by_case(checked, |pair| pair.finalist.seconds(self.metric)))?;
        let speedup = Speedup {
            estimate: mean.value.exp(),
            lower: mean.lower(self.alpha).exp(),
            upper: mean.upper(self.alpha).exp().min(f64::MAX),
            alpha: self.alpha,
            total: total.value,
            wall: wall.value.exp(),
            worst: log_ratios(checked, self.metric).into_iter().fold(f64::INFINITY, f64::min).exp(),
            pairs: timed.len(),
            cases: total.count,
        };
        Some((speedup, wall, total))
    }

    fn shortfall(&self, speedup: &Speedup, wall: Mean, total: Option<Mean>) -> Option<String> {
        if speedup.lower <= self.min_speedup {
            Some(format!(
                "the lower bound {:.3}× is not above {}×",
                speedup.lower, self.min_speedup
            ))
        } else if wall.upper(GUARD_ALPHA) < 0.0 || speedup.wall < 1.0 / self.min_speedup {
            Some(format!("it saves CPU time but costs wall time ({:.3}×)", speedup.wall))
        } else if total.is_some_and(|total| total.lower(GUARD_ALPHA) <= 1.0) {
            Some(format!(
                "most cases are faster, but the total time is not clearly better ({:.3}×)",
                speedup.total
            ))
        } else {
            None
        }
    }
}

/// Repeats of a case are averaged: they are no evidence about other cases.
fn by_case(pairs: &[&Pair], value: impl Fn(&Pair) -> f64) -> Vec<f64> {
    averaged(pairs, |pair| pair.case, value)
}

fn averaged<K: Ord>(
    pairs: &[&Pair],
    key: impl Fn(&Pair) -> K,
    value: impl Fn(&Pair) -> f64,
) -> Vec<f64> {
    let mut values: BTreeMap<K, Vec<f64>> = BTreeMap::new();
    for pair in pairs {
        values.entry(key(pair)).or_default().push(value(pair));
    }
    values.into_values().map(mean).collect()
}
