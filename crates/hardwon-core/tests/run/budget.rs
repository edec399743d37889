use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use hardwon_core::*;
use proptest::collection::vec;
use proptest::sample::select;
use proptest::test_runner::{Config as ProptestConfig, RngSeed};
use proptest::{prop_assert_eq, proptest};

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

/// A purpose, its maximum, the quarters of that which it uses, and how it ends.
type Step = (Purpose, u32, u32, &'static str);

fn steps() -> impl proptest::strategy::Strategy<Value = Vec<Step>> {
    use Purpose::*;
    let purposes = select(&[SetUp, Baseline, Build, Verify, Confirmation][..]);
    let endings = select(&["receipt", "receipt", "failure", "no receipt", "lost job", "crash"][..]);
    vec((purposes, 1u32..40, 0u32..=2, endings), 1..12)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 40, failure_persistence: None, ..Default::default() })]

    #[test]
    fn however_work_ends_it_is_charged_once_within_the_limits_and_reads_back_alike(steps in steps()) {
        let (top, ledger) = (tempfile::tempdir().unwrap(), Ledger::new(Cost::cpu(100.0)).with_control_limits(Cost::cpu(50.0)));
        let folder = top.path().join("run");
        drop(Journal::create(&folder, Charter::new(().into(), ledger), Arc::new(())).unwrap());
        // What was measured and what is unknown, for candidates and for controls.
        let mut expected = [[0.0; 2]; 2];
        for (purpose, maximum, quarters, ending) in steps {
            let (maximum, is_control) = (f64::from(maximum), matches!(purpose, Purpose::SetUp | Purpose::Baseline));
            let (used, journal, mut has_run) = (maximum * f64::from(quarters) / 4.0, Journal::open(&folder, Arc::new(())).unwrap(), false);
            let step = |work: &Work| {
                has_run = true;
                work.charge(&Cost::cpu(used));
                match ending {
                    "failure" => return Err(Error::infrastructure("it failed")),
                    "no receipt" => work.lose_receipt(),
                    "lost job" => work.lose_job("a node", "it is gone", &Cost::cpu(maximum / 2.0))?,
                    "crash" => std::panic::resume_unwind(Box::new(())),
                    _ => {}
                }
                Ok(())
            };
            let _ = catch_unwind(AssertUnwindSafe(|| journal.spend(purpose, "work", Cost::cpu(maximum), step)));

            let [measured, unknown] = &mut expected[usize::from(is_control)];
            prop_assert_eq!(has_run, *measured + *unknown + maximum <= if is_control { 50.0 } else { 100.0 });
            let charge = match ending {
                _ if !has_run => [0.0, 0.0],
                "crash" => [0.0, maximum],
                "no receipt" => [used, maximum - used],
                "lost job" => [used, maximum / 2.0],
                _ => [used, 0.0],
            };
            (*measured, *unknown) = (*measured + charge[0], *unknown + charge[1]);
            let total = audit(&folder).unwrap().state.ledger.total();
            prop_assert_eq!(&total, &journal.state().ledger.total());
            prop_assert_eq!([total.measured, total.unknown].map(|cost| cost.amount(unit::CPU_SECONDS)), [0, 1].map(|part| expected[0][part] + expected[1][part]));
        }
    }
}
