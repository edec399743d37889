//! Replies and patches, for each language and each kind of edit.

use std::sync::Arc;

use hardwon::Example;
use hardwon_core::{Blobs, Capture, Judged, Proposal, Reader, RelPath, Reply, Setback, Snapshot};
use hardwon_propose::ReplyReader;
use hardwon_source::{Blocks, PureFile, Rules, Scope, Surface};

use crate::fuzz;

type Admit<'a> = Box<dyn Fn(&Proposal, &Snapshot) -> Judged<Snapshot> + 'a>;
type Task<'a> = (Snapshot, Box<dyn Reader>, Admit<'a>);

/// An example, its file, and a small edit to that.
const EDITS: &[(&str, &str, &str, &str)] = &[
    ("rust", "src/tally.rs", "+= 1", "+= 2"),
    ("python", "words.py", "return", "return 0 or"),
    ("c", "primes.c", "return", "return 0 +"),
    ("cpp", "pairs.cpp", "return", "return 0 +"),
    ("csharp", "Sums.cs", "total = 0", "total = 1"),
    ("knapsack", "decoder.py", "return", "return [] or"),
    ("knapsack-rust", "decoder.rs", "out.push(", "out.push(0 + "),
    ("circles", "packing.py", "(x, y, radius) for", "(y, x, radius) for"),
];

fn forms(path: &str, old: &str, new: &str) -> [String; 6] {
    let patch = similar::TextDiff::from_lines(old, new)
        .unified_diff()
        .header(&format!("a/{path}"), &format!("b/{path}"))
        .to_string();
    let (before, after) =
        old.lines().zip(new.lines()).find(|(before, after)| before != after).unwrap();
    [
        format!("<think>Perhaps.</think>\nIt saves time.\n\n{path}\n```\n{new}```\n"),
        format!(
            "Subject: [PATCH] Go faster\n\n---\ndiff --git a/{path} b/{path}\n{patch}-- \n2.47\n"
        ),
        format!("```diff\n{patch}```"),
        format!("{path}\n<<<<<<< SEARCH\n{before}\n=======\n{after}\n>>>>>>> REPLACE\n"),
        serde_json::json!({ "hypothesis": "faster", "files": { path: new } }).to_string(),
        serde_json::json!({ "patch": patch }).to_string(),
    ]
}

#[test]
fn a_reply_is_rejected_or_changes_only_what_it_may() {
    let folder = tempfile::tempdir().unwrap();
    let blobs = &Blobs::create(&folder.path().join("blobs")).unwrap();
    let (mut tasks, mut seeds): (Vec<Task>, Vec<_>) = Default::default();
    for (&(example, file, from, to), scope) in
        EDITS.iter().flat_map(|edit| [(edit, Scope::Bodies), (edit, Scope::Private)])
    {
        let (root, path) = (tempfile::tempdir_in(&folder).unwrap(), RelPath::new(file).unwrap());
        Example::named(example).unwrap().write_to(root.path()).unwrap();
        let parent =
            Capture { root: root.path().to_owned(), ..Capture::default() }.snapshot(blobs).unwrap();
        let old = std::fs::read_to_string(root.path().join(file)).unwrap();
        seeds.extend(
            forms(file, &old, &old.replacen(from, to, 1))
                .map(|form| (tasks.len(), form.into_bytes())),
        );
        tasks.push(if example.starts_with("knapsack") {
            let decoder = Arc::new(PureFile::new(path, "decode").unwrap());
            (
                parent,
                Box::new(ReplyReader::new(decoder.clone())),
                Box::new(move |proposal, parent| decoder.admit(proposal, parent, blobs)),
            )
        } else if example == "circles" {
            let blocks = Arc::new(Blocks::new(vec![path], &parent, blobs).unwrap());
            (
                parent,
                Box::new(ReplyReader::new(blocks.clone())),
                Box::new(move |proposal, parent| {
                    let contract = |snapshot: &Snapshot| blocks.contract(snapshot, blobs).unwrap();
                    blocks
                        .admit(proposal, parent, blobs)
                        .inspect(|candidate| assert_eq!(contract(candidate), contract(parent)))
                }),
            )
        } else {
            let surface = Arc::new(
                Surface::new(
                    Rules { edit: vec![file.into()], scope, ..Rules::default() },
                    &parent,
                    blobs,
                )
                .unwrap(),
            );
            (
                parent,
                Box::new(ReplyReader::new(surface.clone())),
                Box::new(move |proposal, parent| {
                    surface
                        .admit(proposal, parent, blobs)
                        .inspect(|candidate| assert!(surface.contract(candidate, blobs).is_ok()))
                }),
            )
        });
    }
    fuzz(1500, &seeds, |&task, bytes| {
        let (parent, reader, admit) = &tasks[task];
        let reply = Reply { text: String::from_utf8_lossy(bytes).into(), ..Reply::default() };
        match reader.read(&reply, parent, blobs).and_then(|proposal| admit(&proposal, parent)) {
            Ok(candidate) => {
                assert!(
                    candidate.differences(parent).count() <= 1
                        && candidate.iter().count() == parent.iter().count()
                );
                true
            }
            Err(Setback::Rejected(_)) => false,
            Err(Setback::Failed(error)) => panic!("{error}"),
        }
    });
}
