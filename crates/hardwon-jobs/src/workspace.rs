//! A private temporary folder for one controller.
//!
//! It is not under the user's home: build tools look for settings in every folder above their own.

use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use hardwon_core::{Context, Digest, Result};
use hardwon_sandbox::remove_tree;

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
    /// Creates the folder for `name`, which no live controller may be using. The same name gives
    /// the same path, which keeps build caches valid.
    pub fn create(name: Digest) -> Result<Self> {
        let temporary = fs::canonicalize(std::env::temp_dir())
            .context(|| "the temporary folder is missing".into())?;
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
