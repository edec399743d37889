//! Compiled decoders. The engine runs beside one, in a forked process, at the cost of a plain call.

use std::io::{self, Read, Write};
use std::path::Path;

use hardwon_core::Reason;
use hardwon_problems::{Instance, Score};
use rustix::process::{Resource, Rlimit, setrlimit};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::order::{Assignment, Judgement};
use super::scoring::Scoring;
use super::search::{self, Decoder};
use super::transcript::Transcript;
use super::{Clock, Inspection, Runtime, broken, cpu_time};
use crate::interface::{FAILURE, Failure, Flat, INSPECT, JUDGE, OPEN, PREPARE, SOLUTION, Words};

const MAX_ANSWER_BYTES: u64 = 256 << 20;

/// A library that was built from the guest's sources. It is never unloaded.
struct Library {
    call: unsafe extern "C" fn(u64, Words) -> Words,
    decode: unsafe extern "C" fn(*const f64, usize, *const u32, usize) -> Words,
}

impl Library {
    fn load(path: &Path) -> Judgement<Self> {
        // SAFETY: hardwon built it with these two exports, and this process is in the sandbox.
        unsafe {
            let library = Box::leak(Box::new(libloading::Library::new(path).map_err(broken)?));
            Ok(Self {
                call: *library.get(b"hardwon_1_call").map_err(broken)?,
                decode: *library.get(b"hardwon_1_decode").map_err(broken)?,
            })
        }
    }

    fn call(&mut self, operation: u64, words: &[u64]) -> Judgement<&[u64]> {
        // SAFETY: the words outlive the call.
        let answer =
            unsafe { (self.call)(operation, Words { start: words.as_ptr(), length: words.len() }) };
        self.answer(answer)
    }

    fn ask<T: Flat>(&mut self, operation: u64, words: &[u64]) -> Judgement<T> {
        T::take(&mut self.call(operation, words)?).ok_or_else(|| broken("its answer is incomplete"))
    }

    #[inline]
    fn decode(&mut self, keys: &[f64], order: &[u32]) -> Judgement<&[u64]> {
        // SAFETY: both slices outlive the call.
        let answer =
            unsafe { (self.decode)(keys.as_ptr(), keys.len(), order.as_ptr(), order.len()) };
        self.answer(answer)
    }

    #[inline]
    fn answer(&mut self, Words { start, length }: Words) -> Judgement<&[u64]> {
        if !start.is_null() {
            // SAFETY: the words are valid until the next call, which the borrow rules out.
            return Ok(unsafe { std::slice::from_raw_parts(start, length) });
        }
        Err(match self.ask::<Failure>(FAILURE, &[])? {
            (true, message) => {
                Reason::Malformed.because(format!("the problem's own code refused it: {message}"))
            }
            (false, message) => Reason::Crash.because(format!("it {message}")),
        })
    }
}

pub(super) struct Native {
    /// The user's own problem, built with no decoder.
    judge: Option<Library>,
    /// What opens the current instance in a library.
    opening: Vec<u64>,
}

impl Native {
    pub fn start(problem: Option<&Path>) -> Judgement<Self> {
        Ok(Self { judge: problem.map(Library::load).transpose()?, opening: Vec::new() })
    }

    fn problem(&mut self) -> &mut Library {
        self.judge.as_mut().expect("only a user's own problem is asked")
    }

    fn in_child<T>(
        &self,
        assignment: &Assignment,
        instance: Option<&Instance>,
        step: impl FnOnce(&mut dyn Decoder, &Clock) -> Judgement<T>,
    ) -> Judgement<T> {
        // Standard output carries the worker's results.
        rustix::stdio::dup2_stdout(io::stderr()).map_err(broken)?;
        setrlimit(Resource::Nproc, Rlimit { current: Some(0), maximum: Some(0) })
            .map_err(broken)?;
        let mut library = Library::load(&assignment.decoder)?;
        library.call(OPEN, &self.opening)?;

        let (limit, never) =
            (assignment.method.limit_seconds, libc::timeval { tv_sec: 0, tv_usec: 0 });
        let it_value = libc::timeval { tv_sec: limit as _, tv_usec: (limit.fract() * 1e6) as _ };
        // SAFETY: the call only reads the timer.
        unsafe {
            libc::setitimer(
                libc::ITIMER_PROF,
                &libc::itimerval { it_interval: never, it_value },
                std::ptr::null_mut(),
            )
        };
        // While a timer is set, the process's clock advances only at ticks; the thread's stays exact.
        let began = cpu_time(libc::CLOCK_THREAD_CPUTIME_ID);
        // A deadline covers the loading too, and a fork's clock starts at zero.
        let began = if assignment.method.is_deadline { Default::default() } else { began };
        let scorer =
            instance.map(|instance| Scoring::new(instance, assignment.method.repair_sweeps));
        let wants_order = library.ask(PREPARE, &[])?;
        step(&mut Loaded { library, wants_order, scorer }, &|| {
            cpu_time(libc::CLOCK_THREAD_CPUTIME_ID) - began
        })
    }
}

