//! Files named by the hash of their content. Each is written once, and checked whenever it is read.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use rustix::fs::{Mode, OFlags};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{create_private_folder, refuse_link};
use crate::digest::to_json;
use crate::{Context, Digest, Error, Result};

/// Above this many new files, one sync of the file system is quicker than one for each.
const MANY_FILES: usize = 64;

/// A folder of content-addressed files.
#[derive(Debug)]
pub struct Blobs {
    folder: PathBuf,
    stored: Mutex<Stored>,
}

#[derive(Debug, Default)]
struct Stored {
    known: HashSet<Digest>,
    unflushed: Vec<Digest>,
}

impl Blobs {
    /// Opens the store in `folder`, creating it if need be.
    pub fn create(folder: &Path) -> Result<Self> {
        create_private_folder(folder)?;
        Self::open(folder)
    }

    pub(crate) fn open(folder: &Path) -> Result<Self> {
        refuse_link(folder)?;
        Ok(Self { folder: folder.to_owned(), stored: Mutex::default() })
    }

    /// Stores `bytes`.
    pub fn put(&self, bytes: &[u8]) -> Result<Digest> {
        let digest = Digest::of(bytes);
        if self.stored().known.contains(&digest) { Ok(digest) } else { self.put_reader(bytes) }
    }

    /// Stores a value's JSON form.
    pub fn put_value(&self, value: &impl Serialize) -> Result<Digest> {
        self.put(to_json(value).as_bytes())
    }

    /// Stores all that `reader` gives, without holding it in memory.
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
            if self.copy(digest, std::io::sink()).is_err() {
                draft.persist(self.path(digest)).context(storing)?;
            }
            stored.known.insert(digest);
            stored.unflushed.push(digest);
        }
        Ok(digest)
    }

    /// Where the file with this hash is kept.
    pub fn path(&self, digest: Digest) -> PathBuf {
        self.folder.join(digest.to_string())
    }

    /// Copies a stored file to `writer`. Fails if it is missing or altered.
    pub fn copy(&self, digest: Digest, writer: impl Write) -> Result<()> {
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
        if stored.unflushed.len() > MANY_FILES {
            rustix::fs::syncfs(File::open(&self.folder)?).map_err(std::io::Error::from)?;
        } else if !stored.unflushed.is_empty() {
            let files = stored.unflushed.iter().map(|&digest| self.path(digest));
            files.chain([self.folder.clone()]).try_for_each(|path| File::open(path)?.sync_all())?;
        }
        Ok(std::mem::take(&mut stored.unflushed))
    }

    fn stored(&self) -> MutexGuard<'_, Stored> {
        self.stored.lock().expect("no thread panics while it stores a file")
    }
}
