use serde_json::json;

use crate::decoders::{RUST_GREEDY, SMALL};
use crate::fixture::{FAST, Project};

#[test]
fn a_pending_proposal_is_not_built_until_its_exact_hash_is_approved_and_keeps_its_slot() {
    let project = Project::new();
    project
        .with_replies(&["    n + 1", FAST])
        .task("dir = \"replies\"", "dir = \"replies\"\nreview = true");
    let first = project
        .hardwon(&["run"])
        .exits(5)
        .says("diff", "+    n + 1")
        .says("hypothesis", "This may help");
    project.hardwon(&["run"]).exits(5);
    project.hardwon(&["confirm"]).exits(5);
    let status = project.hardwon(&["status"]).json;
    assert!(
        status["proposals"] == 1
            && status["pending"] == json!([1])
            && status["ledger"]["by_purpose"]["build"].is_null(),
        "{status}"
    );

    project.hardwon(&["review", "reject", "1"]).exits(2);
    project.hardwon(&["review", "reject", "1", "--reason", "it is off by one"]).exits(0);
    let stale = first.json["sha256"].as_str().unwrap();
    project
        .hardwon(&["review", "approve", "1", "--sha256", stale])
        .exits(2)
        .says("error", "not waiting");

    project.hardwon(&["run"]).exits(5);
    let shown = project.hardwon(&["review", "show", "2"]).exits(0).json;
    let sha256 = shown["sha256"].as_str().unwrap();
    for wrong in [stale, &sha256[..12]] {
        project.hardwon(&["review", "approve", "2", "--sha256", wrong]).exits(2);
    }
    assert_eq!(
        project
            .hardwon(&["review", "approve", "2", "--sha256", sha256])
            .exits(0)
            .says("outcome", "shortlisted")
            .json["attempt"],
        2
    );
    assert_eq!(project.hardwon(&["run"]).exits(0).json["ledger"]["charged"]["proposals"], 2.0);
    project.hardwon(&["verify"]).exits(0);
}

#[test]
fn a_pending_decoder_cannot_be_exported_and_its_approval_needs_the_attestation() {
    let project = Project::example("knapsack-rust", SMALL);
    project.write("replies/1.rs", RUST_GREEDY).with_proposer("kind = \"files\"\ndir = \"replies\"");
    let pending = project.hardwon(&["propose"]).exits(5).json;
    let [sha256, candidate] = ["sha256", "candidate"].map(|field| pending[field].as_str().unwrap());
    project.hardwon(&["export", candidate, "bundle"]).exits(2);
    project
        .hardwon(&["review", "approve", "1", "--sha256", sha256])
        .exits(2)
        .says("remedy", "--reviewed-local-work");
    project
        .hardwon(&["review", "approve", "1", "--sha256", sha256, "--reviewed-local-work"])
        .exits(0);
    assert_eq!(project.hardwon(&["export", candidate, "bundle"]).exits(0).json["attested"], true);
    project.hardwon(&["propose"]).exits(2).says("error", "no more replies");
}
