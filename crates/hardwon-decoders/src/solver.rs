//! One decoder on one instance, in the sandbox, with no run around it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use hardwon_core::{
    Charter, Cost, Error, ErrorKind, Journal, Ledger, Purpose, Reason, Rejection, RelPath, Result,
    Setback, Work,
};
use hardwon_jobs::{BackendChoice, Host, SandboxSettings, cores, map_in_parallel};
use hardwon_problems::{Instance, Sense};
use serde_json::Value;

use crate::bench::{Bench, Search};
use crate::corpus::{Case, InstanceFile};
use crate::kit::{Kit, read_source};
use crate::worker::order::{KeySource, Method};
use crate::{Engine, Found, Problem};

/// A call of the decoder may take this long past the search's time.
const SPARE_SECONDS: f64 = 10.0;
/// For a search that only evaluations bound.
const LONGEST_SECONDS: f64 = 3600.0;
/// After an interrupt, a decoder has this long to hand over its best.
const GRACE: Duration = Duration::from_secs(3);

/// What to solve, and with how much search.
#[derive(Clone, Debug)]
pub struct Query {
    /// The instance's file.
    pub file: PathBuf,
    /// Its place in the file, from 1.
    pub index: usize,
    /// CPU time for each search.
    pub seconds: Option<f64>,
    /// Evaluations for all searches together.
    pub evaluations: Option<u64>,
    /// An objective that is good enough.
    pub target: Option<f64>,
    /// The first search's seed.
    pub seed: u64,
    /// Independent searches, each on a core of its own.
    pub searches: usize,
    /// The memory limit of each.
    pub memory_mb: u64,
    /// The most sweeps of repair for the continuous variables of a linear model.
    pub repair_sweeps: u32,
}

/// The best of a query's searches.
#[derive(Clone, Debug)]
pub struct Solution {
    /// What it found, with the evaluations of all searches.
    pub found: Found,
    /// Which way the objective is better.
    pub sense: Sense,
    /// The instance, if its family is built in.
    pub instance: Option<Instance>,
}

/// A decoder, with its problem and the tools to run it.
pub struct Solver {
    kit: Kit,
    sandbox: SandboxSettings,
    source: String,
}

impl Solver {
    /// The decoder in `file`.
    pub fn read(problem: Problem, file: &Path) -> Result<Self> {
        Self::new(problem, file_name(file)?, read_source(file)?, None)
    }

    /// The decoder whose file, called `name`, holds `source`. With an `image`, Podman runs it.
    pub fn new(
        problem: Problem,
        name: RelPath,
        source: String,
        image: Option<&str>,
    ) -> Result<Self> {
        let backend = if image.is_some() { BackendChoice::Podman } else { BackendChoice::Auto };
        let sandbox = SandboxSettings {
            backend,
            image: image.map(str::to_owned),
            ..SandboxSettings::default()
        };
        Ok(Self {
            kit: Kit::new(problem, name, None, &std::env::current_dir()?, &sandbox)?,
            sandbox,
            source,
        })
    }

    /// The user's own problem in `file`.
    pub fn own_problem(file: &Path) -> Result<Problem> {
        Problem::read(file, file_name(file)?)
    }

    /// The versions of the compiler, or of the interpreter and NumPy.
    pub fn versions(&self) -> &BTreeMap<String, String> {
        &self.kit.versions
    }

