use std::path::Path;

use serde_json::{Value, json};

use crate::fixture::{FAST, Project, SLOW, contents, reply};

#[test]
fn the_demo_repairs_an_edit_rejects_an_idle_one_and_promotes_the_winner() {
    let project = Project::empty();
    let output = project.command(&["demo"]).output().unwrap();
    let (result, progress) =
        (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap());
    assert!(output.status.success(), "{progress}{result}");
    let mut rest = progress.as_str();
    for step in
        ["scripted", "rejected (tests)", "shortlisted", "rejected (no_gain)", "300 sealed cases"]
    {
        rest = rest.split_once(step).unwrap_or_else(|| panic!("no {step} in\n{progress}")).1;
    }
    let starts: Vec<&str> =
        result.lines().filter_map(|line| Some(line.split_once(':')?.0)).collect();
    assert_eq!(starts, ["Promoted", "Speedup", "Cost", "Next"]);

    let next = shlex::split(result.lines().last().unwrap()).unwrap();
    let next: Vec<&str> = next[2..].iter().map(String::as_str).collect();
    assert_eq!(
        project.hardwon(&next).exits(0).json["changed"],
        json!(["src/rank.rs", "src/tally.rs"])
    );
}

#[test]
fn a_request_is_answered_repaired_confirmed_verified_and_applied() {
    let project = Project::new();
    project.write(
        "src/sum.rs",
        &format!("\u{feff}{}", project.read("src/sum.rs").replace('\n', "\r\n")),
    );
    let original = contents(&project.root);
    project.hardwon(&["check"]).exits(0);
    project.hardwon(&["status"]).exits(2).says("error", "no run");

    let packet = project.top.path().join("request.json");
    let request = || {
        let parent = project.hardwon(&["request", "--out", packet.to_str().unwrap()]).exits(0).json
            ["parent"]
            .clone();
        let packet: Value = serde_json::from_slice(&std::fs::read(&packet).unwrap()).unwrap();
        assert_eq!(packet["parent"], parent);
        packet
    };
    let parent = request()["parent"].as_str().unwrap().to_owned();
    let submit = |body| {
        project.hardwon(&[
            "submit",
            &project.outside(&reply(body)),
            "--parent",
            &parent,
            "--hypothesis",
            "a \u{1b}[2Jformula",
        ])
    };
    let wrong = submit("    n * n / 2")
        .exits(1)
        .says("reason", "wrong_answer")
        .says("detail", "expected \"18000003000000");
    assert!(!wrong.stderr.contains('\u{1b}'), "a hypothesis stays text");

    let repair = request();
    assert_eq!(
        (&repair["parent"], &repair["attempt"], &repair["repair_of"]),
        (&json!(parent), &json!(2), &json!(1))
    );
    assert_eq!(repair["untrusted_history"][0]["failed_input"], "6000000\n");
    let candidate = submit(FAST).exits(0).says("outcome", "shortlisted").json["candidate"].clone();
    let status = project.hardwon(&["status"]).exits(0).says("state", "searching").json;
    assert_eq!((&status["proposals"], &status["best"]), (&json!(2), &candidate));
    project.hardwon(&["apply"]).exits(1).says("error", "promoted no candidate");

    let confirmed = project.hardwon(&["confirm"]).exits(0).says("verdict", "promoted").json;
    assert_eq!((&confirmed["candidate"], &confirmed["task"]), (&candidate, &status["task"]));
    assert!(
        confirmed["speedup"]["lower"].as_f64().unwrap() > 1.05
            && confirmed["speedup"]["pairs"].as_u64().unwrap() >= 80
    );
    project.hardwon(&["confirm"]).exits(2).says("error", "finished");
    project.hardwon(&["verify"]).exits(0).says("verdict", "promoted");
    assert_eq!(contents(&project.root), original, "only apply changes the user's files");

    let expected = project.read("src/sum.rs").replace(SLOW, FAST);
    project.hardwon(&["apply", "--dry-run"]).exits(0).says("patch", &format!("+{FAST}"));
    project.hardwon(&["apply"]).exits(0);
    assert_eq!(project.read("src/sum.rs"), expected);
    project.hardwon(&["apply", "--undo"]).exits(0);
    assert_eq!(contents(&project.root), original);

    let (stored, _) =
        contents(&Path::new(confirmed["run"].as_str().unwrap()).join("files")).remove(0);
    std::fs::remove_file(&stored).and_then(|()| std::fs::write(&stored, "altered")).unwrap();
    project.hardwon(&["verify"]).exits(1).says("error", "altered");
    project.hardwon(&["apply"]).exits(1).says("error", "altered");
}

