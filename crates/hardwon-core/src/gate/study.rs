//! Judges whether a finalist finds better solutions than the seed, and what else can be claimed.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use super::Verdict;
use crate::stats::{bootstrap, holm, lowest_p, mean, sign_flip};
use crate::{Digest, Reason};

/// The level of the claims beside the deciding one, all together.
const CLAIMS_ALPHA: f64 = 0.05;
const BOOTSTRAP_RESAMPLES: u32 = 20_000;

/// One thing that a study runs on every instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Arm {
    /// The user's decoder, under the engine.
    Seed,
    /// The problem's constructive rule, with no search.
    Constructive,
    /// The run's first proposal, under the engine.
    FirstShot,
    /// The finalist, under the engine.
    Finalist,
    /// The finalist, on random keys for the same time.
    RandomKeys,
    /// The finalist, on keys that are all one half.
    FixedKeys,
}

impl Arm {
    /// Every arm.
    pub const ALL: [Self; 6] = [
        Self::Seed,
        Self::Constructive,
        Self::FirstShot,
        Self::Finalist,
        Self::RandomKeys,
        Self::FixedKeys,
    ];

    /// Whether it is run once for each seed, and not just once.
    pub fn is_seeded(self) -> bool {
        !matches!(self, Self::Constructive | Self::FixedKeys)
    }

    /// Whether its outputs are the finalist's.
    pub fn runs_finalist(self) -> bool {
        self >= Self::Finalist
    }
}

impl std::fmt::Display for Arm {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// One sealed instance.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StudyInstance {
    /// Its hash.
    pub digest: Digest,
    /// What to call it in a table.
    pub name: String,
    /// Whether it comes from a file, as opposed to a generator.
    pub is_real: bool,
    /// Its size.
    pub n_keys: usize,
}

/// The terms of a study.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StudyPlan {
    /// The chance of promoting a finalist whose gain is only `min_effect`.
    pub alpha: f64,
    /// The gain in mean loss over the seed that has to be exceeded.
    pub min_effect: f64,
    /// The arms that exist and are run.
    pub arms: Vec<Arm>,
    /// The instances.
    pub instances: Vec<StudyInstance>,
    /// The engine's seeds.
    pub seeds: Vec<u64>,
    /// The number of cases that caught earlier finalists, on which this one has to be valid.
    pub private_cases: usize,
    /// The number of sign patterns that the test draws.
    pub resamples: u32,
    /// The seed of the test and the bootstrap.
    pub analysis_seed: u64,
}

/// One arm on one instance with one seed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JobSample {
    /// The arm.
    pub arm: Arm,
    /// The instance's hash.
    pub instance: Digest,
    /// Whether the instance is one that caught an earlier finalist. Only validity counts then.
    pub is_private: bool,
    /// The engine's seed.
    pub engine_seed: u64,
    /// The confirmation that it answers.
    pub nonce: Digest,
    /// What scored it.
    pub oracle: Digest,
    /// The decoder that ran.
    pub artifact: Digest,
    /// Its gap to the reference; for a failed job, more than any gap.
    pub loss: f64,
    /// Whether that is below a best-known value.
    pub beats_best_known: bool,
    /// The objective of its best feasible solution.
    pub objective: Option<f64>,
    /// The objective that the loss is measured from.
    pub reference: Option<f64>,
    /// The stored solutions of all arms on the instance.
    pub solution: Option<Digest>,
    /// What was wrong with the decoder's output, if anything.
    pub invalid: Option<Reason>,
    /// The stored case, if it is from a file or an output on it was invalid.
    pub case: Option<Digest>,
    /// Calls of the decoder.
    pub evaluations: u64,
    /// The CPU time of the search.
    pub cpu_seconds: f64,
}

/// How one arm did on a group of instances, and how the finalist compares with it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ArmResult {
    /// The arm.
    pub arm: Arm,
    /// Its mean loss.
    pub mean_loss: f64,
    /// The finalist's gain over it. The finalist's own row has none.
    pub contrast: Option<Contrast>,
}

/// The finalist's mean gain in loss over another arm.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Contrast {
    /// The estimate.
    pub effect: f64,
    /// The bootstrap's lower bound.
    pub lower: f64,
    /// The bootstrap's upper bound.
    pub upper: f64,
    /// The level of each bound.
    pub bound_alpha: f64,
    /// Against the seed, that the gain is above `min_effect`. Otherwise that it is above zero,
    /// with Holm's correction.
    pub p: f64,
    /// Whether the study supports the claim.
    pub holds: bool,
}

/// The analysis of some of the instances.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Group {
    /// `all`, which decides, or `real` or `generated`, which only describe.
    pub name: String,
    /// The number of instances.
    pub instances: usize,
    /// One row for each arm that was run.
    pub arms: Vec<ArmResult>,
}

impl Group {
    /// The finalist's gain over the seed.
    pub fn over_seed(&self) -> Option<&Contrast> {
        self.arms.iter().find(|row| row.arm == Arm::Seed)?.contrast.as_ref()
    }
}

impl StudyPlan {
    /// Whether any result could pass the test at this level.
    pub fn can_reach_alpha(&self) -> bool {
        lowest_p(self.instances.len(), self.resamples) <= self.alpha
    }

