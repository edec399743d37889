//! Cases: files in a folder, or what a generator prints for a seed.

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use hardwon_core::{Context, Digest, Error, ErrorKind, Reason, Result, Work};
use hardwon_jobs::{MIB, failure, last_words, map_in_parallel};
use walkdir::WalkDir;

use crate::Lab;
use crate::trees::Tree;

pub(crate) const MIN_SEALED_CASES: usize = 20;
pub(crate) const GENERATED_SEALED_CASES: usize = 300;
/// The limit on one case, and on one answer.
pub(crate) const MAX_CASE_BYTES: u64 = 256 * MIB;
const MAX_CASE_FILES: usize = 10_000;

#[derive(Clone, Debug)]
pub(crate) struct CaseFile {
    pub path: PathBuf,
    pub digest: Digest,
    pub seed: Option<u64>,
}

impl CaseFile {
    pub fn stored(digest: Digest, work: &Work) -> Self {
        Self { path: work.blobs().path(digest), digest, seed: None }
    }

    pub fn all_stored(digests: &[Digest], work: &Work) -> Vec<Self> {
        digests.iter().map(|&digest| Self::stored(digest, work)).collect()
    }

    /// Puts the case in the evidence, and returns that copy.
    pub fn store(&self, work: &Work) -> Result<Self> {
        let file = File::open(&self.path).context(|| "a case can no longer be read".into())?;
        if work.blobs().put_reader(file)? != self.digest {
            return Err(Error::input(
                "a case has changed while hardwon was running",
                "Restore it, or start a new run with --new.",
            ));
        }
        Ok(Self { seed: self.seed, ..Self::stored(self.digest, work) })
    }
}

/// The distinct files below `folder`, in name order, without hidden ones.
pub(crate) fn read_folder(key: &str, folder: &Path) -> Result<Vec<CaseFile>> {
    let refuse = |problem: &dyn std::fmt::Display| {
        let remedy = format!(
            "`{key}` names a folder with one case in each file: up to {MAX_CASE_FILES} files of up to {} MiB.",
            MAX_CASE_BYTES / MIB
        );
        Error::input(format!("the folder {}: {problem}", folder.display()), remedy)
    };
    let is_visible = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let mut paths = Vec::new();
    for entry in WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_visible)
    {
        let entry = entry.map_err(|error| refuse(&std::io::Error::from(error).kind()))?;
        let metadata = entry.metadata().map_err(|error| refuse(&error))?;
        if metadata.is_file() && (metadata.len() > MAX_CASE_BYTES || paths.len() == MAX_CASE_FILES)
        {
            return Err(refuse(&"it has too many files, or too large a file"));
        }
        paths.extend((metadata.is_file() && entry.depth() > 0).then(|| entry.into_path()));
    }
    let (mut cases, mut seen) = (Vec::new(), HashSet::new());
    for path in paths {
        let digest =
            File::open(&path).and_then(Digest::of_reader).map_err(|error| refuse(&error))?;
        cases.extend(seen.insert(digest).then_some(CaseFile { path, digest, seed: None }));
    }
    if cases.is_empty() { Err(refuse(&"it holds no files")) } else { Ok(cases) }
}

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