#[test]
fn an_apply_that_was_cut_short_between_two_files_is_finished_or_undone() {
    let project = Project::new();
    let original = ["src/main.rs", "src/sum.rs"].map(|name| project.read(name));
    let main =
        original[0].replace("println!(\"{}\", sum::sum(n))", "print!(\"{}\\n\", sum::sum(n))");
    project.prove(&format!("{}```rust\n{main}```", reply(FAST))).exits(0);
    for (arguments, expected) in [
        (&["apply"][..], [main.clone(), original[1].replace(SLOW, FAST)]),
        (&["apply", "--undo"], original.clone()),
    ] {
        project
            .write("src/main.rs", &main)
            .write("src/sum.rs", &original[1])
            .write("src/sum.rs.hardwon-draft", "half");
        project.hardwon(arguments).exits(0);
        assert_eq!(["src/main.rs", "src/sum.rs"].map(|name| project.read(name)), expected);
        assert!(!project.root.join("src/sum.rs.hardwon-draft").exists());
    }
}

#[test]
fn a_changed_task_proposer_evaluator_or_runtime_needs_a_new_run() {
    let project = Project::new();
    project.submit(&reply(FAST)).exits(0);
    let task = project.read("hardwon.toml");
    project
        .task("[speed]", "[speed]\nmin_speedup = 1.0")
        .hardwon(&["confirm"])
        .exits(2)
        .says("error", "speed");
    project
        .write("hardwon.toml", &task)
        .with_replies(&[FAST])
        .hardwon(&["run"])
        .exits(2)
        .says("error", "proposer");
    project
        .write("hardwon.toml", &task)
        .write("sealed/more", "7")
        .submit(&reply(FAST))
        .exits(2)
        .says("error", "evaluator");
    std::fs::remove_file(project.root.join("sealed/more")).unwrap();

    let other = project.top.path().join("other-hardwon");
    let script =
        format!("cp '{}' '{1}' && echo >> '{1}'", crate::fixture::HARDWON, other.display());
    assert!(std::process::Command::new("sh").args(["-c", &script]).status().unwrap().success());
    crate::fixture::answer(project.command_of(&other, &["confirm"]))
        .exits(2)
        .says("error", "hardwon");

    let first = project.hardwon(&["status"]).says("state", "searching").json;
    project
        .task("proposals = 30", "proposals = 1")
        .hardwon(&["request", "--new", "--out", "/dev/null"])
        .exits(0);
    assert_eq!(project.hardwon(&["status", "--run", "1"]).json["ledger"], first["ledger"]);
    project.submit("nothing").exits(1).says("reason", "malformed");
    project.submit(&reply(FAST)).exits(1).says("reason", "budget");
}

#[test]
fn a_task_with_nothing_sealed_ends_as_shortlisted_and_is_not_applied() {
    let project = Project::new();
    project
        .task("sealed = \"sealed\"", "")
        .prove(&reply(FAST))
        .exits(0)
        .says("verdict", "shortlisted");
    project.hardwon(&["apply"]).exits(1);
}

#[test]
fn a_checker_decides_in_place_of_equality_and_edge_cases_must_fail_alike() {
    let project = Project::new();
    project.write(
        "check.sh",
        "read n rest < \"$1\"; read sum < \"$2\"; test $((n * (n + 1) / 2 - sum)) -le 1\n",
    );
    project.write("edge/empty", "").write("edge/zero", "0");
    project
        .task("[speed]", "[speed]\ncheck = \"sh check.sh {case} {answer}\"\nedge_cases = \"edge\"");
    project.submit(&reply("    n * n / 2")).exits(1).says("detail", "checker");
    project.submit(&reply("    n * (n + 1) / 2 + 0 / n")).exits(1).says("detail", "edge case");
    let lenient = project.read("src/main.rs").replace("expect(\"a number\")", "unwrap_or(\"0\")");
    project
        .submit(&format!("{}```rust\n{lenient}```", reply(FAST)))
        .exits(1)
        .says("reason", "wrong_answer")
        .says("detail", "edge case");
    project.submit(&reply("    (n * (n + 1) / 2).saturating_sub(1)")).exits(0);
    project.hardwon(&["confirm"]).exits(0);
}
