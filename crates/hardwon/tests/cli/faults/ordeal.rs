//! A task of each kind with a model behind it, and the promises that are checked after every fault.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::process::{Child, Stdio};

use hardwon_core::{Digest, Event, Phase, Purpose, Reason, Sample, State, audit, unit};
use tempfile::TempDir;

use super::records_of;
use crate::decoders::{PYTHON_GREEDY, SMALL};
use crate::fixture::{FAST, HARDWON, Project, has_package, is_running, reply, wait_until};
use crate::search::{numbers, script};
use crate::server::{Response, Server};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Speed,
    Decoder,
    Score,
}

impl Kind {
    pub fn all() -> Vec<Self> {
        [Self::Speed, Self::Score]
            .into_iter()
            .chain(has_package("numpy").then_some(Self::Decoder))
            .collect()
    }
}

pub struct Ordeal {
    pub project: Project,
    pub server: Server,
    /// It holds a link to hardwon, by which every process of this project is known.
    programs: TempDir,
    /// The latest record that was seen of each run.
    seen: BTreeMap<PathBuf, (u32, Digest)>,
}

impl Ordeal {
    /// Every reply is sound, and better than the baseline.
    pub fn new(kind: Kind, backend: &str) -> Self {
        let (project, good): (_, fn(usize) -> String) = match kind {
            Kind::Speed => (Project::new(), |n| reply(&format!("{FAST} + 0 * {n}"))),
            Kind::Decoder => (Project::example("knapsack", SMALL), |n| {
                script(&PYTHON_GREEDY.replace("0.05", &format!("0.05{n}1")))
            }),
            Kind::Score => (numbers("generate = \"sh -c 'echo $0' {seed}\""), |n| {
                script(&format!("echo {}", n + 2))
            }),
        };
        let late = |number| Response::Late(Response::chat(&good(number), "stop").into());
        let server = Server::start((0..200).map(late).collect());
        let mut task: toml::Table = project.read("hardwon.toml").parse().unwrap();
        let common = format!(
            "proposer = {{ kind = 'api', model = 'm', base_url = '{}' }}\n\
             budget = {{ proposals = 4, cpu_minutes = 1e6, wall_minutes = 600 }}\n\
             sandbox = {{ backend = '{backend}', seconds = 30 }}\nsearch = {{ concurrency = 2 }}",
            server.url
        );
        task.extend(common.parse::<toml::Table>().unwrap());
        project.write("hardwon.toml", &task.to_string());
        let programs = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        std::fs::hard_link(HARDWON, programs.path().join("hardwon")).unwrap();
        Self { project, server, programs, seen: BTreeMap::new() }
    }

    /// Its output is one short line, which fits a pipe.
    pub fn start(&self) -> Child {
        let mut run = self
            .project
            .command_of(&self.programs.path().join("hardwon"), &["run", "--consent", "--json"]);
        run.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()
    }

    /// The newest run as it stands. What is seen here must never be lost.
    pub fn look(&mut self) -> Option<State> {
        let run = self.project.runs().into_iter().next()?;
        let state = hardwon_core::Evidence::open(&run).ok()?.state().ok()?;
        self.seen.insert(run, (state.events, state.head));
        Some(state)
    }

    /// The records seen so far, of all runs.
    pub fn progress(&mut self) -> u32 {
        self.look();
        self.seen.values().map(|&(events, _)| events).sum()
    }

    pub fn check_promises(&mut self) {
        let marks =
            [self.programs.path(), self.project.top.path()].map(|path| path.display().to_string());
        wait_until(|| !marks.iter().any(|mark| is_running(mark)));
        let (mut calls, mut tokens, mut steps) = (0, 0.0, HashSet::new());
        for run in self.project.runs() {
            self.project.hardwon(&["verify", "--run", run.to_str().unwrap()]).exits(0);
            let (state, records) = (audit(&run).unwrap().state, records_of(&run));
            if let Some(&(events, head)) = self.seen.get(&run) {
                let kept = records.get(events as usize).map_or(state.head, |next| next.previous);
                assert!(state.events >= events && kept == head, "a record was lost");
            }
            let reserved = |wanted| {
                records.iter().filter(move |record| matches!(record.event, Event::Reserved { purpose, .. } if purpose == wanted))
            };
            calls += reserved(Purpose::Proposal).count();
            tokens += state.ledger.total().charged().amount(unit::TOKENS);

            assert!(state.lock.is_some() || reserved(Purpose::Confirmation).count() == 0);
            assert!(
                state.lock.as_ref().is_none_or(|lock| steps.insert(lock.step)),
                "a step was used twice"
            );
            let jobs: Vec<_> = state
                .samples
                .iter()
                .filter_map(Sample::job)
                .map(|job| (job.instance, job.arm, job.engine_seed))
                .collect();
            assert_eq!(
                jobs.len(),
                HashSet::<_>::from_iter(&jobs).len(),
                "a sample was taken twice"
            );

            assert!(!matches!(state.phase, Phase::Halted | Phase::Abandoned), "{:?}", state.cause);
            for rejection in state.search.attempts.iter().filter_map(|attempt| attempt.rejection())
            {
                assert_eq!(
                    rejection.reason,
                    Reason::NoGain,
                    "a candidate was blamed: {}",
                    rejection.detail
                );
            }
            if let (Some(verdict), Some(_)) = (&state.verdict, state.search.best()) {
                assert_eq!(verdict.verdict, hardwon_core::Decision::Promoted, "{verdict:?}");
            }
        }
        let paid = self.server.received().len();
        assert!(
            paid <= calls && 450.0 * paid as f64 <= tokens,
            "{paid} calls were paid, and {calls} reserved"
        );
        self.look();
    }
}
