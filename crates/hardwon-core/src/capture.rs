//! Takes a snapshot of a project's folder.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;

use crate::{Blobs, Context, Entry, Error, FileKind, RelPath, Result, Snapshot};

/// Files by which tools mark a folder as made by them.
const CACHE_MARKS: &[&str] =
    &["CACHEDIR.TAG", "pyvenv.cfg", "conda-meta", "CMakeCache.txt", "project.assets.json"];
const MAX_FILES: usize = 200_000;
const MAX_BYTES: u64 = 4 << 30;

/// Which files of a folder belong in its snapshot.
///
/// By default that is all but what `.gitignore` and `.ignore` files name, version control's own
/// folders, caches, `.env` files, and links that lead out of the folder.
#[derive(Clone, Debug, Default)]
pub struct Capture {
    /// The project's folder, with links resolved.
    pub root: PathBuf,
    /// Files and folders to take even though they would be left out.
    pub include: Vec<PathBuf>,
    /// Absolute paths that stay out whatever else says.
    pub exclude: Vec<PathBuf>,
}

impl Capture {
    /// Stores the files in `blobs`, and returns their listing.
    pub fn snapshot(&self, blobs: &Blobs) -> Result<Snapshot> {
        let mut entries = Vec::new();
        for path in self.paths()? {
            let file = self.root.join(&path);
            let entry = self.entry(&file, blobs)?;
            entries.extend(entry.map(|entry| (path, entry)));
        }
        Ok(entries.into_iter().collect())
    }

    /// The paths to take. The limits are checked here, before anything is copied.
    pub fn paths(&self) -> Result<BTreeSet<RelPath>> {
        let included = self.include.iter().map(|path| self.root.join(path));
        let included = included.filter(|path| path.exists() && self.is_allowed(path));
        let walks =
            included.map(|path| self.walk(&path, false)).chain([self.walk(&self.root, true)]);
        let (mut paths, mut bytes) = (BTreeSet::new(), 0);
        for found in walks.flatten() {
            let found = found.map_err(|error| {
                Error::input(error, "Make it readable, or name it in a .gitignore or .ignore file.")
            })?;
            let metadata = found.metadata().context(|| "could not read the project".into())?;
            let name = found.path().strip_prefix(&self.root).ok().and_then(Path::to_str);
            let path = name.and_then(|name| RelPath::new(name).ok());
            if let Some(path) = path.filter(|_| metadata.is_file() || metadata.is_symlink()) {
                bytes += metadata.len();
                paths.insert(path);
            }
            if paths.len() > MAX_FILES || bytes > MAX_BYTES {
                return Err(Error::input(
                    format!(
                        "the project has more than {MAX_FILES} files or {} GiB",
                        MAX_BYTES >> 30
                    ),
                    "Name the folders that the build doesn't need in a .gitignore or .ignore file.",
                ));
            }
        }
        Ok(paths)
    }

    fn walk(&self, from: &Path, filtered: bool) -> ignore::Walk {
        let exclude = self.exclude.clone();
        let in_repository = self.root.ancestors().any(|folder| folder.join(".git").exists());
        WalkBuilder::new(from)
            .standard_filters(filtered)
            .hidden(false)
            .require_git(in_repository)
            .parents(filtered && in_repository)
            .filter_entry(move |entry| {
                let name = entry.file_name().to_string_lossy();
                let is_secret = name == ".env" || name.starts_with(".env.");
                let is_cache = || {
                    entry.file_type().is_some_and(|kind| kind.is_dir())
                        && CACHE_MARKS
                            .iter()
                            .chain((name == "bin").then_some(&"../obj/project.assets.json"))
                            .any(|tag| entry.path().join(tag).exists())
                };
                !(matches!(&*name, ".git" | ".hg" | ".jj" | ".svn" | "__pycache__")
                    || exclude.iter().any(|path| path == entry.path())
                    || filtered && (is_secret || is_cache()))
            })
            .build()
    }

    fn is_allowed(&self, path: &Path) -> bool {
        fs::canonicalize(path).is_ok_and(|real| {
            real.starts_with(&self.root) && !self.exclude.iter().any(|out| real.starts_with(out))
        })
    }

    fn entry(&self, path: &Path, blobs: &Blobs) -> Result<Option<Entry>> {
        let reading = || format!("could not read {}", path.display());
        if !path.is_symlink() {
            return Entry::of_file(path, blobs).map(Some);
        }
        if !self.is_allowed(path) {
            return Ok(None);
        }
        // Written afresh from the root, so that it points inside any copy of the project.
        let real = fs::canonicalize(path).context(reading)?;
        let depth = path.components().count() - self.root.components().count() - 1;
        let mut target: PathBuf = std::iter::repeat_n("..", depth).collect();
        target.push(Path::new(".").join(real.strip_prefix(&self.root).context(reading)?));
        Ok(Some(Entry { content: blobs.put(target.as_os_str().as_bytes())?, kind: FileKind::Link }))
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_snapshot_keeps_exact_bytes_and_leaves_out_secrets_and_links_that_lead_out() {
        let top = tempfile::tempdir().unwrap();
        let root = top.path().canonicalize().unwrap().join("project");
        let files = [
            "src/a.rs",
            ".git/config",
            ".env",
            "sealed/1",
            "out/x",
            "kept.lock",
            "target/CACHEDIR.TAG",
            "../secret",
        ];
        for name in files {
            fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
            fs::write(root.join(name), "\u{feff}a\r\nb").unwrap();
        }
        fs::write(root.join(".gitignore"), "out\n*.lock\n").unwrap();
        symlink("../secret", root.join("outward")).unwrap();
        symlink("sealed/1", root.join("peek")).unwrap();
        symlink(root.join("src/a.rs"), root.join("src/inward")).unwrap();
        let blobs = Blobs::create(&top.path().join("blobs")).unwrap();
        let include = vec!["kept.lock".into(), "sealed/1".into()];
        let capture = Capture { exclude: vec![root.join("sealed")], include, root: root.clone() };

        let snapshot = capture.snapshot(&blobs).unwrap();
        fs::write(root.join("src/a.rs"), "changed later").unwrap();
        snapshot.write_to(&blobs, &top.path().join("copy")).unwrap();

        let paths: Vec<&str> = snapshot.iter().map(|(path, _)| path.as_str()).collect();
        assert_eq!(paths, [".gitignore", "kept.lock", "src/a.rs", "src/inward"]);
        let through_link = fs::read_to_string(top.path().join("copy/src/inward")).unwrap();
        assert_eq!(through_link, "\u{feff}a\r\nb");
        assert_ne!(capture.snapshot(&blobs).unwrap().digest(), snapshot.digest());
    }
}
