//! Shows, with planted code, that the workload runs the snapshot's own source and that every
//! edited body runs somewhere.

use std::collections::BTreeSet;
use std::fs;
use std::sync::Arc;

use hardwon_core::{
    Artifact, Calibration, Challenge, Cost, Digest, Error, ErrorKind, Finding, Judged, Reason,
    Receipt, RelPath, Result, Snapshot, Verifier, Work,
};
use hardwon_jobs::{Runner, last_words};
use hardwon_sandbox::{self as sandbox, Ending, remove_tree};
use hardwon_source::{Body, FileBody, Scope, Tripwire};
use serde::{Deserialize, Serialize};

use super::Workload;
use super::workload::PAIRS_PER_LOOK;
use crate::Lab;
use crate::bout::Player;

const STAGE: &str = "reach";
/// The public cases that calibration traces. Planted code can be much slower.
const TRACED_CASES: usize = 4;

/// The baseline's bodies that public cases run.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Reached(BTreeSet<(RelPath, String)>);

impl Reached {
    pub fn read(calibration: &Calibration) -> Result<Self> {
        calibration.notes(STAGE)
    }

    pub fn includes(&self, path: &RelPath, body: &Body) -> bool {
        self.0.contains(&(path.clone(), body.name.clone()))
    }
}

pub(crate) struct Reach(pub Arc<Lab>);

impl Verifier for Reach {
    fn name(&self) -> &'static str {
        STAGE
    }

    fn oracle(&self) -> Digest {
        self.0.project.oracle
    }

    fn maximum(&self, calibration: &Calibration) -> Result<Cost> {
        let lab = &*self.0;
        let on_bench = Runner::maximum_seconds(&lab.build_limits(Some(calibration)))
            + Runner::maximum_seconds(&lab.test_limits(calibration));
        let cases = Workload::read(calibration).map_or(0.0, |workload| {
            4.0 * PAIRS_PER_LOOK as f64 * workload.round_cpu_seconds + workload.edge_cpu_seconds
        });
        Ok(Cost::cpu(on_bench + cases + Runner::maximum_seconds(&lab.run_limits())))
    }

    fn calibrate(&mut self, baseline: &Artifact, work: &Work) -> Judged<Finding> {
        let (lab, workload) = (&*self.0, Workload::read(work.calibration())?);
        let all = lab.surface.bodies(baseline.source(), work.blobs())?;
        let (markable, constant): (Vec<_>, Vec<_>) =
            all.iter().cloned().partition(FileBody::can_leave_mark);
        let planted = Planted::build(lab, baseline.source(), &markable, work)?;
        let mut live_case = None;
        for (index, &case) in workload.cases.iter().take(PAIRS_PER_LOOK).enumerate() {
            let (before, receipt) = (planted.marks()?.len(), planted.run(case)?);
            live_case = live_case.or((planted.marks()?.len() > before).then_some((case, receipt)));
            if live_case.is_some() && index + 1 >= TRACED_CASES {
                break;
            }
        }
        let reached = Reached(
            planted
                .marks()?
                .iter()
                .map(|&id| &markable[id])
                .map(|found| (found.path.clone(), found.body.name.clone()))
                .collect(),
        );

        let is_noticed = match live_case {
            Some((case, normal)) => {
                fs::write(planted.tripwire.switch(), "")?;
                let failed = planted.run(case)?;
                failed.ending != normal.ending
                    || Digest::of_reader(failed.stdout.reader()?)?
                        != Digest::of_reader(normal.stdout.reader()?)?
            }
            None => {
                !constant.is_empty()
                    && Planted::is_tripped(
                        lab,
                        baseline.source(),
                        &constant,
                        &workload.cases[..1],
                        work,
                    )?
            }
        };
        if !is_noticed {
            let message = "a failure planted in the editable code changed nothing, so `run` doesn't run the snapshot's copy of it or hides its failure";
            let remedy = "Make `run` start what `build` makes from the files in `edit`, by a relative path, and print its answer.";
            return Err(Error::new(ErrorKind::Baseline, message).remedy(remedy).into());
        }
        let mut finding = Finding::new(
            format!(
                "runs {} of its {} editable functions on those cases",
                reached.0.len(),
                all.len()
            ),
            &reached,
        );
        let in_focus: Vec<&FileBody> =
            all.iter().filter(|found| lab.surface.is_in_focus(&found.body)).collect();
        if !in_focus.is_empty()
            && !in_focus
                .iter()
                .any(|found| !found.can_leave_mark() || reached.includes(&found.path, &found.body))
        {
            let message = format!("the public cases never run {}, which is the focus", in_focus[0]);
            return Err(Error::new(ErrorKind::Baseline, message)
                .remedy("Give it cases that do, or change `focus`.")
                .into());
        }
        if lab.project.commands.test.is_empty() {
            finding
                .warnings
                .push("The task has no `test`, so only the cases check what an edit does.".into());
        }
        Ok(finding)
    }

    fn verify(&mut self, challenge: &Challenge, work: &Work) -> Judged<Receipt> {
        let (lab, blobs) = (&*self.0, work.blobs());
        let (baseline, source) = (challenge.baseline.source(), challenge.candidate.source());
        work.charge(&Cost::cpu(0.0));
        // Last of all, so that a proposer hears first what such code did in the sandbox.
        lab.surface.check_side_effects(baseline, source, blobs)?;
        let (edited, reached) =
            (lab.surface.edited(baseline, source, blobs)?, Reached::read(work.calibration())?);
        // Up to its first call, a program with one edited body runs just as the baseline does.
        if lab.project.settings.scope == Scope::Bodies
            && matches!(&edited[..], [only] if reached.includes(&only.path, &only.body))
        {
            return Ok(Receipt::passed(challenge, self.oracle()));
        }

        let workload = Workload::read(work.calibration())?;
        let cases = [workload.cases, workload.edge].concat();
        let unreached = |body: &FileBody| {
            Reason::Unreached
                .because(format!("no public case or test runs {body}, so its edit is unchecked"))
        };
        let (markable, constant): (Vec<_>, Vec<_>) =
            edited.into_iter().partition(FileBody::can_leave_mark);
        if !markable.is_empty() {
            let planted = Planted::build(lab, source, &markable, work)?;
            planted.exercise(&cases, |_| Ok(planted.marks()?.len() == markable.len()))?;
            let marks = planted.marks()?;
            if let Some((_, body)) = markable.iter().enumerate().find(|(id, _)| !marks.contains(id))
            {
                return Err(unreached(body).into());
            }
        }
        for body in constant.chunks(1) {
            if !Planted::is_tripped(lab, source, body, &cases, work)? {
                return Err(unreached(&body[0]).into());
            }
        }
        Ok(Receipt::passed(challenge, self.oracle()))
    }
}

