use hardwon_core::Reason;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{LIB, Project, patch};

const OLD: &str = "        total += value * 2;";
const NEW: &str = "        total += value << 1;";
const FUNCTION: &str = "pub fn sum(values: &[u64]) -> u64 {\n    let mut total = 0;\n    for value in values {\n        total += value << 1;\n    }\n    total\n}";

fn forms() -> Vec<String> {
    let hunk = format!(
        "@@ -9,3 +9,3 @@ pub fn sum\n     for value in values {{\n-{OLD}\n+{NEW}\n     }}\n"
    );
    let git = format!(
        "diff --git a/src/lib.rs b/src/lib.rs\nindex 1..2 100644\n--- a/src/lib.rs\n+++ b/src/lib.rs\n{hunk}"
    );
    let body = &FUNCTION[FUNCTION.find('{').unwrap()..];
    vec![
        git.clone(),
        format!(
            "From 1234 Mon Sep 17 00:00:00 2001\nSubject: [PATCH] Shift\n\n- a list\n---\n src/lib.rs | 2 +-\n\n{git}-- \n2.47.3\n\n"
        ),
        format!(
            "--- src/lib.rs.orig\t2027-01-01 10:00:00\n+++ src/lib.rs\t2027-01-01 10:00:01\n{hunk}"
        ),
        format!("--- src/lib.rs\t2027-01-01\n+++ /home/me/faster.rs\t2027-01-01\n{hunk}"),
        git.replace("/src/", "/crates/demo/src/"),
        format!(
            "Shifting is quicker.\n\n```diff\n{}```\n- done",
            git.replace("-9,3 +9,3", "-70,9 +70,1")
        ),
        format!("```diff\n@@ ... @@\n-{}\n+{NEW}\n```", OLD.trim()),
        format!("src/lib.rs\n```rust\n<<<<<<< SEARCH\n{OLD}\n=======\n{NEW}\n>>>>>>> REPLACE\n```"),
        "<<<<<<< SEARCH\nvalue * 2\n=======\nvalue << 1\n>>>>>>> REPLACE".into(),
        FUNCTION.into(),
        format!("Here it is:\n\n{FUNCTION}\n\nThis is faster."),
        format!(
            "Faster:\n```rust\n{}\n```\nRun it:\n```sh\ncargo run\n```",
            FUNCTION.replace("pub ", "")
        ),
        format!("1. Change it:\n   ```rust\n   {}\n   ```", FUNCTION.replace('\n', "\n   ")),
        format!("```rust\n{}```", LIB.replace(OLD, NEW)),
        format!("The body of `sum`:\n```rust\n{body}\n```"),
        serde_json::json!({ "hypothesis": "shift", "body": FUNCTION }).to_string(),
        format!("```json\n{}\n```", serde_json::json!({ "function": "sum", "body": body })),
        serde_json::json!({ "hypothesis": "shift", "patch": git }).to_string(),
    ]
}

#[test]
fn every_form_of_reply_gives_the_same_file_however_either_was_saved() {
    let saved: [fn(&str) -> String; 4] = [
        str::to_owned,
        |text| text.replace('\n', "\r\n"),
        |text| format!("\u{feff}{text}"),
        |text| text.trim_end().to_owned(),
    ];
    for save_file in saved {
        let project = Project::new(&[("src/lib.rs", &save_file(LIB))], &[]);
        for reply in forms().iter().flat_map(|form| saved.map(|save| save(form))) {
            assert_eq!(
                project.edited(&reply, "src/lib.rs"),
                save_file(&LIB.replace(OLD, NEW)),
                "{reply}"
            );
        }
    }
}

#[test]
fn one_reply_may_change_a_method_and_another_file() {
    let reply = "```rust\nfn bump(&mut self) -> u64 {\n    self.0 = self.0 + 1;\n    self.0\n}\n```\n```rust\npub fn half(value: u64) -> u64 { value >> 1 }\n```";
    let project = Project::usual();
    assert_eq!(
        project.edited(reply, "src/lib.rs"),
        LIB.replace("self.0 += 1", "self.0 = self.0 + 1")
    );
    assert_eq!(
        project.edited(reply, "src/other.rs"),
        "pub fn half(value: u64) -> u64 { value >> 1 }\n"
    );
}

#[test]
fn imports_and_helpers_move_into_the_body_that_uses_them() {
    let reply = "```rust\nuse std::collections::BTreeMap;\nuse std::num::Wrapping;\n\nfn twice(x: u64) -> u64 { (Wrapping(x) << 1).0 }\nfn unused() {}\n\n\
                 pub fn sum(values: &[u64]) -> u64 {\n    let _ = (HashSet::<u8>::new(), BTreeMap::<u8, u8>::new());\n    values.iter().map(|&x| twice(x)).sum()\n}\n```";
    let edited = Project::usual().edited(reply, "src/lib.rs");
    let expected = "-> u64 {\n    use std::collections::HashSet;\n    use std::num::Wrapping;\n    fn twice(x: u64) -> u64 { (Wrapping(x) << 1).0 }\n    let _ =";
    assert!(edited.contains(expected) && !edited.contains("unused"), "{edited}");
}

