//! The tutorials' commands, run as they are written.

use std::path::Path;

use crate::fixture::{FAST, HARDWON, Project, SLOW, has, has_package};

fn follow(page: &str) -> String {
    follow_in(&Project::empty(), page)
}

/// Runs the page's `sh` blocks in one shell, and returns what they print.
fn follow_in(project: &Project, page: &str) -> String {
    let text =
        std::fs::read_to_string(format!("{}/../../docs/{page}.md", env!("CARGO_MANIFEST_DIR")))
            .unwrap();
    let script: String = text
        .split("\n```sh\n")
        .skip(1)
        .map(|rest| format!("{}\n", rest.split("\n```\n").next().unwrap()))
        .collect();
    let path = format!(
        "{}:{}",
        Path::new(HARDWON).parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    let output = project
        .command_of(Path::new("bash"), &["-e", "-c", &script])
        .env("PATH", path)
        .output()
        .unwrap();
    let [printed, errors] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{errors}\n{printed}");
    errors + &printed
}

#[test]
fn the_speed_tutorial_ends_with_an_applied_change() {
    assert!(!has("python3") || follow("tutorials/speed").contains("Changed words.py"));
}

#[test]
fn the_decoder_tutorial_ends_with_a_replay() {
    assert!(
        !has_package("numpy") || follow("tutorials/decoder").contains("Feasible, with profit 11")
    );
}

#[test]
fn the_score_tutorial_ends_with_a_promotion() {
    assert!(!has("python3") || follow("tutorials/score").contains("### Promoted"));
}

#[test]
fn the_ci_recipe_proves_a_revision_and_a_kept_history_makes_the_next_try_stricter() {
    let Some(mut project) = has("git").then(Project::new) else { return };
    project.shell(
        "git init -q -b main && git add . && git commit -qm base && git checkout -qb change",
    );
    project
        .replace("src/sum.rs", SLOW, FAST)
        .shell("git commit -qam faster && git checkout -q main");
    project.environment = [("HEAD", "change"), ("BASE", "main"), ("SUMMARY", "../summary")]
        .map(|(name, value)| (name, value.into()))
        .into();
    for alpha in ["α = 5.00e-3", "α = 1.67e-3"] {
        assert!(follow_in(&project, "ci").contains(alpha));
        project.shell("rm -r ../home/runs ../home/cache");
    }
    assert_eq!(project.read("../summary").matches("### Promoted").count(), 2);
}
