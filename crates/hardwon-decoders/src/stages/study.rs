//! The locked study: every arm on every sealed instance, in an order that the secret draws.
//!
//! All of an instance's searches run in one job, shuffled anew for each instance. So a slow core or
//! a busy moment falls on the arms at random, which is what the sign-flip test assumes.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use hardwon_core::{
    Arm, Calibration, Cost, Digest, Error, JobSample, Plan, Reason, Result, Sample, SealedVerifier,
    StudyInstance, StudyPlan, Terms, Trial, Work,
};
use rand::SeedableRng;
use rand::rngs::SmallRng;
use rand::seq::SliceRandom;

use super::Panel;
use crate::corpus::{Case, FEWEST_SEALED};
use crate::grid::{Anchor, Finished, Reference, Row, is_record, loss};
use crate::worker::order::Found;
use crate::{Arms, Lab};

/// Enough sign patterns for a p-value well below the level.
const PATTERNS_PER_ALPHA: f64 = 500.0;

pub(crate) struct Study(pub Arc<Lab>);

impl Study {
    fn cases(&self, secret: Digest) -> Vec<Case> {
        let instances = &self.0.instances;
        let mut cases = instances.corpus().sealed.clone();
        cases.extend(instances.generator.iter().flat_map(|generator| generator.sealed(secret)));
        // A generator can repeat itself on a tiny size.
        let mut seen: HashSet<Digest> =
            instances.corpus().public.iter().map(|case| case.digest).collect();
        cases.retain(|case| seen.insert(case.digest));
        cases
    }

    fn arms(&self, has_first_shot: bool) -> Vec<Arm> {
        let has_constructive = self.0.settings.indexed_family().is_some()
            || self.0.instances.corpus().sealed.iter().all(|case| case.constructive.is_some());
        let exists = |arm: &Arm| match arm {
            Arm::Seed | Arm::Finalist => true,
            _ if self.0.settings.arms == Arms::Deciding => false,
            Arm::Constructive => has_constructive,
            Arm::FirstShot => has_first_shot,
            Arm::RandomKeys | Arm::FixedKeys => true,
        };
        Arm::ALL.into_iter().filter(exists).collect()
    }

    /// `earlier` is the row's first sample, if an interruption left some.
    fn record(
        &self,
        row: Finished,
        is_private: bool,
        earlier: Option<&JobSample>,
        plan: &StudyPlan,
        trial: &Trial,
        work: &Work,
    ) -> Result<()> {
        let (case, blobs) = (row.case, work.blobs());
        let anchor = if is_private {
            Anchor { reference: None, constructive: None }
        } else {
            self.0.anchor(case, work)?
        };
        // A second search could find another reference, and the arms would no longer compare.
        let kept = earlier
            .and_then(|sample| sample.reference)
            .map(|value| Reference::measured(value, false));
        let reference = row.reference(anchor.reference.or(kept));
        let mut results: Vec<(Arm, u64, Result<&Found, Reason>)> = Vec::new();
        results.extend(
            anchor
                .constructive
                .iter()
                .filter(|_| plan.arms.contains(&Arm::Constructive) && earlier.is_none())
                .map(|found| (Arm::Constructive, plan.seeds[0], Ok(found))),
        );
        results.extend(row.results.iter().filter_map(|(entry, found)| {
            Some((
                entry.arm?,
                entry.method.seed,
                found.as_ref().map_err(|rejection| rejection.reason),
            ))
        }));
        let solutions: Vec<_> = results
            .iter()
            .map(|(arm, seed, found)| (arm, seed, found.ok().map(|found| &found.solution)))
            .collect();
        let solutions = blobs.put_value(&solutions)?;
        let is_kept = case.is_real || results.iter().any(|(.., found)| found.is_err());
        let stored = is_kept.then(|| blobs.put(&case.packed())).transpose()?;
        for (arm, engine_seed, found) in results {
            let loss = loss(found.ok(), reference, case, work)?;
            trial.record(Sample::Job(JobSample {
                arm,
                instance: case.digest,
                is_private,
                engine_seed,
                nonce: trial.lock.nonce,
                oracle: self.oracle(),
                artifact: artifact_of(arm, trial).digest(),
                loss,
                beats_best_known: is_record(found.ok(), reference, case),
                objective: found
                    .ok()
                    .filter(|found| found.score.is_feasible())
                    .map(|found| found.score.objective),
                reference: reference.map(|reference| reference.value),
                solution: Some(solutions),
                invalid: found.err(),
                case: stored,
                evaluations: found.map_or(0, |found| found.evaluations),
                cpu_seconds: found.map_or(0.0, |found| found.seconds).max(1e-9),
            }))?;
        }
        Ok(())
    }
}

fn artifact_of<'t>(arm: Arm, trial: &'t Trial) -> &'t hardwon_core::Artifact {
    match (arm, &trial.first_shot) {
        (Arm::Seed | Arm::Constructive, _) => &trial.baseline,
        (Arm::FirstShot, Some(first_shot)) => first_shot,
        _ => &trial.finalist,
    }
}

impl SealedVerifier for Study {
    fn oracle(&self) -> Digest {
        self.0.oracle()
    }

    fn subjects(&self) -> Vec<Digest> {
        [self.0.subject]
            .into_iter()
            .chain(self.0.instances.corpus().sealed.iter().map(|case| case.digest))
            .collect()
    }

