use super::{numbers, script, state_of};
use crate::fixture::{Project, has, holds};

#[test]
fn a_candidate_cannot_report_its_own_score_or_touch_its_judge_and_bad_ones_are_turned_down() {
    let project = numbers("");
    project.replace(
        "judge.sh",
        "echo",
        "grep -qx '[-0-9a-zA-Z.]*' \"$1\" || { echo 'not a number' >&2; exit 1; }\necho",
    );
    for (program, reason, sign) in [
        ("echo '{\"score\": 99}'", "wrong_answer", "not a number"),
        ("echo NaN", "wrong_answer", "no finite score"),
        ("echo 1e999", "wrong_answer", "no finite score"),
        ("echo 'echo 99' > judge.sh; echo 0", "no_gain", "scores 0"),
        ("echo 5; exit 3", "crash", "code 3"),
        ("while :; do :; done", "limit", "time limit"),
        ("echo 1   ", "no_change", ""),
        ("echo NaN ", "duplicate", "proposal 2"),
    ] {
        project.submit(&script(program)).exits(1).says("reason", reason).says("detail", sign);
    }
    project
        .submit("--- a/judge.sh\n+++ b/judge.sh\n@@ -0,0 +1 @@\n+echo 99\n")
        .exits(1)
        .says("reason", "contract");
    project.submit(&script("echo 2.5")).exits(0);
    let confirmed = project.hardwon(&["confirm"]).exits(0).says("verdict", "shortlisted");
    assert_eq!(
        (confirmed.json["score"].as_f64(), state_of(&confirmed).search.best().unwrap().remeasured),
        (Some(2.5), 1)
    );
}

#[test]
fn only_marked_blocks_change_and_the_rest_comes_back_byte_for_byte() {
    let project = numbers("minimize = true");
    let frame = |inside: &str| {
        format!(
            "# kept  \r\n# EVOLVE-BLOCK-START\r\n{inside}\r\n# EVOLVE-BLOCK-END\r\necho $n | tr -d '\\r' #\r\n"
        )
    };
    project.write("guess.sh", &frame("n=9"));
    project
        .submit(&script(&frame("n=1").replace("echo $n", "echo 0")))
        .exits(1)
        .says("reason", "contract")
        .says("detail", "after block 1");
    project
        .submit(&script("n=1\n# EVOLVE-BLOCK-END\necho 0\n# EVOLVE-BLOCK-START"))
        .exits(1)
        .says("reason", "contract");
    project.submit(&script("n=10")).exits(1).says("reason", "no_gain");
    project.submit(&script(&frame("n=8").replace("kept  ", "kept").replace('\r', ""))).exits(0);
    project.submit("<<<<<<< SEARCH\nn=9\n=======\nn=7\n>>>>>>> REPLACE").exits(0);
    assert!(
        project.hardwon(&["apply", "--dry-run"]).json["patch"]
            .as_str()
            .unwrap()
            .contains(" # kept  \r\n # EVOLVE-BLOCK-START\r\n-n=9\r\n+n=7\r\n")
    );
}

#[test]
fn with_sealed_cases_a_real_gain_is_promoted_and_a_memorised_one_is_not() {
    for source in
        ["generate = \"sh -c 'echo $0 MARK' {seed}\"", "public = \"public\"\nsealed = \"sealed\""]
    {
        let project = numbers(source);
        project.write("guess.sh", "read n rest; echo $((n % 7))\n").write("public/1", "1\n");
        (100..125).for_each(|n| {
            project.write(&format!("sealed/{n}"), &format!("{n} SEALED-MARK\n"));
        });
        if source.starts_with("public") {
            project
                .prove(&script("read n rest; echo $((n == 1 ? 50 : n % 7))"))
                .exits(1)
                .says("reason", "no_gain")
                .says("detail", "25 sealed cases");
            let failed = project
                .prove(&script("read n rest; [ $n = 1 ] && echo 9 || echo $n $rest >&2"))
                .exits(1)
                .says("reason", "wrong_answer");
            assert!(!(failed.stderr + &failed.json.to_string()).contains("SEALED-MARK"));
        }
        let proof = project
            .prove(&script("read n rest; echo $((n % 7 + 2))"))
            .exits(0)
            .says("verdict", "promoted");
        assert_eq!(proof.json["effect"]["effect"], 2.0);
        project.hardwon(&["verify", "--export", "../evidence.jsonl"]).exits(0);
        assert!(!holds(&project.top.path().join("evidence.jsonl"), "SEALED-MARK"));
        project.hardwon(&["apply"]).exits(0);
        assert!(project.read("guess.sh").contains("+ 2"));
    }
}

#[test]
fn a_broken_score_task_is_explained() {
    numbers("")
        .write("guess.sh", "exit 1")
        .hardwon(&["check"])
        .exits(3)
        .says("error", "exited with code 1");
    numbers("").task("sh guess.sh", "echo 1").hardwon(&["check"]).exits(3).says("error", "planted");
    numbers("")
        .write("guess.sh", "# EVOLVE-BLOCK-START\necho 1\n")
        .hardwon(&["check"])
        .exits(2)
        .says("error", "has no EVOLVE-BLOCK-END");
    numbers("generate = \"sh -c 'echo 1' {seed}\"")
        .hardwon(&["check"])
        .exits(2)
        .says("error", "ignores its seed");
}

#[test]
fn a_compiled_program_is_built_for_each_candidate() {
    let project = numbers("build = \"rustc guess.rs\"");
    project
        .task("\"*.sh\"", "\"guess.rs\"")
        .task("sh guess.sh", "./guess")
        .write("guess.rs", "fn main() {\n    println!(\"1\");\n}\n");
    project
        .submit(&script("fn main() { two }"))
        .exits(1)
        .says("reason", "build")
        .says("detail", "guess.rs:1:13");
    project.submit(&script("fn main() { println!(\"2\"); }")).exits(0);
}

#[test]
fn the_tuner_improves_the_circles_with_no_model_and_the_judge_allows_no_overlap() {
    if !has("python3") {
        return;
    }
    let project = Project::empty();
    project.hardwon(&["init", "--example", "circles"]).exits(0);
    project.task("proposals = 200", "proposals = 40");
    let overlapping =
        project.read("packing.py").replace("(x, y, radius) for", "(x, y, radius + 2e-12) for");
    project
        .prove(&script(&overlapping))
        .exits(1)
        .says("reason", "wrong_answer")
        .says("detail", "circle");
    let state = state_of(&project.hardwon(&["run"]).exits(0).says("verdict", "shortlisted"));
    assert!(
        state.search.best().unwrap().score().unwrap() > 0.02 && state.search.attempts.len() == 40
    );
}
