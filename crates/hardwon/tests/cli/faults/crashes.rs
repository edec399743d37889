use rustix::process::{Pid, Signal, kill_process};

use crate::fixture::{FAST, Project, is_running, reply, wait_until};

#[test]
fn a_killed_search_leaves_no_process_frees_its_lock_and_goes_on_with_its_charges() {
    let project = Project::new();
    let endless = "std::process::Command::new(\"sleep\").arg(\"98.25\").status().unwrap(); n";
    project.with_replies(&[endless, FAST]).task("seconds = 3", "seconds = 8");
    let mut controller = project.start(&["run"]);
    wait_until(|| is_running("sleep\098.25"));
    project.submit(&reply(FAST)).exits(4).says("error", "locked");

    controller.kill().unwrap();
    controller.wait().unwrap();
    wait_until(|| !is_running("sleep\098.25"));
    project.hardwon(&["verify"]).exits(0);
    std::fs::remove_dir_all(project.home().join("cache")).unwrap();

    let run = project.hardwon(&["run"]).exits(0).json;
    assert_eq!(run["proposals"], 2);
    assert!(run["ledger"]["unknown"]["cpu_seconds"].as_f64().unwrap() > 8.0);
    assert_eq!(std::fs::read_dir(project.top.path().join("tmp")).unwrap().count(), 0);
}

#[test]
fn a_confirmation_that_is_killed_and_then_interrupted_finishes_its_plan_with_every_sample() {
    let project = Project::new();
    project.submit(&reply(FAST)).exits(0);
    let mut kept = Vec::new();
    for (signal, code) in [(Signal::KILL, None), (Signal::INT, Some(130))] {
        let mut controller = project.start(&["confirm"]);
        wait_until(|| project.state().is_some_and(|state| state.samples.len() > kept.len()));
        kill_process(Pid::from_child(&controller), signal).unwrap();
        assert_eq!(controller.wait().unwrap().code(), code);
        let stopped = project.state().unwrap();
        assert!(stopped.verdict.is_none() && stopped.samples.starts_with(&kept));
        kept = stopped.samples;
        project.hardwon(&["apply"]).exits(1);
        project.submit(&reply("0")).exits(2).says("error", "frozen");
    }

    let verdict = project.hardwon(&["confirm"]).exits(0).json;

    let samples = project.state().unwrap().samples;
    assert!(
        samples.starts_with(&kept)
            && verdict["speedup"]["pairs"] == samples.len()
            && verdict["speedup"]["alpha"] == 0.005
    );
    project.hardwon(&["verify"]).exits(0);
}