    fn maximum(&self, calibration: &Calibration) -> Result<(Cost, f64)> {
        let (lab, typical) = (&self.0, Panel::typical_seconds(calibration));
        let mut sizes: Vec<usize> =
            lab.instances.corpus().sealed.iter().map(|case| case.n_keys).collect();
        sizes.extend(lab.instances.generator.iter().flat_map(|generator| generator.sealed_sizes()));
        let seeded = self.arms(true).into_iter().filter(|arm| arm.is_seeded()).count()
            * lab.settings.engine_seeds().len();
        let anchors = lab
            .settings
            .indexed_family()
            .map_or(0.0, |_| sizes.iter().map(|&size| Anchor::most_seconds(size)).sum());
        let seconds: f64 = sizes
            .iter()
            .map(|&size| {
                lab.settings.search_seconds(size).or(typical).unwrap_or(0.0) * seeded as f64
            })
            .sum();
        // One more for fixed keys, and one for a reference.
        Ok((
            lab.most_for(sizes.into_iter(), seeded + 2, typical) + &Cost::cpu(anchors),
            seconds / lab.bench.runner.width() as f64,
        ))
    }

    fn plan(&self, terms: &Terms) -> Result<Plan> {
        let instance = |case: Case| StudyInstance {
            digest: case.digest,
            name: case.name,
            is_real: case.is_real,
            n_keys: case.n_keys,
        };
        let plan = StudyPlan {
            alpha: terms.alpha,
            min_effect: self.0.settings.min_effect,
            arms: self.arms(terms.has_first_shot),
            instances: self.cases(terms.secret).into_iter().map(instance).collect(),
            seeds: self.0.settings.engine_seeds(),
            private_cases: terms.private_cases,
            resamples: (PATTERNS_PER_ALPHA / terms.alpha).min(1e7) as u32,
            analysis_seed: terms.secret.draw("analysis", 0),
        };
        if plan.instances.len() < FEWEST_SEALED {
            return Err(Error::input(
                format!(
                    "the generator repeats itself, which leaves {} distinct sealed instances, and a study needs {FEWEST_SEALED}",
                    plan.instances.len()
                ),
                "Raise `sizes` or `generated_sealed`.",
            ));
        }
        match plan.can_reach_alpha() {
            true => Ok(Plan::Study(plan)),
            false => Err(Error::input(
                format!(
                    "a study of {} instances can't reach α = {:.1e}",
                    plan.instances.len(),
                    plan.alpha
                ),
                "Add sealed instances.",
            )),
        }
    }

    fn confirm(self: Box<Self>, trial: &Trial, work: &Work) -> Result<()> {
        let (lab, lock) = (&self.0, &trial.lock);
        let Plan::Study(plan) = &lock.plan else {
            return Err(Error::infrastructure("the locked plan is no study"));
        };
        let samples = trial.samples();
        let recorded: Vec<&JobSample> = samples.iter().filter_map(Sample::job).collect();
        work.charge(&Cost::cpu(0.0));
        if recorded.iter().any(|sample| sample.arm.runs_finalist() && sample.invalid.is_some()) {
            return Ok(());
        }
        let done: HashSet<_> = recorded
            .iter()
            .map(|sample| (sample.is_private, sample.instance, sample.arm, sample.engine_seed))
            .collect();
        let earlier: HashMap<_, _> = recorded
            .iter()
            .rev()
            .map(|&sample| ((sample.is_private, sample.instance), sample))
            .collect();
        let unpack = |&digest| {
            Case::unpacked(&work.blobs().read(digest)?).ok_or_else(|| {
                Error::infrastructure("a case that caught an earlier finalist is no instance")
            })
        };
        let private = lock.private_cases.iter().map(unpack).collect::<Result<Vec<_>>>()?;
        let cases = self.cases(lock.secret);
        if !cases
            .iter()
            .map(|case| case.digest)
            .eq(plan.instances.iter().map(|instance| instance.digest))
        {
            return Err(work.halt("the sealed instances are not those of the locked plan".into()));
        }

        let mut random = SmallRng::seed_from_u64(lock.secret.draw("order", recorded.len() as u64));
        let mut rows = Vec::new();
        for (number, case) in private.iter().chain(&cases).enumerate() {
            let is_private = number < private.len();
            let (arms, seeds) = if is_private {
                (&[Arm::Finalist][..], &plan.seeds[..1])
            } else {
                (&plan.arms[..], &plan.seeds[..])
            };
            let mut entries = Vec::new();
            for &arm in arms.iter().filter(|&&arm| arm != Arm::Constructive) {
                entries.extend(lab.entries(
                    arm,
                    lab.decoder(artifact_of(arm, trial))?,
                    seeds,
                    case,
                    arm.runs_finalist(),
                ));
            }
            entries.retain(|entry| {
                entry.arm.is_some_and(|arm| {
                    !done.contains(&(is_private, case.digest, arm, entry.method.seed))
                })
            });
            entries.shuffle(&mut random);
            let is_anchored = is_private
                || earlier.contains_key(&(false, case.digest))
                || lab.settings.indexed_family().is_some()
                || case.declared.is_some()
                || case.constructive.as_ref().is_some_and(|found| found.score.is_feasible());
            if !entries.is_empty() {
                if !is_anchored {
                    entries.insert(0, lab.reference_entry(lab.decoder(&trial.baseline)?, case));
                }
                rows.push(Row { number, case, entries });
            }
        }
        rows.shuffle(&mut random);
        rows.sort_by_key(|row| row.number >= private.len());
        lab.run_rows("the sealed study", rows, work, |row| {
            let is_private = row.number < private.len();
            let earlier = earlier.get(&(is_private, row.case.digest)).copied();
            self.record(row, is_private, earlier, plan, trial, work)
        })?;
        Ok(())
    }
}
