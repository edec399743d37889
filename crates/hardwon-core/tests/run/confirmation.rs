use hardwon_core::*;

use crate::fake::{PAIRS, Script, World};

#[test]
fn a_finalist_that_loses_ends_the_run_although_others_are_shortlisted() {
    let world = World::new();
    let verdict = world.finish(&["time=0.5", "time=0.1 lucky"]);
    assert_eq!((verdict.verdict, verdict.reason), (Decision::NotPromoted, Some(Reason::NoGain)));
    assert!(world.open().attempt(&mut Script::of(&["time=0.01"])).is_err());
    assert!(world.open().request(None).is_err());
    assert!(world.open().confirm().is_err());
    assert_eq!(world.state().samples.len(), PAIRS);
}

#[test]
fn an_interrupted_confirmation_only_finishes_its_plan_and_keeps_its_samples() {
    let world = World::new();
    world.fake.fails_at.replace(Some("sample 7"));
    let mut run = world.open();
    run.search(&mut Script::of(&["time=0.5"])).unwrap();
    assert!(run.confirm().is_err());
    let interrupted = world.state();
    assert_eq!((interrupted.verdict, interrupted.samples.len()), (None, 7));

    let mut script = Script::of(&["time=0.1"]);
    assert!(world.open().attempt(&mut script).is_err());
    assert!(matches!(world.open().search(&mut script).unwrap(), Stop::Frozen));
    assert_eq!(world.open().confirm().unwrap().verdict, Decision::Promoted);

    let finished = world.state();
    assert!(script.requests.is_empty());
    assert_eq!(
        (finished.lock, &finished.samples[..7]),
        (interrupted.lock, &interrupted.samples[..])
    );
}

#[test]
fn each_confirmation_of_a_baseline_gets_a_stricter_level_whatever_its_run() {
    let first = World::new();
    let alphas = [first.sibling(), first.sibling(), first]
        .map(|world| world.finish(&["time=0.5"]).speedup.unwrap().alpha);
    assert_eq!(alphas, [0.01 / 2.0, 0.01 / 6.0, 0.01 / 12.0]);
}

#[test]
fn a_wrong_sealed_answer_bars_the_candidate_and_its_case_awaits_later_finalists() {
    let first = World::new();
    assert_eq!(first.finish(&["time=0.5 sealed=wrong"]).reason, Some(Reason::WrongAnswer));

    let second = first.sibling();
    second.finish(&["time=0.5 sealed=wrong ", "time=0.6"]);

    assert_eq!(second.reasons(), [Some(Reason::WrongAnswer), None]);
    assert_eq!(second.calls("build"), 2, "the barred one was not built");
    assert_eq!(second.state().lock.unwrap().private_cases, [Digest::of("sealed case 3")]);
}

#[test]
fn a_sample_of_another_artifact_or_request_or_with_an_impossible_time_halts_the_run() {
    for flaw in ["artifact", "nonce", "oracle", "0", "NaN", "inf"] {
        let world = World::new();
        let mut run = world.open();
        run.search(&mut Script::of(&[&format!("time=0.5 sealed={flaw}")])).unwrap();
        assert!(run.confirm().is_err(), "{flaw}");
        assert_eq!((world.state().phase, world.state().verdict), (Phase::Halted, None));
    }
}

#[test]
fn an_incomplete_plan_promotes_nothing() {
    let verdict = World::new().finish(&["time=0.01 sealed=missing"]);
    assert_eq!((verdict.verdict, verdict.speedup), (Decision::NotPromoted, None));
}
