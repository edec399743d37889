//! Hands searches to workers, one sandboxed job on each core.

use std::collections::HashMap;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use hardwon_core::{Digest, Error, ErrorKind, Reason, Rejection, Result, Setback, Work};
use hardwon_jobs::{Host, MIB, Runner, SandboxSettings, failure, last_words};
use hardwon_problems::Family;
use hardwon_sandbox::{Job, Limits, remove_tree};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::corpus::Case;
use crate::kit::{Kit, Language};
use crate::worker::order::{Assignment, Contents, Found, Judge, Judgement, Method, Order, Step};
use crate::{Problem, worker};

/// For starting the worker and Python, and for a problem file that compiles itself.
const START_SECONDS: f64 = 10.0;
const INSPECTION_SECONDS: f64 = 60.0;
/// For reading an instance, and for scoring what is found.
const SECONDS_PER_KEY: f64 = 2e-5;
/// What the worker, Python and NumPy take before there is an instance.
const PYTHON_MB: u64 = 48;

pub(crate) struct Bench {
    pub kit: Kit,
    pub runner: Runner,
    pub sandbox: SandboxSettings,
    launcher: PathBuf,
    judge: OnceLock<Vec<u8>>,
    free_cores: Mutex<Vec<usize>>,
}

/// One use of a built decoder, which is a stored file, on one instance.
#[derive(Clone, Copy)]
pub(crate) struct Search<'a> {
    pub decoder: Digest,
    pub case: &'a Case,
    pub method: Method,
}

impl Search<'_> {
    /// The most CPU time of its two processes and of the worker's part.
    pub fn most_seconds(&self) -> f64 {
        most_seconds(&self.method, self.case.n_keys)
    }
}

pub(crate) fn most_seconds(method: &Method, n_keys: usize) -> f64 {
    2.0 * method.limit_seconds + 0.05 + SECONDS_PER_KEY * n_keys as f64
}

/// A core, and a folder that only its jobs see. Keeping the folder keeps its launcher.
struct Seat<'a> {
    bench: &'a Bench,
    core: usize,
    folder: PathBuf,
}

impl Drop for Seat<'_> {
    fn drop(&mut self) {
        self.bench.free_cores().push(self.core);
    }
}

impl Bench {
    pub fn new(
        mut kit: Kit,
        sandbox: SandboxSettings,
        host: &Host,
        hidden: Vec<PathBuf>,
    ) -> Result<Self> {
        sandbox.read.iter().chain([&host.launcher]).for_each(|path| kit.toolchain.expose(path));
        let runner = Runner::new(host, &sandbox, &kit.toolchain, Digest::random(), hidden)?;
        Ok(Self {
            free_cores: Mutex::new((0..runner.width()).collect()),
            kit,
            runner,
            sandbox,
            launcher: host.launcher.clone(),
            judge: OnceLock::new(),
        })
    }

    pub fn qualification_maximum(&self) -> f64 {
        let own = self
            .kit
            .problem
            .family()
            .map_or(self.build_maximum() + self.most_for_job(INSPECTION_SECONDS), |_| 0.0);
        self.runner.qualification_seconds() + own
    }

    /// Tries the sandbox and builds the user's own problem. Returns the record of the runtime.
    pub fn qualify(&self, work: &Work) -> Result<Value> {
        let runtime =
            json!({ "sandbox": self.runner.qualify(work)?, "toolchain": self.kit.versions });
        if self.kit.problem.family().is_none() {
            let judge = self.build(None, work).map_err(|setback| match setback {
                Setback::Rejected(rejection) => self.problem_error(&rejection),
                Setback::Failed(error) => error,
            })?;
            self.judge.get_or_init(|| judge);
        }
        Ok(runtime)
    }

    /// What a job whose steps may take `seconds` can be charged.
    pub fn most_for_job(&self, seconds: f64) -> f64 {
        Runner::maximum_seconds(&self.limits(seconds))
    }

