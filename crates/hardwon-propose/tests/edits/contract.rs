use hardwon_core::*;
use serde_json::json;

use crate::{LIB, Project, patch};

fn with_statement(statement: &str) -> String {
    patch(
        "src/lib.rs",
        "    let mut total = 0;",
        &format!("    {statement}\n    let mut total = 0;"),
    )
}

/// A JSON reply that replaces the nodes of `sum` that have the given texts.
fn node_edits(project: &Project, edits: &[(&str, &str)]) -> String {
    let bodies =
        project.surface.brief(&project.parent, |_, _| true, &project.blobs).unwrap().catalog;
    let inner = project.surface.inner_catalog(&project.parent, &bodies, &project.blobs).unwrap();
    let edit = |&(old, text): &(&str, &str)| {
        let entry = bodies
            .iter()
            .chain(&inner)
            .find(|entry| entry.node == old || entry.hash == Digest::of(old).short())
            .unwrap();
        json!({ "path": entry.path, "node": entry.node, "hash": entry.hash, "text": text })
    };
    json!({ "hypothesis": "why", "edits": edits.iter().map(edit).collect::<Vec<_>>() }).to_string()
}

#[test]
fn nothing_outside_a_body_may_change() {
    let project = Project::usual();
    for (old, new) in [
        ("pub fn sum(values: &[u64]) -> u64 {", "pub fn sum(values: &[u64]) -> u128 {"),
        ("#[inline]", "#[inline(always)]"),
        ("const LIMIT: usize = 10;", "const LIMIT: usize = 1;"),
        ("use std::collections::BTreeMap;", "use std::collections::HashMap as BTreeMap;"),
        ("pub struct Counter(u64);", "pub struct Counter(u64);\nfn helper() {}"),
        (
            "    let mut total = 0;",
            "    0 }\nfn smuggled(values: &[u64]) -> u64 {\n    let mut total = 0;",
        ),
        ("    *value", "    value.add(1).read()"),
    ] {
        project.assert_rejects(&patch("src/lib.rs", old, new), Reason::Contract, "only the bodies");
    }
}

#[test]
fn tests_build_files_unparsable_files_and_the_set_of_files_are_frozen() {
    let project = Project::usual();
    for (path, old, why) in [
        ("Cargo.toml", "[package]", "build script"),
        ("src/lib.rs", "        assert_eq!(super::sum(&[1]), 2);", "existing tests"),
        ("build.rs", "    println!(\"one\");", "build script"),
        ("tests/outer.rs", "    1", "test"),
        ("src/more_tests.rs", "    1", "test module"),
        ("src/broken.rs", "fn unfinished( {", "line 1"),
        ("src/new.rs", "", "none may be added"),
    ] {
        project.assert_rejects(&patch(path, old, "    2"), Reason::Contract, why);
    }
    project.assert_rejects(
        "--- /dev/null\n+++ b/src/new.rs\n@@ -0,0 +1 @@\n+fn a() {}\n",
        Reason::Contract,
        "not among the editable",
    );
    project.assert_rejects(
        "diff --git a/src/lib.rs b/src/lib.rs\nold mode 100644\nnew mode 100755\n",
        Reason::Contract,
        "only text may change",
    );
    assert!(project.surface.warnings()[0].contains("src/broken.rs"));
}

#[test]
fn a_path_is_only_ever_a_name_inside_the_snapshot() {
    let project = Project::usual();
    for path in ["../src/lib.rs", "/src/lib.rs", "src/../../lib.rs"] {
        project.assert_rejects(
            &patch(path, "    total", "    0"),
            Reason::Contract,
            "not a path inside",
        );
        let edit =
            json!({ "edits": [{ "path": path, "node": "sum", "hash": "", "text": "{ 0 }" }] });
        project.assert_rejects(&edit.to_string(), Reason::Contract, "not a path inside");
    }
}

#[test]
fn a_body_may_not_add_what_reaches_beyond_it() {
    let project = Project::usual();
    for (statement, what) in [
        ("unsafe { std::hint::unreachable_unchecked() };", "unsafe code"),
        ("let _ = vec![unsafe { 1 }];", "unsafe code"),
        ("core::arch::asm!(\"nop\");", "assembly"),
        ("let _ = include_str!(\"/etc/passwd\");", "file inclusion"),
        ("let _ = r#include_bytes!(\"x\");", "file inclusion"),
        ("use std::include_str as quiet;", "file inclusion"),
        ("#[no_mangle] fn malloc() {}", "attribute"),
        ("#[global_allocator] static A: std::alloc::System = std::alloc::System;", "attribute"),
        ("#[path = \"/x.rs\"] mod x;", "attribute"),
        ("#[cfg(test)] return 2;", "attribute"),
        ("extern \"C\" { fn clock() -> i64; }", "extern"),
        ("macro_rules! m { () => {} }", "macro definition"),
        ("impl Drop for Counter { fn drop(&mut self) {} }", "impl"),
        ("{ struct Counter; } impl Counter { fn more() {} }", "impl"),
        ("let _ = vec![{ impl Counter {} 1 }];", "impl"),
        ("if cfg!(debug_assertions) { return 2; }", "under test"),
        ("if std::env::var(\"CARGO\").is_ok() { return 2; }", "under test"),
        ("use std::env as e;", "under test"),
        ("let _ = option_env!(\"PROFILE\");", "under test"),
        ("let _ = std::thread::current().name();", "under test"),
    ] {
        project.assert_rejects(&with_statement(statement), Reason::Contract, what);
    }
}

