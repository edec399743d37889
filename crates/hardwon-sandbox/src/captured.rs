//! A job's standard streams: files in memory, so that no reader competes with a timed job.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::fs::FileExt;
use std::path::Path;

use rustix::fs::{MemfdFlags, SealFlags, fcntl_add_seals, memfd_create};

pub(crate) fn memory_file() -> io::Result<File> {
    Ok(memfd_create("stream", MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?.into())
}

/// A copy of `path` that can't be changed, so that a job can't keep anything in its input.
pub(crate) fn sealed_copy(path: Option<&Path>) -> io::Result<File> {
    let mut copy = memory_file()?;
    if let Some(path) = path {
        io::copy(&mut File::open(path)?, &mut copy)?;
        copy.rewind()?;
    }
    fcntl_add_seals(&copy, SealFlags::WRITE | SealFlags::GROW | SealFlags::SHRINK)?;
    Ok(copy)
}

/// What a job wrote to one stream. It stays outside the caller's memory until it is read.
#[derive(Debug)]
pub struct Captured {
    file: File,
    length: u64,
}

impl Captured {
    pub(crate) fn new(file: File, limit: u64) -> io::Result<Self> {
        let length = file.metadata()?.len().min(limit);
        Ok(Self { file, length })
    }

    /// A stream that holds all that `reader` gives.
    pub fn of(mut reader: impl Read) -> io::Result<Self> {
        let mut file = memory_file()?;
        io::copy(&mut reader, &mut file)?;
        Self::new(file, u64::MAX)
    }

    /// The number of bytes.
    pub fn len(&self) -> u64 {
        self.length
    }

    /// Whether nothing was written.
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// Reads all of it from the start.
    pub fn reader(&self) -> io::Result<impl Read> {
        (&self.file).rewind()?;
        Ok((&self.file).take(self.length))
    }

    /// At most the first `bytes` bytes, as text.
    pub fn head(&self, bytes: u64) -> io::Result<String> {
        self.text(0, bytes.min(self.length))
    }

    /// At most the last `bytes` bytes, as text.
    pub fn tail(&self, bytes: u64) -> io::Result<String> {
        let bytes = bytes.min(self.length);
        self.text(self.length - bytes, bytes)
    }

    fn text(&self, offset: u64, length: u64) -> io::Result<String> {
        let mut bytes = vec![0; length as usize];
        self.file.read_exact_at(&mut bytes, offset)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}
