//! The sealed comparison: the baseline and the finalist, once each on every case.

use std::collections::HashSet;
use std::sync::Arc;

use hardwon_core::unit::CPU_SECONDS;
use hardwon_core::{
    Arm, Calibration, Cost, Digest, Error, JobSample, Plan, Result, Sample, SealedVerifier,
    Setback, StudyInstance, StudyPlan, Terms, Trial, Work,
};

use super::{STAGE, Standing};
use crate::Lab;

pub(super) const GENERATED_SEALED_CASES: usize = 60;
/// A generator with few distinct cases repeats itself, so it gets this many draws for each.
const DRAWS_PER_CASE: usize = 12;

pub(crate) struct Sealed(pub Arc<Lab>);

impl SealedVerifier for Sealed {
    fn oracle(&self) -> Digest {
        self.0.project.oracle
    }

    fn subjects(&self) -> Vec<Digest> {
        self.0.subjects.clone()
    }

    fn maximum(&self, calibration: &Calibration) -> Result<(Cost, f64)> {
        let (standing, baseline) =
            (Standing::read(calibration)?, calibration.finding(STAGE).expect("it has notes"));
        let panels = standing.sealed_cases as f64 / standing.cases.len() as f64;
        // A finalist often uses far more of its time than the baseline did.
        let finalist = (standing.sealed_cases as f64 * self.0.limits().wall_seconds).min(1800.0);
        Ok((
            Cost::cpu(
                4.0 * panels * baseline.cost.amount(CPU_SECONDS) + finalist + self.0.case_seconds(),
            ),
            2.0 * panels * baseline.seconds,
        ))
    }

    fn plan(
        &self,
        &Terms { calibration, alpha, secret, private_cases, .. }: &Terms,
    ) -> Result<Plan> {
        let project = &self.0.project;
        // A generated case doesn't exist yet, so its place among the secret's seeds names it.
        let digest = |index: usize| {
            project
                .sealed
                .get(index)
                .map_or(Digest::of_value(&(secret, "case", index)), |case| case.digest)
        };
        let instance = |index| StudyInstance {
            digest: digest(index),
            name: format!("case {}", index + 1),
            is_real: project.generate.is_none(),
            n_keys: 0,
        };
        let plan = StudyPlan {
            alpha,
            min_effect: project.settings.min_effect,
            arms: vec![Arm::Seed, Arm::Finalist],
            instances: (0..Standing::read(calibration)?.sealed_cases).map(instance).collect(),
            seeds: vec![0],
            private_cases,
            resamples: (200.0 / alpha).clamp(1e5, 1e7) as u32,
            analysis_seed: secret.draw("analysis", 0),
        };
        match plan.can_reach_alpha() {
            true => Ok(Plan::Score(plan)),
            false => Err(Error::input(
                format!(
                    "{} sealed cases can't show a gain at α = {alpha:.1e}, after so many confirmations",
                    plan.instances.len()
                ),
                "Use new sealed cases, and more of them.",
            )),
        }
    }

    fn confirm(self: Box<Self>, trial: &Trial, work: &Work) -> Result<()> {
        let (lab, Plan::Score(plan)) = (&*self.0, &trial.lock.plan) else {
            unreachable!("this verifier made the plan")
        };
        let recorded: HashSet<_> = trial
            .samples()
            .iter()
            .filter_map(Sample::job)
            .map(|job| (job.instance, job.arm, job.is_private))
            .collect();
        if trial
            .samples()
            .iter()
            .filter_map(Sample::job)
            .any(|job| job.arm == Arm::Finalist && job.invalid.is_some())
        {
            return Ok(());
        }
        // Returns its loss, unless the finalist has failed. Where the baseline fails, the case is a tie.
        let play = |arm: Arm,
                    instance: Digest,
                    case: Digest,
                    is_private: bool,
                    tie: f64|
         -> Result<Option<f64>> {
            if recorded.contains(&(instance, arm, is_private)) {
                return Ok(trial
                    .samples()
                    .iter()
                    .filter_map(Sample::job)
                    .find(|job| (job.instance, job.arm) == (instance, arm))
                    .map(|job| job.loss));
            }
            let program = if arm == Arm::Seed { &trial.baseline } else { &trial.finalist };
            let (scored, invalid) = match lab.score(program, &trial.baseline, Some(case), work) {
                Ok(scored) => (Some(scored), None),
                Err(Setback::Rejected(rejection)) => (None, Some(rejection.reason)),
                Err(Setback::Failed(error)) => return Err(error),
            };
            let loss =
                scored.as_ref().map_or(tie, |scored| -lab.project.settings.oriented(scored.score));
            trial.record(Sample::Job(JobSample {
                arm,
                instance,
                is_private,
                engine_seed: 0,
                nonce: trial.lock.nonce,
                oracle: trial.lock.oracle,
                artifact: program.digest(),
                loss,
                beats_best_known: false,
                objective: scored.as_ref().map(|scored| scored.score),
                reference: None,
                solution: scored.as_ref().and_then(|scored| scored.answer),
                invalid,
                case: Some(case),
                evaluations: 1,
                cpu_seconds: scored.map_or(0.0, |scored| scored.cpu_seconds).max(1e-6),
            }))?;
            Ok((arm == Arm::Seed || invalid.is_none()).then_some(loss))
        };

        for &case in &trial.lock.private_cases {
            if play(Arm::Finalist, case, case, true, 0.0)?.is_none() {
                return Ok(());
            }
        }
        let mut seen: HashSet<Digest> =
            Standing::read(work.calibration())?.cases.into_iter().flatten().collect();
        let draws = (0..DRAWS_PER_CASE * plan.instances.len())
            .map(|draw| lab.generate(&trial.baseline, trial.lock.secret, draw, true, work));
        let mut generated =
            draws.filter(|case| case.as_ref().map_or(true, |&case| seen.insert(case)));
        for (index, instance) in plan.instances.iter().enumerate() {
            work.progress("scoring sealed cases", index, plan.instances.len());
            let case = match lab.project.sealed.get(index) {
                Some(case) => Some(case.store(work)?.digest),
                None => generated.next().transpose()?,
            };
            let Some(case) = case else { break };
            let Some(loss) = play(Arm::Finalist, instance.digest, case, false, 0.0)? else { break };
            play(Arm::Seed, instance.digest, case, false, loss)?;
        }
        Ok(())
    }
}
