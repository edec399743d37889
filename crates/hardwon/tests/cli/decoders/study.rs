use std::process::{Command, Stdio};

use hardwon_core::{Arm, Evidence, Plan, Sample};
use hardwon_problems::{Class, Family};
use serde_json::{Value, json};

use super::{RUST_GREEDY, SMALL};
use crate::fixture::{Project, has_package, holds, wait_until};

const SCIPY: &str = "
import csv, json, sys
import numpy as np
from scipy import stats
rows = [row for row in csv.DictReader(open(sys.argv[1])) if row['replication'] == '2']
losses = lambda arm: np.array([float(row['loss']) for row in rows if row['arm'] == arm])
def analyse(arm, margin, level):
    gains = losses(arm) - losses('finalist')
    test = stats.permutation_test((gains - margin,), np.mean, permutation_type='samples', alternative='greater', n_resamples=400_000, random_state=1)
    bounds = stats.bootstrap((gains,), np.mean, confidence_level=level, method='percentile', n_resamples=100_000, random_state=1).confidence_interval
    return dict(effect=gains.mean(), p=test.pvalue, lower=bounds.low, upper=bounds.high, error=stats.sem(gains))
results = {arm: analyse(arm, 0, 0.95) for arm in ['constructive', 'random_keys', 'fixed_keys']}
highest = 0
for rank, result in enumerate(sorted(results.values(), key=lambda result: result['p'])):
    highest = result['p'] = min(1, max(highest, (3 - rank) * result['p']))
results['seed'] = analyse('seed', 0.001, 0.995)
effects = json.loads(sys.argv[2])
results['pooled'] = stats.t.interval(0.95, len(effects) - 1, np.mean(effects), stats.sem(effects))
print(json.dumps(results))
";

#[test]
fn the_analysis_agrees_with_scipy_keeps_real_and_generated_apart_and_pools_replications() {
    let project = Project::example(
        "knapsack-rust",
        &format!("replications = 2\nsealed = \"*.json\"\n{SMALL}"),
    );
    for number in 0..5 {
        project.write(
            &format!("={number}.json"),
            &Family::Knapsack.generate(Class::Hard, 50, 100 + number).to_json().to_string(),
        );
    }
    for _ in 0..2 {
        project.hardwon(&["prove", &project.outside(RUST_GREEDY)]).exits(0);
    }
    let study = project.hardwon(&["study", "--csv", "study.csv"]).exits(0).json;
    let groups: Vec<Value> = study["study"]
        .as_array()
        .unwrap()
        .iter()
        .map(|group| json!([group["name"], group["instances"]]))
        .collect();
    assert_eq!(
        (json!(groups), &study["alpha"], &study["pooled"]["complete"]),
        (json!([["all", 25], ["real", 5], ["generated", 20]]), &json!(0.0025), &json!(2))
    );
    assert!(
        project.read("study.csv").contains("\n2,'=0.json,real,50,seed,")
            && project.read("study.csv").lines().count() == 1 + 2 * 25 * 5
    );
    let Plan::Study(plan) = project.state().unwrap().lock.unwrap().plan else { panic!() };
    assert!(
        plan.instances.iter().any(|instance| instance.n_keys == 90),
        "the sealed ones have other sizes too"
    );
    if !has_package("scipy") {
        return;
    }

    let pooled = &study["pooled"]["arms"][0];
    let output = Command::new("python3")
        .args(["-c", SCIPY, "study.csv", &pooled["effects"].to_string()])
        .current_dir(&project.root)
        .stderr(Stdio::inherit())
        .output();
    let scipy: Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
    let assert_near = |ours: &Value, theirs: &Value, within: f64| {
        assert!(
            (ours.as_f64().unwrap() - theirs.as_f64().unwrap()).abs() <= within,
            "{ours} and {theirs} in\n{study}\n{scipy}"
        )
    };
    for row in
        study["study"][0]["arms"].as_array().unwrap().iter().filter(|row| row["arm"] != "finalist")
    {
        let (ours, theirs) = (&row["contrast"], &scipy[row["arm"].as_str().unwrap()]);
        let [error, p] = ["error", "p"].map(|name| theirs[name].as_f64().unwrap());
        for (name, within) in [
            ("effect", 1e-12),
            ("lower", 0.3 * error),
            ("upper", 0.3 * error),
            ("p", 1e-4 + 0.03 * p.sqrt()),
        ] {
            assert_near(&ours[name], &theirs[name], within);
        }
    }
    assert_near(&pooled["lower"], &scipy["pooled"][0], 1e-6);
}

