//! Decides whether an answer is right.

use std::fs::File;
use std::io::Read;
use std::sync::LazyLock;

use hardwon_core::{
    Digest, Fault, Observation, Pair, PairKind, Reason, Rejection, Result, Side, clip,
};
use hardwon_jobs::{CaseFile, Diagnostics, Post, failure, last_words, without_excerpts};
use hardwon_sandbox::{Ending, Receipt};
use regex_lite::Regex;

use super::numbers::{Tolerance, count_non_finite};
use super::{Bout, Player, Round};
use crate::trees::Tree;

/// What an edit or another run moves in an error: a Rust panic's thread and place, the frames of
/// a Python or .NET trace, and the place of a C assertion.
static ERROR_PLACES: LazyLock<Regex> = LazyLock::new(|| {
    let places = [
        r"( \(\d+\))?( panicked at \S+| has overflowed)",
        r#"(?m:^  File ".*\n(^    .*\n)*|^  \[Previous line.*\n|^   (at|---) .*\n)"#,
        r"\.(c|cc|cpp|cxx|h|hpp):\d+:",
    ];
    Regex::new(&places.join("|")).expect("valid")
});

struct Answer {
    /// The folder that it ran in, with a closing slash.
    root: String,
    receipt: Receipt,
    observation: Observation,
}

