//! Runs arms on instances, on every core, and turns what they find into losses.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use hardwon_core::{Arm, Cost, Digest, Result, Work};
use hardwon_jobs::{cores, map_in_parallel};
use hardwon_problems::Sense;
use serde::{Deserialize, Serialize};

use crate::bench::{Search, most_seconds};
use crate::corpus::{Case, Declared};
use crate::worker::order::{Found, Judgement, KeySource, Method};
use crate::{Feasibility, Lab};

/// A gap is at most 2, and a failed search is worse than any.
pub(crate) const FAILED_LOSS: f64 = 3.0;
/// Enough to share the start of a job among, and few enough to lose little with one.
const SEARCHES_IN_A_JOB: usize = 16;
const SECONDS_IN_A_JOB: f64 = 20.0;

/// The objective that an instance's losses are measured from.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Reference {
    pub value: f64,
    /// How far the true value may be from it.
    pub rounding: f64,
    pub is_optimal: bool,
    pub is_declared: bool,
}

impl Reference {
    pub fn measured(value: f64, is_optimal: bool) -> Self {
        Self { value, rounding: 0.0, is_optimal, is_declared: false }
    }

    fn is_beaten(self, objective: f64, sense: Sense) -> bool {
        sense.orient(self.value - objective) > self.rounding + 1e-9 * self.value.abs()
    }
}

/// Whether a solution is better than the value that the user declared as the best known.
pub(crate) fn is_record(found: Option<&Found>, reference: Option<Reference>, case: &Case) -> bool {
    found.zip(reference).is_some_and(|(found, known)| {
        known.is_declared
            && found.score.is_feasible()
            && known.is_beaten(found.score.objective, case.sense)
    })
}

/// What is known of an instance with no decoder.
#[derive(Clone, Debug)]
pub(crate) struct Anchor {
    pub reference: Option<Reference>,
    pub constructive: Option<Found>,
}

impl Anchor {
    /// For reading the instance, the constructive rule and dynamic programming.
    pub fn most_seconds(n_keys: usize) -> f64 {
        let n_keys = n_keys as f64;
        2.0 + 1e-4 * n_keys + 1e-8 * n_keys * n_keys
    }
}

/// One arm with one seed. With no arm, it is the search that gives a reference.
#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub arm: Option<Arm>,
    pub decoder: Digest,
    pub method: Method,
}

/// The entries that run on one instance, in order and in one job.
pub(crate) struct Row<'a> {
    pub number: usize,
    pub case: &'a Case,
    pub entries: Vec<Entry>,
}

/// A row's results. There are fewer than entries if a vital one failed.
pub(crate) struct Finished<'a> {
    pub number: usize,
    pub case: &'a Case,
    pub results: Vec<(Entry, Judgement<Found>)>,
}

impl Finished<'_> {
    /// `known`, or else the objective of the search that was run to give one.
    pub fn reference(&self, known: Option<Reference>) -> Option<Reference> {
        let searched = self
            .results
            .iter()
            .find(|(entry, _)| entry.arm.is_none())
            .and_then(|(_, found)| found.as_ref().ok());
        known.or(searched.map(|found| Reference::measured(found.score.objective, false)))
    }
}

impl Lab {
    pub(crate) fn anchor(&self, case: &Case, work: &Work) -> Result<Anchor> {
        let (mut exact, mut constructive) = (None, case.constructive.clone());
        if let Some(family) = self.settings.indexed_family() {
            work.metered(|| {
                let instance = case.instance(family)?;
                let began = std::time::Instant::now();
                let solution = instance.baseline();
                let seconds = began.elapsed().as_secs_f64().max(1e-9);
                constructive = instance.score(&solution).ok().map(|score| Found {
                    solution: solution.into(),
                    score,
                    evaluations: 1,
                    seconds,
                    history: Vec::new(),
                });
                exact = if case.is_real { None } else { instance.exact() };
                Ok::<_, hardwon_core::Error>(())
            })?;
        }
        let declared = |&Declared { value, rounding, is_optimal, .. }: &Declared| Reference {
            value,
            rounding,
            is_optimal,
            is_declared: true,
        };
        let feasible = constructive.as_ref().filter(|found| found.score.is_feasible());
        let reference = (case.declared.as_ref().map(declared))
            .or(exact.map(|value| Reference::measured(value, true)))
            .or(feasible.map(|found| Reference::measured(found.score.objective, false)));
        Ok(Anchor { reference, constructive })
    }

    pub(crate) fn method(&self, keys: KeySource, seed: u64, n_keys: usize) -> Method {
        let seconds = self.settings.search_seconds(n_keys);
        let limit_seconds =
            seconds.map_or(self.bench.sandbox.seconds, |seconds| 1.5 * seconds + 0.15);
        Method {
            keys,
            seed,
            seconds,
            is_deadline: self.settings.is_linear(),
            evaluations: self.settings.evaluations,
            repair_sweeps: self.settings.repair_sweeps(),
            target: None,
            limit_seconds,
            is_strict: self.settings.feasibility() == Feasibility::StrictFeasible,
            is_vital: false,
            keeps_history: false,
        }
    }

    /// One entry for each seed that `arm` is run with.
    pub(crate) fn entries(
        &self,
        arm: Arm,
        decoder: Digest,
        seeds: &[u64],
        case: &Case,
        is_vital: bool,
    ) -> Vec<Entry> {
        let keys = match arm {
            Arm::RandomKeys => KeySource::Random,
            Arm::FixedKeys => KeySource::Fixed,
            _ => KeySource::Engine(self.settings.engine()),
        };
        let entry = |&seed: &u64| Entry {
            arm: Some(arm),
            decoder,
            method: Method { is_vital, ..self.method(keys, seed, case.n_keys) },
        };
        seeds.iter().take(if arm.is_seeded() { seeds.len() } else { 1 }).map(entry).collect()
    }