    /// Has the user's own problem read each of `files`, which are names with their bytes.
    pub fn inspect(
        &self,
        files: &[(&str, &[u8])],
        work: &Work,
    ) -> Result<Vec<Judgement<Contents>>> {
        let seat = self.take_seat()?;
        let place = |(number, (name, bytes)): (usize, &(&str, &[u8]))| {
            Ok(Step::Inspect(seat.place(number, name, bytes)?))
        };
        let steps = files.iter().enumerate().map(place).collect::<Result<_>>()?;
        self.order(&seat, steps, INSPECTION_SECONDS, work)
    }

    /// Runs `searches` in order, up to the first vital one that fails.
    pub fn search(&self, searches: &[Search], work: &Work) -> Result<Vec<Judgement<Found>>> {
        searches.iter().try_for_each(|search| self.check_room_for_distances(search.case))?;
        let mut results: Vec<Judgement<Found>> = Vec::new();
        // A search that takes the whole job down leaves those after it to another.
        while results.len() < searches.len()
            && !results
                .last()
                .is_some_and(|last| last.is_err() && searches[results.len() - 1].method.is_vital)
        {
            let (rest, seat) = (&searches[results.len()..], self.take_seat()?);
            let mut placed = HashMap::new();
            let mut place = |digest: Digest,
                             name: &str,
                             bytes: &dyn Fn() -> Result<Vec<u8>>|
             -> Result<PathBuf> {
                if !placed.contains_key(&digest) {
                    placed.insert(digest, seat.place(placed.len(), name, &bytes()?)?);
                }
                Ok(placed[&digest].clone())
            };
            let mut steps = Vec::new();
            for &Search { decoder, case, method } in rest {
                steps.push(Step::Search(Assignment {
                    decoder: place(decoder, self.kit.output_name().as_str(), &|| {
                        work.blobs().read(decoder)
                    })?,
                    file: place(case.digest, &case.file_name, &|| Ok(case.bytes.to_vec()))?,
                    index: case.index,
                    n_keys: case.n_keys,
                    sense: case.sense,
                    method,
                }));
            }
            results.extend(self.order(
                &seat,
                steps,
                rest.iter().map(Search::most_seconds).sum(),
                work,
            )?);
        }
        Ok(results)
    }

    /// The table is hardwon's own, so a job that died of it would blame the wrong party.
    fn check_room_for_distances(&self, case: &Case) -> Result<()> {
        let (cities, limit) = (case.n_keys as u64, self.sandbox.memory_mb);
        // There are two copies while it is handed over.
        let needed = (2 * 8 * cities * cities).div_ceil(MIB) + PYTHON_MB;
        if self.kit.is_python() && self.kit.problem.family() == Some(Family::Tsp) && needed > limit
        {
            return Err(Error::input(
                format!(
                    "hardwon gives a Python decoder all distances between the {cities} cities as one table, which needs {needed} MiB, and the limit is {limit}"
                ),
                format!(
                    "Give --memory-mb (in a task, `memory_mb` under [sandbox]) more than {needed}, or use a Rust decoder, which gets no table."
                ),
            ));
        }
        Ok(())
    }

    /// Ends every search, with the best that it has.
    pub fn stop_searches(&self) -> Result<()> {
        let stop = |core| Ok(fs::write(self.seat_folder(core)?.join("stop"), "")?);
        (0..self.runner.width()).try_for_each(stop)
    }

    /// A job that sees the toolchain and `folder`.
    pub fn job(&self, folder: PathBuf) -> Job {
        let toolchain = &self.kit.toolchain;
        Job {
            environment: toolchain.environment(None),
            read: toolchain.read.iter().cloned().chain([folder]).collect(),
            ..Job::default()
        }
    }

    pub fn empty_folder(&self, name: &str) -> Result<PathBuf> {
        remove_tree(&self.runner.workspace().folder(name)?)?;
        self.runner.workspace().folder(name)
    }

