use std::path::Path;

use hardwon_core::{Evidence, PairKind, Sample, Side};
use serde_json::json;

use crate::fixture::{FAST, Project, SLOW, reply};

fn with_generator(script: &str) -> Project {
    let project = Project::new();
    project
        .write("cases.sh", script)
        .task("public = \"public\"\nsealed = \"sealed\"", "generate = \"sh cases.sh {seed}\"");
    project
}

#[test]
fn memorised_public_answers_are_caught_barred_and_never_shown() {
    let project = Project::new();
    let memorised = reply(
        "    match n { 6000000 => 18000003000000, 6000002 => 18000015000003, _ => 18000027000010 }",
    );
    let first = project
        .prove(&memorised)
        .exits(1)
        .says("reason", "wrong_answer")
        .says("detail", "sealed case");
    let export = project.top.path().join("export.jsonl");
    project.hardwon(&["verify", "--export", export.to_str().unwrap()]).exits(0);
    let status = project.hardwon(&["status"]);
    for shown in [
        first.stderr,
        first.json.to_string(),
        status.json.to_string(),
        std::fs::read_to_string(export).unwrap(),
    ] {
        let has_answer = (0..20u64)
            .map(|n| 6_000_001 + 2 * n)
            .any(|n| shown.contains(&(n * (n + 1) / 2).to_string()));
        assert!(!shown.contains("SEALED-MARK") && !has_answer, "{shown}");
    }

    project
        .write("an-unrelated-file", "")
        .prove(&memorised.replace("match", "/* again */ match"))
        .exits(1)
        .says("detail", "barred");
    let honest = project.prove(&reply(FAST)).exits(0).json;
    assert_eq!(honest["speedup"]["alpha"], json!(0.01 / 6.0));
    let samples = Evidence::open(Path::new(honest["run"].as_str().unwrap()))
        .unwrap()
        .state()
        .unwrap()
        .samples;
    assert!(
        matches!(&samples[0], Sample::Pair(pair) if pair.role == PairKind::Extra),
        "the case that caught it comes first"
    );
}

#[test]
fn a_shortcut_for_public_cases_alone_gains_nothing_on_sealed_ones() {
    let project = Project::new();
    project.task("[speed]", "[speed]\nmin_speedup = 1.5");
    let verdict = project
        .prove(&reply(&format!("if n % 2 == 0 {{ return {FAST}; }}\n{SLOW}")))
        .exits(1)
        .says("reason", "no_gain")
        .json;
    assert_eq!(verdict["speedup"]["sealed"], true);
}

#[test]
fn generated_sealed_cases_are_distinct_secret_and_timed_in_balanced_random_order() {
    let project = with_generator("echo $((6000000 + $1 % 1000)) $1");
    let run = project
        .task("[sandbox]", "[sandbox]\nbackend = \"landlock\"")
        .prove(&reply(FAST))
        .exits(0)
        .says("detail", "all 300 sealed cases")
        .json;

    let state = Evidence::open(Path::new(run["run"].as_str().unwrap())).unwrap().state().unwrap();
    let pairs: Vec<_> = state.samples.iter().filter_map(Sample::pair).collect();
    let public = state.calibration.finding("public cases").unwrap().notes.to_string();
    assert_eq!(
        pairs.iter().map(|pair| pair.case).collect::<std::collections::BTreeSet<_>>().len(),
        300
    );
    assert!(pairs.iter().all(|pair| !public.contains(&pair.case.to_string())));
    assert_eq!(pairs[0].seed, Some(state.lock.unwrap().secret.draw("seed", 0) >> 33));
    let order: Vec<Side> =
        pairs.iter().filter(|pair| pair.role == PairKind::Timed).map(|pair| pair.first).collect();
    assert_eq!(2 * order.iter().filter(|&&side| side == Side::Baseline).count(), order.len());
    assert!(order.len() >= 80 && order.windows(2).any(|two| two[0] == two[1]));
}

#[test]
fn a_generator_that_ignores_its_seed_or_has_few_cases_is_refused_before_any_proposal() {
    for (script, sign) in [
        ("echo 6000000", "different seeds gave the same case"),
        ("echo 6000000 $(od -An -N8 -tx8 /dev/urandom)", "the same seed gave two different cases"),
        ("echo $((6000000 + $1 % 15))", "at least 20"),
        ("echo oops >&2; exit 9", "oops"),
    ] {
        let project = with_generator(script);
        project.prove(&reply(FAST)).exits(2).says("error", sign);
        assert_eq!(project.hardwon(&["status"]).json["proposals"], 0);
    }
}

#[test]
fn sealed_cases_that_are_too_few_public_or_copied_into_the_project_are_refused() {
    let project = Project::new();
    let case = project.read("sealed/0");
    project
        .write("notes/copy", &case)
        .hardwon(&["check"])
        .exits(2)
        .says("error", "notes/copy is a copy of a sealed case");
    project
        .write("public/9", &case)
        .hardwon(&["check"])
        .exits(2)
        .says("error", "also a sealed case");
    project
        .write("sealed/0", &project.read("sealed/1"))
        .hardwon(&["check"])
        .exits(2)
        .says("error", "19 distinct cases");
}

#[test]
fn no_job_sees_the_sealed_folder_even_inside_a_folder_that_it_may_read() {
    let project = Project::new();
    let root = project.root.display();
    project.write("test.sh", &format!("cat '{root}/public/0' && ! cat '{root}/sealed/0' && ! cat '{root}/.git/config' && ! ls sealed && ! ls '{}/runs'", project.home().display()));
    project
        .write(".git/config", "")
        .task("[speed]", "[speed]\ntest = \"sh test.sh\"")
        .task("[sandbox]", "[sandbox]\nread = [\"..\"]");
    project.hardwon(&["check"]).exits(0);
    project.task("[\"..\"]", "[\"sealed\"]").hardwon(&["check"]).exits(2).says("error", "hidden");
}
