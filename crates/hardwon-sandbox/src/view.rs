//! The part of the file system that a job sees.

use std::fs;
use std::path::{Path, PathBuf};

use crate::Error;

/// Programs and libraries. The rest of `/etc` stays out, since it holds secrets.
const SYSTEM: &[&str] = &[
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/nix/store",
    "/etc/alternatives",
    "/etc/ld.so.cache",
];

pub(crate) const DEVICES: &[&str] = &["/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"];

#[derive(Debug)]
pub(crate) struct View {
    system: Vec<PathBuf>,
    hidden: Vec<PathBuf>,
}

impl View {
    /// An image brings a system of its own.
    pub fn new(hidden: &[PathBuf], shows_system: bool) -> Result<Self, Error> {
        let hidden = hidden.iter().flat_map(fs::canonicalize).collect();
        let mut view = Self { system: Vec::new(), hidden };
        let mut system = Vec::new();
        for path in SYSTEM.iter().map(Path::new).filter(|path| shows_system && path.exists()) {
            view.add(path, &mut system)?;
        }
        view.system = system;
        Ok(view)
    }

    /// In a container, what came with its image. Podman's own settings may mount any folder beside `wanted`.
    pub fn image(wanted: &[&PathBuf]) -> Result<Vec<PathBuf>, Error> {
        let mounts = fs::read("/proc/self/mounts")?;
        let is_foreign = |point: &PathBuf| {
            point.parent().is_some()
                && !["/proc", "/sys", "/dev"].iter().any(|own| point.starts_with(own))
                && !wanted.iter().any(|own| point.starts_with(own))
        };
        let hidden = String::from_utf8_lossy(&mounts)
            .lines()
            .filter_map(|line| Some(line.split(' ').nth(1)?.replace(r"\040", " ").into()))
            .filter(is_foreign)
            .collect();
        Self { system: Vec::new(), hidden }.readable(&["/".into()])
    }

    /// The system's paths and `wanted`, with the hidden ones cut out.
    pub fn readable(&self, wanted: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
        let mut paths = self.system.clone();
        for path in wanted {
            if !paths.iter().any(|shown| path.starts_with(shown)) {
                self.add(path, &mut paths)?;
            }
        }
        Ok(paths)
    }

    /// Landlock can't take back part of a grant, so a folder that holds a hidden path is given
    /// child by child.
    fn add(&self, path: &Path, paths: &mut Vec<PathBuf>) -> Result<(), Error> {
        let real = fs::canonicalize(path)?;
        if self.hidden.iter().any(|hidden| real.starts_with(hidden)) {
            return Err(Error::Hidden(path.to_owned()));
        }
        if !self.hidden.iter().any(|hidden| hidden.starts_with(&real)) {
            paths.push(path.to_owned());
            return Ok(());
        }
        for entry in fs::read_dir(path)? {
            let entry = entry?;
            let is_hidden = self.hidden.contains(&real.join(entry.file_name()));
            if !is_hidden && !entry.file_type()?.is_symlink() {
                self.add(&entry.path(), paths)?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_that_holds_a_hidden_path_is_shown_without_it() {
        let root = tempfile::tempdir().unwrap();
        let at = |name: &str| root.path().join(name);
        for folder in ["project/sealed", "project/data", "other"] {
            fs::create_dir_all(at(folder)).unwrap();
        }
        std::os::unix::fs::symlink(at("project/sealed"), at("link")).unwrap();
        let view = View::new(&[at("project/sealed")], true).unwrap();

        let mut shown = view.readable(&[root.path().to_owned()]).unwrap();
        shown.retain(|path| path.starts_with(root.path()));
        shown.sort();

        assert_eq!(shown, [at("other"), at("project/data")]);
        assert!(matches!(view.readable(&[at("link")]), Err(Error::Hidden(_))));
    }
}
