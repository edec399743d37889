//! One artifact as it answers cases: a fresh process for each, or one resident process for all.

use std::path::Path;

use hardwon_core::{Digest, Error, Result, Work};
use hardwon_jobs::{CaseFile, Post, Resident};
use hardwon_sandbox::{Job, Receipt};

use crate::trees::Tree;
use crate::{Lab, Mode};

pub(crate) struct Player<'a> {
    lab: &'a Lab,
    post: &'a Post<'a>,
    resident: Resident,
}

impl<'a> Player<'a> {
    /// Python's string hashes move its speed as code layout does, so they vary with `variation`.
    pub fn new(lab: &'a Lab, post: &'a Post, tree: &Tree, variation: Digest) -> Self {
        let mut job = lab.job_in(&lab.project.commands.run, &[], tree, lab.run_limits());
        if !lab.project.commands.run.environment.contains_key("PYTHONHASHSEED") {
            job.environment.insert(
                "PYTHONHASHSEED".into(),
                format!("{:010}", variation.draw("hashes", 0) >> 32),
            );
        }
        Self::of(lab, post, job)
    }

    pub fn of(lab: &'a Lab, post: &'a Post, job: Job) -> Self {
        Self { lab, post, resident: Resident::new(job) }
    }

    /// A resident process tends to stay on its core, and cores differ in speed from moment to moment.
    pub fn wake_on(&mut self, core: Option<usize>) {
        self.resident.job().waking_core = core;
    }

    pub fn answer(&mut self, case: &Path, work: &Work) -> Result<Receipt> {
        if self.lab.project.settings.mode == Mode::Process {
            return self
                .post
                .run(Job { input: Some(case.to_owned()), ..self.resident.job().clone() }, work);
        }
        let bytes = std::fs::read(case)?;
        let mut lines = bytes
            .strip_prefix("\u{feff}".as_bytes())
            .unwrap_or(&bytes)
            .split(|&byte| byte == b'\n')
            .filter(|line| !line.trim_ascii().is_empty());
        let line = lines.next().unwrap_or_default();
        if lines.next().is_some() {
            return Err(Error::input(
                "a case has more than one line, and in resident mode each line is a request",
                "Put each case on one line, for instance as JSON; or use mode = \"process\".",
            ));
        }
        self.post.ask(&mut self.resident, line.strip_suffix(b"\r").unwrap_or(line), work)
    }

    /// Returns the case on which it failed, if it did.
    pub fn warm_up<'c>(
        &mut self,
        cases: &'c [CaseFile],
        work: &Work,
    ) -> Result<Option<(&'c CaseFile, Receipt)>> {
        for case in cases {
            let receipt = self.answer(&case.path, work)?;
            if !receipt.ending.is_success() {
                return Ok(Some((case, receipt)));
            }
        }
        Ok(None)
    }
}
