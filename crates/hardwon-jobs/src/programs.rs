//! Notices when a program that jobs depend on is replaced under a running controller.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use hardwon_core::{Error, Result};

type Stamp = Option<(u64, u64, i64, i64)>;

/// Programs, each as it was when its version was recorded.
#[derive(Clone, Debug, Default)]
pub(crate) struct Programs(Vec<(PathBuf, Stamp)>);

impl Programs {
    pub fn watch(&mut self, path: &Path) {
        if self.paths().all(|known| known != path) && path.is_file() {
            self.0.push((path.to_owned(), stamp(path)));
        }
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.0.iter().map(|(path, _)| path)
    }

    pub fn check_unchanged(&self) -> Result<()> {
        match self.0.iter().find(|(path, first)| stamp(path) != *first) {
            Some((path, _)) => Err(Error::input(
                format!("the toolchain has changed under the run: {} was replaced", path.display()),
                "No candidate was judged with it. Restore it and repeat the command, or start a new run with --new.",
            )),
            None => Ok(()),
        }
    }
}

fn stamp(path: &Path) -> Stamp {
    path.metadata().ok().map(|file| (file.ino(), file.len(), file.mtime(), file.mtime_nsec()))
}
