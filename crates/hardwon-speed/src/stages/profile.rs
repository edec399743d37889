//! Runs the user's profiler on the baseline, so that a proposer knows where the time goes.

use hardwon_core::{Error, Reason, Result, Work, clip};
use hardwon_jobs::{CaseFile, failure, last_words};

use crate::Lab;
use crate::trees::Tree;

const MAX_LINES: usize = 30;
const MAX_LINE_BYTES: usize = 160;

/// The start of what the `profile` command prints for a public case, without the program's `answer`.
pub(super) fn take(
    lab: &Lab,
    baseline: &Tree,
    case: &CaseFile,
    answer: &[u8],
    work: &Work,
) -> Result<Option<String>> {
    let Some(command) = &lab.project.commands.profile else { return Ok(None) };
    let mut job = lab.job_in(command, &[], baseline, lab.helper_limits());
    job.input = Some(case.path.clone());
    let receipt = lab.runner.run(job, work)?;
    if let Some(rejection) = failure("`profile`", &receipt, &lab.helper_limits(), Reason::Crash)? {
        let remedy = "It gets a case on standard input, may write only below $TMPDIR, and must exit with 0. Jobs can't use perf or ptrace: save such a profile, and give `cat FILE`.";
        return Err(Error::input(
            format!("{}\n{}", rejection.detail, last_words(&receipt, 1500)?),
            remedy,
        ));
    }
    let output = receipt.stdout.head(answer.len() as u64 + (1 << 16))?.replacen(
        &*String::from_utf8_lossy(answer),
        "",
        1,
    );
    let output = if output.trim().is_empty() { receipt.stderr.head(1 << 16)? } else { output };
    let root = format!("{}/", baseline.root.display());
    let lines = output.lines().filter(|line| !line.trim().is_empty()).take(MAX_LINES);
    Ok(Some(
        lines
            .map(|line| clip(&line.replace(&root, ""), MAX_LINE_BYTES))
            .collect::<Vec<_>>()
            .join("\n"),
    ))
}