    /// Gives at least one result. If the job dies, the last is that of the step that was under way.
    fn order<T: DeserializeOwned>(
        &self,
        seat: &Seat,
        steps: Vec<Step>,
        seconds: f64,
        work: &Work,
    ) -> Result<Vec<Judgement<T>>> {
        let (count, limits) = (steps.len(), self.limits(seconds));
        let python = if let Language::Python(python) = &self.kit.language {
            Some(python.clone())
        } else {
            None
        };
        let problem = match &self.kit.problem {
            Problem::Family(family) => Judge::Family(*family),
            Problem::Own { .. } => Judge::File(seat.place(
                "judge",
                if python.is_some() { "problem.py" } else { "problem.so" },
                self.judge.get().expect("it is qualified"),
            )?),
        };
        let order = Order { python, problem, steps, stop_file: seat.folder.join("stop") };
        let input = self.runner.workspace().folder("private")?.join(format!("order-{}", seat.core));
        fs::write(&input, json!(order).to_string())?;
        let command = vec![self.launcher.to_string_lossy().into_owned(), worker::COMMAND.into()];
        let job = Job {
            command,
            input: Some(input),
            core: Some(seat.core),
            limits,
            ..self.job(seat.folder.clone())
        };
        let receipt = self.runner.dispatch(work, |post| post.run(job.clone(), work))?;

        let mut lines = BufReader::new(receipt.stdout.reader()?).lines().map_while(Result::ok);
        match lines.next().and_then(|line| serde_json::from_str::<Judgement<()>>(&line).ok()) {
            Some(started) => started.map_err(|rejection| self.problem_error(&rejection))?,
            None => {
                let message = format!(
                    "the decoder's worker {} before it began: {}",
                    receipt.ending,
                    last_words(&receipt, 1000)?
                );
                return Err(Error::infrastructure(message).remedy("Jobs see only the toolchain, and `read` under [sandbox] adds to that. Check `memory_mb` there too."));
            }
        }
        let mut results: Vec<Judgement<T>> =
            lines.map_while(|line| serde_json::from_str(&line).ok()).take(count).collect();
        let death =
            failure("it", &receipt, &limits, Reason::Crash)?.filter(|_| results.len() < count);
        results.extend(
            death
                .or(results.is_empty().then(|| Reason::Crash.because("it gave no result")))
                .map(Err),
        );
        Ok(results)
    }

    fn limits(&self, seconds: f64) -> Limits {
        let cpu_seconds = seconds + if self.kit.is_python() { START_SECONDS } else { 1.0 };
        Limits {
            // Budgets are CPU time, so a busy machine must not end a job.
            wall_seconds: 30.0 + 10.0 * cpu_seconds,
            cpu_seconds,
            memory_bytes: self.sandbox.memory_mb * MIB,
            processes: self.sandbox.processes.unwrap_or(32),
            scratch_bytes: 16 * MIB,
            output_bytes: 64 * MIB,
        }
    }

    pub fn problem_error(&self, rejection: &Rejection) -> Error {
        let name = if let Problem::Own { path, .. } = &self.kit.problem {
            path.as_str()
        } else {
            "the problem"
        };
        Error::new(ErrorKind::Baseline, format!("{name} doesn't work: {}", rejection.detail))
            .remedy("It needs `read`, `n_keys` and `evaluate`, and sees no other file of the project. `hardwon init --example gap` writes one, and gap-rust another.")
    }

    fn take_seat(&self) -> Result<Seat<'_>> {
        let core = self.free_cores().pop().expect("there are no more workers than cores");
        let seat = Seat { bench: self, core, folder: self.seat_folder(core)? };
        remove_tree(&seat.folder.join("files"))?;
        fs::create_dir(seat.folder.join("files"))?;
        Ok(seat)
    }

    fn seat_folder(&self, core: usize) -> Result<PathBuf> {
        self.runner.shared().folder(&format!("seat-{core}"))
    }

    fn free_cores(&self) -> std::sync::MutexGuard<'_, Vec<usize>> {
        self.free_cores.lock().expect("no thread panics while it takes a core")
    }
}

impl Seat<'_> {
    fn place(&self, part: impl std::fmt::Display, name: &str, bytes: &[u8]) -> Result<PathBuf> {
        let folder = self.folder.join(format!("files/{part}"));
        fs::create_dir(&folder)?;
        let path = folder.join(Path::new(name).file_name().unwrap_or("instance".as_ref()));
        fs::write(&path, bytes)?;
        Ok(path)
    }
}
