//! Puts a promoted candidate into the user's files, or takes it out again.

use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use crate::{
    Blobs, Context, Decision, Digest, Error, ErrorKind, Event, Journal, RelPath, Result, Snapshot,
    audit,
};

/// Which way to change the files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    /// From the baseline to the promoted candidate.
    Apply,
    /// Back to the baseline.
    Undo,
}

/// What [`apply`] did.
#[derive(Debug, Default)]
pub struct Applied {
    /// The files that it changed.
    pub changed: Vec<RelPath>,
    /// The files that were as wanted already.
    pub unchanged: Vec<RelPath>,
    /// Another file that has changed since the snapshot, if one has.
    pub drifted: Option<RelPath>,
}

/// Changes the edited files below `root`, if each is still the baseline's or the candidate's.
///
/// The originals are in the evidence, and each file is replaced in one step. So after a kill
/// midway, calling this again in either direction leaves a consistent project.
pub fn apply(journal: &Journal, root: &Path, direction: Direction) -> Result<Applied> {
    let blobs = journal.blobs();
    let state = audit(journal.folder())?.state;
    let promoted = state.verdict.filter(|verdict| verdict.verdict == Decision::Promoted);
    let Some(candidate) = promoted.and_then(|verdict| verdict.candidate) else {
        return Err(Error::new(ErrorKind::Refused, "this run has promoted no candidate").remedy(
            "Only a candidate that won on sealed cases is applied. See `hardwon status`.",
        ));
    };
    let (mut from, mut to): (Snapshot, Snapshot) =
        (blobs.value(state.search.baseline)?, blobs.value(candidate)?);
    if direction == Direction::Undo {
        std::mem::swap(&mut from, &mut to);
    }

    let (mut applied, mut writes) = (Applied::default(), Vec::new());
    for (path, wanted) in to.differences(&from) {
        let present = content_of(&root.join(path));
        if present == Some(wanted.content) {
            applied.unchanged.push(path.clone());
        } else if present.is_some() && present == from.get(path).map(|entry| entry.content) {
            applied.changed.push(path.clone());
            writes.push((root.join(path), wanted.content));
        } else {
            return Err(Error::input(
                format!("{path} has changed since the snapshot, so no file was touched"),
                "Restore that file, or prove the change again on today's source.",
            ));
        }
    }
    journal.append(Event::Applying { direction, paths: applied.changed.clone() })?;
    for (path, _) in to.differences(&from) {
        let _ = fs::remove_file(draft_of(&root.join(path)));
    }
    for (path, content) in writes {
        replace(&path, content, blobs)?;
    }
    journal.append(Event::Applied { direction })?;
    Ok(Applied { drifted: to.first_changed_in(root).cloned(), ..applied })
}

/// A link anywhere in the path counts as a change, since a write would go through it.
fn content_of(path: &Path) -> Option<Digest> {
    let is_plain = fs::canonicalize(path).ok()? == path && path.is_file();
    Digest::of_reader(is_plain.then(|| File::open(path))?.ok()?).ok()
}

/// A fixed name, so that the next try can clear what a kill left.
fn draft_of(path: &Path) -> PathBuf {
    path.with_added_extension("hardwon-draft")
}

fn replace(path: &Path, content: Digest, blobs: &Blobs) -> Result<()> {
    let writing = || format!("could not write {}", path.display());
    let draft = draft_of(path);
    let file = File::create_new(&draft).context(writing)?;
    blobs.copy(content, &file)?;
    let original = fs::metadata(path).context(writing)?;
    // Only root may give a file away, and only root needs to.
    let _ = fchown(&file, Some(original.uid()), Some(original.gid()));
    file.set_permissions(original.permissions()).context(writing)?;
    file.sync_all().and_then(|()| fs::rename(&draft, path)).context(writing)
}
