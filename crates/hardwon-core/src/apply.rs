//! Puts a promoted candidate into the user's files, or takes it out again.

use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use crate::{
    Blobs, Context, Decision, Digest, Entry, Error, ErrorKind, Event, Journal, RelPath, Result,
    Snapshot, audit,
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
    let removed = from.iter().filter(|(path, _)| to.get(path).is_none());
    let paths: Vec<&RelPath> = to.differences(&from).chain(removed).map(|(path, _)| path).collect();
    for &path in &paths {
        let (present, wanted) = (content_of(&root.join(path)), to.get(path).copied());
        if present == Ok(wanted.map(|entry| entry.content)) {
            applied.unchanged.push(path.clone());
        } else if present == Ok(from.get(path).map(|entry| entry.content)) {
            applied.changed.push(path.clone());
            writes.push((root.join(path), wanted));
        } else {
            return Err(Error::input(
                format!("{path} has changed since the snapshot, so no file was touched"),
                "Restore that file, or prove the change again on today's source.",
            ));
        }
    }
    journal.append(Event::Applying { direction, paths: applied.changed.clone() })?;
    for path in paths {
        let _ = fs::remove_file(draft_of(&root.join(path)));
    }
    for (path, wanted) in writes {
        match wanted {
            Some(entry) => replace(&path, entry, blobs)?,
            None => {
                fs::remove_file(&path).context(|| format!("could not remove {}", path.display()))?
            }
        }
    }
    journal.append(Event::Applied { direction })?;
    Ok(Applied { drifted: to.first_changed_in(root).cloned(), ..applied })
}

/// Nothing, if there is no such file. A link anywhere in the path is an error, since a write would go through it.
fn content_of(path: &Path) -> Result<Option<Digest>, ()> {
    let nearest = path.ancestors().find(|part| part.symlink_metadata().is_ok()).ok_or(())?;
    match (fs::canonicalize(nearest).is_ok_and(|real| real == nearest), nearest == path) {
        (true, true) if path.is_file() => {
            File::open(path).and_then(Digest::of_reader).map(Some).map_err(drop)
        }
        (true, false) if nearest.is_dir() => Ok(None),
        _ => Err(()),
    }
}

/// A fixed name, so that the next try can clear what a kill left.
fn draft_of(path: &Path) -> PathBuf {
    path.with_added_extension("hardwon-draft")
}

fn replace(path: &Path, entry: Entry, blobs: &Blobs) -> Result<()> {
    let writing = || format!("could not write {}", path.display());
    let draft = draft_of(path);
    entry.write_to(blobs, &draft)?;
    let file = File::open(&draft).context(writing)?;
    if let Ok(original) = fs::metadata(path) {
        // Only root may give a file away, and only root needs to.
        let _ = fchown(&file, Some(original.uid()), Some(original.gid()));
        file.set_permissions(original.permissions()).context(writing)?;
    }
    file.sync_all().and_then(|()| fs::rename(&draft, path)).context(writing)
}
