//! The cases that a generator prints.

use std::collections::HashSet;
use std::fs;

use hardwon_core::{Context, Digest, Error, ErrorKind, Reason, Result, Work};
use hardwon_jobs::{CaseFile, failure, last_words, map_in_parallel};

use crate::Lab;
use crate::trees::Tree;

pub(crate) const GENERATED_SEALED_CASES: usize = 300;

/// The distinct cases that a generator gives for one stream of seeds.
pub(crate) struct Generator<'a> {
    lab: &'a Lab,
    baseline: &'a Tree,
    source: Digest,
    is_sealed: bool,
    seen: HashSet<Digest>,
    pub draws: usize,
}

impl<'a> Generator<'a> {
    pub fn public(lab: &'a Lab, baseline: &'a Tree) -> Self {
        Self {
            lab,
            baseline,
            source: Digest::random(),
            is_sealed: false,
            seen: HashSet::new(),
            draws: 0,
        }
    }

    /// It skips any case that is among `public`.
    pub fn sealed(
        lab: &'a Lab,
        baseline: &'a Tree,
        secret: Digest,
        public: HashSet<Digest>,
    ) -> Self {
        Self { lab, baseline, source: secret, is_sealed: true, seen: public, draws: 0 }
    }

    /// Draws `count` more seeds, and returns the cases that are new. The caller removes their files.
    pub fn draw(&mut self, count: usize, work: &Work) -> Result<Vec<CaseFile>> {
        let draws = self.draws..self.draws + count;
        self.draws = draws.end;
        // Every language's generators take a seed of 31 bits.
        let seeds = draws.map(|draw| self.source.draw("seed", draw as u64) >> 33);
        let cases = map_in_parallel(self.lab.workers, seeds, |seed| self.generate(seed, work))?;
        let (new, repeated): (Vec<_>, _) =
            cases.into_iter().partition(|case| self.seen.insert(case.digest));
        discard(&repeated)?;
        Ok(new)
    }

    pub fn generate(&self, seed: u64, work: &Work) -> Result<CaseFile> {
        let lab = self.lab;
        let command = lab.project.commands.generate.as_ref().expect("the task has a generator");
        let job = lab.job_in(
            command,
            &[("{seed}", seed.to_string())],
            self.baseline,
            lab.helper_limits(),
        );
        let receipt = lab.runner.run(job, work)?;
        if let Some(rejection) =
            failure("the generator", &receipt, &lab.helper_limits(), Reason::Crash)?
        {
            let message = match self.is_sealed {
                true => format!("{} for a sealed seed", rejection.detail),
                false => format!(
                    "{} for the seed {seed}\n{}",
                    rejection.detail,
                    last_words(&receipt, 1500)?
                ),
            };
            return Err(Error::new(ErrorKind::Input, message.trim()).remedy(
                "`generate` must print one case for any seed below 2^31, and exit with 0.",
            ));
        }
        let (file, path) =
            tempfile::NamedTempFile::new_in(lab.runner.workspace().folder("private")?)?
                .keep()
                .context(|| "could not keep a case".into())?;
        Ok(CaseFile {
            digest: Digest::of_copy(receipt.stdout.reader()?, file)?,
            path,
            seed: Some(seed),
        })
    }
}

/// Removes the files of generated cases.
pub(crate) fn discard(cases: &[CaseFile]) -> Result<()> {
    Ok(cases
        .iter()
        .filter(|case| case.seed.is_some())
        .try_for_each(|case| fs::remove_file(&case.path))?)
}
