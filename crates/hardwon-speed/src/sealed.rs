//! The sealed comparison: edge cases, then timed pairs, then the remaining cases untimed.

use std::sync::Arc;

use hardwon_core::stats::sample_size;
use hardwon_core::{
    Calibration, Cost, Digest, Metric, PairKind, Plan, Result, Sample, SealedVerifier, SpeedPlan,
    Terms, Trial, Work,
};
use hardwon_jobs::map_in_parallel;

use crate::Lab;
use crate::bout::{Bout, first_side};
use crate::cases::{CaseFile, GENERATED_SEALED_CASES, Generator, discard};
use crate::stages::Workload;

const FEWEST_PAIRS: usize = 80;
/// The plan should find a gain that clears `min_speedup` as 1.10 clears 1.05.
const EFFECT: f64 = 1.10 / 1.05;
/// High, since the noise is itself estimated from few pairs.
const POWER: f64 = 0.99;
/// Cases on disk at once.
const BATCH: usize = 40;
/// A generator with few distinct cases repeats itself, so it gets this many draws for each.
const DRAWS_PER_CASE: usize = 12;

pub(crate) struct Sealed(pub Arc<Lab>);

/// The number of pairs that this noise needs, and the number that a plan can have.
pub(crate) fn pairs_for(noise: f64, alpha: f64) -> (usize, usize) {
    let needed = sample_size(noise, EFFECT.ln(), alpha, POWER);
    (needed, needed.clamp(FEWEST_PAIRS, GENERATED_SEALED_CASES).next_multiple_of(2))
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
        let rounds = workload.sealed_cases.max(pairs_for(workload.noise, 1e-8).1) as f64;
        let draws = if workload.sealed_cases < GENERATED_SEALED_CASES { DRAWS_PER_CASE } else { 1 }
            * workload.sealed_cases;
        let expected = rounds * workload.round_cpu_seconds
            + draws as f64 * workload.draw_cpu_seconds
            + workload.edge_cpu_seconds;
        Ok((Cost::cpu(2.0 * expected + self.0.spare_seconds()), rounds * workload.round_seconds))
    }

    fn plan(&self, &Terms { calibration, alpha, private_cases, .. }: &Terms) -> Result<Plan> {
        let (workload, project) = (Workload::read(calibration)?, &self.0.project);
        Ok(Plan::Speed(SpeedPlan {
            alpha,
            min_speedup: project.settings.min_speedup,
            metric: project.settings.metric,
            pairs: pairs_for(workload.noise, alpha).1,
            cases: workload.sealed_cases,
            extra_cases: workload.edge.len() + private_cases,
            exact: project.commands.check.is_none(),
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
        let (work, secret) = (self.bout.work, self.trial.lock.secret);
        let recorded = self
            .trial
            .samples()
            .iter()
            .filter_map(Sample::pair)
            .filter(|pair| pair.role == role)
            .count();
        let waiting: Vec<_> = (first..).zip(cases).skip(recorded.saturating_sub(first)).collect();
        // Timed pairs have the machine to themselves, and wall time means nothing in a crowd.
        let is_alone = role == PairKind::Timed || self.plan.metric == Metric::Wall;
        let (workers, together) = if is_alone { (1, 1) } else { (self.bout.lab.workers, BATCH) };
        for chunk in waiting.chunks(together).take_while(|_| self.is_open()) {
            let rounds = map_in_parallel(workers, chunk, |&(index, case)| {
                self.bout.round(role, case, first_side(secret, index))
            })?;
            for (round, (index, case)) in rounds.into_iter().zip(chunk) {
                if round.pair.fault.is_some() {
                    case.store(work)?;
                }
                self.trial.record(Sample::Pair(round.pair))?;
                match role {
                    PairKind::Extra => {
                        work.progress("checking edge cases", index + 1, self.plan.extra_cases)
                    }
                    PairKind::Timed => {
                        work.progress("timing sealed pairs", index + 1, self.plan.pairs)
                    }
                    PairKind::Untimed => work.progress(
                        "checking sealed cases",
                        self.plan.pairs + index + 1,
                        self.plan.cases,
                    ),
                }
            }
        }
        Ok(())
    }
}
