//! Real replies of a small model, from `../shared/replies` where that folder exists. The expected
//! readings are model-labelled.

use serde_json::Value;

use crate::Project;
use crate::pure_files::decoder_after;

/// A reply's name, and a part of the new source or of the refusal.
const READ: &[(&str, &str)] = &[
    ("llama135q8-py-2", "\"capacity\": len(keys)"),
    ("llama135q8-py-3", "chosen, load = 0, 0"),
    ("llama135q8-rust-1", "use std::iter::Vec;"),
    ("llama135q8-rust-2", "let mut seen = Vec::new();"),
    ("llama17q8-rust-1", "with_capacity"),
    ("ollama17q4-py-1", "dp = [[0]"),
    ("ollama17q4-py-3", "list(chosen)"),
    ("ollama17q4-pyhint-2", "for item in order"),
    ("ollama17q4-pyhint-3", "order.index(i)"),
    ("ollama17q4-pyhint-5", "order.pop(i)"),
    ("ollama17q4-pyjson-1", "instance['capacity']"),
    ("ollama17q4-rust-1", "memmem::find"),
    ("ollama17q4-rust-2", "return seen.len()"),
    ("ollama17q4-rust-3", "let mut seen = Vec::new();"),
    ("ollama17q4-rust-4", "let mut seen = Vec::new();"),
    ("ollama17q4-rusthint-1", "{\n    use std::collections::HashSet;"),
    ("ollama17q4-rusthint-2", "{\n    use std::collections::HashSet;"),
    ("ollama17q4-rusthint-3", "{\n    use std::collections::{HashSet, DefaultArgs};"),
    ("ollama17q4-rusthint-4", "{\n    use std::collections::HashSet;"),
    ("ollama17q4-rustjson-3", "for x in xs"),
    ("ollama17q4-rustjson-4", "for x in xs"),
];
const REFUSED: &[(&str, &str)] = &[
    ("llama135q8-py-1", "imports `random`"),
    ("llama135q8-rust-3", "line"),
    ("llama135q8-rust-4", "no edits"),
    ("llama135q8-rust-5", "cut off"),
    ("llama135q8-rustjson-1", "can't be read"),
    ("llama135q8-rustjson-2", "can't be read"),
    ("ollama17q4-py-2", "cut off"),
    ("ollama17q4-py-4", "cut off"),
    ("ollama17q4-py-5", "cut off"),
    ("ollama17q4-pyhint-1", "cut off"),
    ("ollama17q4-pyhint-4", "cut off"),
    ("ollama17q4-pyjson-2", "line"),
    ("ollama17q4-pyjson-3", "doesn't define `decode`"),
    ("ollama17q4-rust-5", "`count_distinct2` is no editable function"),
    ("ollama17q4-rusthint-5", "cut off"),
    ("ollama17q4-rustjson-1", "line"),
    ("ollama17q4-rustjson-2", "can't be read"),
    ("ollama17q4-rustjson-5", "line"),
];

#[test]
fn each_whole_edit_is_read_and_each_other_reply_gets_its_reason() {
    let Ok(lines) = std::fs::read_to_string(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../../shared/replies/small-model.jsonl"
    )) else {
        return eprintln!("skipped: ../shared/replies is absent");
    };
    let mut misread = Vec::new();
    for line in lines.lines() {
        let record: Value = serde_json::from_str(line).unwrap();
        let [name, prompt, reply] =
            ["/name", "/messages/0/content", "/response/choices/0/message/content"]
                .map(|field| record.pointer(field).unwrap().as_str().unwrap());
        let (language, parent) = prompt.split("```").nth(1).unwrap().split_once('\n').unwrap();
        let reading = if language == "python" {
            decoder_after(parent, reply)
        } else {
            let project = Project::new(&[("src/lib.rs", parent)], &[]);
            project.candidate(reply).map(|_| project.edited(reply, "src/lib.rs"))
        };
        let (expected, found) = match &reading {
            Ok(source) => (READ, source),
            Err(rejection) => (REFUSED, &rejection.detail),
        };
        if !expected.iter().any(|&(known, sign)| known == name && found.contains(sign)) {
            misread.push(format!("{name}: {reading:?}"));
        }
    }
    assert!(
        misread.is_empty() && lines.lines().count() == READ.len() + REFUSED.len(),
        "{}",
        misread.join("\n")
    );
}
