//! The program prints a solution in one job, and the user's judge scores it in another.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use hardwon_core::{Artifact, Digest, Judged, Reason, Rejection, Result, Work, clip};
use hardwon_jobs::{Diagnostics, failure, without_excerpts};
use hardwon_sandbox::{Captured, Receipt};
use serde_json::Value;

use super::Scored;
use crate::Lab;

const SHOWN_INPUT_BYTES: u64 = 1000;
/// A larger answer is stored as a file of its own.
const SMALL_ANSWER_BYTES: u64 = 64 << 10;

impl Lab {
    pub(super) fn judge(
        &self,
        program: &Artifact,
        baseline: &Artifact,
        case: Option<Digest>,
        work: &Work,
    ) -> Judged<Scored> {
        let ran = {
            let mut stage = self.candidate.lock().expect("no thread panics at the stage");
            let root = stage.show(program, work.blobs())?;
            let receipt = self.answer(root, case, work)?;
            self.refuse_failure("the program", &receipt, Reason::Crash, case, work, |errors| {
                without_excerpts(&errors.replace(&format!("{}/", root.display()), ""))
            })?;
            receipt
        };

        let folder = self.runner.workspace().folder("judged")?;
        let (answer_file, case_file) = (folder.join("answer"), folder.join("case"));
        std::io::copy(&mut ran.stdout.reader()?, &mut File::create(&answer_file)?)?;
        case.map(|case| {
            fs::copy(work.blobs().path(case), &case_file).and_then(|_| {
                fs::set_permissions(&case_file, answer_file.metadata()?.permissions())
            })
        })
        .transpose()?;
        let values = [
            ("{answer}", answer_file.display().to_string()),
            ("{case}", case_file.display().to_string()),
        ];
        let mut original = self.original.lock().expect("no thread panics at the stage");
        let mut job = self.project.toolchain.job(
            self.project.judge.as_ref().expect("the task has a judge"),
            &values,
            original.show(baseline, work.blobs())?,
            self.limits(),
        );
        job.read.push(folder);
        let judged = self.runner.run(job, work)?;
        // A traceback quotes the judge's source, and its last line says what was wrong.
        self.refuse_failure("the judge", &judged, Reason::WrongAnswer, case, work, |words| {
            words.trim().lines().last().unwrap_or_default().to_owned()
        })?;

        let said = judged.stdout.tail(1 << 16)?;
        let verdict = serde_json::from_str(&said)
            .or_else(|_| serde_json::from_str(said.trim().lines().last().unwrap_or_default()));
        let (score, mut metrics) = match verdict {
            Ok(Value::Object(mut fields)) => {
                (fields.remove("score").and_then(|score| score.as_f64()), fields)
            }
            other => (other.ok().and_then(|score| score.as_f64()), Default::default()),
        };
        let quoted =
            |text: &str| if self.may_quote() { clip(text.trim(), 600) } else { String::new() };
        let no_score = || {
            Reason::WrongAnswer.because(format!(
                "the judge gave no finite score, as in {{\"score\": 2.41}}. It printed: {}",
                quoted(&said)
            ))
        };
        let score = score.filter(|score| score.abs() < 1e300).ok_or_else(no_score)?;
        let feedback = quoted(metrics.get("feedback").and_then(Value::as_str).unwrap_or_default());
        if ["feasible", "valid"].iter().any(|name| metrics.get(*name) == Some(&Value::Bool(false)))
        {
            return Err(Reason::Infeasible
                .because(
                    format!("the judge says that the solution is not valid\n{feedback}").trim(),
                )
                .into());
        }
        metrics.retain(|_, value| value.is_number());
        Ok(Scored {
            score,
            metrics,
            feedback,
            answer: Some(store(&ran.stdout, work)?),
            cpu_seconds: ran.usage.cpu_seconds,
        })
    }

    pub(crate) fn answer(&self, root: &Path, case: Option<Digest>, work: &Work) -> Result<Receipt> {
        let mut job = self.project.toolchain.job(&self.project.run, &[], root, self.limits());
        job.input = case.map(|case| work.blobs().path(case));
        self.runner.dispatch(work, |post| post.run(job.clone(), work))
    }

    pub(super) fn may_quote(&self) -> bool {
        self.project.settings.diagnostics == Diagnostics::Messages
    }

    fn refuse_failure(
        &self,
        who: &str,
        receipt: &Receipt,
        otherwise: Reason,
        case: Option<Digest>,
        work: &Work,
        shown: impl Fn(&str) -> String,
    ) -> Judged<()> {
        let Some(rejection) = failure(who, receipt, &self.limits(), otherwise)? else {
            return Ok(());
        };
        let words = if self.may_quote() && rejection.reason == otherwise {
            shown(&hardwon_jobs::last_words(receipt, 1 << 14)?)
        } else {
            String::new()
        };
        let mut start = Vec::new();
        case.map(|case| {
            File::open(work.blobs().path(case))?.take(SHOWN_INPUT_BYTES).read_to_end(&mut start)
        })
        .transpose()?;
        let words = &words[words.floor_char_boundary(words.len().saturating_sub(800))..];
        Err(Rejection {
            input: case.map(|_| String::from_utf8_lossy(&start).into_owned()),
            ..rejection.reason.because(format!("{}\n{words}", rejection.detail).trim())
        }
        .into())
    }
}

fn store(answer: &Captured, work: &Work) -> Result<Digest> {
    if answer.len() > SMALL_ANSWER_BYTES {
        return work.blobs().put_reader(answer.reader()?);
    }
    let mut bytes = Vec::new();
    answer.reader()?.read_to_end(&mut bytes)?;
    work.blobs().put(&bytes)
}
