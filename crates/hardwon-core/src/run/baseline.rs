//! All that comes before the first proposal: qualification, the baseline and calibration.

use std::time::Instant;

use super::Run;
use super::admit::CATALOG_CPU_SECONDS;
use super::confirm::SAVING_CPU_SECONDS;
use crate::{
    Artifact, Calibration, Cost, Digest, Error, ErrorKind, Event, Finding, History, Journal,
    Judged, Phase, Purpose, Reason, Result, Setback, Snapshot, Task, Terms, Work,
};

impl Run {
    /// Makes the run ready for a proposal, and finishes any that an earlier process left open.
    ///
    /// The first time, that builds, tests and measures the baseline, and checks that the work
    /// fits the budget. Calling it again costs nothing.
    pub fn prepare(&mut self) -> Result<()> {
        let phase = self.journal.state().phase;
        if phase == Phase::Preparing {
            let prepared = self.qualify().and_then(|()| self.calibrate());
            if let Err(
                error @ Error {
                    kind: ErrorKind::Input | ErrorKind::Baseline | ErrorKind::Budget,
                    ..
                },
            ) = &prepared
            {
                self.journal.append(Event::Abandoned { cause: error.message.clone() })?;
            }
            return prepared;
        }
        self.expect_phase(&[Phase::Searching])?;
        let open = self.journal.state().search.open.clone();
        open.into_iter().try_for_each(|attempt| self.decide(attempt))
    }

    pub(super) fn expect_phase(&self, phases: &[Phase]) -> Result<()> {
        self.journal.check_not_halted()?;
        match self.journal.state().phase {
            phase if phases.contains(&phase) => Ok(()),
            Phase::Confirming => Err(Error::input(
                "the finalist is frozen, so this run takes no more proposals",
                "Finish it with `hardwon confirm`, or start a new run with --new.",
            )),
            phase => Err(Error::input(
                format!("the run is {phase}, and can't go on"),
                "Start a new run.",
            )),
        }
    }

    /// Needed once in each process, before anything is built or run.
    pub(super) fn qualify(&mut self) -> Result<()> {
        if self.qualified {
            return Ok(());
        }
        if self.journal.state().baseline_artifact.is_some() {
            self.refuse_changed_parts()?;
        }
        let Self { journal, task: Task { compiler, .. }, .. } = self;
        let maximum = compiler.qualification_maximum();
        let runtime =
            journal.spend(Purpose::SetUp, "the sandbox's qualification", maximum, |work| {
                compiler.qualify(work)
            })?;
        journal.append(Event::Qualified { runtime })?;
        self.qualified = true;
        Ok(())
    }

    /// Fills the build cache again if it is gone, so that no candidate pays for a cold build.
    pub(super) fn warm_up(&mut self) -> Result<()> {
        self.qualify()?;
        if !self.task.compiler.is_cold()? {
            return Ok(());
        }
        let baseline = self.baseline_artifact()?;
        let Self { journal, task, .. } = self;
        let maximum = task.compiler.maximum(&Calibration::default())?;
        on_baseline(journal, Calibration::BUILD, &maximum, |work| {
            task.compiler.compile(baseline.source(), work)
        })?;
        for verifier in task.verifiers.iter_mut().filter(|verifier| verifier.warms_cache()) {
            let (stage, maximum) = (verifier.name(), verifier.maximum(&Calibration::default())?);
            on_baseline(journal, stage, &maximum, |work| verifier.calibrate(&baseline, work))?;
        }
        Ok(())
    }

    fn refuse_changed_parts(&self) -> Result<()> {
        let baseline = self.baseline_artifact()?;
        let contract = self.task.policy.contract(baseline.source(), self.journal.blobs())?;
        if (self.task.compiler.identity(), contract) != (baseline.toolchain(), baseline.contract())
        {
            let message = "the toolchain or the contract has changed since the baseline was built";
            return Err(Error::input(message, "Restore it, or start a new run with --new."));
        }
        Ok(())
    }

