//! `hardwon solve`, as a user runs it.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use hardwon_problems::{Class, Family};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tempfile::TempDir;

const KNAPSACK: &str = "3 10\n6 5\n5 5\n8 7\n";

/// The command for an instance with this content, and the folder that must outlive it.
fn command(family: &str, content: &str, options: &str) -> (Command, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("instance"), content).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_hardwon"));
    command.current_dir(folder.path()).env("HARDWON_HOME", folder.path().join("home"));
    command.args(["solve", family, "instance"]).args(options.split_whitespace());
    (command, folder)
}

/// The exit code and the JSON.
fn solve(family: &str, content: &str, options: &str) -> (i32, Value) {
    let (mut command, _folder) = command(family, content, options);
    let output = command.arg("--json").output().unwrap();
    (output.status.code().unwrap(), serde_json::from_slice(&output.stdout).unwrap())
}

fn generated(family: Family, n_keys: usize) -> String {
    family.generate(Class::Hard, n_keys, 0).to_json().to_string()
}

#[test]
fn each_family_is_solved_to_its_optimum_and_the_solution_has_the_printed_objective() {
    for family in Family::INDEXED {
        let instance = family.generate(Class::Hard, 12, 0);
        let (code, result) = solve(family.name(), &generated(family, 12), "--evaluations 20000");
        let solution: Vec<usize> = serde_json::from_value(result["solution"].clone()).unwrap();
        assert_eq!((code, &result["feasible"]), (0, &json!(true)));
        assert_eq!(result["objective"].as_f64(), instance.exact());
        assert_eq!(result["objective"], instance.score(&solution).unwrap().objective);
        assert!(result["evaluations"] == 20_000 && result["seconds"].as_f64() > Some(0.0));
    }
}

#[test]
fn a_person_gets_the_solution_on_standard_output_and_progress_on_standard_error() {
    let (mut command, _folder) = command("knapsack", KNAPSACK, "");
    let output = command.output().unwrap();
    let [result, progress] = [output.stdout, output.stderr].map(|s| String::from_utf8(s).unwrap());
    assert!(result.starts_with("Solution (items, from 0): 0 1\nFeasible, with profit 11\n"));
    assert!(result.ends_with("the time was up\n"), "{result}");
    assert!(
        progress.starts_with("instance: 3 items\n") && progress.contains(" s: profit "),
        "{progress}"
    );
}

#[test]
fn a_seed_and_a_number_of_evaluations_repeat_exactly() {
    let cities = generated(Family::Tsp, 150);
    let tour = |seed| {
        solve("tsp", &cities, &format!("--evaluations 500 --seed {seed}")).1["solution"].take()
    };
    assert_eq!(tour(1), tour(1));
    assert_ne!(tour(1), tour(2));
}

#[test]
fn a_target_is_an_objective_in_the_familys_own_sense() {
    let (_, result) = solve("knapsack", KNAPSACK, "--target 11 --seconds 600 --threads 2");
    assert_eq!((&result["objective"], &result["stopped"]), (&json!(11.0), &json!("target")));
}

#[test]
fn an_index_counts_from_one_and_a_schedule_with_no_late_job_ends_the_search() {
    let two = "2\n4 2\n1 1\n0 0\n4 2\n1 1\n6 2\n";
    assert_eq!(solve("scheduling", two, "--evaluations 100").1["objective"], 8.0);
    let (_, second) = solve("scheduling", two, "--index 2 --seconds 600");
    assert_eq!((&second["solution"], &second["stopped"]), (&json!([1, 0]), &json!("optimal")));
}

#[test]
fn an_element_that_no_subset_holds_is_an_answer_of_no() {
    let uncoverable = "2 1\n5\n1 1\n0\n";
    let (code, result) = solve("set-cover", uncoverable, "--seconds 600 --target 99");
    assert_eq!((code, &result["feasible"], &result["violation"]), (1, &json!(false), &json!(1.0)));
    assert_eq!((&result["evaluations"], &result["stopped"]), (&json!(1), &json!("infeasible")));
    let (mut command, _folder) = command("set-cover", uncoverable, "");
    let progress = String::from_utf8(command.output().unwrap().stderr).unwrap();
    assert!(!progress.contains("cost"), "{progress}");
}

#[test]
fn bad_input_exits_with_two_and_names_its_cause() {
    for (family, content, options, cause) in [
        (
            "knapsack",
            "3 10\n6 5\n",
            "",
            "instance: line 2: the file ends before the profit of item 2",
        ),
        (
            "knapsack",
            "1 10\n6 \x1b[2J\n",
            "",
            r#"line 2: expected the weight of item 1 of 1, but found "\u{1b}[2J""#,
        ),
        ("knapsack", KNAPSACK, "--index 2", "no instance 2"),
        ("knapsack", KNAPSACK, "--index 0", "no instance 0"),
        ("knapsack", KNAPSACK, "--seconds -1", "-1 seconds"),
        ("knapsack", KNAPSACK, "--target nan", "target"),
        ("knapsack", KNAPSACK, "--threads 0", "--threads"),
        ("knapsak", KNAPSACK, "", "choose from knapsack"),
    ] {
        let (code, result) = solve(family, content, options);
        assert!(code == 2 && result["error"].as_str().unwrap().contains(cause), "{result}");
    }
}

#[test]
fn ctrl_c_prints_the_best_so_far() {
    let options = "--seconds 600 --threads 2 --json";
    let (mut command, _folder) = command("tsp", &generated(Family::Tsp, 50), options);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut progress = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(progress.any(|line| line.contains("length")));
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    let output = child.wait_with_output().unwrap();
    let result: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((output.status.code(), &result["stopped"]), (Some(0), &json!("interrupted")));
    assert_eq!(result["solution"].as_array().unwrap().len(), 50);
}
