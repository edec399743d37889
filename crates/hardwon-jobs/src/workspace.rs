//! A private temporary folder for one controller.
//!
//! Builds are not under the user's home: their tools look for settings in every folder above their own.

use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use hardwon_core::{Context, Digest, Error, Result};
use hardwon_sandbox::{Ending, Limits, Receipt, remove_tree};

use crate::{MIB, last_words};

const FULL: &str = "No space left on device";
const PREFIX: &str = "hardwon-work-";
/// A folder younger than this may be one whose owner is about to lock it.
const GRACE: Duration = Duration::from_secs(60);

/// Removed when dropped or, after a crash, by a later controller.
#[derive(Debug)]
pub struct Workspace {
    path: PathBuf,
    _lock: File,
}

impl Workspace {
    /// Creates the folder for `name` in `root`, which no live controller may be using. The same name gives
    /// the same path, which keeps build caches valid.
    pub fn create(root: &Path, name: Digest) -> Result<Self> {
        let temporary = fs::canonicalize(root)
            .context(|| format!("the folder {} is missing", root.display()))?;
        let path = temporary.join(format!("{PREFIX}{}", name.short()));
        for entry in fs::read_dir(&temporary).into_iter().flatten().flatten() {
            let is_old = |folder: &fs::Metadata| {
                folder.modified().is_ok_and(|time| time.elapsed().is_ok_and(|age| age > GRACE))
            };
            let is_ours = |folder: &fs::Metadata| {
                folder.is_dir() && folder.uid() == rustix::process::geteuid().as_raw()
            };
            if entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes())
                && entry.metadata().is_ok_and(|folder| {
                    is_ours(&folder) && (entry.path() == path || is_old(&folder))
                })
                && let Ok(_held) = lock(&entry.path())
            {
                let _ = remove_tree(&entry.path());
            }
        }
        let creating = || format!("could not create {}", path.display());
        DirBuilder::new().mode(0o700).create(&path).context(creating)?;
        Ok(Self { _lock: lock(&path).context(creating)?, path })
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A folder in it, created if need be.
    pub fn folder(&self, name: &str) -> Result<PathBuf> {
        let folder = self.path.join(name);
        fs::create_dir_all(&folder).context(|| format!("could not create {}", folder.display()))?;
        Ok(folder)
    }

    /// Fails if the job may have failed for want of room on this disk, which no candidate is blamed for.
    pub(crate) fn check_room(&self, receipt: &Receipt, limits: &Limits) -> Result<()> {
        if receipt.ending.is_success() || matches!(receipt.ending, Ending::Exceeded(_)) {
            return Ok(());
        }
        let disk = rustix::fs::statvfs(&self.path).map_err(std::io::Error::from)?;
        let free = disk.f_bavail.saturating_mul(disk.f_frsize);
        // A tool often removes what it couldn't finish. A job that had all its room isn't believed.
        let says_so = || last_words(receipt, 1 << 16).is_ok_and(|words| words.contains(FULL));
        match free < MIB || free < limits.scratch_bytes.min(1024 * MIB) && says_so() {
            true => Err(Error::infrastructure(format!(
                "a job failed in {}: {FULL}",
                self.path.display()
            ))),
            false => Ok(()),
        }
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        let _ = remove_tree(&self.path);
    }
}

fn lock(folder: &Path) -> std::io::Result<File> {
    let file = File::open(folder)?;
    file.try_lock()?;
    Ok(file)
}
