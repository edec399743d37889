//! Runs two artifacts on the same case and judges their answers, from outside both.

use std::fs::File;
use std::io::Read;
use std::sync::LazyLock;

use hardwon_core::{
    Digest, Fault, Observation, Pair, PairKind, Reason, Rejection, Result, Side, Work, clip,
};
use hardwon_jobs::{Diagnostics, failure, last_words};
use hardwon_sandbox::{Ending, Receipt};
use regex_lite::Regex;

use crate::Lab;
use crate::cases::CaseFile;
use crate::trees::Tree;

const SHOWN_INPUT_BYTES: u64 = 1000;

/// An edit moves line numbers, and thread ids differ from run to run.
static PANIC_PLACE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"( \(\d+\))?( panicked at \S+| has overflowed)").expect("valid"));

pub(crate) struct Bout<'a> {
    pub lab: &'a Lab,
    /// The user's original program. The checker runs from it.
    pub original: &'a Tree,
    /// The program to beat.
    pub holder: &'a Tree,
    pub challenger: &'a Tree,
    pub nonce: Digest,
    pub work: &'a Work<'a>,
}

/// A pair, and for a fault the words that explain it. Those words are as secret as the case.
pub(crate) struct Round {
    pub pair: Pair,
    pub complaint: Option<Rejection>,
}

impl Round {
    /// The pair, or its fault with the start of the case, which must be public.
    pub fn public(self, work: &Work) -> hardwon_core::Judged<Pair> {
        let Some(complaint) = self.complaint else {
            return Ok(self.pair);
        };
        let mut start = Vec::new();
        File::open(work.blobs().path(self.pair.case))?
            .take(SHOWN_INPUT_BYTES + 4)
            .read_to_end(&mut start)?;
        Err(Rejection {
            input: Some(clip(&String::from_utf8_lossy(&start), SHOWN_INPUT_BYTES as usize)),
            ..complaint
        }
        .into())
    }
}

struct Answer {
    receipt: Receipt,
    observation: Observation,
}

impl Bout<'_> {
    /// Each side gets a fresh process, so neither ever sees a case twice.
    pub fn round(&self, role: PairKind, case: &CaseFile, first: Side) -> Result<Round> {
        let order = if first == Side::Baseline {
            [self.holder, self.challenger]
        } else {
            [self.challenger, self.holder]
        };
        // Nothing is stored between the two runs, so that both meet the same machine.
        let mut receipts = [self.run(order[0], case)?, self.run(order[1], case)?];
        if first == Side::Finalist {
            receipts.reverse();
        }
        let [held, challenged] = receipts;
        let (expected, given) =
            (self.keep(self.holder, held)?, self.keep(self.challenger, challenged)?);
        let fault = match role {
            PairKind::Extra => self.judge_extra(case, &expected, &given)?,
            _ => self.judge(case, &expected, &given)?,
        };
        let pair = Pair {
            role,
            nonce: self.nonce,
            oracle: self.lab.project.oracle,
            case: case.digest,
            seed: case.seed,
            first,
            baseline: expected.observation,
            finalist: given.observation,
            fault: fault
                .as_ref()
                .map(|(side, rejection)| Fault { side: *side, reason: rejection.reason }),
        };
        Ok(Round { pair, complaint: fault.map(|(_, rejection)| rejection) })
    }

    fn run(&self, tree: &Tree, case: &CaseFile) -> Result<Receipt> {
        let lab = self.lab;
        let mut job = lab.job(&lab.project.commands.run, &[], &tree.root, lab.run_limits());
        job.input = Some(case.path.clone());
        lab.runner.run(job, self.work)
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
        Ok(Answer { receipt, observation })
    }

    fn judge(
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
        if let Some(rejection) = self.check(case, expected, expected)? {
            return Ok(Some((Side::Baseline, rejection)));
        }
        self.compare(case, expected, given)
    }

    /// On an edge case the baseline may fail, and the candidate must then fail alike.
    fn judge_extra(
        &self,
        case: &CaseFile,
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
                answer.receipt.stderr.head(1 << 16)?
            };
            Ok(format!(
                "{}\n{}",
                answer.receipt.ending,
                PANIC_PLACE.replace_all(&error, " stopped").trim()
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
        self.compare(case, expected, given)
    }

    fn compare(
        &self,
        case: &CaseFile,
        expected: &Answer,
        given: &Answer,
    ) -> Result<Option<(Side, Rejection)>> {
        if expected.observation.output == given.observation.output {
            return Ok(None);
        }
        if self.lab.project.commands.check.is_some() && expected.receipt.ending.is_success() {
            return Ok(self
                .check(case, expected, given)?
                .map(|rejection| (Side::Finalist, rejection)));
        }
        // A candidate is not blamed for an answer that the baseline can't repeat.
        let is_steady = self.holder.artifact != self.challenger.artifact
            && Digest::of_reader(self.run(self.holder, case)?.stdout.reader()?)?
                == expected.observation.output;
        let difference = if self.may_quote() {
            first_difference(&expected.receipt, &given.receipt)?
        } else {
            String::new()
        };
        Ok(Some(match is_steady {
            true => (Side::Finalist, Reason::WrongAnswer.because(format!("its answer differs from the baseline's{difference}"))),
            false => (Side::Baseline, Reason::WrongAnswer.because(format!(
                "the baseline gives different answers to the same case{difference}. Make it deterministic, or add a `check` command"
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
            answer.receipt.stderr.tail(800)?
        } else {
            String::new()
        };
        Ok(Some(rejection.reason.because(format!("{}\n{}", rejection.detail, words.trim()).trim())))
    }

    fn check(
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
        let mut job = lab.job(command, &values, &self.original.root, lab.helper_limits());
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

fn first_difference(expected: &Receipt, given: &Receipt) -> Result<String> {
    let (expected, given) = (expected.stdout.head(1 << 20)?, given.stdout.head(1 << 20)?);
    let same = expected.bytes().zip(given.bytes()).take_while(|(a, b)| a == b).count();
    let before = &expected[..expected.floor_char_boundary(same)];
    let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
    let from = before.ceil_char_boundary(line_start.max(before.len().saturating_sub(40)));
    let [expected, given] = [&expected, &given]
        .map(|text| clip(text[from..].split_inclusive('\n').next().unwrap_or_default(), 100));
    Ok(format!(
        " at line {}: expected {expected:?}, got {given:?}",
        before.matches('\n').count() + 1
    ))
}

/// Which side starts the `index`-th pair: at random, and each as often as the other.
pub(crate) fn first_side(source: Digest, index: usize) -> Side {
    let coin = source.draw("order", index as u64 / 2) % 2;
    if coin == index as u64 % 2 { Side::Baseline } else { Side::Finalist }
}
