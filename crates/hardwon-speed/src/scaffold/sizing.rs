//! Tries the generated driver in the sandbox, to find how large its cases should be.

use std::io::Write;
use std::sync::Arc;

use hardwon_core::{Compiler, Judged, Reason, Result, Snapshot, Work};
use hardwon_jobs::{failure, last_words};
use hardwon_sandbox::Limits;

use crate::bout::Player;
use crate::build::{Builder, with_remedy};
use crate::{Lab, Mode};

const TRIAL_CALLS: u64 = 8;
/// Long enough that reading a call's arguments is a small part of it.
const CALL_SECONDS: f64 = 0.0002;
const CASE_SECONDS: f64 = 0.015;
const MAX_CASE_BYTES: f64 = 1e6;
const TRIAL_SECONDS: f64 = 3.0;

/// How large the generator makes a case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    /// About the longest list or string, and the largest integer.
    pub length: u64,
    /// The calls in one case.
    pub calls: u64,
}

impl Size {
    /// Whether `generator` still has the size that it was written with.
    pub fn is_unset_in(generator: &str) -> bool {
        generator.contains("SIZE = 100 ") && generator.contains("CALLS = 100\n")
    }

    /// The text of a new generator, set to this size.
    pub fn set_in(self, generator: &str) -> String {
        generator.replacen("SIZE = 100 ", &format!("SIZE = {} ", self.length), 1).replacen(
            "CALLS = 100\n",
            &format!("CALLS = {}\n", self.calls),
            1,
        )
    }
}

impl Lab {
    /// Builds `baseline`, and grows its generator's cases until they take a time that measures well.
    pub fn choose_size(
        self: &Arc<Self>,
        baseline: &Snapshot,
        longest: u64,
        work: &Work,
    ) -> Judged<Size> {
        self.runner.qualify(work)?;
        Builder(self.clone()).compile(baseline, work)?;
        let mut size = Size { length: 4, calls: TRIAL_CALLS };
        let (fixed, mut bytes) = self.time_case(size, work)?;
        let mut seconds = fixed;
        // Work can be exponential in a small number, so those grow slowly.
        while size.length < longest
            && seconds - fixed < (CALL_SECONDS * TRIAL_CALLS as f64).max(fixed / 2.0)
        {
            let larger = Size {
                length: (size.length * if size.length < 50 { 5 } else { 8 } / 4).min(longest),
                ..size
            };
            work.progress("sizing the cases", 0, 0);
            let Some(timed) = passed(self.time_case(larger, work))? else {
                // Another seed would come closer to whatever it ran into.
                size.length = size.length.div_ceil(2);
                (seconds, bytes) = self.time_case(size, work)?;
                break;
            };
            (size, (seconds, bytes)) = (larger, timed);
        }
        let wanted = CASE_SECONDS.max(4.0 * fixed);
        for _ in 0..6 {
            let growth =
                (wanted / (seconds - fixed).max(wanted / 10.0)).min(MAX_CASE_BYTES / bytes);
            let larger = Size { calls: (size.calls as f64 * growth) as u64, ..size };
            let Some(timed) = passed(self.time_case(larger, work))?
                .filter(|timed| growth > 1.2 && timed.1 > 1.1 * bytes)
            else {
                break;
            };
            (size, (seconds, bytes)) = (larger, timed);
        }
        Ok(size)
    }

    /// The least time of a few runs, and the bytes of the case.
    fn time_case(&self, size: Size, work: &Work) -> Judged<(f64, f64)> {
        let (commands, root) = (&self.project.commands, self.bench().root());
        let limits = Limits { wall_seconds: TRIAL_SECONDS, ..self.run_limits() };
        let checked = |what, receipt| match failure(what, &receipt, &limits, Reason::Crash)? {
            Some(failed) => Err(with_remedy(failed.reason.because(format!(
                "{}\n{}",
                failed.detail,
                last_words(&receipt, 1500)?
            )))),
            None => Judged::Ok(receipt),
        };
        let mut job = self.job(
            commands.generate.as_ref().expect("a harness has a generator"),
            &[("{seed}", "1".into())],
            &root,
            limits,
        );
        job.command.extend([size.length, size.calls].map(|number| number.to_string()));
        let generated = checked("the generator", self.runner.run(job, work)?)?.stdout;
        let mut case = tempfile::NamedTempFile::new_in(self.runner.workspace().folder("private")?)?;
        case.write_all(generated.head(u64::MAX)?.as_bytes())?;

        let here = self.runner.here();
        let (mut player, mut least) =
            (Player::of(self, &here, self.job(&commands.run, &[], &root, limits)), f64::INFINITY);
        for _ in 0..if self.project.settings.mode == Mode::Resident { 5 } else { 2 } {
            least = least
                .min(checked("the driver", player.answer(case.path(), work)?)?.usage.cpu_seconds);
        }
        Ok((least, generated.len() as f64))
    }
}

/// Nothing, if the size was too much for the program.
fn passed<T>(tried: Judged<T>) -> Result<Option<T>> {
    match tried {
        Ok(result) => Ok(Some(result)),
        Err(hardwon_core::Setback::Failed(error)) => Err(error),
        Err(_) => Ok(None),
    }
}
