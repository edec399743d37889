//! A lasting copy of the bench as the baseline's build and tests left it. No job ever sees it.

use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use hardwon_core::{Context, Digest, Result, Snapshot};
use hardwon_sandbox::remove_tree;

/// Caches of other projects that are kept, most recently used first.
const KEPT: usize = 4;
const LISTING: &str = "baseline.json";

#[derive(Debug)]
pub(crate) struct Cache {
    folder: PathBuf,
    _lock: File,
}

impl Cache {
    /// Claims a cache for `key` that no other controller is using.
    pub fn claim(root: &Path, key: Digest) -> Result<Self> {
        for slot in 0.. {
            let folder = root.join(format!("{}-{slot}", key.short()));
            let claiming = || format!("could not use {}", folder.display());
            DirBuilder::new().recursive(true).mode(0o700).create(&folder).context(claiming)?;
            let lock = File::open(&folder).context(claiming)?;
            // Another controller may have evicted it in between.
            if lock.try_lock().is_ok() && folder.exists() {
                lock.set_modified(std::time::SystemTime::now()).context(claiming)?;
                evict(root);
                return Ok(Self { folder, _lock: lock });
            }
        }
        unreachable!("the slots are endless")
    }

    /// Names the workspace, since what is cached holds the bench's path.
    pub fn name(&self) -> Digest {
        Digest::of(self.folder.as_os_str().as_encoded_bytes())
    }

    pub fn files(&self) -> PathBuf {
        self.folder.join("bench")
    }

    /// The baseline whose build is cached, if a whole one is.
    pub fn baseline(&self) -> Option<Snapshot> {
        serde_json::from_slice(&fs::read(self.folder.join(LISTING)).ok()?).ok()
    }

    /// The listing is absent while the files change, so that a crash leaves no half-made cache.
    pub fn update(
        &self,
        baseline: &Snapshot,
        change: impl FnOnce() -> std::io::Result<()>,
    ) -> Result<()> {
        let listing = self.folder.join(LISTING);
        let updated = remove_tree(&listing)
            .and_then(|()| change())
            .and_then(|()| fs::write(listing, serde_json::to_vec(baseline)?));
        updated.context(|| format!("could not save the build cache in {}", self.folder.display()))
    }
}

fn evict(root: &Path) {
    let mut folders: Vec<_> = fs::read_dir(root).into_iter().flatten().flatten().collect();
    folders.sort_by_cached_key(|folder| {
        std::cmp::Reverse(folder.metadata().and_then(|folder| folder.modified()).ok())
    });
    for folder in folders.iter().skip(KEPT + 1).map(fs::DirEntry::path) {
        if let Ok(lock) = File::open(&folder)
            && lock.try_lock().is_ok()
        {
            let _ = remove_tree(&folder.join(LISTING)).and_then(|()| remove_tree(&folder));
        }
    }
}