    /// Each instance's loss for each arm, averaged over seeds. Nothing unless the study is complete.
    pub fn losses(&self, samples: &[&JobSample]) -> Option<Vec<BTreeMap<Arm, f64>>> {
        let mut cells: HashMap<(Digest, Arm), BTreeMap<u64, f64>> = HashMap::new();
        for sample in samples.iter().filter(|sample| !sample.is_private) {
            // The first sample of a cell stands, so that nothing can be tried again.
            cells
                .entry((sample.instance, sample.arm))
                .or_default()
                .entry(sample.engine_seed)
                .or_insert(sample.loss);
        }
        let mean = |instance: &StudyInstance, arm: Arm| {
            let (cell, seeds) = (
                cells.get(&(instance.digest, arm))?,
                self.seeds.get(..if arm.is_seeded() { self.seeds.len() } else { 1 })?,
            );
            Some((
                arm,
                seeds.iter().map(|seed| cell.get(seed)).sum::<Option<f64>>()? / seeds.len() as f64,
            ))
        };
        self.instances
            .iter()
            .map(|instance| self.arms.iter().map(|&arm| mean(instance, arm)).collect())
            .collect()
    }

    /// The verdict that `samples` support. An incomplete study claims nothing.
    pub fn judge(&self, samples: &[&JobSample]) -> Verdict {
        if let Some(reason) = samples
            .iter()
            .filter(|sample| sample.arm.runs_finalist())
            .find_map(|sample| sample.invalid)
        {
            return Verdict::refusal(reason.because("the finalist failed on a sealed instance, so the study is incomplete and claims nothing"));
        }
        let is_sound = [Arm::Seed, Arm::Finalist].iter().all(|arm| self.arms.contains(arm))
            && self.can_reach_alpha();
        let has_private =
            samples.iter().filter(|sample| sample.is_private).count() >= self.private_cases;
        let Some(losses) = self.losses(samples).filter(|_| is_sound && has_private) else {
            return Verdict::refusal(
                Reason::Budget.because("the study is incomplete, and claims nothing"),
            );
        };
        let of_kind = |real| {
            self.instances
                .iter()
                .zip(&losses)
                .filter(|(instance, _)| instance.is_real == real)
                .map(|(_, row)| row)
                .collect::<Vec<_>>()
        };
        let mut study = vec![self.analyse("all", &losses.iter().collect::<Vec<_>>())];
        if let [real, generated] = [of_kind(true), of_kind(false)]
            && !real.is_empty()
            && !generated.is_empty()
        {
            study.extend([self.analyse("real", &real), self.analyse("generated", &generated)]);
        }

        let Contrast { effect, p, holds, .. } = *study[0].over_seed().expect("the seed is an arm");
        let grounds = format!(
            "its mean loss on {} sealed instances is {:.4} {} the seed's",
            losses.len(),
            effect.abs(),
            if effect < 0.0 { "above" } else { "below" }
        );
        let verdict = match holds {
            true => Verdict::promotion(format!("{grounds} (p = {p:.1e}, α = {:.1e})", self.alpha)),
            false => Verdict::refusal(Reason::NoGain.because(format!(
                "{grounds}, which doesn't show a gain above {} (p = {p:.1e}, α = {:.1e})",
                self.min_effect, self.alpha
            ))),
        };
        Verdict { study: Some(study), ..verdict }
    }

    /// As [`StudyPlan::judge`], in the words of a score task.
    pub(super) fn judge_scores(&self, samples: &[&JobSample]) -> Verdict {
        let verdict = self.judge(samples);
        let Some(&Contrast { effect, lower, upper, p, holds, .. }) =
            verdict.study.as_ref().and_then(|groups| groups[0].over_seed())
        else {
            return Verdict {
                detail: verdict
                    .detail
                    .replace("sealed instance", "sealed case")
                    .replace("the study", "the comparison"),
                ..verdict
            };
        };
        let shortfall = if holds {
            String::new()
        } else {
            format!(", which doesn't show a gain above {}", self.min_effect)
        };
        let detail = format!(
            "its mean gain on {} sealed cases is {effect:.6} ({lower:.6} to {upper:.6}){shortfall} (p = {p:.1e}, α = {:.1e})",
            self.instances.len(),
            self.alpha
        );
        Verdict { detail, ..verdict }
    }

    fn analyse(&self, name: &str, losses: &[&BTreeMap<Arm, f64>]) -> Group {
        let contrast = |arm: Arm| {
            let gains: Vec<f64> =
                losses.iter().map(|row| row[&arm] - row[&Arm::Finalist]).collect();
            let (margin, bound_alpha) = if arm == Arm::Seed {
                (self.min_effect, self.alpha)
            } else {
                (0.0, CLAIMS_ALPHA / 2.0)
            };
            let p = sign_flip(
                &gains.iter().map(|gain| gain - margin).collect::<Vec<_>>(),
                self.resamples,
                self.analysis_seed,
            );
            let (lower, upper) =
                bootstrap(&gains, bound_alpha, BOOTSTRAP_RESAMPLES, self.analysis_seed);
            Contrast {
                effect: mean(gains.iter().copied()),
                lower,
                upper,
                bound_alpha,
                p,
                holds: p <= self.alpha && lower > margin,
            }
        };
        let row = |&arm: &Arm| ArmResult {
            arm,
            mean_loss: mean(losses.iter().map(|row| row[&arm])),
            contrast: (arm != Arm::Finalist).then(|| contrast(arm)),
        };
        let mut arms: Vec<ArmResult> = self.arms.iter().map(row).collect();
        let mut claims: Vec<&mut Contrast> = arms
            .iter_mut()
            .filter(|row| row.arm != Arm::Seed)
            .filter_map(|row| row.contrast.as_mut())
            .collect();
        let adjusted = holm(&claims.iter().map(|claim| claim.p).collect::<Vec<_>>());
        for (claim, p) in claims.iter_mut().zip(adjusted) {
            (claim.p, claim.holds) = (p, p <= CLAIMS_ALPHA);
        }
        Group { name: name.into(), instances: losses.len(), arms }
    }
}
