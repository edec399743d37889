//! The worker: the trusted process inside a decoder's sandbox.
//!
//! It never loads a decoder. Each use of one gets a fresh process, which is gone before the next
//! begins, and every solution is scored again after that.

mod channel;
mod deadline;
mod native;
pub(crate) mod order;
mod python;
mod scoring;
mod search;
mod transcript;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use hardwon_core::Reason;
use hardwon_problems::{Instance, Score, Sense};
use rand::SeedableRng;
use rand::rngs::SmallRng;
use rand::seq::SliceRandom;
use rustix::process::{DumpableBehavior, set_dumpable_behavior};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use self::native::Native;
use self::order::{Assignment, Contents, Found, Judge, Judgement, Order, Step};
use self::python::Template;
use self::scoring::Scoring;
use self::search::{Decoder, Searched};

pub(crate) const COMMAND: &str = "__decode";

/// The CPU time that a decoder and the engine have used together.
type Clock<'a> = dyn Fn() -> Duration + Sync + 'a;
/// Whether to maximise, and each instance's number of keys and constructive solution.
type Inspection = (bool, Vec<(usize, Option<Value>)>);

/// Acts as the decoder worker, and exits, if the arguments ask for it.
pub fn serve_hidden_commands() {
    if std::env::args_os().nth(1).is_some_and(|first| first == COMMAND) {
        let served = serve().inspect_err(|error| eprintln!("{error}"));
        std::process::exit(i32::from(served.is_err()));
    }
}

/// What differs between languages.
trait Runtime {
    /// Makes an instance of a built-in family the current one.
    fn open_instance(&mut self, instance: &Instance) -> Judgement<()>;

    /// Makes an instance of the user's own problem the current one.
    fn open_file(&mut self, path: &Path, index: usize) -> Judgement<()>;

    fn inspect(&mut self, path: &Path) -> Judgement<Inspection>;

    /// Scores a solution of the user's own problem, and gives it in plain JSON.
    fn judge(&mut self, solution: &Value) -> Judgement<((f64, f64), Value)>;

    /// Runs `step` with the decoder prepared in a fresh process, which is gone on return.
    fn with_decoder<T: Serialize + DeserializeOwned>(
        &mut self,
        assignment: &Assignment,
        instance: Option<&Instance>,
        step: impl FnOnce(&mut dyn Decoder, &Clock) -> Judgement<T>,
    ) -> Judgement<T>;

    /// Lets the problem compile itself, as Numba does, off any decoder's clock.
    fn warm_up(&mut self, _assignment: &Assignment) {}
}

fn serve() -> io::Result<()> {
    set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    let order: Order = serde_json::from_str(&io::read_to_string(io::stdin())?)?;
    let problem = if let Judge::File(path) = &order.problem { Some(&**path) } else { None };
    match &order.python {
        Some(python) => Worker::serve(&order, Template::start(python, problem)?),
        None => Worker::serve(&order, Native::start(problem)),
    }
}

struct Worker<'a, R> {
    order: &'a Order,
    runtime: R,
    opened: Option<(PathBuf, usize)>,
    instance: Option<Instance>,
    /// What opening it took. Each search of it is charged that, whichever came first.
    loading_seconds: f64,
}

impl<'a, R: Runtime> Worker<'a, R> {
    /// The first line says that the worker has started. From then on, a failure is a step's.
    fn serve(order: &'a Order, runtime: Judgement<R>) -> io::Result<()> {
        let say = |line: Value| io::stdout().write_all(format!("{line}\n").as_bytes());
        say(json!(runtime.as_ref().map(|_| ())))?;
        let Ok(runtime) = runtime else { return Ok(()) };
        let mut worker =
            Self { order, runtime, opened: None, instance: None, loading_seconds: 0.0 };
        for step in &order.steps {
            match step {
                Step::Inspect(path) => say(json!(worker.inspect(path)))?,
                Step::Search(assignment) => {
                    let found = worker.search(assignment);
                    say(json!(found))?;
                    if found.is_err() && assignment.method.is_vital {
                        break;
                    }
                    empty_scratch()?;
                }
            }
        }
        Ok(())
    }

