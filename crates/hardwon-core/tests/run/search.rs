use hardwon_core::*;

use crate::fake::{Script, World, proposal};

#[test]
fn no_proposer_is_asked_until_the_baseline_passes() {
    let world = World { baseline: "time=1 unbuildable", ..World::new() };
    let mut script = Script::of(&["time=0.5"]);
    let error = world.open().search(&mut script).unwrap_err();
    assert_eq!(
        (error.kind, script.requests.len(), world.state().phase),
        (ErrorKind::Baseline, 0, Phase::Abandoned)
    );
}

#[test]
fn what_needs_no_build_is_rejected_before_one_and_still_uses_a_slot() {
    let world = World::new();
    world
        .open()
        .search(&mut Script::of(&["garbage", "time=1 ", "time=0.5 frozen", "time=2", "time=2 "]))
        .unwrap();
    let expected =
        [Reason::Malformed, Reason::NoChange, Reason::Contract, Reason::NoGain, Reason::Duplicate];
    assert_eq!(world.reasons(), expected.map(Some));
    assert_eq!(world.calls("build"), 2, "the baseline and one candidate");
    assert_eq!(world.state().ledger.total().measured.amount(unit::PROPOSALS), 5.0);
}

#[test]
fn a_proposal_needs_a_hypothesis_a_live_parent_and_at_most_sixteen_distinct_edits() {
    struct Fixed(Proposal);
    impl Proposer for Fixed {
        fn name(&self) -> String {
            "fixed".into()
        }
        fn propose(&mut self, _: &Request, _: usize, _: &Work) -> Result<Generation> {
            Ok(Generation::Replied((&self.0).into()))
        }
    }
    let world = World::new();
    let mut run = world.open();
    let failed = run.attempt(&mut Script::of(&["time=3"])).unwrap().candidate.unwrap();
    let good = proposal(world.state().search.baseline, "time=0.5");
    let edits = |count: usize| {
        (0..count).map(|n| Edit { node: n.to_string(), ..good.edits[0].clone() }).collect()
    };
    for (proposal, expected) in [
        (Proposal { hypothesis: " ".into(), ..good.clone() }, Some(Reason::Malformed)),
        (Proposal { parent: Digest::random(), ..good.clone() }, Some(Reason::Stale)),
        (Proposal { parent: failed, ..good.clone() }, Some(Reason::Stale)),
        (
            Proposal { edits: [good.edits.clone(), good.edits.clone()].concat(), ..good.clone() },
            Some(Reason::Malformed),
        ),
        (Proposal { edits: edits(17), ..good.clone() }, Some(Reason::Malformed)),
        (Proposal { edits: edits(16), ..good.clone() }, None),
    ] {
        assert_eq!(
            run.attempt(&mut Fixed(proposal)).unwrap().rejection().map(|r| r.reason),
            expected
        );
    }
}

#[test]
fn repairs_address_the_failed_attempts_parent_and_are_bounded() {
    let world = World::new();
    let failing =
        ["time=0.5", "time=0.1 unbuildable", "time=0.2 unbuildable", "garbage", "time=0.4"];
    let mut script = Script::of(&failing);
    world.open().search(&mut script).unwrap();

    let repairs: Vec<_> = script.requests.iter().map(|request| request.repair_of).collect();
    assert_eq!(repairs, [None, None, Some(2), Some(3), None]);
    assert!(script.requests[1..].iter().all(|request| request.brief.files[0].text == "time=0.5"));
    let failed = script.requests[2].untrusted_history.last().unwrap();
    assert!(failed.failed_edit.as_ref().unwrap().contains("time=0.1 unbuildable"));
    assert!(failed.detail.len() < 4000, "diagnostics are bounded");
}

#[test]
fn the_finalist_is_the_best_of_the_shortlist() {
    let world = World::new();
    let verdict = world.finish(&["time=0.5", "time=0.25", "time=0.3"]);
    assert_eq!(verdict.candidate, world.state().search.attempts[1].candidate);
    assert!((verdict.speedup.unwrap().estimate - 4.0).abs() < 1e-9);
}

