use std::fs;

use hardwon_problems::{Class, Family};
use serde_json::{Value, json};

use super::{PYTHON_GREEDY, RUST_GREEDY, SMALL};
use crate::fixture::{Project, answer, has_package};

#[test]
fn a_rust_decoder_is_promoted_exported_byte_for_byte_and_replayed_with_no_run_folder() {
    let project = Project::example("knapsack-rust", SMALL);
    let unattested =
        project.hardwon(&["submit", &project.outside(RUST_GREEDY), "--parent", "baseline"]);
    unattested.exits(2).says("remedy", "--reviewed-local-work");
    let submitted = project
        .submit_decoder(RUST_GREEDY)
        .exits(0)
        .says("detail", "evals/s")
        .says("detail", "constructive");
    let hash = submitted.json["candidate"].as_str().unwrap();
    assert_eq!(submitted.json["attempt"], 1);
    assert_eq!(submitted.json["public"]["microseconds_per_call"].as_object().unwrap().len(), 2);
    project.hardwon(&["export", hash, "early"]).exits(0).says("status", "shortlisted");

    let confirmed = project.hardwon(&["confirm"]).exits(0).says("verdict", "promoted");
    let arms: Vec<&Value> = confirmed.json["study"][0]["arms"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| &row["arm"])
        .collect();
    assert_eq!(
        json!(arms),
        json!(["seed", "constructive", "finalist", "random_keys", "fixed_keys"])
    );
    assert!(
        confirmed.json["attested"] == true
            && confirmed.json["effect"]["lower"].as_f64() > Some(0.001)
    );
    project.hardwon(&["verify"]).exits(0);
    project.hardwon(&["export", hash, "bundle"]).exits(0).says("status", "promoted");
    project.hardwon(&["export", hash, "bundle"]).exits(2).says("error", "nothing is overwritten");
    project.hardwon(&["export", "baseline", "seed"]).exits(0).says("status", "baseline");
    assert_eq!(project.read("bundle/decoder.rs"), RUST_GREEDY);
    assert!(project.read("decoder.rs").contains("WANTS_ORDER"), "nothing installs itself");

    fs::remove_dir_all(project.home()).unwrap();
    let instance = Family::Knapsack.generate(Class::Hard, 501, 7);
    project.write("new.json", &instance.to_json().to_string());
    let replay = |extra: &[&str]| {
        project.hardwon(&[&["replay", "bundle", "new.json", "--evaluations", "50"], extra].concat())
    };
    let replayed = replay(&["--exact"]).exits(0).json;
    let solution: Vec<usize> = serde_json::from_value(replayed["solution"].clone()).unwrap();
    assert_eq!(
        (&replayed["objective"], &replayed["evaluations"], &replayed["runtime_is_recorded"]),
        (&json!(instance.score(&solution).unwrap().objective), &json!(50), &json!(true))
    );
    assert_eq!(replay(&[]).json["solution"], replayed["solution"]);

    let other = project.top.path().join("other-hardwon");
    fs::copy(crate::fixture::HARDWON, &other).unwrap();
    std::io::Write::write_all(&mut fs::File::options().append(true).open(&other).unwrap(), b"x")
        .unwrap();
    crate::fixture::wait_until(|| {
        std::process::Command::new(&other).arg("--version").output().is_ok()
    });
    answer(project.command_of(&other, &["replay", "bundle", "new.json", "--exact"]))
        .exits(1)
        .says("error", "not the recorded one");
    let elsewhere =
        project.command_of(&other, &["replay", "bundle", "new.json", "--evaluations", "5"]);
    assert_eq!(answer(elsewhere).exits(0).json["runtime_is_recorded"], false);

    for (file, old, new) in [
        ("decoder.rs", "0.05", "0.06"),
        ("manifest.json", "knapsack", "tsp"),
        ("evidence.jsonl", "it may help", "it did help"),
        ("manifest.json", "}\n", ""),
    ] {
        let (name, original) = (format!("bundle/{file}"), project.read(&format!("bundle/{file}")));
        project.replace(&name, old, new);
        replay(&[]).exits(1).says("error", "damaged or edited");
        project.write(&name, &original);
    }
    project
        .replace("early/manifest.json", "shortlisted", "promoted")
        .hardwon(&["replay", "early", "new.json"])
        .exits(1);
}

