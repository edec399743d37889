//! Picks, from all that a build left, what belongs to the artifact.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::Path;

use hardwon_core::{Digest, Entry, Judged, Reason, RelPath, Snapshot, Work};
use hardwon_jobs::Command;
use walkdir::WalkDir;

use crate::commands::Commands;
use crate::ecosystems::is_intermediate;

const MAX_OUTPUT_BYTES: u64 = 2 << 30;

pub(crate) fn is_shared_library(path: &RelPath) -> bool {
    path.as_str().ends_with(".so") || path.file_name().contains(".so.")
}

/// What the task's commands name, with the libraries that it may load. If `run` names nothing that
/// was built, it is a script that may use any of the build's products.
pub(super) fn outputs(
    commands: &Commands,
    root: &Path,
    source: &Snapshot,
    work: &Work,
) -> Judged<Snapshot> {
    // The build may have left links, and the controller must not follow one out of the bench.
    let is_inside = |path: &RelPath| {
        fs::canonicalize(root.join(path)).is_ok_and(|real| real.starts_with(root) && real.is_file())
    };
    // The user's folder may hold an earlier build, which the snapshot then has too.
    let is_rewritten = |path: &RelPath, entry: &Entry| {
        entry.kind != hardwon_core::FileKind::Link
            && File::open(root.join(path)).and_then(Digest::of_reader).ok() != Some(entry.content)
    };
    let is_product = |path: &RelPath| {
        is_inside(path) && source.get(path).is_none_or(|entry| is_rewritten(path, entry))
    };
    let named = |command: &Command| {
        command.mentions().flat_map(RelPath::new).filter(is_product).collect::<Vec<_>>()
    };
    let mut paths: BTreeSet<RelPath> = commands.on_artifacts().flat_map(named).collect();
    let takes_all = named(&commands.run).is_empty();
    let is_managed = |path: &&RelPath| {
        root.join(format!("{}.runtimeconfig.json", path.as_str().trim_end_matches(".dll"))).exists()
    };
    let managed: Vec<RelPath> = paths.iter().filter(is_managed).cloned().collect();
    let is_wanted = |path: &RelPath| {
        takes_all
            || is_shared_library(path)
            || managed.iter().any(|program| Path::new(path.as_str()).starts_with(program.folder()))
    };
    let walk = WalkDir::new(root)
        .follow_root_links(false)
        .into_iter()
        .filter_entry(|entry| !is_intermediate(entry.path()));
    let found = walk
        .flatten()
        .filter_map(|entry| RelPath::new(entry.path().strip_prefix(root).ok()?.to_str()?).ok());
    paths.extend(found.filter(|path| is_wanted(path) && is_product(path)));

    let bytes: u64 =
        paths.iter().flat_map(|path| root.join(path).metadata()).map(|file| file.len()).sum();
    if bytes > MAX_OUTPUT_BYTES {
        return Err(Reason::Limit
            .because(format!("the build's products are larger than {} GiB", MAX_OUTPUT_BYTES >> 30))
            .into());
    }
    let is_built = |(index, word): &(usize, &String)| {
        *index == 0 && word.contains('/') || word.ends_with(".dll")
    };
    let mut programs = commands
        .run
        .words
        .iter()
        .enumerate()
        .filter(is_built)
        .flat_map(|(_, word)| RelPath::new(word));
    if let Some(program) = programs.find(|program| !is_inside(program)) {
        let is_program =
            |path: &&RelPath| !path.file_name().contains('.') || path.as_str().ends_with(".dll");
        let made: Vec<&str> =
            paths.iter().filter(is_program).map(RelPath::as_str).take(8).collect();
        return Err(Reason::Build
            .because(format!(
                "`run` names {program}, which the build doesn't make; it makes: {}",
                made.join(", ")
            ))
            .into());
    }
    let entries = paths
        .into_iter()
        .map(|path| Entry::of_file(&root.join(&path), work.blobs()).map(|entry| (path, entry)));
    Ok(entries.collect::<hardwon_core::Result<_>>()?)
}