    fn calibrate(&mut self) -> Result<()> {
        let Self { journal, task, .. } = self;
        let blobs = journal.blobs();
        let baseline = journal.state().search.baseline;
        let source: Snapshot = blobs.value(baseline)?;
        let (contract, fingerprint) = journal.spend(
            Purpose::Catalog,
            "the catalog",
            Cost::cpu(CATALOG_CPU_SECONDS),
            |work| {
                work.metered(|| {
                    Ok::<_, Error>((
                        task.policy.contract(&source, blobs)?,
                        task.policy.fingerprint(&source, blobs)?,
                    ))
                })
            },
        )?;

        let maximum = task.compiler.maximum(&Calibration::default())?;
        let (outputs, usage) = on_baseline(journal, Calibration::BUILD, &maximum, |work| {
            task.compiler.compile(&source, work)
        })?;
        let finding = Finding { summary: format!("builds in {:.1} s", usage.seconds), ..usage };
        journal.append(Event::Calibrated { stage: Calibration::BUILD.into(), finding })?;
        let artifact = Artifact::store(blobs, source, outputs, task.compiler.identity(), contract)?;

        for verifier in &mut task.verifiers {
            let (stage, maximum) = (verifier.name(), verifier.maximum(&Calibration::default())?);
            let (finding, usage) =
                on_baseline(journal, stage, &maximum, |work| verifier.calibrate(&artifact, work))?;
            let finding = Finding { cost: usage.cost, seconds: usage.seconds, ..finding };
            journal.append(Event::Calibrated { stage: stage.into(), finding })?;
        }

        let (held_back, held_seconds) = self.confirmation_room()?;
        let needed = self.evaluation_maximum()? + &held_back;
        self.journal.check_room(Purpose::Verify, "one candidate with its confirmation", &needed)?;
        self.journal.append(Event::Ready {
            artifact: artifact.digest(),
            fingerprint,
            held_back,
            held_seconds,
        })
    }

    /// Also tries the plan, so that one which can't reach its level is refused before any proposal.
    fn confirmation_room(&self) -> Result<(Cost, f64)> {
        let closing = self.task.compiler.qualification_maximum() + &Cost::cpu(SAVING_CPU_SECONDS);
        let Some(sealed) = &self.task.sealed else {
            return Ok((closing, 0.0));
        };
        let state = self.journal.state();
        let replications = state.charter.replications;
        let (step, _) = self.history.next_step(
            state.charter.task_digest(),
            &sealed.subjects(),
            replications,
        )?;
        let (calibration, alpha) = (&state.calibration, History::alpha(step, replications));
        sealed.plan(&Terms {
            calibration,
            alpha,
            secret: Digest::default(),
            private_cases: 0,
            public_gain: 0.0,
            has_first_shot: true,
        })?;
        let (cost, seconds) = sealed.maximum(&state.calibration)?;
        let left =
            state.charter.wall_seconds.map(|limit| limit - (state.updated_at - state.opened_at));
        if let Some(left) = left.filter(|&left| left < seconds) {
            let message = format!(
                "the confirmation takes about {seconds:.0} s, and {:.0} s of the elapsed limit are left",
                left.max(0.0)
            );
            return Err(
                Error::new(ErrorKind::Budget, message).remedy("Raise wall_minutes under [budget].")
            );
        }
        Ok((cost + &closing, seconds))
    }

    /// The largest reservation that any step of an evaluation makes, in each unit.
    pub(super) fn evaluation_maximum(&self) -> Result<Cost> {
        let calibration = &self.journal.state().calibration;
        let mut largest = self.task.compiler.maximum(calibration)?;
        for verifier in &self.task.verifiers {
            let maximum = verifier.maximum(calibration)?;
            let growth: Cost = maximum
                .iter()
                .map(|(unit, most)| (unit, (most - largest.amount(unit)).max(0.0)))
                .collect();
            largest += &growth;
        }
        Ok(largest)
    }
}

/// Nobody knows yet what the baseline costs, so its steps get what is left, up to `maximum`.
fn on_baseline<T>(
    journal: &Journal,
    stage: &str,
    maximum: &Cost,
    step: impl FnOnce(&Work) -> Judged<T>,
) -> Result<(T, Finding)> {
    let (label, maximum) =
        (format!("the baseline's {stage}"), journal.capped(Purpose::Baseline, maximum));
    let measured = journal.spend(Purpose::Baseline, &label, maximum, |work| {
        let began = Instant::now();
        let result = step(work)?;
        Ok((
            result,
            Finding {
                cost: work.measured(),
                seconds: began.elapsed().as_secs_f64(),
                ..Finding::default()
            },
        ))
    });
    measured.map_err(|setback| match setback {
        Setback::Failed(error) => error,
        Setback::Rejected(rejection) => {
            let input = rejection.input.map_or(String::new(), |input| format!("\nIts input: {}", crate::clip(&input, 300)));
            let remedy = match rejection.reason {
                Reason::Limit => "Raise that limit under [sandbox], or make the work smaller.",
                _ => "Mend the project or the task; `hardwon check` tries again. Jobs have no network, and see only the project and the toolchain.",
            };
            Error::new(ErrorKind::Baseline, format!("the baseline doesn't pass: {}{input}", rejection.detail)).remedy(remedy)
        }
    })
}