#[test]
fn an_unattended_python_run_repairs_a_failure_and_records_that_nobody_attested() {
    if !has_package("numpy") {
        return;
    }
    let project = Project::example("knapsack", SMALL);
    let without_import = PYTHON_GREEDY.replace("import numpy as np", "");
    // A first proposal that became the finalist would have no arm of its own.
    let worst_first = PYTHON_GREEDY.replace("-ratios", "ratios");
    project
        .write("replies/1.md", &worst_first)
        .write("replies/2.md", "```python\nreturn [len(keys)]\n```");
    project
        .write(
            "replies/3.md",
            &format!("Follow the ratio closely.\n```python\n{without_import}```\n"),
        )
        .with_proposer("kind = \"files\"\ndir = \"replies\"");
    let run = project.hardwon(&["run"]).exits(0).says("verdict", "promoted");
    let attempts = &project.hardwon(&["status"]).json["attempts"];
    assert_eq!(attempts[0]["reason"], "no_gain");
    assert!(attempts[0]["detail"].as_str().unwrap().contains("of the screen"));
    assert_eq!(
        (&attempts[1]["reason"], &attempts[2]["outcome"], &run.json["attested"]),
        (&json!("malformed"), &json!("shortlisted"), &json!(false))
    );
    assert!(
        run.json["study"][0]["arms"]
            .as_array()
            .unwrap()
            .iter()
            .any(|row| row["arm"] == "first_shot")
    );
    project.hardwon(&["apply"]).exits(0);
    assert!(project.read("decoder.py").contains("import numpy as np\ndef prepare"));
}

#[test]
fn every_reference_seed_passes_and_both_languages_find_the_same_solution() {
    if !has_package("numpy") {
        return;
    }
    for family in Family::INDEXED {
        let solutions = [("", "decoder.py"), ("-rust", "decoder.rs")].map(|(language, file)| {
            let project = Project::example(
                &format!("{family}{language}"),
                "evaluations = 20\nsizes = [40]\ngenerated_public = 1",
            );
            assert!(
                project.hardwon(&["check"]).exits(0).json["warnings"][0]
                    .as_str()
                    .unwrap()
                    .contains("too few evaluations")
            );
            project.write("instance", &family.generate(Class::Easy, 45, 3).to_json().to_string());
            let solved = project
                .hardwon(&[
                    "solve",
                    family.name(),
                    "instance",
                    "--decoder",
                    file,
                    "--evaluations",
                    "300",
                ])
                .exits(0);
            solved.json["objective"].as_f64().unwrap()
        });
        assert_eq!(solutions[0], solutions[1], "{family}");
    }
}

#[test]
fn a_request_names_any_shortlisted_parent_and_holds_no_reference_or_sealed_instance() {
    let project = Project::example(
        "knapsack-rust",
        "evaluations = 100\npublic = \"dev\"\nsealed = \"sealed/*\"\nreferences = \"best.csv\"",
    );
    for number in 0..22 {
        let name =
            if number < 2 { format!("dev/NAME{number}") } else { format!("sealed/NAME{number}") };
        project.write(
            &name,
            &Family::Knapsack.generate(Class::Easy, 80, number).to_json().to_string(),
        );
    }
    project.write("best.csv", "file,value\ndev/NAME0,987654\ndev/NAME1,17\n");
    let better = project
        .submit_decoder(RUST_GREEDY)
        .exits(0)
        .says("detail", "beats the best-known value of instances [2]");
    let hash = better.json["candidate"].as_str().unwrap();
    project.submit_to(hash, "pub fn decode(_: Keys, i: &Knapsack, out: &mut Vec<usize>) {\n    out.push(i.weights[80] as usize)\n}").exits(1).says("reason", "crash");
    project
        .submit_to(hash, &RUST_GREEDY.replace("-ratio", "ratio"))
        .exits(1)
        .says("reason", "no_gain");

    assert_eq!(
        project.hardwon(&["request", "--out", "r.json", "--parent", hash]).exits(0).json["parent"],
        hash
    );
    let request = project.read("r.json");
    assert!(
        ["two deterministic passes", "random keys", "0.05 * keys", "decoder.rs:2"]
            .iter()
            .all(|text| request.contains(text)),
        "{request}"
    );
    assert!(!request.contains("987654") && !request.contains("NAME"));

    project.write("best.csv", "file,value,kind\ndev/NAME1,17,optimal\n");
    project.hardwon(&["request", "--out", "r.json"]).exits(2).says("error", "frozen");
    project
        .hardwon(&["request", "--out", "r.json", "--new"])
        .exits(4)
        .says("error", "beats its declared optimum");
}

#[test]
fn the_demo_needs_only_rust() {
    let demo = Project::empty()
        .hardwon(&["demo", "decoder"])
        .exits(0)
        .says("verdict", "promoted")
        .says("proposals_are", "scripted");
    assert!(demo.stderr.contains("rejected (infeasible)"));
}

#[test]
fn the_pilot_preset_sets_the_budgets_that_the_task_leaves_open() {
    let project = Project::example("tsp-rust", "preset = \"pilot\"\ngenerated_public = 1");
    let ledger = &project.hardwon(&["check"]).exits(0).json["ledger"];
    assert_eq!(
        (&ledger["limits"], &ledger["control_limits"]),
        (&json!({ "cpu_seconds": 1200.0, "proposals": 10.0 }), &json!({ "cpu_seconds": 600.0 }))
    );
    assert!(ledger["by_purpose"]["baseline"]["measured"]["cpu_seconds"].as_f64() > Some(0.4));
    project.hardwon(&["request", "--out", "request.md"]).exits(0);
    assert_eq!(project.state().unwrap().charter.wall_seconds, Some(5400.0));
}
