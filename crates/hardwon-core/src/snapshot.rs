//! An immutable set of files, named by the hash of its listing.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::{Blobs, Context, Digest, RelPath, Result};

/// What a snapshot's entry is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileKind {
    /// A plain file.
    File,
    /// A file that may be executed.
    Executable,
    /// A link to another path in the snapshot, which is its content.
    Link,
}

/// One file of a snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// The hash of its exact bytes.
    pub content: Digest,
    /// What it is.
    pub kind: FileKind,
}

impl Entry {
    /// Stores the file at `path`, following links.
    pub fn of_file(path: &Path, blobs: &Blobs) -> Result<Self> {
        let reading = || format!("could not read {}", path.display());
        let file = File::open(path).context(reading)?;
        let is_executable = file.metadata().context(reading)?.permissions().mode() & 0o100 != 0;
        let kind = if is_executable { FileKind::Executable } else { FileKind::File };
        Ok(Self { content: blobs.put_reader(file)?, kind })
    }

    /// Creates `path` from the stored bytes, checking their hash on the way.
    pub fn write_to(&self, blobs: &Blobs, path: &Path) -> Result<()> {
        let writing = || format!("could not write {}", path.display());
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder).context(writing)?;
        }
        let mode = match self.kind {
            FileKind::File => 0o644,
            FileKind::Executable => 0o755,
            FileKind::Link => {
                let target = std::ffi::OsString::from_vec(blobs.read(self.content)?);
                return symlink(target, path).context(writing);
            }
        };
        let file = File::create_new(path).context(writing)?;
        file.set_permissions(fs::Permissions::from_mode(mode)).context(writing)?;
        blobs.copy(self.content, file)
    }
}

/// A listing of files whose bytes are in a [`Blobs`] store.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Snapshot(BTreeMap<RelPath, Entry>);

impl Snapshot {
    /// The hash that names it, under which [`Blobs::put_value`] stores it.
    pub fn digest(&self) -> Digest {
        Digest::of_value(self)
    }

    /// The entry at `path`.
    pub fn get(&self, path: &RelPath) -> Option<&Entry> {
        self.0.get(path)
    }

    /// Every entry, in order of path.
    pub fn iter(&self) -> impl Iterator<Item = (&RelPath, &Entry)> {
        self.0.iter()
    }

    /// The entries that `other` lacks or has differently.
    pub fn differences<'a>(
        &'a self,
        other: &'a Self,
    ) -> impl Iterator<Item = (&'a RelPath, &'a Entry)> {
        self.iter().filter(|(path, entry)| other.get(path) != Some(entry))
    }

    /// The first file that is no longer below `root` as it is here.
    pub fn first_changed_in(&self, root: &Path) -> Option<&RelPath> {
        let content = |path| File::open(root.join(path)).and_then(Digest::of_reader).ok();
        let mut files = self.iter().filter(|(_, entry)| entry.kind != FileKind::Link);
        files.find(|&(path, entry)| content(path) != Some(entry.content)).map(|(path, _)| path)
    }

    /// A copy in which `path` holds `content`.
    pub fn with(mut self, path: RelPath, content: Digest) -> Self {
        self.0.entry(path).or_insert(Entry { content, kind: FileKind::File }).content = content;
        self
    }

    /// A copy that lacks `path`.
    pub fn without(mut self, path: &RelPath) -> Self {
        self.0.remove(path);
        self
    }

    /// Creates all its files below `root`.
    pub fn write_to(&self, blobs: &Blobs, root: &Path) -> Result<()> {
        self.iter().try_for_each(|(path, entry)| entry.write_to(blobs, &root.join(path)))
    }
}

impl FromIterator<(RelPath, Entry)> for Snapshot {
    fn from_iter<I: IntoIterator<Item = (RelPath, Entry)>>(entries: I) -> Self {
        Self(entries.into_iter().collect())
    }
}
