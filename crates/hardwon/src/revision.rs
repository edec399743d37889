//! A pull request as a baseline and one change, checked out beside the user's files.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use hardwon_core::{Error, RelPath, Reply, Result, Snapshot};
use tempfile::TempDir;

use crate::{Campaign, Home, TASK_FILE};

/// What a revision would change if it were merged into its base.
#[derive(Debug)]
pub struct Revision {
    folder: TempDir,
    root: PathBuf,
    changed: Vec<RelPath>,
    subject: String,
}

impl Revision {
    /// Checks out both sides of the project at `root`. Nothing is written to its repository.
    pub fn check_out(root: &Path, revision: &str, base: &str, home: &Home) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("revision-").tempdir_in(home.path())?;
        let mut this =
            Self { folder, root: root.to_owned(), changed: Vec::new(), subject: String::new() };
        let git = Git::new(root, this.folder.path())?;
        let commit = |name: &str| {
            git.run(&[
                "rev-parse",
                "--verify",
                "--quiet",
                "--end-of-options",
                &format!("{name}^{{commit}}"),
            ])
            .map_err(|_| {
                Error::input(
                    format!("git knows no commit {name}"),
                    "Fetch it first. In CI, check out the whole history.",
                )
            })
        };
        let (base, revision) = (commit(base)?, commit(revision)?);
        let merged =
            git.run(&["merge-tree", "--write-tree", &base, &revision]).map_err(|error| {
                Error::input(
                    format!("the revision doesn't merge into the base: {}", error.message),
                    "Rebase it, or fetch more history. This needs git 2.38 or later.",
                )
            })?;
        let prefix = git.run(&["rev-parse", "--show-prefix"])?;
        let [before, after] = [&base, &merged].map(|tree| format!("{tree}:{prefix}"));
        git.check_out(&before, &this.base())?;
        git.check_out(&after, &this.head())?;

        let changed =
            git.at_top(&["diff-tree", "-r", "-z", "--name-only", "--no-renames", &before, &after])?;
        this.changed = paths(&changed).collect();
        if let Some(marker) = this.changed.iter().find(|path| path.file_name() == "pyvenv.cfg") {
            return Err(Error::input(
                format!("the revision adds {marker}, so its own interpreter would judge it"),
                "Take the virtual environment out of the revision.",
            ));
        }
        this.subject = git.run(&["log", "-1", "--no-show-signature", "--format=%s", &revision])?;
        let submodules = git.at_top(&["ls-tree", "-r", "-z", &before])?;
        let submodules = submodules
            .split('\0')
            .filter(|entry| entry.starts_with("160000 "))
            .filter_map(|entry| Some(entry.split_once('\t')?.1));
        for submodule in submodules {
            this.copy_in(paths(&git.run(&[
                "ls-files",
                "-z",
                "--recurse-submodules",
                "--",
                submodule,
            ])?))?;
        }
        // A task that was never committed is the user's own, and no revision's.
        if !this.base().join(TASK_FILE).exists() {
            if this.head().join(TASK_FILE).exists()
                || !git.run(&["ls-files", "--", TASK_FILE])?.is_empty()
            {
                return Err(Error::input(
                    format!("the base has no {TASK_FILE}, and a revision may not bring its own"),
                    "Commit the task and its harness to the base first.",
                ));
            }
            let untracked = git.run(&["ls-files", "-z", "--others", "--exclude-standard"])?;
            this.copy_in(paths(&untracked).chain(RelPath::new(TASK_FILE)))?;
        }
        Ok(this)
    }

    /// The project's files at the base.
    pub fn base(&self) -> PathBuf {
        self.folder.path().join("base")
    }

    fn head(&self) -> PathBuf {
        self.folder.path().join("head")
    }

    fn copy_in(&self, paths: impl Iterator<Item = RelPath>) -> Result<()> {
        for path in paths.filter(|path| {
            self.root.join(path).symlink_metadata().is_ok_and(|file| file.is_file())
                && self.base().join(path).symlink_metadata().is_err()
        }) {
            fs::create_dir_all(self.base().join(path.folder()))?;
            fs::copy(self.root.join(&path), self.base().join(&path))?;
        }
        Ok(())
    }

    /// The change as a reply, and the changed files that are taken from the base all the same.
    pub fn reply(&self, campaign: &Campaign) -> Result<(Reply, Vec<&RelPath>)> {
        let (journal, surface) = (campaign.run.journal(), campaign.surface.as_deref());
        let baseline: Snapshot = journal.blobs().value(journal.state().search.baseline)?;
        let is_outside = |path: &RelPath| {
            baseline.get(path).is_none() && (surface.is_none() || self.base().join(path).exists())
        };
        let (kept, taken): (Vec<_>, Vec<_>) = self.changed.iter().partition(|path| {
            is_outside(path) || surface.is_some_and(|surface| surface.comes_from_base(path))
        });
        let mut files = BTreeMap::new();
        for path in taken {
            let refuse = || {
                Error::input(
                    format!("the revision changes {path}, which is not a text file"),
                    "Put that change in a revision of its own.",
                )
            };
            let file = self.head().join(path);
            let text = match (file.symlink_metadata(), surface) {
                (Err(_), _) => None,
                (Ok(_), _) if fs::canonicalize(&file).ok().as_ref() != Some(&file) => {
                    return Err(refuse());
                }
                (Ok(_), Some(surface)) => Some(surface.with_base_tests(
                    &baseline,
                    path,
                    fs::read_to_string(file).map_err(|_| refuse())?,
                    journal.blobs(),
                )?),
                (Ok(_), None) => Some(fs::read_to_string(file).map_err(|_| refuse())?),
            };
            files.insert(path, text);
        }
        let text = serde_json::json!({ "files": files }).to_string();
        Ok((
            Reply {
                text,
                hypothesis: Some(self.subject.clone()).filter(|subject| !subject.is_empty()),
                ..Reply::default()
            },
            kept,
        ))
    }
}