impl Runtime for Native {
    fn open_instance(&mut self, instance: &Instance) -> Judgement<()> {
        self.opening = match instance {
            Instance::Knapsack(items) => items.to_words(),
            Instance::Scheduling(jobs) => jobs.to_words(),
            Instance::SetCover(cover) => cover.to_words(),
            Instance::Tsp(cities) => cities.to_words(),
            Instance::LinearModel(model) => model.to_words(),
        };
        Ok(())
    }

    fn open_file(&mut self, path: &Path, index: usize) -> Judgement<()> {
        let opening = (path.display().to_string(), index).to_words();
        self.problem().call(OPEN, &opening)?;
        self.opening = opening;
        Ok(())
    }

    fn inspect(&mut self, path: &Path) -> Judgement<Inspection> {
        type Described = (bool, Vec<(usize, Option<Vec<u64>>)>);
        let (maximize, instances): Described =
            self.problem().ask(INSPECT, &path.display().to_string().to_words())?;
        Ok((
            maximize,
            instances
                .into_iter()
                .map(|(n_keys, baseline)| (n_keys, baseline.map(Value::from)))
                .collect(),
        ))
    }

    fn judge(&mut self, solution: &Value) -> Judgement<((f64, f64), Value)> {
        let words: Vec<u64> = serde_json::from_value(solution.clone()).map_err(broken)?;
        let (score, text): (_, String) = self.problem().ask(JUDGE, &words)?;
        // Rust prints numbers and vectors as JSON does.
        Ok((
            score,
            serde_json::from_str(&text.replace('(', "[").replace(')', "]")).unwrap_or(text.into()),
        ))
    }

    fn with_decoder<T: Serialize + DeserializeOwned>(
        &mut self,
        assignment: &Assignment,
        instance: Option<&Instance>,
        step: impl FnOnce(&mut dyn Decoder, &Clock) -> Judgement<T>,
    ) -> Judgement<T> {
        let (transcript, (reader, mut writer)) = (Transcript::begin(), io::pipe().map_err(broken)?);
        // SAFETY: the worker has one thread, so the child may do anything.
        let child = unsafe { libc::fork() };
        if child == 0 {
            let answer =
                serde_json::to_vec(&self.in_child(assignment, instance, step)).unwrap_or_default();
            // SAFETY: it ends the child without running the worker's exit handlers.
            unsafe { libc::_exit(i32::from(writer.write_all(&answer).is_err())) };
        } else if child < 0 {
            return Err(broken(io::Error::last_os_error()));
        }
        drop(writer);
        let mut answer = Vec::new();
        let read = reader.take(MAX_ANSWER_BYTES).read_to_end(&mut answer);
        // SAFETY: all zeros is a valid `rusage`, and the call writes only to it and the status.
        let (status, used) = unsafe {
            let (mut status, mut used) = (0, std::mem::zeroed::<libc::rusage>());
            libc::wait4(child, &mut status, 0, &mut used);
            (status, used)
        };
        let seconds = [used.ru_utime, used.ru_stime]
            .map(|time| time.tv_sec as f64 + time.tv_usec as f64 * 1e-6);
        let result =
            read.map_err(broken).and_then(|_| serde_json::from_slice(&answer).map_err(broken)?);
        transcript.judge(result, status, seconds.iter().sum(), &assignment.method)
    }
}

struct Loaded<'a> {
    library: Library,
    wants_order: bool,
    scorer: Option<Scoring<'a>>,
}

impl Decoder for Loaded<'_> {
    fn wants_order(&self) -> bool {
        self.wants_order
    }

    fn is_remote(&self) -> bool {
        false
    }

    fn score(
        &mut self,
        keys: &[f64],
        order: &[u32],
        _: usize,
        scores: &mut Vec<Score>,
    ) -> Judgement<()> {
        scores.push(search::score_words(self.scorer.as_mut(), self.library.decode(keys, order)?)?);
        Ok(())
    }

    fn solution(&mut self, keys: &[f64]) -> Judgement<Value> {
        self.library.decode(keys, &[])?;
        let words = json!(self.library.call(SOLUTION, &[])?);
        match &mut self.scorer {
            Some(scorer) => scorer.solution(words),
            None => Ok(words),
        }
    }
}
