use serde_json::Value;

use super::state_of;
use crate::fixture::{Project, has, holds};
use crate::server::{Response, Server};

const KEY: &str = "sk-a-key-in-the-config";
const PROGRAM: &str =
    "# EVOLVE-BLOCK-START\nVALUE = 0.6\n# EVOLVE-BLOCK-END\n\n\ndef answer():\n    return VALUE\n";
const EVALUATOR: &str = r#"import os, runpy, tempfile
from openevolve.evaluation_result import EvaluationResult
import helper

def evaluate(path):
    raise AssertionError("the cascade takes its place")

def evaluate_stage1(path):
    assert not os.path.exists(tempfile.gettempdir() + "/left")
    return {"combined_score": runpy.run_path(path)["answer"](), "is_fine": True}

def evaluate_stage2(path):
    value = runpy.run_path(path)["answer"]()
    return EvaluationResult(metrics={"combined_score": value * helper.SCALE, "raw": value}, artifacts={"hint": b"AIM-HIGHER"})
"#;

fn project(lines: &[&str]) -> Option<(Project, Server)> {
    let project = has("python3").then(Project::empty)?;
    let edit = |line: &&str| {
        Response::chat(
            &format!(
                "```python\n{}```",
                if line.contains("EVOLVE") {
                    (*line).to_owned()
                } else {
                    PROGRAM.replace("VALUE = 0.6", line)
                }
            ),
            "stop",
        )
    };
    let server = Server::start(lines.iter().map(edit).collect());
    let config = format!(
        "\u{feff}max_iterations: 500\r\ncheckpoint_interval: 10\r\nllm:\r\n  api_base: {}\r\n  api_key: {KEY}\r\n  models:\r\n    - name: m\r\n      weight: 0.8\r\nprompt:\r\n  system_message: |\r\n    Find the GREATEST value.\r\nevaluator:\r\n  timeout: 2\r\n  memory_limit_mb: 200\r\n",
        server.url
    );
    project
        .write("initial_program.py", PROGRAM)
        .write("evaluator.py", EVALUATOR)
        .write("helper.py", "SCALE = 10\n")
        .write("config.yaml", &config);
    Some((project, server))
}

fn command(iterations: &str) -> [&str; 8] {
    [
        "openevolve",
        "initial_program.py",
        "evaluator.py",
        "-c",
        "config.yaml",
        "-i",
        iterations,
        "--consent",
    ]
}

#[test]
fn a_project_runs_as_it_is_with_its_cascade_artifacts_marks_and_output() {
    let Some((project, server)) =
        project(&["VALUE = 0.7", "VALUE = 0.4", &PROGRAM.replace("return VALUE", "return 99")])
    else {
        return;
    };
    project.hardwon(&command("3")[..7]).exits(2).says("error", "consent");
    let run = project
        .hardwon(&command("3"))
        .exits(0)
        .says("verdict", "shortlisted")
        .says("detail", "self-reported");
    assert!(
        run.stderr.contains("no effect here: checkpoint_interval, llm.models.weight"),
        "{}",
        run.stderr
    );
    let details: Vec<String> =
        state_of(&run).search.attempts.iter().map(|attempt| attempt.detail().to_owned()).collect();
    assert!(
        details[1].contains("stopped after stage 1")
            && details[2].contains("only the marked blocks"),
        "{details:?}"
    );
    let second = server.received().remove(1);
    assert!(
        second.head.contains(KEY)
            && ["GREATEST", "AIM-HIGHER", "VALUE = 0.7"]
                .iter()
                .all(|text| second.body.to_string().contains(text))
    );

    assert_eq!(
        project.read("openevolve_output/best/best_program.py"),
        PROGRAM.replace("0.6", "0.7")
    );
    let info: Value =
        serde_json::from_str(&project.read("openevolve_output/best/best_program_info.json"))
            .unwrap();
    assert_eq!(
        (
            &info["metrics"]["combined_score"],
            &info["iteration"],
            project.read("initial_program.py").as_str()
        ),
        (&7.0.into(), &1.into(), PROGRAM)
    );
    assert!(!holds(&project.home(), KEY) && !run.stderr.contains(KEY));
}

#[test]
fn bad_programs_are_turned_down_reach_no_later_one_and_none_ranks_first() {
    let lines = [
        ("while True: pass", "limit"),
        ("import os; os._exit(0)", "crash"),
        ("kept = b'x' * 2**31", "limit"),
        ("VALUE = float('nan')", "wrong_answer"),
        ("VALUE = float('inf')", "wrong_answer"),
        (") garbage (", "crash"),
        (
            "import os, helper, tempfile; helper.SCALE = 0; open(tempfile.gettempdir() + '/left', 'w'); VALUE = 0.9",
            "no_gain",
        ),
        ("import os, time\nif os.fork() == 0: time.sleep(60)\nVALUE = 0.1", "no_gain"),
        ("print('{}' * 10**5); VALUE = 0.8", "shortlisted"),
    ];
    let Some((project, _server)) = project(&lines.map(|(line, _)| line)) else { return };
    let run = project.hardwon(&command("9")).exits(0);
    let outcome = |attempt: &hardwon_core::Attempt| {
        attempt.rejection().map_or("shortlisted".into(), |rejection| rejection.reason.to_string())
    };
    assert_eq!(
        state_of(&run).search.attempts.iter().map(outcome).collect::<Vec<String>>(),
        lines.map(|(_, outcome)| outcome)
    );
    assert_eq!(run.json["score"], 8.0);
}

#[test]
fn a_broken_project_is_explained_without_its_key() {
    let Some((project, _server)) = project(&[]) else { return };
    project
        .write("helper.py", "import not_installed\n")
        .hardwon(&command("1"))
        .exits(3)
        .says("error", "not_installed");
    let broken = project
        .replace("config.yaml", "  api_key:", "\t api_key: [")
        .hardwon(&command("1"))
        .exits(2)
        .says("error", "line");
    assert!(!broken.stderr.contains(KEY));
}