/// A build with tripwires in it. It is run from the bench, and never timed or kept.
struct Planted<'a> {
    lab: &'a Lab,
    work: &'a Work<'a>,
    bodies: &'a [FileBody],
    source: Snapshot,
    tripwire: Tripwire,
    built: sandbox::Receipt,
}

impl<'a> Planted<'a> {
    fn try_build(
        lab: &'a Lab,
        source: &Snapshot,
        bodies: &'a [FileBody],
        work: &'a Work,
    ) -> Result<Self> {
        remove_tree(&lab.runner.workspace().path().join("marks"))?;
        let tripwire = Tripwire { folder: lab.runner.workspace().folder("marks")? };
        lab.runner.sandbox().hand_over(&tripwire.folder)?;
        let source = lab.surface.plant(source, bodies, &tripwire, work.blobs())?;
        let built = lab.build(&source, lab.build_limits(Some(work.calibration())), work)?;
        Ok(Self { lab, work, bodies, source, tripwire, built })
    }

    fn build(
        lab: &'a Lab,
        source: &Snapshot,
        bodies: &'a [FileBody],
        work: &'a Work,
    ) -> Judged<Self> {
        let planted = Self::try_build(lab, source, bodies, work)?;
        if planted.built.ending.is_success() {
            return Ok(planted);
        }
        let rejection = Reason::Unreached.because(format!("the build {}", planted.built.ending));
        let cause = lab.with_compiler_errors(rejection, &planted.built)?.detail;
        Err(Reason::Unreached
            .because(format!(
                "it doesn't build with a tripwire in each body, so what runs can't be told: {cause}"
            ))
            .into())
    }

    /// For bodies that fail when entered, which may happen in the compiler already.
    fn is_tripped(
        lab: &'a Lab,
        source: &Snapshot,
        bodies: &'a [FileBody],
        cases: &[Digest],
        work: &'a Work,
    ) -> Result<bool> {
        let says_so = |receipt: &sandbox::Receipt| {
            let words = last_words(receipt, 1 << 18)? + &receipt.stdout.tail(1 << 18)?;
            // A compiler's warning quotes the planted line, and that is no failure.
            Ok(!receipt.ending.is_success()
                && words
                    .lines()
                    .any(|line| line.contains(Tripwire::MESSAGE) && !line.contains("panic!(")))
        };
        let planted = Self::try_build(lab, source, bodies, work)?;
        if planted.built.ending.is_success() {
            planted.exercise(cases, says_so)
        } else {
            says_so(&planted.built)
        }
    }

    /// Runs the cases and then the tests, until `is_done` says so.
    fn exercise(
        &self,
        cases: &[Digest],
        is_done: impl Fn(&sandbox::Receipt) -> Result<bool>,
    ) -> Result<bool> {
        for &case in cases {
            let receipt = self.run(case)?;
            if is_done(&receipt)? {
                return Ok(true);
            } else if matches!(receipt.ending, Ending::Exceeded(_)) {
                break;
            }
        }
        let limits = self.lab.test_limits(self.work.calibration());
        let tested =
            self.lab.test(&self.source, limits, Some(self.tripwire.folder.clone()), self.work)?;
        tested.map_or(Ok(false), |receipt| is_done(&receipt))
    }

    fn run(&self, case: Digest) -> Result<sandbox::Receipt> {
        let lab = self.lab;
        let mut job =
            lab.job(&lab.project.commands.run, &[], &lab.bench().root(), lab.run_limits());
        job.write.push(self.tripwire.folder.clone());
        job.limits.scratch_bytes += 4096 * self.bodies.len() as u64;
        Player::of(lab, &lab.runner.here(), job).answer(&self.work.blobs().path(case), self.work)
    }

    /// The places in `bodies` of those that have run. Most of a large project's never do.
    fn marks(&self) -> Result<BTreeSet<usize>> {
        let mut ids = BTreeSet::new();
        for file in fs::read_dir(&self.tripwire.folder)? {
            let path = file?.path();
            let id = path.file_name().and_then(|name| name.to_str()?.parse().ok());
            ids.extend(id.filter(|&id| id < self.bodies.len() && path == self.tripwire.mark(id)));
        }
        Ok(ids)
    }
}