    /// A search of its own, so that the reference favours none of the seed's measured ones.
    pub(crate) fn reference_entry(&self, seed_decoder: Digest, case: &Case) -> Entry {
        let method = self.method(KeySource::Engine(self.settings.engine()), u64::MAX, case.n_keys);
        Entry { arm: None, decoder: seed_decoder, method: Method { is_strict: false, ..method } }
    }

    /// The most that `searches` on each of these sizes can cost.
    pub(crate) fn most_for(
        &self,
        sizes: impl Iterator<Item = usize>,
        searches: usize,
        typical_seconds: Option<f64>,
    ) -> Cost {
        let most = |n_keys| most_seconds(&self.method(KeySource::Fixed, 0, n_keys), n_keys);
        // Under a budget of evaluations, the limit is far above what any search should take. If
        // this room runs out, the jobs stop there.
        let typical = typical_seconds
            .filter(|_| self.settings.evaluations.is_some())
            .map_or(f64::INFINITY, |seconds| 20.0 * seconds + 0.2);
        let (sum, largest) = sizes.fold((0.0, 0.0_f64), |(sum, largest), n_keys| {
            (sum + most(n_keys).min(typical), largest.max(most(n_keys)))
        });
        Cost::cpu(
            sum * searches as f64
                + cores() as f64 * self.bench.most_for_job(largest.max(SECONDS_IN_A_JOB)),
        )
    }

    /// Calls `each` with every row that is run. After a vital failure, no more jobs start.
    pub(crate) fn run_rows<'a, T: Send>(
        &self,
        activity: &str,
        rows: Vec<Row<'a>>,
        work: &Work,
        each: impl Fn(Finished<'a>) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let searches_of = |row: &Row<'a>| {
            row.entries
                .iter()
                .map(|entry| Search {
                    decoder: entry.decoder,
                    case: row.case,
                    method: entry.method,
                })
                .collect::<Vec<_>>()
        };
        let total: usize = rows.iter().map(|row| row.entries.len()).sum();
        let width = self.bench.runner.width();
        let share =
            total.div_ceil(total.div_ceil(SEARCHES_IN_A_JOB).next_multiple_of(width).max(1));
        let mut jobs: Vec<(Vec<Row>, Vec<Search>)> = Vec::new();
        for row in rows {
            let has_room = |searches: &[Search]| {
                searches.len() < share
                    && searches
                        .iter()
                        .map(|search| search.method.seconds.unwrap_or(0.0))
                        .sum::<f64>()
                        < SECONDS_IN_A_JOB / 4.0
            };
            if !jobs.last().is_some_and(|(_, searches)| has_room(searches)) {
                jobs.push(Default::default());
            }
            let (rows, searches) = jobs.last_mut().expect("one was just added");
            searches.extend(searches_of(&row));
            rows.push(row);
        }

        let (done, has_failed) = (AtomicUsize::new(0), AtomicBool::new(false));
        work.charge(&Cost::cpu(0.0));
        work.progress(activity, 0, total);
        let finished = map_in_parallel(width.min(jobs.len()), jobs, |(rows, searches)| {
            let results = if has_failed.load(Relaxed) {
                Vec::new()
            } else {
                self.bench.search(&searches, work)?
            };
            has_failed.fetch_or(
                results
                    .iter()
                    .zip(&searches)
                    .any(|(result, search)| result.is_err() && search.method.is_vital),
                Relaxed,
            );
            work.progress(activity, done.fetch_add(results.len(), Relaxed) + results.len(), total);
            let mut results = results.into_iter();
            let finish = |Row { number, case, entries }| Finished {
                number,
                case,
                results: entries.into_iter().zip(results.by_ref()).collect(),
            };
            rows.into_iter()
                .map(finish)
                .filter(|row| !row.results.is_empty())
                .map(&each)
                .collect::<Result<Vec<T>>>()
        })?;
        Ok(finished.into_iter().flatten().collect())
    }
}

/// The signed gap to the reference. Beating an optimum halts the run, since one of the two is wrong.
pub(crate) fn loss(
    found: Option<&Found>,
    reference: Option<Reference>,
    case: &Case,
    work: &Work,
) -> Result<f64> {
    let Some(found) = found.filter(|found| found.score.is_feasible()) else {
        return Ok(FAILED_LOSS);
    };
    let Some(reference) = reference else { return Ok(0.0) };
    if reference.is_optimal && reference.is_beaten(found.score.objective, case.sense) {
        return Err(work.halt(format!(
            "a solution of {} beats its declared optimum, so the reference or the scoring is wrong",
            case.name
        )));
    }
    Ok(case.sense.loss(found.score.objective, reference.value))
}

#[cfg(test)]
mod tests {

    use super::{Reference, Sense};

    #[test]
    fn a_value_is_beaten_only_by_more_than_its_rounding() {
        let known = Reference { rounding: 0.05, ..Reference::measured(12.5, false) };
        let beaten =
            |sense| [12.4, 12.46, 12.54, 12.6].map(|objective| known.is_beaten(objective, sense));
        assert_eq!(beaten(Sense::Minimize), [true, false, false, false]);
        assert_eq!(beaten(Sense::Maximize), [false, false, false, true]);
    }
}
