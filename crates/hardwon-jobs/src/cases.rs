//! Cases that are files in a folder.

use std::collections::{BTreeSet, HashSet};
use std::fs::File;
use std::path::{Path, PathBuf};

use hardwon_core::{Blobs, Context, Digest, Error, Result, Snapshot, Work};
use walkdir::WalkDir;

use crate::MIB;

/// The fewest distinct sealed cases that a confirmation may have.
pub const MIN_SEALED_CASES: usize = 20;
/// The limit on one case, and on one answer.
pub const MAX_CASE_BYTES: u64 = 256 * MIB;
const MAX_CASE_FILES: usize = 10_000;

/// One case, and where its bytes are.
#[derive(Clone, Debug)]
pub struct CaseFile {
    /// Its file.
    pub path: PathBuf,
    /// Its hash.
    pub digest: Digest,
    /// The seed that generated it.
    pub seed: Option<u64>,
}

impl CaseFile {
    /// A case in the run's stored files.
    pub fn stored(digest: Digest, work: &Work) -> Self {
        Self { path: work.blobs().path(digest), digest, seed: None }
    }

    /// Several of those.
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
pub fn read_folder(key: &str, folder: &Path) -> Result<Vec<CaseFile>> {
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
        if metadata.len() > MAX_CASE_BYTES {
            return Err(refuse(&format!(
                "{} is larger than {} MiB",
                entry.file_name().display(),
                MAX_CASE_BYTES / MIB
            )));
        } else if metadata.is_file() && paths.len() == MAX_CASE_FILES {
            return Err(refuse(&format!("it has more than {MAX_CASE_FILES} files")));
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

/// Refuses sealed cases that are too few, or public too.
pub fn check_sealed<'a>(
    sealed: &[CaseFile],
    mut public: impl Iterator<Item = &'a CaseFile>,
) -> Result<()> {
    let digests: BTreeSet<Digest> = sealed.iter().map(|case| case.digest).collect();
    if let Some(shared) = public.find(|case| digests.contains(&case.digest)) {
        let message = format!("the public case {} is also a sealed case", shared.path.display());
        return Err(Error::input(message, "Keep it in one folder only."));
    }
    if digests.len() < MIN_SEALED_CASES {
        let message = format!(
            "`sealed` has {} distinct cases, and a proof needs at least {MIN_SEALED_CASES}",
            digests.len()
        );
        return Err(Error::input(message, "Add cases, or use `generate`."));
    }
    Ok(())
}

/// Refuses a snapshot that holds a sealed case under another name.
pub fn refuse_copies(sealed: &[CaseFile], snapshot: &Snapshot, blobs: &Blobs) -> Result<()> {
    let sealed: HashSet<Digest> = sealed.iter().map(|case| case.digest).collect();
    match snapshot
        .iter()
        .find(|(_, entry)| sealed.contains(&entry.content) && blobs.size(entry.content) > 0)
    {
        Some((path, _)) => Err(Error::input(
            format!("{path} is a copy of a sealed case, and candidates could read it"),
            "Remove the copy, or name it in a .gitignore file.",
        )),
        None => Ok(()),
    }
}