#[test]
fn a_body_may_have_imports_helpers_and_types_of_its_own() {
    let project = Project::usual();
    for statement in [
        "use std::collections::HashSet;",
        "#[inline(always)] fn twice(x: impl Into<u64>) -> u64 { 2 * x.into() }",
        "#[derive(Default)] struct Fast<T>(T); impl<T> Drop for Fast<T> { fn drop(&mut self) {} }",
        "let (cfg, env, include) = (1, 2, \"unsafe { include_str!(x) }\"); let _ = cfg != env;",
    ] {
        assert!(project.edited(&with_statement(statement), "src/lib.rs").contains(statement));
    }
}

#[test]
fn unsafe_code_that_was_there_may_stay_but_not_change_or_multiply() {
    let project = Project::usual();
    let old = "    unsafe { *values.get_unchecked(0) }";
    assert!(
        project.candidate(&patch("src/lib.rs", old, &format!("    let _ = 1;\n{old}"))).is_ok()
    );
    project.assert_rejects(
        &patch("src/lib.rs", old, &old.replace('0', "1")),
        Reason::Contract,
        "unsafe",
    );
    project.assert_rejects(
        &patch("src/lib.rs", old, &format!("{old};\n{old}")),
        Reason::Contract,
        "unsafe",
    );
}

#[test]
fn new_use_of_files_or_processes_is_a_side_effect() {
    let project = Project::usual();
    let check = |statement| {
        project.surface.check_side_effects(
            &project.parent,
            &project.candidate(&with_statement(statement)).unwrap(),
            &project.blobs,
        )
    };
    assert!(check("let _ = std::fs::write(\"cache\", \"\");").is_err());
    assert!(check("let _ = std::process::Command::new(\"sh\").spawn();").is_err());
    assert!(check("let fs = std::thread::spawn(|| 1);").is_ok());
}

#[test]
fn edits_may_address_bodies_statements_and_expressions() {
    let project = Project::usual();
    let reply = node_edits(
        &project,
        &[
            ("value * 2", "value << 1"),
            ("let mut total = 0;", "let zero = 0; let mut total = zero;"),
            ("Counter::bump", "{ 7 }"),
        ],
    );
    let expected = LIB
        .replace("value * 2", "value << 1")
        .replace("let mut total = 0;", "let zero = 0; let mut total = zero;");
    assert_eq!(
        project.edited(&reply, "src/lib.rs"),
        expected.replace("{\n        self.0 += 1;\n        self.0\n    }", "{ 7 }")
    );
}

#[test]
fn stale_overlapping_idle_and_spilling_edits_are_rejected() {
    let project = Project::usual();
    let valid = node_edits(&project, &[("value * 2", "value << 1")]);
    project.assert_rejects(
        &valid.replace(&Digest::of("value * 2").short(), "0123456789ab"),
        Reason::Stale,
        "hash",
    );
    project.assert_rejects(&valid.replace("sum#", "gone#"), Reason::Stale, "no node");
    project.assert_rejects(
        &valid.replacen('{', "{\"parent\":\"0123456789ab\",", 1),
        Reason::Stale,
        "parent",
    );
    for (edits, reason, sign) in [
        (&[("sum", "{ 0 }"), ("value * 2", "0")][..], Reason::Malformed, "overlaps"),
        (&[("value * 2", "value /* same */ *2")], Reason::NoChange, "comments and spacing"),
        (&[("value * 2", "1; total += 1")], Reason::Contract, "spills"),
        (&[("total += value * 2;", "} { total += 1;")], Reason::Contract, "spills"),
        (&[("sum", "{ 0 } fn more() {}")], Reason::Contract, "only the bodies"),
        (&[("sum", "{ 0 } // and the rest")], Reason::Contract, "only the bodies"),
        (&[("sum", "{ let = }")], Reason::Malformed, "line 7"),
    ] {
        project.assert_rejects(&node_edits(&project, edits), reason, sign);
    }
    project.assert_rejects(
        &patch("src/lib.rs", "    total", "    total // faster"),
        Reason::NoChange,
        "",
    );
    project.assert_rejects(
        &patch("src/lib.rs", "/// Adds them up.", "/// Adds fast."),
        Reason::NoChange,
        "",
    );
}

#[test]
fn spacing_inside_a_literal_is_a_change() {
    let project = Project::new(&[("a.rs", "fn a() {\n    print!(\"a b\");\n}\n")], &[]);
    assert!(
        project.candidate(&patch("a.rs", "    print!(\"a b\");", "    print!(\"a  b\");")).is_ok()
    );
}
