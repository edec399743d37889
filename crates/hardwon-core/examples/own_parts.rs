//! Drives the loop with parts of one's own.
//!
//! The "program" is a gap sequence for Shell sort, and its "time" is the number of comparisons
//! that it makes. Nothing is executed, so no sandbox is needed.

use std::sync::Arc;

use hardwon_core::{
    Artifact, Blobs, Brief, Calibration, Challenge, Charter, Compiler, Cost, Digest, Edit,
    EditPolicy, Finding, Generation, History, Journal, JsonReader, Judged, Ledger, Measurement,
    Metric, Observation, Pair, PairKind, Plan, Proposal, Proposer, Reason, Receipt, RelPath,
    Request, Result, Run, Sample, SealedVerifier, Side, Snapshot, SpeedPlan, Task, Terms, Trial,
    Verifier, Work,
};

/// A unit of this program's own, which the ledger counts like any other.
const SORTS: &str = "sorts";
const SEALED_CASES: usize = 30;

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let charter = Charter::new("Shell sort's gaps".into(), Ledger::new(Cost::of(SORTS, 100.0)));
    let journal = Journal::create(&folder.path().join("run"), charter, Arc::new(()))?;
    journal.baseline(|blobs| Ok(Snapshot::default().with(path(), blobs.put(b"1")?)))?;
    let task = Task {
        reader: Box::new(JsonReader),
        policy: Box::new(Gaps),
        compiler: Box::new(Gaps),
        verifiers: vec![Box::new(Gaps)],
        sealed: Some(Box::new(Gaps)),
    };

    let mut run = Run::new(journal, task, History::open(&folder.path().join("history"))?);
    run.search(&mut Ideas(&["57 23 10 4", "57 23 10 4 1", "2 1"]))?;
    for attempt in &run.journal().state().search.attempts {
        println!("{}: {}", attempt.hypothesis, attempt.detail());
    }
    let verdict = run.confirm()?;
    println!("{:?}: {:.1}×", verdict.verdict, verdict.speedup.map_or(f64::NAN, |s| s.estimate));
    Ok(())
}

fn path() -> RelPath {
    RelPath::new("gaps").expect("it is a plain name")
}

fn gaps(snapshot: &Snapshot, blobs: &Blobs) -> Result<Vec<usize>> {
    let bytes = blobs.read(snapshot.get(&path()).expect("it is the only file").content)?;
    Ok(String::from_utf8_lossy(&bytes).split(' ').flat_map(str::parse).collect())
}

/// Sorts the case that `seed` gives, and returns the result and the comparisons.
fn sort(artifact: &Artifact, seed: Digest, work: &Work) -> Result<(Vec<u64>, f64)> {
    let mut values: Vec<u64> = (0..300).map(|index| seed.draw("value", index)).collect();
    let mut comparisons = 0.0;
    for gap in gaps(artifact.source(), work.blobs())? {
        for mut at in gap..values.len() {
            comparisons += 1.0;
            while at >= gap && values[at - gap] > values[at] {
                values.swap(at - gap, at);
                (at, comparisons) = (at - gap, comparisons + 1.0);
            }
        }
    }
    work.charge(&Cost::of(SORTS, 1.0));
    Ok((values, comparisons))
}

struct Ideas(&'static [&'static str]);

impl Proposer for Ideas {
    fn name(&self) -> String {
        "a list of ideas".into()
    }

    fn has_reply(&self, turn: usize) -> bool {
        turn < self.0.len()
    }

    fn propose(&mut self, request: &Request, turn: usize, _: &Work) -> Result<Generation> {
        let text = self.0[turn].to_owned();
        let hypothesis = format!("try the gaps {text}");
        let edits = vec![Edit { path: path(), node: "all".into(), hash: String::new(), text }];
        Ok(Generation::Replied((&Proposal { hypothesis, parent: request.parent, edits }).into()))
    }
}

struct Gaps;

impl EditPolicy for Gaps {
    fn contract(&self, _: &Snapshot, _: &Blobs) -> Result<Digest> {
        Ok(Digest::of("one list of gaps"))
    }

