//! A task whose program is a line of words. `time=0.5` sets its time, and others make a step misbehave.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use hardwon_core::*;
use tempfile::TempDir;

pub const PAIRS: usize = 20;

pub struct World {
    pub home: Rc<TempDir>,
    pub folder: PathBuf,
    pub charter: Charter,
    pub fake: Fake,
    pub baseline: &'static str,
}

#[derive(Clone, Default)]
pub struct Fake {
    pub toolchain: &'static str,
    pub contract: &'static str,
    /// The step that fails once, as if the machine had.
    pub fails_at: Rc<RefCell<Option<&'static str>>>,
    pub calls: Rc<RefCell<Vec<String>>>,
}

impl World {
    pub fn new() -> Self {
        Self::with(Ledger::new(Cost::of(unit::PROPOSALS, 10.0)))
    }

    pub fn with(ledger: Ledger) -> Self {
        let home = Rc::new(tempfile::tempdir().unwrap());
        let charter = Charter::new("task".into(), ledger);
        Self {
            folder: home.path().join("run"),
            home,
            charter,
            fake: Fake::default(),
            baseline: "time=1",
        }
    }

    /// Another run that shares this one's history.
    pub fn sibling(&self) -> Self {
        let charter = Charter { id: Digest::random(), ..self.charter.clone() };
        let folder = self.home.path().join(charter.id.short());
        Self {
            home: self.home.clone(),
            folder,
            charter,
            fake: Fake::default(),
            baseline: self.baseline,
        }
    }

    /// Opens the run as a new process would.
    pub fn open(&self) -> Run {
        let journal = match self.folder.exists() {
            true => Journal::open(&self.folder, Arc::new(())),
            false => Journal::create(&self.folder, self.charter.clone(), Arc::new(())),
        }
        .unwrap();
        journal
            .baseline(|blobs| {
                Ok(Snapshot::default().with(path(), blobs.put(self.baseline.as_bytes())?))
            })
            .unwrap();
        let part = || Box::new(self.fake.clone());
        let task = Task {
            reader: Box::new(JsonReader),
            policy: part(),
            compiler: part(),
            verifiers: vec![part()],
            sealed: Some(part()),
        };
        Run::new(journal, task, History::open(&self.home.path().join("history")).unwrap())
    }

    pub fn finish(&self, programs: &[&str]) -> Verdict {
        let mut run = self.open();
        run.search(&mut Script::of(programs)).unwrap();
        run.confirm().unwrap()
    }

    pub fn state(&self) -> State {
        Evidence::open(&self.folder).unwrap().state().unwrap()
    }

    pub fn reasons(&self) -> Vec<Option<Reason>> {
        self.state()
            .search
            .attempts
            .iter()
            .map(|attempt| attempt.rejection().map(|r| r.reason))
            .collect()
    }

    pub fn calls(&self, step: &str) -> usize {
        self.fake.calls.borrow().iter().filter(|call| *call == step).count()
    }
}

pub fn path() -> RelPath {
    RelPath::new("program").unwrap()
}

fn text(snapshot: &Snapshot, blobs: &Blobs) -> String {
    String::from_utf8(blobs.read(snapshot.get(&path()).unwrap().content).unwrap()).unwrap()
}

fn time(program: &str) -> f64 {
    program.split(' ').find_map(|word| word.strip_prefix("time=")).unwrap().parse().unwrap()
}

pub fn proposal(parent: Digest, program: &str) -> Proposal {
    let edit = Edit { path: path(), node: "all".into(), hash: String::new(), text: program.into() };
    Proposal { hypothesis: "why".into(), parent, edits: vec![edit] }
}

/// `passing`, `broken` and `final` are failures, `garbage` is no edit, and the rest are programs.
#[derive(Default)]
pub struct Script {
    pub lines: VecDeque<String>,
    pub requests: Vec<Request>,
    pub maximum: Cost,
    pub usage: Cost,
}

impl Script {
    pub fn of(lines: &[&str]) -> Self {
        Self { lines: lines.iter().map(|&line| line.into()).collect(), ..Self::default() }
    }
}

impl Proposer for Script {
    fn name(&self) -> String {
        "script".into()
    }

    fn has_reply(&self, _: usize) -> bool {
        !self.lines.is_empty()
    }

    fn maximum(&self, _: &Request) -> Cost {
        self.maximum.clone()
    }

    fn propose(&mut self, request: &Request, _: usize, work: &Work) -> Result<Generation> {
        self.requests.push(request.clone());
        let line = self.lines.pop_front().unwrap();
        let failure = match line.as_str() {
            "passing" => Failure::Passing(Some(std::time::Duration::ZERO)),
            "broken" => Failure::Broken,
            "final" => Failure::Final,
            "killed" => panic!("the process dies here"),
            _ => {
                work.charge(&self.usage);
                let mut reply = Reply::from(&proposal(request.parent, &line));
                reply.text.truncate(if line == "garbage" { 5 } else { usize::MAX });
                return Ok(Generation::Replied(reply));
            }
        };
        Ok(Generation::Failed(failure, line))
    }
}

impl Fake {
    fn step(&self, name: &str) -> Result<()> {
        self.calls.borrow_mut().push(name.into());
        match self.fails_at.borrow_mut().take_if(|step| *step == name) {
            Some(_) => Err(Error::infrastructure("the machine failed")),
            None => Ok(()),
        }
    }
}

impl EditPolicy for Fake {
    fn contract(&self, snapshot: &Snapshot, blobs: &Blobs) -> Result<Digest> {
        Ok(Digest::of_value(&(self.contract, text(snapshot, blobs).contains("frozen"))))
    }

