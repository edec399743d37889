//! The `command` proposer, and what is left of a generation that was interrupted.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::json;

use crate::fixture::{FAST, Project, holds, is_running, reply, wait_until};

fn project(script: &str) -> Project {
    let mut project = Project::new();
    project.environment.push(("NOTES", project.top.path().display().to_string()));
    project
        .write("propose.sh", script)
        .with_proposer("kind = \"command\"\ncommand = \"sh propose.sh\"\nseconds = 2")
        .task("proposals = 30", "proposals = 1");
    project
}

fn note(project: &Project, name: &str) -> String {
    std::fs::read_to_string(project.top.path().join(name)).unwrap_or_default()
}

#[test]
fn a_command_runs_only_with_consent_in_an_empty_private_folder_and_its_usage_is_unknown() {
    let project = project(&format!(
        "cat > \"$NOTES/prompt\"; (ls -A; stat -c %a .) > \"$NOTES/folder\"; sleep 600 &\ncat <<'END'\n{}END\n",
        reply(FAST)
    ));
    project.hardwon(&["run"]).exits(2).says("error", "sh propose.sh");
    assert_eq!(note(&project, "folder"), "");

    let ledger = &project.hardwon(&["run", "--consent"]).exits(0).json["ledger"];
    assert_eq!(
        (note(&project, "folder"), &ledger["unknown"]),
        ("700\n".into(), &json!({ "uncounted_calls": 1.0, "unpriced_calls": 1.0 }))
    );
    assert!(
        note(&project, "prompt").contains("pub fn sum")
            && !note(&project, "prompt").contains("SEALED-MARK")
    );
    assert!(!is_running(&project.top.path().join("tmp").display().to_string()));

    project.write("propose.sh", "exit 0").hardwon(&["run"]).exits(2).says("error", "consent");
    project
        .task("proposals = 1", "tokens = 9000")
        .hardwon(&["run", "--consent"])
        .exits(2)
        .says("error", "unknown");
}

#[test]
fn a_command_that_hangs_floods_or_fails_gives_no_candidate_and_leaves_nothing() {
    let project = project("");
    for (script, cause) in [
        ("sleep 600 & wait", "within 2 s"),
        ("yes", "more than 4 MiB"),
        ("echo SEC''RET; echo SEC''RET >&2; exit 3", "exit status: 3"),
    ] {
        let failed = project
            .write("propose.sh", script)
            .hardwon(&["run", "--consent", "--new"])
            .exits(4)
            .says("error", cause);
        assert!(
            !failed.stderr.contains("SECRET")
                && !holds(&project.home(), "SECRET")
                && !is_running(&project.top.path().join("tmp").display().to_string())
        );
        assert_eq!(
            project.hardwon(&["status"]).json["attempts"][0]["outcome"],
            "generation_unknown"
        );
    }
}

#[test]
fn a_process_that_outlives_a_killed_controller_blocks_generation_until_it_is_gone_or_vouched_for() {
    let project = project(
        "cat > /dev/null; test -e \"$NOTES/answer\" && exit; sleep 600 & echo $$ > \"$NOTES/group\"; wait",
    );
    project.task("proposals = 1", "proposals = 4").task("seconds = 2", "seconds = 200");
    let interrupt = || {
        let _ = ["group", "answer"].map(|name| std::fs::remove_file(project.top.path().join(name)));
        let mut controller =
            project.command(&["propose", "--consent"]).stderr(Stdio::null()).spawn().unwrap();
        wait_until(|| note(&project, "group").ends_with('\n'));
        controller.kill().and_then(|()| controller.wait()).unwrap();
        std::fs::write(project.top.path().join("answer"), "").unwrap();
        project.hardwon(&["propose"]).exits(4).says("error", "still alive");
        Pid::from_raw(note(&project, "group").trim().parse().unwrap()).unwrap()
    };

    let group = interrupt();
    kill_process_group(group, Signal::KILL).unwrap();
    wait_until(|| project.hardwon(&["propose"]).code == 1);

    let group = interrupt();
    project.hardwon(&["review", "reject", "3", "--reason", "it only sleeps"]).exits(2);
    project
        .hardwon(&["review", "reject", "3", "--reason", "it only sleeps", "--confirmed-stopped"])
        .exits(0);
    let last = project.hardwon(&["propose"]);
    kill_process_group(group, Signal::KILL).unwrap();
    assert_eq!(last.exits(1).json["ledger"]["charged"]["proposals"], 4.0);
    assert_eq!(project.hardwon(&["status"]).json["attempts"][2]["outcome"], "generation_unknown");
}
