//! What reports say. How they look is tested in a browser, with the Python package.

use crate::decoders::{RUST_GREEDY, SMALL};
use crate::fixture::{FAST, Project, reply, wait_until};

fn page(project: &Project) -> String {
    std::fs::read_to_string(project.hardwon(&["report"]).exits(0).json["report"].as_str().unwrap())
        .unwrap()
}

#[test]
fn a_run_is_reported_at_every_stage_with_unknown_charges_marked_and_nothing_sealed() {
    let project = Project::new();
    project.submit(&reply("not Rust")).exits(1);
    let hypothesis = "@team ``` <b>bold</b>";
    project
        .hardwon(&[
            "submit",
            &project.outside(&reply(FAST)),
            "--parent",
            "baseline",
            "--hypothesis",
            hypothesis,
        ])
        .exits(0);
    assert!(
        page(&project).contains("No verdict yet: 1 of 2") && !page(&project).contains("<mark>")
    );
    let mut controller = project.start(&["confirm"]);
    wait_until(|| project.state().is_some_and(|state| !state.samples.is_empty()));
    controller.kill().and_then(|()| controller.wait()).unwrap();
    assert!(
        page(&project).contains("is being confirmed") && page(&project).contains(" unknown</mark>")
    );

    let speedup =
        project.hardwon(&["confirm"]).exits(0).json["speedup"]["estimate"].as_f64().unwrap();
    let (page, headline) =
        (page(&project), format!("Promoted: proposal 2 is {speedup:.2}× as fast"));
    assert!(
        page.contains(&headline)
            && page.contains("each timed pair")
            && !page.contains("SEALED-MARK")
            && !page.contains("<b>bold")
    );
    let summary = project.hardwon(&["report", "--markdown"]).exits(0).says("markdown", &headline);
    summary
        .says("markdown", &format!("````text\n{hypothesis}\n````"))
        .says("markdown", &format!("+{FAST}"));
}

#[test]
fn a_study_is_reported_with_its_arms_and_a_replay_with_its_convergence() {
    let project = Project::example("knapsack-rust", SMALL);
    project.submit_decoder(RUST_GREEDY).exits(0);
    project.hardwon(&["confirm"]).exits(0);
    assert!(page(&project).contains("<td>finalist, random keys</td>"));
    project.hardwon(&["report", "--markdown"]).says("markdown", "| constructive |");
    project.hardwon(&["export", "best", "bundle"]).exits(0);
    project.write("small.txt", "3 10\n6 5\n5 5\n8 7\n");
    project.hardwon(&["replay", "bundle", "small.txt", "--evaluations", "20", "--report"]).exits(0);
    assert!(
        ["The items", "so far"].iter().all(|title| project.read("solution.html").contains(title))
    );
}

#[test]
fn piped_output_is_plain_and_the_shell_can_complete_commands() {
    let project = Project::empty();
    for arguments in [
        &["--help"][..],
        &["solve", "--help"],
        &["status"],
        &["nonsense"],
        &["completions", "bash"],
    ] {
        let output = project.command(arguments).output().unwrap();
        let printed = [output.stdout, output.stderr].concat();
        assert!(!printed.is_empty() && !printed.contains(&0x1b), "{arguments:?}");
    }
    project.write(
        "script",
        project.hardwon(&["completions", "bash"]).json["script"].as_str().unwrap(),
    );
    project.shell("bash -c '. ./script; COMP_WORDS=(hardwon conf); COMP_CWORD=1; _hardwon hardwon conf hardwon; [ $COMPREPLY = confirm ]'");
}
