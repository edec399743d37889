//! The sealed comparison: edge cases, then timed pairs, then the remaining cases untimed.

use std::sync::Arc;

use hardwon_core::stats::sample_size;
use hardwon_core::{
    Calibration, Cost, Digest, Error, PairKind, Plan, Result, Sample, SealedVerifier, SpeedPlan,
    Terms, Trial, Work,
};
use hardwon_jobs::CaseFile;

use crate::Lab;
use crate::bout::Bout;
use crate::cases::{GENERATED_SEALED_CASES, Generator, discard};
use crate::stages::Workload;

const FEWEST_PAIRS: usize = 80;
/// The plan should find a gain that clears `min_speedup` as 1.10 clears 1.05.
const EFFECT: f64 = 1.10 / 1.05;
/// High, since the noise is itself estimated from few pairs.
const POWER: f64 = 0.99;
/// Noise comes in bursts that calibration can miss. A close call is planned for this much of it…
const BURST_NOISE: f64 = 0.2;
/// …as far as its pairs fit into this time.
const CLOSE_CALL_SECONDS: f64 = 60.0;
/// Cases on disk at once.
const BATCH: usize = 40;
/// A generator with few distinct cases repeats itself, so it gets this many draws for each.
const DRAWS_PER_CASE: usize = 12;

pub(crate) struct Sealed(pub Arc<Lab>);

/// The number of pairs that a close call needs at this noise.
pub(crate) fn pairs_needed(noise: f64, alpha: f64) -> usize {
    sample_size(noise, EFFECT.ln(), alpha, POWER)
}

/// `lead` is how far the finalist was above `min_speedup` on public cases, as a log-ratio.
fn pairs_planned(workload: &Workload, alpha: f64, lead: f64) -> usize {
    // The best of several candidates looks better than it is.
    let needed = |noise| sample_size(noise, EFFECT.ln().max(lead / 2.0), alpha, POWER);
    let affordable =
        needed(BURST_NOISE).min((CLOSE_CALL_SECONDS / workload.round_seconds) as usize);
    needed(workload.noise)
        .max(affordable)
        .clamp(FEWEST_PAIRS, GENERATED_SEALED_CASES)
        .next_multiple_of(2)
}

impl SealedVerifier for Sealed {
    fn oracle(&self) -> Digest {
        self.0.project.oracle
    }

    fn subjects(&self) -> Vec<Digest> {
        self.0.subjects.clone()
    }

    fn maximum(&self, calibration: &Calibration) -> Result<(Cost, f64)> {
        let workload = Workload::read(calibration)?;
        // Enough for the level of the thousandth confirmation.
        let rounds = workload.sealed_cases.max(pairs_planned(&workload, 1e-8, 0.0)) as f64;
        let draws = if workload.sealed_cases < GENERATED_SEALED_CASES { DRAWS_PER_CASE } else { 1 }
            * workload.sealed_cases;
        let expected = rounds * workload.round_cpu_seconds
            + draws as f64 * workload.draw_cpu_seconds
            + workload.edge_cpu_seconds;
        Ok((Cost::cpu(2.0 * expected + self.0.spare_seconds()), rounds * workload.round_seconds))
    }

    fn plan(
        &self,
        &Terms { calibration, alpha, private_cases, public_gain, .. }: &Terms,
    ) -> Result<Plan> {
        let (workload, project) = (Workload::read(calibration)?, &self.0.project);
        Ok(Plan::Speed(SpeedPlan {
            alpha,
            min_speedup: project.settings.min_speedup,
            metric: project.settings.metric,
            pairs: pairs_planned(&workload, alpha, public_gain - project.settings.min_speedup.ln()),
            cases: workload.sealed_cases,
            extra_cases: workload.edge.len() + private_cases,
            exact: project.settings.is_exact(),
        }))
    }

