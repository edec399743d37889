//! From a reply to a candidate: the reader and the contract together, with no build.

mod contract;
mod languages;
mod pure_files;
mod replies;
mod requests;
mod small_model;

use std::sync::Arc;

use hardwon_core::*;
use hardwon_propose::ReplyReader;
use hardwon_source::{Rules, Scope, Surface};

const LIB: &str = r#"use std::collections::BTreeMap;

const LIMIT: usize = 10;

/// Adds them up.
#[inline]
pub fn sum(values: &[u64]) -> u64 {
    let mut total = 0;
    for value in values {
        total += value * 2;
    }
    total
}

pub struct Counter(u64);

impl Counter {
    pub fn bump(&mut self) -> u64 {
        self.0 += 1;
        self.0
    }
}

pub fn first(values: &[u64]) -> u64 {
    unsafe { *values.get_unchecked(0) }
}

pub unsafe fn raw(value: *const u64) -> u64 {
    *value
}

#[cfg(test)]
mod more_tests;

#[cfg(test)]
mod tests {
    #[test]
    fn it_adds() {
        assert_eq!(super::sum(&[1]), 2);
    }
}
"#;

const FILES: &[(&str, &str)] = &[
    ("Cargo.toml", "[package]\nname = \"demo\"\n"),
    ("build.rs", "fn main() {\n    println!(\"one\");\n}\n"),
    ("src/lib.rs", LIB),
    ("src/other.rs", "pub fn half(value: u64) -> u64 {\n    value / 2\n}\n"),
    ("src/more_tests.rs", "fn helper() -> u32 {\n    1\n}\n"),
    ("src/broken.rs", "fn unfinished( {\n"),
    ("tests/outer.rs", "fn helper() -> u32 {\n    1\n}\n"),
];

struct Project {
    _folder: tempfile::TempDir,
    blobs: Blobs,
    parent: Snapshot,
    surface: Arc<Surface>,
}

impl Project {
    fn usual() -> Self {
        Self::new(FILES, &[])
    }

    fn new(files: &[(&str, &str)], focus: &[&str]) -> Self {
        Self::with_scope(files, focus, Scope::Bodies)
    }

    fn with_scope(files: &[(&str, &str)], focus: &[&str], scope: Scope) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let blobs = Blobs::create(folder.path()).unwrap();
        let add = |snapshot: Snapshot, (path, text): &(&str, &str)| {
            snapshot.with(RelPath::new(path).unwrap(), blobs.put(text.as_bytes()).unwrap())
        };
        let parent = files.iter().fold(Snapshot::default(), add);
        let rules = Rules {
            edit: vec!["**/*.{rs,py,c,h,cpp,cs}".into()],
            scope,
            focus: focus.iter().map(|&name| name.into()).collect(),
            ..Rules::default()
        };
        Self {
            surface: Arc::new(Surface::new(rules, &parent, &blobs).unwrap()),
            _folder: folder,
            blobs,
            parent,
        }
    }

    fn candidate(&self, text: &str) -> Result<Snapshot, Rejection> {
        let admit = || {
            let reply = Reply { text: text.into(), ..Reply::default() };
            let proposal =
                ReplyReader::new(self.surface.clone()).read(&reply, &self.parent, &self.blobs)?;
            if proposal.edits.is_empty() {
                return Err(Reason::NoChange.because("no edits").into());
            }
            self.surface.admit(&proposal, &self.parent, &self.blobs)
        };
        admit().map_err(|setback| match setback {
            Setback::Rejected(rejection) => rejection,
            Setback::Failed(error) => panic!("{error}"),
        })
    }

    /// The file `path` as `reply` leaves it.
    fn edited(&self, reply: &str, path: &str) -> String {
        let candidate =
            self.candidate(reply).unwrap_or_else(|rejection| panic!("{rejection:?} for\n{reply}"));
        let contract = |snapshot| self.surface.contract(snapshot, &self.blobs).unwrap();
        assert_eq!(contract(&candidate), contract(&self.parent));
        String::from_utf8(
            self.blobs.read(candidate.get(&RelPath::new(path).unwrap()).unwrap().content).unwrap(),
        )
        .unwrap()
    }

    #[track_caller]
    fn assert_rejects(&self, reply: &str, reason: Reason, sign: &str) {
        let Err(rejection) = self.candidate(reply) else { panic!("admitted:\n{reply}") };
        assert!(
            rejection.reason == reason && rejection.detail.contains(sign),
            "{rejection:?} for\n{reply}"
        );
    }
}

/// A patch that replaces the line `old` of `path`.
fn patch(path: &str, old: &str, new: &str) -> String {
    let added: String = new.lines().map(|line| format!("+{line}\n")).collect();
    format!("--- a/{path}\n+++ b/{path}\n@@ -1 +1,{} @@\n-{old}\n{added}", new.lines().count())
}
