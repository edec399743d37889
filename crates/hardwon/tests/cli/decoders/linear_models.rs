use hardwon_problems::{BuiltIn, Class, Family};
use serde_json::{Value, json};

use crate::fixture::{Project, has_package, holds};

const MIXED: &str = "Maximize\n 3 x - y\nSubject To\n sum: x + y = 2.5\nBounds\n x <= 9\n z = -4\nGeneral\n x\nEnd\n";

#[test]
fn a_model_is_solved_with_its_values_in_column_order_and_no_claim_of_optimality() {
    let project = Project::empty();
    let solve = |text: &str| {
        project.write("model", text).hardwon(&[
            "solve",
            "linear-model",
            "model",
            "--evaluations",
            "300",
        ])
    };
    let solved =
        solve(MIXED).exits(0).says("status", "feasible").says("stopped", "evaluations").json;
    assert_eq!(
        (&solved["solution"], &solved["objective"]),
        (&json!([2.0, 0.5, -4.0]), &json!(5.5))
    );
    assert_eq!(solved["variables"], json!(["x", "y", "z"]));
    solve(&MIXED.replace("x\nEnd", "x y\nEnd")).exits(1).says("status", "no_feasible_found");
    solve("Minimize\n x\nSubject To\nBounds\n x = 0\nEnd").exits(0).says("stopped", "no_keys");
    solve(&MIXED.replace("z = -4", "z free")).exits(2).says("error", "\"z\" has no lower bound");
}

#[test]
fn a_campaign_on_models_keeps_references_from_the_proposer_and_its_winner_replays_without_any() {
    let project = Project::empty();
    project.hardwon(&["init", "--example", "linear-model-rust"]).exits(0);
    project.task("seconds = 0.25", "evaluations = 40\nseeds = 1\n");
    let references = project.read("references.csv");
    project.write("references.csv", &references.replace("public/02", "other/99"));
    project.hardwon(&["check"]).exits(2).says("error", "public/02.json has no reference value");
    project.write(
        "references.csv",
        &references.replace(",best_known,hardwon", ".0625,best_known,ORIGIN"),
    );

    let constant = |value: &str, count: &str| {
        project.submit_decoder(&format!(
            "pub fn decode(keys: Keys, _: &LinearModel, out: &mut Vec<f64>) {{ out.resize({count}, {value}) }}"
        ))
    };
    constant("0.0", "3").exits(1).says("reason", "malformed").says("detail", "3 values for");
    constant("f64::NAN", "keys.len()").exits(1).says("reason", "malformed");
    constant("2.0", "keys.len()").exits(1).says("reason", "malformed").says("detail", "x_0_0");
    constant("0.0", "keys.len()")
        .exits(1)
        .says("reason", "infeasible")
        .says("detail", "no search found");
    project.submit_decoder(BuiltIn::Default.source(Family::LinearModel)).exits(0);

    project.hardwon(&["request", "--out", "request.json"]).exits(0);
    let request = project.read("request.json");
    assert!(
        ["random keys", "fixed keys", "endpoints"].iter().all(|control| request.contains(control))
    );
    assert!(!["ORIGIN", "00.json", ".0625"].iter().any(|secret| request.contains(secret)));
    project.hardwon(&["confirm"]).exits(0).says("verdict", "promoted");
    project.hardwon(&["export", "best", "bundle"]).exits(0);
    assert!(holds(&project.home(), "references.csv, line 2: ORIGIN"));

    project.write("unseen.lp", MIXED);
    let replayed = project.hardwon(&["replay", "bundle", "unseen.lp", "--evaluations", "200"]);
    assert_eq!(replayed.exits(0).json["solution"], json!([2.0, 0.5, -4.0]));
}

#[test]
fn the_mapper_gives_the_same_repaired_assignment_in_both_languages() {
    if !has_package("numpy") {
        return;
    }
    let solutions =
        [("", "decoder.py"), ("-rust", "decoder.rs")].map(|(language, file)| -> Value {
            let project = Project::empty();
            project.hardwon(&["init", "--example", &format!("linear-model{language}")]).exits(0);
            project.write("model.lp", MIXED);
            let arguments =
                ["solve", "linear-model", "model.lp", "--decoder", file, "--evaluations", "300"];
            project.hardwon(&arguments).exits(0).json["solution"].take()
        });
    assert_eq!(solutions[0], solutions[1]);
    assert!((solutions[0][1].as_f64().unwrap() - 0.5).abs() <= 1e-6);
}

#[test]
fn loading_a_model_counts_against_its_jobs_allowance() {
    let project = Project::empty();
    project.hardwon(&["init", "--example", "linear-model-rust"]).exits(0);
    project.task("seconds = 0.25", "seconds = 0.001\nseeds = 1\n");
    let large = Family::LinearModel.generate(Class::Easy, 20_000, 0);
    project.write("public/00.json", &large.to_json().to_string());
    project.hardwon(&["check"]).exits(3).says("error", "past the allowance of 0.001 s");
}
