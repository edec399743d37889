use std::process::Stdio;

use hardwon_problems::{Class, Family};
use rustix::process::{Pid, Signal, kill_process};

use crate::fixture::{Project, has_package, wait_until};

#[test]
fn a_table_of_distances_that_is_too_large_is_not_blamed_on_the_decoder() {
    if !has_package("numpy") {
        return;
    }
    let project = Project::example("tsp", "");
    project.write("big.json", &Family::Tsp.generate(Class::Easy, 9000, 0).to_json().to_string());
    project
        .hardwon(&["solve", "tsp", "big.json", "--decoder", "decoder.py"])
        .exits(2)
        .says("error", "9000 cities as one table")
        .says("remedy", "--memory-mb");
}

#[test]
fn one_ctrl_c_stops_a_decoder_that_never_returns() {
    if !has_package("numpy") {
        return;
    }
    let project = Project::empty();
    project.write("items", "2 10\n6 5\n5 5\n");
    project.write("loop.py", "def decode(keys, instance):\n    while True:\n        pass\n");
    let arguments = ["solve", "knapsack", "items", "--decoder", "loop.py", "--evaluations", "10"];
    let mut child = project.command(&arguments).stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| {
        let mut files = walkdir::WalkDir::new(project.top.path()).into_iter().flatten();
        files.any(|file| file.file_name().as_encoded_bytes().starts_with(b"order-"))
    });
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    wait_until(|| child.try_wait().unwrap().is_some());
    assert_eq!(child.wait().unwrap().code(), Some(130));
}

#[test]
fn a_score_may_be_a_list_and_messages_fit_a_run_with_one_size_and_no_shortlist() {
    if !has_package("numpy") {
        return;
    }
    let project = Project::empty();
    let task =
        "[decoder]\nproblem = \"problem.py\"\nseed = \"seed.py\"\npublic = \"a\"\nevaluations = 9";
    let problem = "def read(path): return {}\ndef n_keys(_): return 2\ndef evaluate(solution, _): return [solution[0], 0]\n";
    project.write("hardwon.toml", task).write("problem.py", problem).write("a", "1");
    project.write("seed.py", "def decode(keys, instance):\n    return keys.tolist()\n");
    let progress = project.hardwon(&["request", "--out", "request.json"]).exits(0).stderr;
    assert!(progress.contains("on 1 size") && !progress.contains("1 sizes"), "{progress}");
    project
        .hardwon(&["export", "best", "b"])
        .exits(2)
        .says("error", "nothing has been shortlisted");
}
