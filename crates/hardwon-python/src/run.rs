//! Opens a run, and takes proposals from a Python callable.
//!
//! The loop works on a thread of its own. The calling thread watches for Ctrl-C, and calls the
//! proposer, which so runs where the user's code expects to.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

use hardwon::{Home, Opening, Project};
use hardwon_core::{
    Attempt, Cost, Error, ErrorKind, Failure, Generation, Proposer, Reply, Request, Result, Work,
    unit,
};
use hardwon_propose::{Prompt, given_reply};
use pyo3::prelude::*;
use serde_json::json;

use crate::RunError;
use crate::search::Raised;

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// A request as JSON, with the way back for the reply. Hanging up means that the callable raised.
type Question = (String, Sender<String>);

struct Callable(Sender<Question>);

impl Proposer for Callable {
    fn name(&self) -> String {
        "a Python callable".into()
    }

    fn maximum(&self, _: &Request) -> Cost {
        Cost::of(unit::UNCOUNTED_CALLS, 1.0).and(unit::UNPRICED_CALLS, 1.0)
    }

    fn propose(&mut self, request: &Request, _: usize, _: &Work) -> Result<Generation> {
        let (mut packet, (back, answer)) = (json!(request), channel());
        packet["prompt"] = Prompt::new(request).to_string().into();
        let text = self.0.send((packet.to_string(), back)).ok().and_then(|()| answer.recv().ok());
        Ok(match text.map(|text| given_reply(&text)) {
            Some(Ok(reply)) => Generation::Replied(reply),
            Some(Err(error)) => Generation::Replied(Reply {
                unusable: Some(hardwon_core::Reason::Malformed.because(error)),
                ..Reply::default()
            }),
            // The exception's text may hold a key, so it stays out of the evidence.
            None => Generation::Failed(Failure::Final, "it raised an exception".into()),
        })
    }
}

/// Where a run is, from a dict.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Place {
    project: PathBuf,
    launcher: PathBuf,
    /// The run's folder, once it is known.
    run: Option<PathBuf>,
    new: bool,
}

fn work(
    place: Place,
    proposals: usize,
    mut proposer: Callable,
    interrupt: Arc<AtomicBool>,
) -> Result<(PathBuf, Vec<Attempt>)> {
    let mut project = Project::read(&place.project, Home::from_environment()?)?;
    (project.launcher, project.interrupt) = (place.launcher, interrupt);
    if proposals > 0 && project.file.budget.usd.is_some() | project.file.budget.tokens.is_some() {
        return Err(Error::input(
            "[budget] tokens and usd can't be kept, because a callable's usage and price are unknown",
            "Limit `proposals` in their place.",
        ));
    }
    let fresh = if place.new { Opening::NewSearch } else { Opening::Search };
    let mut run = project.open(&place.run.map_or(fresh, Opening::Existing), Arc::new(()))?.run;
    run.prepare()?;
    let mut attempts = Vec::new();
    while attempts.len() < proposals {
        match run.attempt(&mut proposer) {
            Err(error) if error.kind == ErrorKind::Budget && !attempts.is_empty() => break,
            attempt => attempts.push(attempt?),
        }
    }
    Ok((run.journal().folder().to_owned(), attempts))
}

/// Opens the run and takes up to `proposals` from `proposer`, which maps a request's JSON to a
/// reply. Returns the run's folder, and the attempts as JSON.
#[pyfunction]
pub fn drive(
    py: Python<'_>,
    place: Place,
    proposer: Py<PyAny>,
    proposals: usize,
) -> PyResult<(PathBuf, String)> {
    let (raised, interrupt) = (Raised::default(), Arc::<AtomicBool>::default());
    let serve = |questions: Receiver<Question>| loop {
        match questions.recv_timeout(SIGNAL_INTERVAL) {
            Ok((request, back)) => {
                let reply =
                    Python::attach(|py| proposer.call1(py, (request,))?.extract::<String>(py));
                raised.keep(reply).map(|reply| back.send(reply));
            }
            Err(RecvTimeoutError::Timeout) => {
                let is_signalled = raised.keep(Python::attach(|py| py.check_signals())).is_none();
                interrupt.fetch_or(is_signalled, Relaxed);
            }
            Err(RecvTimeoutError::Disconnected) => return,
        }
    };
    let ended = py.detach(|| {
        std::thread::scope(|scope| {
            let (asker, questions) = channel();
            let worker = scope.spawn(|| work(place, proposals, Callable(asker), interrupt.clone()));
            serve(questions);
            worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    });
    raised.take().map_or(Ok(()), Err)?;
    let Error { kind, message, remedy } = match ended {
        Ok((folder, attempts)) => return Ok((folder, json!(attempts).to_string())),
        Err(error) => error,
    };
    let error = RunError::new_err(
        [Some(message), remedy.clone()].into_iter().flatten().collect::<Vec<_>>().join("\n"),
    );
    error.value(py).setattr("kind", json!(kind).as_str())?;
    error.value(py).setattr("remedy", remedy)?;
    Err(error)
}