    fn inspect(&mut self, path: &Path) -> Judgement<Contents> {
        let began = cpu_time(libc::CLOCK_MONOTONIC);
        let (maximize, described) = self.runtime.inspect(path)?;
        let seconds =
            (cpu_time(libc::CLOCK_MONOTONIC) - began).as_secs_f64() / described.len() as f64;
        let mut instances = Vec::new();
        for ((n_keys, baseline), index) in described.into_iter().zip(1..) {
            let judge = |solution| -> Judgement<Found> {
                self.runtime.open_file(path, index)?;
                let (score, solution) = self.judge(&solution)?;
                Ok(Found { solution, score, evaluations: 1, seconds, history: Vec::new() })
            };
            instances.push((n_keys, baseline.map(judge).transpose()?));
        }
        Ok(Contents { sense: if maximize { Sense::Maximize } else { Sense::Minimize }, instances })
    }

    fn open(&mut self, assignment: &Assignment) -> Judgement<()> {
        let Assignment { file, index, .. } = assignment;
        if self.opened.take() != Some((file.clone(), *index)) {
            let began = own_seconds();
            match self.order.problem {
                Judge::Family(family) => {
                    let mut read =
                        family.read(file).map_err(|error| Reason::Malformed.because(error))?;
                    self.runtime
                        .open_instance(self.instance.insert(read.swap_remove(index - 1)))?;
                }
                Judge::File(_) => {
                    self.runtime.open_file(file, *index)?;
                    self.runtime.warm_up(assignment);
                }
            }
            self.loading_seconds = own_seconds() - began;
        }
        self.opened = Some((file.clone(), *index));
        Ok(())
    }

    fn search(&mut self, assignment: &Assignment) -> Judgement<Found> {
        self.open(assignment)?;
        let (instance, stop_file) = (self.instance.as_ref(), &self.order.stop_file);
        let loading = self.loading_seconds;
        let Searched { witnesses, evaluations, mut seconds, history } =
            self.runtime.with_decoder(assignment, instance, |decoder, clock| {
                search::run(decoder, clock, assignment, loading, stop_file)
            })?;

        let mut shuffled: Vec<_> = witnesses.iter().collect();
        shuffled.shuffle(&mut SmallRng::seed_from_u64(evaluations));
        let (again, checking): (Vec<Value>, f64) =
            self.runtime.with_decoder(assignment, instance, |decoder, clock| {
                let again = shuffled.iter().map(|witness| decoder.solution(&witness.keys));
                Ok((again.collect::<Judgement<_>>()?, clock().as_secs_f64()))
            })?;
        let began = own_seconds();
        let unsteady = || {
            Reason::Contract.because(
                "the same keys gave another solution when they were decoded again; a decoder may use no randomness \
                 and keep nothing from one call to the next",
            )
        };
        if !shuffled.iter().map(|witness| &witness.solution).eq(&again) {
            return Err(unsteady());
        }
        let mut best = None;
        for witness in &witnesses {
            let (score, solution) = self.judge(&witness.solution)?;
            let is_near = |a: f64, b: f64| (a - b).abs() <= 1e-9 * a.abs();
            if !is_near(score.objective, witness.score.objective)
                || !is_near(score.violation, witness.score.violation)
            {
                return Err(unsteady());
            }
            best.get_or_insert((solution, score));
        }
        if let Some(allowance) = assignment.method.allowance() {
            seconds += loading + checking + own_seconds() - began;
            deadline::refuse_overrun(allowance, seconds)?;
        }
        let (solution, score) = best.ok_or_else(unsteady)?;
        Ok(Found { solution, score, evaluations, seconds, history })
    }

    fn judge(&mut self, solution: &Value) -> Judgement<(Score, Value)> {
        let Some(instance) = &self.instance else {
            let ((objective, violation), plain) = self.runtime.judge(solution)?;
            return Ok((search::checked(objective, violation)?, plain));
        };
        Ok((Scoring::new(instance, 1).check(solution)?, solution.clone()))
    }
}

/// So that no search can leave anything for the next.
fn empty_scratch() -> io::Result<()> {
    std::fs::read_dir(std::env::temp_dir())?.try_for_each(|entry| {
        let path = entry?.path();
        std::fs::remove_file(&path).or_else(|_| hardwon_sandbox::remove_tree(&path))
    })
}

fn own_seconds() -> f64 {
    cpu_time(libc::CLOCK_THREAD_CPUTIME_ID).as_secs_f64()
}

/// A clock that can't be read, because its process has ended, shows zero.
fn cpu_time(clock: libc::clockid_t) -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call writes only to `time`.
    unsafe { libc::clock_gettime(clock, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// A failure of the worker's own plumbing while a decoder is at work.
fn broken(error: impl std::fmt::Display) -> hardwon_core::Rejection {
    Reason::Crash.because(format!("its process broke off: {error}"))
}