#[test]
fn a_receipt_for_anything_else_or_with_an_impossible_time_halts_the_run() {
    for flaw in ["artifact", "nonce", "oracle", "0", "-1", "NaN", "inf"] {
        let world = World::new();
        let mut run = world.open();
        assert!(
            run.search(&mut Script::of(&[&format!("time=0.5 receipt={flaw}")])).is_err(),
            "{flaw}"
        );
        assert!(run.confirm().unwrap_err().message.contains("halted"), "{flaw}");
        assert!(world.state().search.best().is_none());
    }
}

#[test]
fn a_changed_toolchain_or_contract_is_refused_before_anything_runs() {
    let mut world = World::new();
    world.open().search(&mut Script::of(&["time=0.5"])).unwrap();
    world.fake.toolchain = "another";
    world.fake.calls.borrow_mut().clear();
    assert!(
        world
            .open()
            .attempt(&mut Script::of(&["time=0.4"]))
            .unwrap_err()
            .message
            .contains("toolchain")
    );
    assert!(world.open().confirm().unwrap_err().message.contains("toolchain"));
    (world.fake.toolchain, world.fake.contract) = ("", "another");
    assert!(world.open().confirm().unwrap_err().message.contains("contract"));
    assert!(world.fake.calls.borrow().is_empty());
}

#[test]
fn an_artifacts_hash_depends_on_its_toolchain() {
    let artifact = |toolchain| {
        let mut world = World::new();
        world.fake.toolchain = toolchain;
        world.open().attempt(&mut Script::of(&["time=0.5"])).unwrap().artifact
    };
    assert_eq!(artifact("a"), artifact("a"));
    assert_ne!(artifact("a"), artifact("b"));
}

#[test]
fn a_passing_failure_is_tried_again_in_the_same_slot_with_each_try_charged() {
    let world = World::new();
    let (maximum, usage) = (Cost::of(unit::TOKENS, 100.0), Cost::of(unit::TOKENS, 7.0));
    world
        .open()
        .search(&mut Script { maximum, usage, ..Script::of(&["passing", "passing", "time=0.5"]) })
        .unwrap();
    let total = world.state().ledger.total();
    assert_eq!(world.reasons(), [None]);
    assert_eq!(
        (total.measured.amount(unit::TOKENS), total.unknown.amount(unit::TOKENS)),
        (7.0, 200.0)
    );
}

#[test]
fn a_failure_that_does_not_pass_stops_the_run_without_a_candidate() {
    for (lines, asked) in [
        (&["final", "time=0.5"][..], 1),
        (&["passing"; 9], 4),
        (&["broken", "broken", "time=0.5"], 2),
        (&["broken"], 1),
    ] {
        let (world, mut script) = (World::new(), Script::of(lines));
        assert_eq!(world.open().search(&mut script).unwrap_err().kind, ErrorKind::Provider);
        assert_eq!(
            (script.requests.len(), world.calls("verify"), world.state().verdict),
            (asked, 0, None)
        );
    }
}

#[test]
fn one_broken_exchange_only_loses_its_slot() {
    let world = World::new();
    assert_eq!(world.finish(&["broken", "time=0.5"]).verdict, Decision::Promoted);
    assert!(matches!(
        world.state().search.attempts[0].outcome,
        Some(Outcome::GenerationUnknown { .. })
    ));
}

#[test]
fn a_reply_whose_evaluation_was_interrupted_is_judged_afresh_and_not_paid_for_again() {
    let world = World::new();
    world.fake.fails_at.replace(Some("verify"));
    assert!(world.open().search(&mut Script::of(&["time=0.5"])).is_err());
    assert!(world.state().search.attempts[0].measurement.is_none());
    assert_eq!(world.finish(&[]).verdict, Decision::Promoted);
    assert_eq!(world.state().search.attempts.len(), 1);
}
