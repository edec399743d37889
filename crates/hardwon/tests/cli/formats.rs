//! What each stored format's release wrote, which every later one has to open whole.

use std::process::Command;

use serde_json::Value;

use crate::fixture::{Project, has_package};

#[test]
fn the_runs_and_the_export_of_every_format_open_whole() {
    for format in 1..=hardwon_core::FORMAT {
        let project = Project::empty();
        let archive = format!("{}/tests/formats/{format}.tar.gz", env!("CARGO_MANIFEST_DIR"));
        assert!(
            Command::new("tar")
                .args(["-xf", &archive])
                .current_dir(&project.root)
                .status()
                .unwrap()
                .success()
        );
        for kind in ["speed", "decoder", "score"] {
            let (run, lines) = (format!("./{kind}"), format!("{kind}-again.jsonl"));
            project
                .hardwon(&["verify", "--run", &run, "--export", &lines])
                .exits(0)
                .says("verdict", "promoted");
            project.hardwon(&["status", "--run", &run]).exits(0).says("state", "finished");
            let [stored, again] = [format!("{kind}.jsonl"), lines].map(|name| {
                project
                    .read(&name)
                    .lines()
                    .map(|line| serde_json::from_str(line).unwrap())
                    .collect::<Vec<Value>>()
            });
            assert!(
                stored.len() == again.len()
                    && stored.iter().zip(&again).all(|(old, new)| is_within(old, new)),
                "{kind}"
            );
        }
        project
            .hardwon(&["apply", "--dry-run", "--run", "./speed"])
            .exits(0)
            .says("patch", "n * (n - 1) // 2");
        project
            .hardwon(&["export", "best", "again", "--run", "./decoder"])
            .exits(0)
            .says("status", "promoted");
        assert_eq!(project.read("again/decoder.py"), project.read("bundle/decoder.py"));
        if has_package("numpy") {
            project.write("small.txt", "3 10\n6 5\n5 5\n8 7\n");
            project
                .hardwon(&["replay", "bundle", "small.txt", "--evaluations", "20"])
                .exits(0)
                .says("status", "promoted");
        }
    }
}

/// A later format may add fields.
fn is_within(old: &Value, new: &Value) -> bool {
    match (old, new) {
        (Value::Object(old), _) => old.iter().all(|(name, value)| is_within(value, &new[name])),
        (Value::Array(old), Value::Array(new)) => {
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| is_within(old, new))
        }
        _ => old == new,
    }
}