    fn fingerprint(&self, snapshot: &Snapshot, blobs: &Blobs) -> Result<Digest> {
        Ok(Digest::of(text(snapshot, blobs).trim()))
    }

    fn brief(&self, parent: &Snapshot, _: &Calibration, blobs: &Blobs) -> Result<Brief> {
        Ok(Brief {
            files: vec![SourceView { path: path(), text: text(parent, blobs) }],
            ..Brief::default()
        })
    }

    fn admit(&self, proposal: &Proposal, parent: &Snapshot, blobs: &Blobs) -> Judged<Snapshot> {
        Ok(parent.clone().with(path(), blobs.put(proposal.edits[0].text.as_bytes())?))
    }
}

impl Compiler for Fake {
    fn identity(&self) -> Digest {
        Digest::of(self.toolchain)
    }

    fn maximum(&self, _: &Calibration) -> Result<Cost> {
        Ok(Cost::of("jobs", 3.0))
    }

    fn compile(&mut self, source: &Snapshot, work: &Work) -> Judged<Snapshot> {
        self.step("build")?;
        let program = text(source, work.blobs());
        work.charge(&Cost::of("jobs", if program.contains("overruns") { 4.0 } else { 1.0 }));
        if program.contains("unbuildable") {
            return Err(Reason::Build.because("x".repeat(100_000)).into());
        }
        Ok(source.clone())
    }
}

impl Verifier for Fake {
    fn name(&self) -> &'static str {
        "public"
    }

    fn oracle(&self) -> Digest {
        Digest::of("oracle")
    }

    fn maximum(&self, _: &Calibration) -> Result<Cost> {
        Ok(Cost::default())
    }

    fn calibrate(&mut self, _: &Artifact, _: &Work) -> Judged<Finding> {
        Ok(Finding::default())
    }

    fn verify(&mut self, challenge: &Challenge, work: &Work) -> Judged<Receipt> {
        self.step("verify")?;
        let program = text(challenge.candidate.source(), work.blobs());
        let gain = (time(&text(challenge.parent.source(), work.blobs())) / time(&program)).ln();
        let mut receipt = Receipt::passed(challenge, Verifier::oracle(self));
        receipt.rejection = (gain <= 0.0).then(|| Reason::NoGain.because("no faster"));
        let mut seconds = 1.0;
        match program.split(' ').find_map(|word| word.strip_prefix("receipt=")) {
            Some("artifact") => receipt.artifact = challenge.baseline.digest(),
            Some("nonce") => receipt.nonce = Digest::random(),
            Some("oracle") => receipt.oracle = Digest::random(),
            Some(number) => seconds = number.parse().unwrap(),
            None => {}
        }
        Ok(Receipt {
            measurement: Some(Measurement { gain, seconds, ..Measurement::default() }),
            ..receipt
        })
    }
}

pub fn plan(alpha: f64, pairs: usize) -> SpeedPlan {
    SpeedPlan {
        alpha,
        min_speedup: 1.05,
        metric: Metric::Cpu,
        pairs,
        cases: pairs,
        extra_cases: 0,
        exact: true,
    }
}

pub fn pair(case: usize, baseline: f64, finalist: f64) -> Pair {
    let none = Digest::default();
    let side = |time| Observation {
        artifact: none,
        cpu_seconds: time,
        wall_seconds: time,
        exit_code: Some(0),
        output: none,
    };
    let case = Digest::of(format!("sealed case {case}"));
    Pair {
        sitting: None,
        role: PairKind::Timed,
        nonce: none,
        oracle: none,
        case,
        seed: Some(987_654_321),
        first: Side::Baseline,
        baseline: side(baseline),
        finalist: side(finalist),
        fault: None,
    }
}

impl SealedVerifier for Fake {
    fn oracle(&self) -> Digest {
        Digest::of("oracle")
    }

    fn subjects(&self) -> Vec<Digest> {
        vec![Digest::of("baseline")]
    }

    fn maximum(&self, _: &Calibration) -> Result<(Cost, f64)> {
        Ok((Cost::of("jobs", PAIRS as f64), 0.0))
    }

    fn plan(&self, &Terms { alpha, .. }: &Terms) -> Result<Plan> {
        Ok(Plan::Speed(plan(alpha, PAIRS)))
    }

    fn confirm(self: Box<Self>, trial: &Trial, work: &Work) -> Result<()> {
        let program = text(trial.finalist.source(), work.blobs());
        for index in trial.samples().len()..PAIRS {
            self.step(if index == 7 { "sample 7" } else { "sample" })?;
            work.charge(&Cost::of("jobs", 1.0));
            let mut pair =
                pair(index, 1.0, if program.contains("lucky") { 1.0 } else { time(&program) });
            (pair.nonce, pair.oracle) = (trial.lock.nonce, trial.lock.oracle);
            (pair.baseline.artifact, pair.finalist.artifact) =
                (trial.baseline.digest(), trial.finalist.digest());
            match program
                .split(' ')
                .find_map(|word| word.strip_prefix("sealed="))
                .filter(|_| index == 3)
            {
                Some("wrong") => {
                    work.blobs().put(b"sealed case 3")?;
                    pair.fault = Some(Fault { side: Side::Finalist, reason: Reason::WrongAnswer });
                }
                Some("artifact") => pair.finalist.artifact = trial.baseline.digest(),
                Some("nonce") => pair.nonce = Digest::random(),
                Some("oracle") => pair.oracle = Digest::random(),
                Some("missing") => return Ok(()),
                Some(number) => pair.finalist.cpu_seconds = number.parse().unwrap(),
                None => {}
            }
            trial.record(Sample::Pair(pair))?;
        }
        Ok(())
    }
}