    fn confirm(self: Box<Self>, trial: &Trial, work: &Work) -> Result<()> {
        let (lab, Plan::Speed(plan)) = (&*self.0, &trial.lock.plan) else {
            unreachable!("this verifier made the plan");
        };
        let workload = Workload::read(work.calibration())?;
        let (baseline, finalist) =
            (&lab.tree(&trial.baseline, work)?, &lab.tree(&trial.finalist, work)?);
        let bout = Bout {
            lab,
            original: baseline,
            holder: baseline,
            challenger: finalist,
            nonce: trial.lock.nonce,
            order: trial.lock.secret,
            warm_up: workload.warm_up(),
            timed_per_sitting: workload.timed_per_sitting(plan.pairs),
            work,
        };
        let comparison = Comparison { bout, trial, plan };

        let extra = workload
            .edge
            .iter()
            .chain(&trial.lock.private_cases)
            .map(|&digest| CaseFile::stored(digest, work));
        comparison.play(PairKind::Extra, 0, &extra.collect::<Vec<_>>())?;

        let public = workload.cases.iter().chain(&workload.edge).copied().collect();
        let mut generator = Generator::sealed(lab, baseline, trial.lock.secret, public);
        let mut fixed = lab.project.sealed.clone();
        fixed.sort_by_cached_key(|case| Digest::of_value(&(trial.lock.secret, case.digest)));
        // With fewer cases than pairs, all are needed together, since they come round again.
        let batch = if plan.cases < plan.pairs { plan.cases } else { BATCH };
        let mut done = 0;
        while done < plan.cases && comparison.is_open() {
            let phase_end = if done < plan.pairs { plan.pairs.min(plan.cases) } else { plan.cases };
            let count = batch.min(phase_end - done);
            let mut cases = Vec::new();
            if fixed.is_empty() {
                while cases.len() < count && generator.draws < DRAWS_PER_CASE * plan.cases {
                    cases.extend(generator.draw(count - cases.len(), work)?);
                }
            } else {
                cases = fixed[done..done + count]
                    .iter()
                    .map(|case| case.store(work))
                    .collect::<Result<_>>()?;
            }
            if cases.len() < count {
                break;
            } else if plan.cases < plan.pairs {
                comparison.play(
                    PairKind::Timed,
                    0,
                    &cases.iter().cycle().take(plan.pairs).cloned().collect::<Vec<_>>(),
                )?;
            } else if done < plan.pairs {
                comparison.play(PairKind::Timed, done, &cases)?;
            } else {
                comparison.play(PairKind::Untimed, done - plan.pairs, &cases)?;
            }
            discard(&cases)?;
            done += count;
        }
        Ok(())
    }
}

struct Comparison<'a> {
    bout: Bout<'a>,
    trial: &'a Trial<'a>,
    plan: &'a SpeedPlan,
}

impl Comparison<'_> {
    /// Whether more samples could still lead to a promotion.
    fn is_open(&self) -> bool {
        self.plan.is_open(self.trial.samples().iter().filter_map(Sample::pair))
    }

    /// Plays `cases` as the pairs of `role` from number `first` on, but for those on record already.
    fn play(&self, role: PairKind, first: usize, cases: &[CaseFile]) -> Result<()> {
        let work = self.bout.work;
        let recorded = self
            .trial
            .samples()
            .iter()
            .filter_map(Sample::pair)
            .filter(|pair| pair.role == role)
            .count();
        let skipped = recorded.saturating_sub(first).min(cases.len());
        if !self.is_open() {
            return Ok(());
        }
        self.bout.play(role, first + skipped, &cases[skipped..], |index, round| {
            if round.pair.fault.is_some() {
                cases[index - first].store(work)?;
            }
            self.trial.record(Sample::Pair(round.pair))?;
            match role {
                PairKind::Extra => {
                    work.progress("checking edge cases", index + 1, self.plan.extra_cases)
                }
                PairKind::Timed => work.progress("timing sealed pairs", index + 1, self.plan.pairs),
                PairKind::Untimed => work.progress(
                    "checking sealed cases",
                    self.plan.pairs + index + 1,
                    self.plan.cases,
                ),
            }
            Ok::<_, Error>(true)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn noise_raises_the_pairs_within_their_bounds() {
        let pairs = |noise| {
            pairs_planned(
                &Workload { noise, round_seconds: 10.0, ..Workload::default() },
                0.005,
                0.0,
            )
        };
        assert_eq!([0.01, 1.0].map(pairs), [80, 300]);
        assert!((100..140).contains(&pairs(0.1)), "{}", pairs(0.1));
    }
}
