use std::panic::{AssertUnwindSafe, catch_unwind};

use hardwon_core::*;

use crate::fake::{PAIRS, Script, World};

fn with_jobs(jobs: usize) -> World {
    World::with(Ledger::new(Cost::of("jobs", jobs as f64)))
}

#[test]
fn every_step_reserves_before_it_runs_and_settles_at_its_actual_cost() {
    let world = World::new();
    world.finish(&["time=0.9 unbuildable", "time=0.5"]);
    let mut purposes = Vec::new();
    Evidence::open(&world.folder)
        .unwrap()
        .replay(|record, _| {
            if let Event::Reserved { purpose, .. } = record.event {
                purposes.push(purpose);
            }
            Ok(())
        })
        .unwrap();
    use Purpose::*;
    for purpose in [SetUp, Baseline, Proposal, Catalog, Build, Verify, Confirmation, Saving] {
        assert!(purposes.contains(&purpose), "{purpose:?}");
    }
    let accounts = world.state().ledger.by_purpose();
    assert_eq!(accounts[&Build].measured.amount("jobs"), 2.0, "the failed build is charged too");
    assert!(world.state().ledger.total().unknown.is_empty());
    assert!(
        std::fs::read_to_string(world.folder.join("verdict.json"))
            .unwrap()
            .contains("leaves out the cost of saving")
    );
}

#[test]
fn the_search_stops_while_the_confirmation_still_fits() {
    let world = with_jobs(1 + 2 + 2 + PAIRS);
    let mut script = Script::of(&["time=0.9", "time=0.8", "time=0.7", "time=0.6"]);
    let mut run = world.open();
    assert!(matches!(run.search(&mut script).unwrap(), Stop::Budget(_)));
    assert_eq!(script.requests.len(), 2, "no reply is bought that could not be evaluated");
    assert_eq!(run.confirm().unwrap().verdict, Decision::Promoted);
}

#[test]
fn work_that_cannot_fit_is_refused_at_calibration() {
    let (world, mut script) = (with_jobs(PAIRS + 3), Script::of(&["time=0.5"]));
    let error = world.open().search(&mut script).unwrap_err();
    assert_eq!((error.kind, script.requests.len()), (ErrorKind::Budget, 0));
    assert!(error.message.contains("confirmation"), "{error}");
}

#[test]
fn an_overrun_keeps_its_full_cost_and_halts_the_run_for_good() {
    let world = World::new();
    assert!(
        world
            .open()
            .search(&mut Script::of(&["time=0.5", "time=0.4 overruns", "time=0.3"]))
            .is_err()
    );
    assert_eq!(world.state().ledger.by_purpose()[&Purpose::Build].measured.amount("jobs"), 5.0);
    assert!(world.open().confirm().unwrap_err().message.contains("halted"));
    assert_eq!((world.state().phase, world.calls("sample")), (Phase::Halted, 0));
}

#[test]
fn a_call_that_dies_keeps_its_slot_and_its_maximum_and_the_search_goes_on() {
    let world = World::with(Ledger::new(Cost::of(unit::PROPOSALS, 2.0)));
    let mut script = Script { maximum: Cost::of(unit::USD, 0.25), ..Script::of(&["killed"]) };
    assert!(catch_unwind(AssertUnwindSafe(|| world.open().search(&mut script))).is_err());
    assert_eq!(world.state().ledger.total().unknown.amount(unit::USD), 0.25);

    assert_eq!(world.finish(&["time=0.5", "time=0.25"]).verdict, Decision::Promoted);

    let state = world.state();
    assert!(matches!(state.search.attempts[0].outcome, Some(Outcome::GenerationUnknown { .. })));
    assert_eq!(
        (state.search.attempts.len(), state.ledger.total().unknown.amount(unit::USD)),
        (2, 0.25)
    );
    assert_eq!(
        state.ledger.total().measured.get(unit::USD),
        None,
        "unknown is never shown as zero"
    );
}

#[test]
fn the_elapsed_limit_keeps_running_while_no_controller_does() {
    let mut world = World::new();
    world.charter.wall_seconds = Some(3.0);
    world.open().attempt(&mut Script::of(&["time=0.5"])).unwrap();
    std::thread::sleep(std::time::Duration::from_secs(3));
    assert_eq!(
        world.open().attempt(&mut Script::of(&["time=0.4"])).unwrap_err().kind,
        ErrorKind::Budget
    );
    assert_eq!(world.open().confirm().unwrap().reason, Some(Reason::Budget));
    assert_eq!(world.calls("sample"), 0);
}

#[test]
fn a_callers_ledger_carries_its_own_units_from_run_to_run() {
    let first = with_jobs(2 * PAIRS);
    first.finish(&["time=0.5"]);
    let second = World::with(first.state().ledger);
    assert_eq!(second.open().prepare().unwrap_err().kind, ErrorKind::Budget);
    assert_eq!(second.state().ledger.total().measured.amount("jobs"), PAIRS as f64 + 3.0);
}