    /// Searches until the query's limit, or until the host's interrupt is set.
    pub fn solve(self, query: &Query, host: &Host) -> Result<Solution> {
        if query.seconds.is_some_and(|seconds| !(0.0..=1e6).contains(&seconds))
            || query.target.is_some_and(|target| !target.is_finite())
        {
            return Err(Error::input(
                "the time limit or the target is out of range",
                "Give --seconds from 0 to 1000000, and a finite --target.",
            ));
        }
        let file = InstanceFile::read(
            query.file.clone(),
            query.file.display().to_string(),
            Some(query.index..=query.index),
        )?;
        let built_in = self.kit.problem.family().map(|family| file.cases(family)).transpose()?;
        let sandbox = SandboxSettings { memory_mb: query.memory_mb, ..self.sandbox };
        sandbox.validate()?;
        // An interrupt ends the searches with their best, and kills only a job that goes on.
        let kill = Arc::<AtomicBool>::default();
        let bench = Bench::new(
            self.kit,
            sandbox,
            &Host { interrupt: kill.clone(), ..host.clone() },
            Vec::new(),
        )?;
        let folder = bench.runner.workspace().folder("private")?.join("run");
        let journal =
            Journal::create(&folder, Charter::new(Value::Null, Ledger::default()), Arc::new(()))?;
        journal.spend(Purpose::Verify, "the search", Cost::cpu(1e12), |work| {
            bench.qualify(work)?;
            let mut cases = match built_in {
                Some(cases) => cases,
                None => {
                    let contents =
                        bench.inspect(&[(&file.file_name(), &file.bytes)], work)?.remove(0);
                    file.own_cases(contents.map_err(|rejection| {
                        Error::input(
                            format!(
                                "the problem's code fails on {}: {}",
                                file.name, rejection.detail
                            ),
                            "Mend `read`, `n_keys` or `baseline`, or the file.",
                        )
                    })?)?
                }
            };
            let decoder =
                bench.build(Some(&self.source), work).map_err(|setback| match setback {
                    Setback::Rejected(rejection) => refused(rejection),
                    Setback::Failed(error) => error,
                })?;
            let (decoder, case, is_over) =
                (work.blobs().put(&decoder)?, cases.remove(0).1, AtomicBool::new(false));
            std::thread::scope(|scope| {
                let watcher = scope.spawn(|| {
                    let wait_until = |is_due: &dyn Fn() -> bool| {
                        while !is_over.load(Relaxed) && !is_due() {
                            std::thread::park_timeout(Duration::from_millis(20));
                        }
                    };
                    wait_until(&|| host.interrupt.load(Relaxed));
                    let (stopped, asked) = (bench.stop_searches(), Instant::now());
                    wait_until(&|| stopped.is_err() || asked.elapsed() > GRACE);
                    kill.store(!is_over.load(Relaxed), Relaxed);
                });
                let solution = search(&bench, decoder, &case, query, work);
                is_over.store(true, Relaxed);
                watcher.thread().unpark();
                solution.map_err(|error| match error.kind {
                    ErrorKind::Interrupted => error.remedy(
                        "The decoder was stopped in the middle of a call, so there is no solution to show.",
                    ),
                    _ => error,
                })
            })
        })
    }
}

fn search(
    bench: &Bench,
    decoder: hardwon_core::Digest,
    case: &Case,
    query: &Query,
    work: &Work,
) -> Result<Solution> {
    let searches = query.evaluations.unwrap_or(u64::MAX).min(query.searches.min(cores()) as u64);
    let all = map_in_parallel(cores(), 0..searches, |number| {
        let method = Method {
            keys: KeySource::Engine(Engine::Portfolio),
            seed: query.seed.wrapping_add(number),
            seconds: query.seconds,
            evaluations: query.evaluations.map(|total| (total + number) / searches),
            is_deadline: false,
            repair_sweeps: query.repair_sweeps,
            target: query.target,
            limit_seconds: query.seconds.map_or(LONGEST_SECONDS, |seconds| seconds + SPARE_SECONDS),
            is_strict: false,
            is_vital: true,
            keeps_history: true,
        };
        let found =
            bench.search(&[Search { decoder, case, method }], work)?.remove(0).map_err(refused)?;
        if query.target.is_some_and(|target| {
            found.score.is_feasible() && case.sense.loss(found.score.objective, target) <= 0.0
        }) {
            bench.stop_searches()?;
        }
        Ok(found)
    })?;
    let evaluations = all.iter().map(|found| found.evaluations).sum();
    let rank = |found: &Found| (found.score.violation, case.sense.orient(found.score.objective));
    let best =
        all.into_iter().reduce(|best, found| if rank(&found) < rank(&best) { found } else { best });
    Ok(Solution {
        instance: bench.kit.problem.family().map(|family| case.instance(family)).transpose()?,
        found: Found { evaluations, ..best.expect("there is a search") },
        sense: case.sense,
    })
}

fn file_name(file: &Path) -> Result<RelPath> {
    RelPath::new(&file.file_name().unwrap_or_default().to_string_lossy())
        .map_err(|cause| Error::input(cause, "Name a Python or Rust file."))
}

fn refused(Rejection { reason, detail, input }: Rejection) -> Error {
    let input = input.map_or(String::new(), |input| format!("\n{input}"));
    let remedy = match reason == Reason::Limit && detail.contains("memory") {
        true => {
            "The limit covers the instance too. Raise it with --memory-mb, or mend the decoder."
        }
        false => "Mend the decoder.",
    };
    Error::new(ErrorKind::Refused, format!("the decoder is rejected ({reason}): {detail}{input}"))
        .remedy(remedy)
}
