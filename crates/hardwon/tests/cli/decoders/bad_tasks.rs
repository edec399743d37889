use hardwon_problems::{Class, Family};

use crate::fixture::Project;

#[test]
fn a_task_that_could_prove_nothing_is_refused_with_the_cause() {
    for (settings, cause) in [
        ("seconds = 1\nevaluations = 5", "more than one of"),
        ("seconds = nan", "out of range"),
        ("seeds = [1, 1]", "twice"),
        ("problem = \"problem.rs\"", "either `family` or `problem`"),
        ("public = \"missing/*\"", "matches no file"),
        ("public = \"a#2\"", "no instance 2"),
        ("public = \"cut\"", "cut: line"),
        ("public = \"a\"\nsealed = \"a-copy\"\ngenerated_sealed = 30", "public too"),
        ("sealed = [\"a\", \"a-copy\"]", "1 distinct sealed"),
        ("sizes = [8]\nevaluations = 3000", "no headroom"),
        ("[budget]\ncpu_minutes = 2", "budget"),
    ] {
        let project = Project::example("knapsack-rust", settings);
        project
            .write("a", "2 5\n3 4\n4 5\n")
            .write("a-copy", "\u{feff}2 5\r\n3\t4\r\n4 5\r\n\r\n")
            .write("cut", "3 5\n3 4\n");
        project.hardwon(&["check"]).exits(2).says("error", cause);
    }
}

#[test]
fn a_run_needs_its_own_well_formed_seed_which_may_be_infeasible() {
    let project = Project::example("knapsack-rust", super::SMALL);
    let seed = |body: &str| {
        project.write(
            "decoder.rs",
            &format!("pub fn decode(keys: Keys, _: &Knapsack, out: &mut Vec<usize>) {{ {body} }}"),
        )
    };
    seed("out.push(keys.len())").hardwon(&["check"]).exits(3).says("error", "out of range");
    seed("missing").hardwon(&["check"]).exits(3).says("error", "E0425");
    let checked = seed("out.extend(0..keys.len())").hardwon(&["check"]).exits(0);
    assert!(checked.json["warnings"][0].as_str().unwrap().contains("infeasible in 8 of 8"));
    project.submit_decoder(super::RUST_GREEDY).exits(0);

    project.write("instance", &Family::Knapsack.generate(Class::Easy, 20, 0).to_json().to_string());
    assert_eq!(
        project
            .hardwon(&[
                "solve",
                "knapsack",
                "instance",
                "--decoder",
                "decoder.rs",
                "--evaluations",
                "9"
            ])
            .exits(1)
            .json["feasible"],
        false
    );
    project
        .task("seed = \"decoder.rs\"", "")
        .hardwon(&["check"])
        .exits(2)
        .says("error", "`seed` is missing");
}