fn paths(list: &str) -> impl Iterator<Item = RelPath> {
    list.split('\0').flat_map(RelPath::new)
}

/// Git, with a store of its own for the objects that a merge makes.
struct Git<'a> {
    root: &'a Path,
    scratch: &'a Path,
    objects: Option<String>,
    top: String,
}

impl<'a> Git<'a> {
    fn new(root: &'a Path, scratch: &'a Path) -> Result<Self> {
        let plain = Self { root, scratch, objects: None, top: String::new() };
        let objects =
            plain.run(&["rev-parse", "--path-format=absolute", "--git-path", "objects"])?;
        fs::create_dir_all(scratch.join("objects/info"))?;
        fs::write(scratch.join("objects/info/alternates"), &objects)?;
        Ok(Self {
            objects: Some(objects),
            top: plain.run(&["rev-parse", "--show-toplevel"])?,
            ..plain
        })
    }

    fn check_out(&self, tree: &str, into: &Path) -> Result<()> {
        fs::create_dir(into)?;
        let (index, repository) =
            (into.with_extension("index"), self.run(&["rev-parse", "--absolute-git-dir"])?);
        for arguments in [&["read-tree", tree][..], &["checkout-index", "--all"]] {
            let mut command = self.command();
            command
                .current_dir(into)
                .env("GIT_DIR", &repository)
                .env("GIT_WORK_TREE", into)
                .env("GIT_INDEX_FILE", &index);
            finish(
                command
                    .args(["-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false"])
                    .args(arguments),
            )?;
        }
        Ok(())
    }

    fn run(&self, arguments: &[&str]) -> Result<String> {
        finish(self.command().args(arguments))
    }

    /// In a subfolder, git would filter a tree by that folder's name.
    fn at_top(&self, arguments: &[&str]) -> Result<String> {
        finish(self.command().current_dir(&self.top).args(arguments))
    }

    fn command(&self) -> Command {
        let mut command = Command::new("git");
        command.current_dir(self.root).stdin(Stdio::null()).args([
            "-c",
            "core.fsmonitor=false",
            "-c",
            "core.hooksPath=/dev/null",
            "--literal-pathspecs",
        ]);
        command.envs(
            self.objects.as_ref().map(|_| ("GIT_OBJECT_DIRECTORY", self.scratch.join("objects"))),
        );
        command
    }
}

fn finish(command: &mut Command) -> Result<String> {
    let failed = |cause: &str| {
        Error::input(
            format!("git: {}", hardwon_core::clip(cause.trim(), 600)),
            "--rev needs git, and a project inside a repository.",
        )
    };
    let output = command.output().map_err(|error| failed(&error.to_string()))?;
    let [said, complained] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    match output.status.success() {
        true => Ok(said.trim_end_matches('\n').to_owned()),
        false => Err(failed(
            &said
                .lines()
                .filter(|line| line.starts_with("CONFLICT"))
                .chain(complained.lines())
                .collect::<Vec<_>>()
                .join("\n"),
        )),
    }
}
