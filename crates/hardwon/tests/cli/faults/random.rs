//! Faults at random moments. `HARDWON_FAULTS=500` makes these the long tests.

use std::collections::BTreeMap;
use std::os::unix::process::ExitStatusExt;
use std::process::Child;
use std::time::Duration;

use hardwon_core::Phase;
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use rustix::process::{Pid, Resource, Rlimit, Signal, prlimit};

use super::machine::SmallDisk;
use super::ordeal::{Kind, Ordeal};
use crate::fixture::has;

/// So that a later run meets the history of an earlier one.
const RUNS_OF_A_PROJECT: usize = 2;

fn count(usual: usize) -> usize {
    std::env::var("HARDWON_FAULTS").map_or(usual, |count| count.parse().unwrap())
}

/// Returns false if the controller ended first.
fn wait_while(controller: &mut Child, mut goes_on: impl FnMut() -> bool) -> bool {
    while goes_on() {
        if controller.try_wait().unwrap().is_some() {
            return false;
        }
        std::thread::sleep(Duration::from_millis(3));
    }
    true
}

/// Some records further on, and then some microseconds.
fn wait_a_while(ordeal: &mut Ordeal, controller: &mut Child, random: &mut StdRng) -> bool {
    let goal = ordeal.progress() + random.random_range(0..70);
    let is_alive = wait_while(controller, || ordeal.progress() < goal);
    std::thread::sleep(Duration::from_micros(random.random_range(0..20_000)));
    is_alive
}

fn has_runs_left(ordeal: &mut Ordeal) -> bool {
    ordeal.project.runs().len() < RUNS_OF_A_PROJECT
        || ordeal.look().unwrap().phase != Phase::Finished
}

#[test]
fn a_controller_that_is_killed_at_any_moment_loses_nothing() {
    let (kinds, mut random) = (Kind::all(), StdRng::seed_from_u64(1));
    let backends = ["landlock", if has("bwrap") { "bubblewrap" } else { "landlock" }];
    let mut tally: BTreeMap<(Kind, &str), usize> = BTreeMap::new();
    for (number, &kind) in kinds.iter().cycle().enumerate() {
        if number >= kinds.len() && tally.values().sum::<usize>() >= count(0) {
            break;
        }
        let mut ordeal = Ordeal::new(kind, backends[number % 2]);
        while has_runs_left(&mut ordeal) {
            let (calls, mut controller) = (ordeal.server.received().len(), ordeal.start());
            let can_call = ordeal.look().is_none_or(|state| {
                matches!(state.phase, Phase::Preparing | Phase::Searching)
                    && state.search.attempts.len() < 2
            });
            let is_in_call = can_call && (calls == 0 && number == 0 || random.random_bool(0.4));
            let is_alive = match is_in_call {
                true => wait_while(&mut controller, || ordeal.server.received().len() == calls),
                false => wait_a_while(&mut ordeal, &mut controller, &mut random),
            };
            if is_alive && !is_in_call && random.random_bool(0.3) {
                // The kernel then ends it in the middle of the write that passes this size.
                let log = ordeal
                    .project
                    .runs()
                    .first()
                    .and_then(|run| run.join("events.sqlite-wal").metadata().ok());
                let size = log.map_or(0, |log| log.len()) + random.random_range(0..9000);
                for (resource, most) in [(Resource::Core, 0), (Resource::Fsize, size)] {
                    let limit = Rlimit {
                        current: Some(most),
                        maximum: rustix::process::getrlimit(resource).maximum,
                    };
                    let _ = prlimit(Some(Pid::from_child(&controller)), resource, limit);
                }
            } else {
                controller.kill().unwrap();
            }
            let output = controller.wait_with_output().unwrap();
            ordeal.check_promises();
            let moment = match (output.status.signal(), ordeal.look().map(|state| state.phase)) {
                (None, _) if matches!(output.status.code(), Some(0 | 1)) => continue,
                (None, _) => panic!("{output:?}"),
                (signal, _) if signal == Some(Signal::XFSZ.as_raw()) => "inside a write",
                _ if is_in_call => "inside a model call",
                (_, Some(Phase::Confirming)) => "inside a confirmation",
                _ => "elsewhere",
            };
            *tally.entry((kind, moment)).or_default() += 1;
        }
    }
    println!("{} kills: {tally:?}", tally.values().sum::<usize>());
    for moment in ["inside a write", "inside a model call", "inside a confirmation"] {
        assert!(tally.keys().any(|&(_, seen)| seen == moment), "no kill came {moment}");
    }
}

#[test]
fn a_disk_that_fills_stops_the_run_with_a_remedy_and_blames_no_candidate() {
    let (kinds, mut random, mut stops) = (Kind::all(), StdRng::seed_from_u64(2), 0);
    for (number, &kind) in kinds.iter().cycle().enumerate() {
        if number >= kinds.len() && stops >= count(1) {
            break;
        }
        let mut ordeal = Ordeal::new(kind, "auto");
        let disks =
            [ordeal.project.home(), ordeal.project.top.path().join("tmp")].map(SmallDisk::at);
        let [Some(home), Some(temporary)] = &disks else { return };
        while ordeal.look().is_none_or(|state| state.phase != Phase::Finished) {
            let (mut controller, is_home) = (ordeal.start(), random.random_bool(0.6));
            wait_a_while(&mut ordeal, &mut controller, &mut random);
            let mut filling = Some(if is_home { home } else { temporary }.fill());
            // Room that comes back at once must not let the log go on past a failed write.
            if is_home && random.random_bool(0.5) {
                std::thread::sleep(Duration::from_millis(random.random_range(0..30)));
                filling = None;
            }
            let output = controller.wait_with_output().unwrap();
            let answer = String::from_utf8_lossy(&output.stdout);
            stops += usize::from(output.status.code() == Some(4));
            assert!(
                output.status.success()
                    || output.status.code() == Some(4) && answer.contains("room"),
                "{output:?}"
            );
            ordeal.check_promises();
            drop(filling);
        }
    }
    println!("{stops} stops for a full disk");
}
