//! Files named by the hash of their content. Each is written once, and checked whenever it is read.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use rustix::fs::{Mode, OFlags};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::database::Database;
use super::pack::{self, Pack};
use super::{create_private_folder, refuse_link};
use crate::digest::to_json;
use crate::{Context, Digest, Error, Result};

/// Above this many new files, one sync of the file system is quicker than one for each.
const MANY_FILES: usize = 64;
/// Room for the small files that an attempt reads again and again.
const RECENT_BYTES: usize = 1 << 20;

/// A folder of content-addressed files. In a run, small ones that were in memory go into its database.
pub struct Blobs {
    folder: PathBuf,
    database: Option<Database>,
    stored: Mutex<Stored>,
}

#[derive(Default)]
struct Stored {
    known: HashSet<Digest>,
    /// Each with whether it is a file of its own.
    unflushed: Vec<(Digest, bool)>,
    pack: Pack,
    recent: HashMap<Digest, Vec<u8>>,
    recent_bytes: usize,
}

impl Stored {
    fn remember(&mut self, digest: Digest, bytes: &[u8]) {
        if self.recent_bytes > RECENT_BYTES {
            (self.recent, self.recent_bytes) = Default::default();
        }
        self.recent_bytes += bytes.len();
        self.recent.insert(digest, bytes.to_vec());
    }
}

impl std::fmt::Debug for Blobs {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.folder.fmt(f)
    }
}

impl Blobs {
    /// Opens the store in `folder`, creating it if need be.
    pub fn create(folder: &Path) -> Result<Self> {
        create_private_folder(folder)?;
        Self::open(folder, None)
    }

    pub(super) fn open(folder: &Path, database: Option<Database>) -> Result<Self> {
        refuse_link(folder)?;
        Ok(Self { folder: folder.to_owned(), database, stored: Mutex::default() })
    }

    /// Stores `bytes`.
    pub fn put(&self, bytes: &[u8]) -> Result<Digest> {
        let digest = Digest::of(bytes);
        let mut stored = self.stored();
        match self.database.as_ref().filter(|_| bytes.len() <= pack::MAX_BYTES) {
            _ if stored.known.contains(&digest) || stored.recent.contains_key(&digest) => {}
            Some(database) => {
                database.write(|connection| stored.pack.put(connection, digest, bytes))?;
                stored.remember(digest, bytes);
                stored.unflushed.push((digest, false));
            }
            None => {
                drop(stored);
                return self.put_reader(bytes);
            }
        }
        Ok(digest)
    }

    /// Stores a value's JSON form.
    pub fn put_value(&self, value: &impl Serialize) -> Result<Digest> {
        self.put(to_json(value).as_bytes())
    }

    /// Stores all that `reader` gives as a file of its own, without holding it in memory.
    pub fn put_reader(&self, reader: impl Read) -> Result<Digest> {
        let storing = || format!("could not store a file in {}", self.folder.display());
        let mut draft = tempfile::Builder::new()
            .permissions(fs::Permissions::from_mode(0o400))
            .tempfile_in(&self.folder)
            .context(storing)?;
        let digest = Digest::of_copy(reader, &mut draft).context(storing)?;
        let mut stored = self.stored();
        if !stored.known.contains(&digest) {
            // A file that is there already is kept, unless a power cut left it incomplete.
            if self.copy_file(digest, std::io::sink()).is_err() {
                draft.persist(self.path(digest)).context(storing)?;
            }
            stored.known.insert(digest);
            stored.unflushed.push((digest, true));
        }
        Ok(digest)
    }

    /// The length of a stored file, or 0 if it can't be read.
    pub fn size(&self, digest: Digest) -> u64 {
        self.path(digest).metadata().map_or_else(
            |_| self.read(digest).map_or(0, |bytes| bytes.len() as u64),
            |file| file.len(),
        )
    }

    /// Where a file that [`Blobs::put_reader`] stored is kept.
    pub fn path(&self, digest: Digest) -> PathBuf {
        self.folder.join(digest.to_string())
    }

    /// Copies a stored file to `writer`. Fails if it is missing or altered.
    pub fn copy(&self, digest: Digest, mut writer: impl Write) -> Result<()> {
        let Some(database) = &self.database else { return self.copy_file(digest, writer) };
        let mut stored = self.stored();
        if !stored.recent.contains_key(&digest) {
            let packed = pack::get(&database.read(), digest)?;
            match packed {
                Some(bytes) if Digest::of(&bytes) == digest => stored.remember(digest, &bytes),
                Some(_) => {
                    return Err(Error::evidence(format!(
                        "the file {digest} doesn't match its hash"
                    )));
                }
                None => {
                    drop(stored);
                    return self.copy_file(digest, writer);
                }
            }
        }
        Ok(writer.write_all(&stored.recent[&digest])?)
    }

    pub(super) fn copy_file(&self, digest: Digest, writer: impl Write) -> Result<()> {
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::CLOEXEC | OFlags::NONBLOCK;
        let file = rustix::fs::open(self.path(digest), flags, Mode::empty()).map_err(|error| {
            Error::evidence(format!("the file {digest} can't be read: {error}"))
        })?;
        if Digest::of_copy(File::from(file), writer)? != digest {
            return Err(Error::evidence(format!("the file {digest} doesn't match its hash")));
        }
        Ok(())
    }

    /// The bytes of a stored file.
    pub fn read(&self, digest: Digest) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.copy(digest, &mut bytes)?;
        Ok(bytes)
    }

    /// The value that [`Blobs::put_value`] stored.
    pub fn value<T: DeserializeOwned>(&self, digest: Digest) -> Result<T> {
        serde_json::from_slice(&self.read(digest)?).map_err(Error::evidence)
    }

    /// Puts the files stored since the last call safely on disk, and returns their hashes.
    pub(crate) fn flush(&self) -> Result<Vec<Digest>> {
        let mut stored = self.stored();
        let files: Vec<PathBuf> = stored
            .unflushed
            .iter()
            .filter(|(_, is_own)| *is_own)
            .map(|&(digest, _)| self.path(digest))
            .collect();
        if files.len() > MANY_FILES {
            rustix::fs::syncfs(File::open(&self.folder)?).map_err(std::io::Error::from)?;
        } else if !files.is_empty() {
            files.iter().chain([&self.folder]).try_for_each(|path| File::open(path)?.sync_all())?;
        }
        Ok(stored.unflushed.drain(..).map(|(digest, _)| digest).collect())
    }

    fn stored(&self) -> MutexGuard<'_, Stored> {
        self.stored.lock().expect("no thread panics while it stores a file")
    }
}