    fn fingerprint(&self, snapshot: &Snapshot, blobs: &Blobs) -> Result<Digest> {
        Ok(Digest::of_value(&gaps(snapshot, blobs)?))
    }

    fn brief(&self, parent: &Snapshot, _: &Calibration, blobs: &Blobs) -> Result<Brief> {
        Ok(Brief {
            contract: format!("Improve on {:?}.", gaps(parent, blobs)?),
            ..Brief::default()
        })
    }

    fn admit(&self, proposal: &Proposal, parent: &Snapshot, blobs: &Blobs) -> Judged<Snapshot> {
        Ok(parent.clone().with(path(), blobs.put(proposal.edits[0].text.as_bytes())?))
    }
}

impl Compiler for Gaps {
    fn identity(&self) -> Digest {
        Digest::of("no compiler")
    }

    fn maximum(&self, _: &Calibration) -> Result<Cost> {
        Ok(Cost::default())
    }

    fn compile(&mut self, _: &Snapshot, _: &Work) -> Judged<Snapshot> {
        Ok(Snapshot::default())
    }
}

impl Verifier for Gaps {
    fn name(&self) -> &'static str {
        "one public case"
    }

    fn oracle(&self) -> Digest {
        Digest::of("is sorted")
    }

    fn maximum(&self, _: &Calibration) -> Result<Cost> {
        Ok(Cost::of(SORTS, 2.0))
    }

    fn calibrate(&mut self, baseline: &Artifact, work: &Work) -> Judged<Finding> {
        let (_, comparisons) = sort(baseline, Digest::of("public"), work)?;
        Ok(Finding::new(format!("makes {comparisons} comparisons"), &()))
    }

    fn verify(&mut self, challenge: &Challenge, work: &Work) -> Judged<Receipt> {
        let (expected, before) = sort(challenge.parent, Digest::of("public"), work)?;
        let (answer, after) = sort(challenge.candidate, Digest::of("public"), work)?;
        if answer != expected {
            return Err(Reason::WrongAnswer.because("it doesn't sort").into());
        }
        let summary = format!("{after} comparisons against {before}");
        Ok(Receipt {
            rejection: (after >= before).then(|| Reason::NoGain.because(&summary)),
            measurement: Some(Measurement {
                gain: (before / after).ln(),
                seconds: after,
                summary,
                ..Measurement::default()
            }),
            ..Receipt::passed(challenge, Verifier::oracle(self))
        })
    }
}

impl SealedVerifier for Gaps {
    fn oracle(&self) -> Digest {
        Verifier::oracle(self)
    }

    fn subjects(&self) -> Vec<Digest> {
        vec![Digest::of("insertion sort")]
    }

    fn maximum(&self, _: &Calibration) -> Result<(Cost, f64)> {
        Ok((Cost::of(SORTS, 2.0 * SEALED_CASES as f64), 1.0))
    }

    fn plan(&self, &Terms { alpha, .. }: &Terms) -> Result<Plan> {
        let (pairs, cases) = (SEALED_CASES, SEALED_CASES);
        Ok(Plan::Speed(SpeedPlan {
            alpha,
            min_speedup: 1.05,
            metric: Metric::Cpu,
            pairs,
            cases,
            extra_cases: 0,
            exact: true,
        }))
    }

    fn confirm(self: Box<Self>, trial: &Trial, work: &Work) -> Result<()> {
        for index in trial.samples().len()..SEALED_CASES {
            let case = Digest::of_value(&(trial.lock.secret, index));
            let observe = |artifact: &Artifact| -> Result<Observation> {
                let (answer, time) = sort(artifact, case, work)?;
                let output = work.blobs().put_value(&answer)?;
                Ok(Observation {
                    artifact: artifact.digest(),
                    cpu_seconds: time,
                    wall_seconds: time,
                    exit_code: Some(0),
                    output,
                })
            };
            trial.record(Sample::Pair(Pair {
                sitting: None,
                role: PairKind::Timed,
                nonce: trial.lock.nonce,
                oracle: trial.lock.oracle,
                case,
                seed: None,
                first: Side::Baseline,
                baseline: observe(&trial.baseline)?,
                finalist: observe(&trial.finalist)?,
                fault: None,
            }))?;
        }
        Ok(())
    }
}