impl Bout<'_> {
    /// The receipts are the holder's and the challenger's, whose players had this post and variation.
    pub(super) fn judge(
        &self,
        role: PairKind,
        case: &CaseFile,
        first: Side,
        [held, challenged]: [Receipt; 2],
        seating: (&Post, Digest),
    ) -> Result<Round> {
        let (expected, given) =
            (self.keep(self.holder, held)?, self.keep(self.challenger, challenged)?);
        let mut fault = match role {
            PairKind::Extra => self.compare_endings(&expected, &given)?,
            _ => self.find_failure(case, &expected, &given)?,
        };
        if fault.is_none() {
            fault = self.compare(case, &expected, &given, seating)?;
        }
        let pair = Pair {
            role,
            nonce: self.nonce,
            oracle: self.lab.project.oracle,
            case: case.digest,
            seed: case.seed,
            sitting: None,
            first,
            baseline: expected.observation,
            finalist: given.observation,
            fault: fault
                .as_ref()
                .map(|(side, rejection)| Fault { side: *side, reason: rejection.reason }),
        };
        Ok(Round { pair, complaint: fault.map(|(_, rejection)| rejection) })
    }

    fn keep(&self, tree: &Tree, receipt: Receipt) -> Result<Answer> {
        // Of a flood, the start is evidence enough.
        let length = if matches!(receipt.ending, Ending::Exceeded(_)) { 1 << 16 } else { u64::MAX };
        let observation = Observation {
            artifact: tree.artifact,
            cpu_seconds: receipt.usage.cpu_seconds.max(1e-6),
            wall_seconds: receipt.usage.wall_seconds.max(1e-6),
            exit_code: if let Ending::Exited(code) = receipt.ending { Some(code) } else { None },
            output: self.work.blobs().put_reader(receipt.stdout.reader()?.take(length))?,
        };
        Ok(Answer { root: format!("{}/", tree.root.display()), receipt, observation })
    }

    fn find_failure(
        &self,
        case: &CaseFile,
        expected: &Answer,
        given: &Answer,
    ) -> Result<Option<(Side, Rejection)>> {
        for (side, answer) in [(Side::Baseline, expected), (Side::Finalist, given)] {
            if let Some(rejection) = self.crash(answer)? {
                return Ok(Some((side, rejection)));
            }
        }
        Ok(self.ask_checker(case, expected, expected)?.map(|rejection| (Side::Baseline, rejection)))
    }

    /// On an edge case the baseline may fail, and the candidate must then fail alike.
    fn compare_endings(
        &self,
        expected: &Answer,
        given: &Answer,
    ) -> Result<Option<(Side, Rejection)>> {
        for (side, answer) in [(Side::Baseline, expected), (Side::Finalist, given)] {
            if matches!(answer.receipt.ending, Ending::Exceeded(_) | Ending::NotStarted(_)) {
                return Ok(self.crash(answer)?.map(|rejection| (side, rejection)));
            }
        }
        let ending = |answer: &Answer| -> Result<String> {
            let error = if answer.receipt.ending.is_success() {
                String::new()
            } else {
                answer.receipt.stderr.head(1 << 16)?.replace(&answer.root, "")
            };
            Ok(format!(
                "{}\n{}",
                answer.receipt.ending,
                ERROR_PLACES.replace_all(&error, "").trim()
            ))
        };
        let (wanted, got) = (ending(expected)?, ending(given)?);
        if wanted != got {
            let [wanted, got] = [wanted, got].map(|ending| {
                clip(
                    if self.may_quote() {
                        &ending
                    } else {
                        ending.lines().next().unwrap_or_default()
                    },
                    400,
                )
            });
            let detail = format!(
                "on an edge case the program {}; the baseline {}",
                got.trim(),
                wanted.trim()
            );
            return Ok(Some((Side::Finalist, Reason::WrongAnswer.because(detail))));
        }
        Ok(None)
    }

    fn compare(
        &self,
        case: &CaseFile,
        expected: &Answer,
        given: &Answer,
        (post, variation): (&Post, Digest),
    ) -> Result<Option<(Side, Rejection)>> {
        if expected.observation.output == given.observation.output {
            return Ok(None);
        }
        let (project, blobs) = (&self.lab.project, self.work.blobs());
        let (wanted, got) =
            (blobs.read(expected.observation.output)?, blobs.read(given.observation.output)?);
        if project.commands.check.is_some() && expected.receipt.ending.is_success() {
            // Most checkers refuse what is too far off, and NaN is never too far from anything.
            let rejection = match count_non_finite(&got) > count_non_finite(&wanted) {
                true => Some(
                    Reason::WrongAnswer
                        .because("its answer has a NaN or an infinity that the baseline's hasn't"),
                ),
                false => self.ask_checker(case, expected, given)?,
            };
            return Ok(rejection.map(|rejection| (Side::Finalist, rejection)));
        }
        let strays_at =
            |got: &[u8]| match (project.settings.tolerance, project.settings.absolute_tolerance) {
                (None, None) => (wanted != got)
                    .then(|| [wanted.iter().zip(got).take_while(|(a, b)| a == b).count(); 2]),
                (relative, absolute) => Tolerance {
                    relative: relative.unwrap_or(0.0),
                    absolute: absolute.unwrap_or(0.0),
                }
                .first_excess(&wanted, got),
            };
        let Some(offsets) = strays_at(&got) else { return Ok(None) };
        // A candidate is not blamed for an answer that the baseline can't repeat.
        let is_steady = self.holder.artifact != self.challenger.artifact && {
            let mut again = Vec::new();
            Player::new(self.lab, post, self.holder, variation)
                .answer(&case.path, self.work)?
                .stdout
                .reader()?
                .read_to_end(&mut again)?;
            strays_at(&again).is_none()
        };
        let difference =
            if self.may_quote() { difference([&wanted, &got], offsets) } else { String::new() };
        Ok(Some(match is_steady {
            true => (Side::Finalist, Reason::WrongAnswer.because(format!("its answer differs from the baseline's{difference}"))),
            false => (Side::Baseline, Reason::WrongAnswer.because(format!(
                "the baseline gives different answers to the same case{difference}. Make it deterministic, or add a `tolerance` or a `check` command"
            ))),
        }))
    }

    fn crash(&self, answer: &Answer) -> Result<Option<Rejection>> {
        let Some(rejection) =
            failure("the program", &answer.receipt, &self.lab.run_limits(), Reason::Crash)?
        else {
            return Ok(None);
        };
        let words = if self.may_quote() && rejection.reason == Reason::Crash {
            without_excerpts(&answer.receipt.stderr.tail(1 << 14)?.replace(&answer.root, ""))
        } else {
            String::new()
        };
        Ok(Some(
            rejection.reason.because(
                format!(
                    "{}\n{}",
                    rejection.detail,
                    words[words.floor_char_boundary(words.len().saturating_sub(800))..].trim()
                )
                .trim(),
            ),
        ))
    }

    fn ask_checker(
        &self,
        case: &CaseFile,
        expected: &Answer,
        given: &Answer,
    ) -> Result<Option<Rejection>> {
        let lab = self.lab;
        let Some(command) = &lab.project.commands.check else {
            return Ok(None);
        };
        let folder = tempfile::tempdir_in(lab.runner.workspace().folder("checks")?)?;
        let stored = |answer: &Answer| self.work.blobs().path(answer.observation.output);
        let mut values = Vec::new();
        for (name, source) in [
            ("{case}", case.path.clone()),
            ("{answer}", stored(given)),
            ("{expected}", stored(expected)),
        ] {
            if command.words.iter().any(|word| word == name) {
                let copy = folder.path().join(name.trim_matches(['{', '}']));
                std::io::copy(&mut File::open(source)?, &mut File::create_new(&copy)?)?;
                values.push((name, copy.display().to_string()));
            }
        }
        let mut job = lab.job_in(command, &values, self.original, lab.helper_limits());
        job.read.extend(folder.path().parent().map(ToOwned::to_owned));
        let receipt = lab.runner.run(job, self.work)?;
        let words = if self.may_quote() { last_words(&receipt, 400)? } else { String::new() };
        // A traceback quotes the checker's source, which no proposer may see.
        let words = words.lines().last().unwrap_or_default();
        let refusal = failure("the checker", &receipt, &lab.helper_limits(), Reason::WrongAnswer)?;
        Ok(refusal.map(|refusal| {
            refusal
                .reason
                .because(format!("the answer was not accepted: {}\n{words}", refusal.detail).trim())
        }))
    }

    fn may_quote(&self) -> bool {
        self.lab.project.settings.diagnostics == Diagnostics::Messages
            || self.holder.artifact == self.challenger.artifact
    }
}

fn difference(answers: [&[u8]; 2], offsets: [usize; 2]) -> String {
    let [expected, given] = [0, 1].map(|side| {
        let (before, after) = answers[side].split_at(offsets[side]);
        let line = before.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
        let rest = after.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
        clip(
            &String::from_utf8_lossy(
                &[&line[line.len().saturating_sub(40)..], &rest[..rest.len().min(120)]].concat(),
            ),
            100,
        )
    });
    let line = answers[0][..offsets[0]].iter().filter(|&&byte| byte == b'\n').count() + 1;
    format!(" at line {line}: expected {expected:?}, got {given:?}")
}