#[test]
fn a_quoted_name_with_spaces_and_accents_is_found() {
    let project = Project::new(
        &[("src/é a.rs", "fn a() -> u8 {\n    1\n}\n"), ("src/b.rs", "fn b() -> u8 {\n    1\n}\n")],
        &[],
    );
    let reply = "--- \"a/src/\\303\\251 a.rs\"\n+++ \"b/src/\\303\\251 a.rs\"\n@@ -2 +2 @@\n-    1\n+    2\n";
    assert_eq!(project.edited(reply, "src/é a.rs"), "fn a() -> u8 {\n    2\n}\n");
}

#[test]
fn a_reply_that_is_cut_off_ambiguous_or_applies_only_in_part_is_refused_with_the_cause() {
    let project = Project::usual();
    let fenced = |code: &str| format!("```rust\n{code}\n```\n");
    let good = patch("src/lib.rs", OLD, NEW);
    for (reply, reason, sign) in [
        ("I can't improve this.".into(), Reason::Malformed, "no code"),
        (format!("{}```rust\npub fn half(", fenced(FUNCTION)), Reason::Malformed, "cut off"),
        (good.replace("+1,1", "+1,3"), Reason::Malformed, "cut off"),
        (format!("<<<<<<< SEARCH\n{OLD}\n=======\n{NEW}"), Reason::Malformed, "cut off"),
        ("{\"body\": \"let x".into(), Reason::Malformed, "JSON"),
        (
            good.clone() + &patch("src/other.rs", "    value / 3", "    0"),
            Reason::Stale,
            "value / 3",
        ),
        (
            "<<<<<<< SEARCH\n    }\n=======\n}\n>>>>>>> REPLACE".into(),
            Reason::Malformed,
            "several places",
        ),
        (
            fenced(FUNCTION) + &fenced("pub fn half(value: u64) -> u64 { value >> }"),
            Reason::Malformed,
            "can't be read",
        ),
        (
            fenced(FUNCTION) + &fenced(&FUNCTION.replace("<< 1", "+ value")),
            Reason::Malformed,
            "two versions",
        ),
        (
            fenced(&FUNCTION.replace("sum", "sum_fast")),
            Reason::Malformed,
            "`sum_fast` is no editable function",
        ),
        (fenced("let x = 1;\nx"), Reason::Malformed, "bare body"),
        (fenced(&FUNCTION.replace("&[u64]", "Vec<u64>")), Reason::Contract, "signature"),
        (fenced(&format!("const LIMIT: usize = 5;\n{FUNCTION}")), Reason::Contract, "LIMIT"),
        (
            fenced(
                "impl Counter { pub fn bump(&mut self) -> u64 { self.next() } fn next(&self) -> u64 { 1 } }",
            ),
            Reason::Contract,
            "adds `next`",
        ),
        (fenced(LIB), Reason::NoChange, ""),
    ] {
        project.assert_rejects(&reply, reason, sign);
    }
}

#[test]
fn deep_nesting_is_read_without_recursion() {
    let nested = format!(
        "pub fn half(value: u64) -> u64 {{ {}value{} }}",
        "(".repeat(20_000),
        ")".repeat(20_000)
    );
    assert_eq!(Project::usual().edited(&nested, "src/other.rs").trim_end(), nested);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 600, failure_persistence: None, ..Default::default() })]

    #[test]
    fn edits_in_any_order_change_their_own_bodies_and_no_other_byte(
        order in prop::sample::subsequence(Vec::from_iter(0..6), 1..6).prop_shuffle(),
        comments in prop::collection::vec("[é𝕏{}\"\t a]{0,6}", 6),
        line_end in "\r?\n",
        mark in "\u{feff}?",
    ) {
        let function = |number: usize, is_edited: bool| format!("fn f{number}() -> usize {{\n    {}\n}}\n", if is_edited { 10_usize.pow(number as u32 + 1) } else { number });
        let file = |edited: &[usize]| {
            let parts = (0..6).map(|number| format!("// {}\n{}", comments[number], function(number, edited.contains(&number))));
            mark.clone() + &parts.collect::<String>().replace('\n', &line_end)
        };
        let reply: String = order.iter().map(|&number| format!("```rust\n{}```\n", function(number, true))).collect();
        prop_assert_eq!(Project::new(&[("src/lib.rs", &file(&[]))], &[]).edited(&reply, "src/lib.rs"), file(&order));
    }

    #[test]
    fn a_damaged_reply_is_rejected_or_keeps_the_contract(form in 0..forms().len(), at: prop::sample::Index, length in 0usize..40, noise in "[-+@{}`\"/é\n ]{0,4}") {
        let mut reply = forms().swap_remove(form);
        let start = reply.floor_char_boundary(at.index(reply.len()));
        reply.replace_range(start..reply.floor_char_boundary(start + length), &noise);
        thread_local!(static PROJECT: Project = Project::usual());
        PROJECT.with(|project| {
            let contract = |snapshot: &_| project.surface.contract(snapshot, &project.blobs).unwrap();
            prop_assert!(project.candidate(&reply).ok().is_none_or(|candidate| contract(&candidate) == contract(&project.parent)));
            Ok(())
        })?;
    }
}