#[test]
fn a_finalist_that_fails_on_a_sealed_instance_is_barred_and_nothing_of_it_is_shown() {
    let project = Project::example("knapsack-rust", SMALL);
    let fails_on = |test: &str| {
        RUST_GREEDY.replace(
            "let mut room",
            &format!("assert!({test}, \"{{}}{{}}\", \"SEALED\", keys.len());\n    let mut room"),
        )
    };
    project.submit_decoder(&fails_on("keys.len() != 90")).exits(0);
    let refused = project
        .hardwon(&["confirm"])
        .exits(1)
        .says("reason", "crash")
        .says("detail", "claims nothing");
    assert!(
        refused.json["study"].is_null()
            && !refused.stderr.contains("SEALED90")
            && !holds(&project.home(), "SEALED90")
    );
    assert_eq!(project.hardwon(&["study"]).exits(0).json["complete"], false);
    project.submit_decoder(&fails_on("keys.len() != 90")).exits(1).says("detail", "barred");

    // No instance of the new study has that size, but the one that caught the last finalist does.
    project
        .task("[30, 60]", "[30, 50]")
        .hardwon(&["prove", &project.outside(&fails_on("keys.len() < 80"))])
        .exits(1)
        .says("reason", "crash");
}

#[test]
fn a_killed_study_finishes_its_locked_plan_in_random_order_and_keeps_every_sample() {
    let project = Project::example(
        "knapsack-rust",
        "seconds = 0.02\nsizes = [300]\ngenerated_public = 2\ngenerated_sealed = 24\narms = \"deciding\"",
    );
    project.submit_decoder(RUST_GREEDY).exits(0);
    let evidence =
        Evidence::open(project.hardwon(&["status"]).json["run"].as_str().unwrap().as_ref())
            .unwrap();
    let mut controller =
        project.command(&["confirm"]).stderr(Stdio::null()).stdout(Stdio::null()).spawn().unwrap();
    wait_until(|| !evidence.state().unwrap().samples.is_empty());
    controller.kill().and_then(|()| controller.wait()).unwrap();
    let before = project.state().unwrap();
    assert!(before.verdict.is_none());
    project.submit_decoder(&RUST_GREEDY.replace("0.05", "0.04")).exits(2).says("error", "frozen");

    project.hardwon(&["confirm"]).exits(0);
    let after = project.state().unwrap();
    assert!(
        after.lock == before.lock
            && after.samples.starts_with(&before.samples)
            && after.samples.len() == 24 * 4
    );
    let jobs: Vec<_> = after.samples.iter().filter_map(Sample::job).collect();
    let firsts: Vec<Arm> =
        jobs.chunk_by(|a, b| a.instance == b.instance).map(|jobs| jobs[0].arm).collect();
    assert!(firsts.contains(&Arm::Seed) && firsts.contains(&Arm::Finalist));
}

#[test]
fn a_study_that_was_cut_inside_an_instance_records_no_arm_twice() {
    let project = Project::example("knapsack-rust", SMALL);
    project.hardwon(&["prove", &project.outside(RUST_GREEDY)]).exits(0);
    let whole = project.state().unwrap().samples.len();
    let cut = "DROP TRIGGER no_delete; DELETE FROM glance; DELETE FROM events WHERE sequence >
        (SELECT min(sequence) + 1 FROM events WHERE record LIKE '%\"engine_seed\"%')";
    let database = rusqlite::Connection::open(project.runs()[0].join("events.sqlite"));
    database.unwrap().execute_batch(cut).unwrap();
    assert_eq!(project.state().unwrap().samples.len(), 2);

    project.hardwon(&["confirm"]).exits(0);
    assert_eq!(project.state().unwrap().samples.len(), whole);
}
