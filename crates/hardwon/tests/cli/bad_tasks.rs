use crate::fixture::{FAST, Project, SLOW, TASK, contents, reply};

#[test]
fn a_broken_task_file_gets_its_cause_and_a_remedy() {
    let project = Project::new();
    for (old, new, cause) in [
        ("edit =", "eddit =", "line 2: unknown key `eddit`; the nearest known one is `edit`"),
        ("[budget]", "[Budget]", "nearest known one is `budget`"),
        (
            "[budget]",
            "[proposer]\nkind = \"api\"\nmodle = \"m\"\n[budget]",
            "line 10: unknown key `modle`; the nearest known one is `model`",
        ),
        ("[speed]", "[speed]\nmetric = \"walll\"", "nearest known one is `wall`"),
        ("run = \"./program\"", "", "`run` is missing"),
        ("run = \"./program\"", "run = ./program", "line 4"),
        ("seconds = 3", "seconds = -3", "out of range"),
        ("proposals = 30", "cpu_minutes = nan", "finite"),
        ("[speed]", "[speed]\nmin_speedup = 0.05", "1 or more"),
        ("./program", "./program | head", "shell operator"),
        ("./program", "cargo run --release", "would build again"),
        ("./program", "no-such-program", "not found"),
        ("src/**/*.rs", "lib/*.rs", "covers no editable function"),
        ("[speed]", "[speed]\nfocus = [\"summ\"]", "`summ`"),
        ("public = \"public\"", "", "no public cases"),
        ("public = \"public\"", "public = \"pubic\"", "pubic"),
        ("proposals = 30", "cpu_minutes = 0.01", "budget"),
        ("proposals = 30", "cpu_minutes = 1", "one candidate with its confirmation"),
    ] {
        let answer = project
            .write("hardwon.toml", TASK)
            .task(old, new)
            .hardwon(&["check"])
            .exits(2)
            .says("error", cause);
        assert!(answer.json["remedy"].is_string(), "{cause}");
    }
    Project::empty().hardwon(&["check"]).exits(2).says("error", "no hardwon.toml");
    project.hardwon(&["chekc"]).exits(2).says("error", "chekc");
    project
        .write("hardwon.toml", TASK)
        .hardwon(&["prove", "missing.patch"])
        .exits(2)
        .says("error", "missing.patch");
}

#[test]
fn a_task_file_as_windows_saves_it_is_the_same_task() {
    let project = Project::new();
    let task = project.hardwon(&["check"]).exits(0).json["task"].clone();
    project.write(
        "hardwon.toml",
        &format!("\u{feff}{}\r\n\r\n", TASK.replace('\n', "\r\n").replace(" = ", "\t=\t")),
    );
    assert_eq!(project.hardwon(&["check"]).exits(0).json["task"], task);
}

#[test]
fn a_baseline_that_fails_takes_no_proposal_and_touches_no_file() {
    for (file, old, new, cause) in [
        ("src/sum.rs", SLOW, "missing", "E0425"),
        ("src/sum.rs", SLOW, "panic!(\"boom\")", "boom"),
        (
            "src/sum.rs",
            SLOW,
            "&n as *const u64 as u64 ^ std::time::UNIX_EPOCH.elapsed().unwrap().as_nanos() as u64",
            "different answers",
        ),
        ("hardwon.toml", "[speed]", "[speed]\ntest = \"false\"", "the tests exited with code 1"),
        ("hardwon.toml", "./program", "./programme", "it makes: program"),
        (
            "hardwon.toml",
            "rustc -O src/main.rs -o program",
            "sh -c 'cp /bin/cat program # rustc'",
            "layout can't be controlled",
        ),
    ] {
        let project = Project::new();
        let before = contents(&project.replace(file, old, new).with_replies(&[FAST]).root);
        project.hardwon(&["run"]).exits(3).says("error", cause);
        assert_eq!(
            (project.hardwon(&["status"]).json["proposals"].as_u64(), contents(&project.root)),
            (Some(0), before)
        );
        project.replace(file, new, old).submit("nothing").exits(1);
    }
}

#[test]
fn a_workload_that_does_not_run_the_editable_code_or_hides_its_failure_is_refused() {
    let project = Project::new();
    project.write("src/copy.rs", &project.read("src/sum.rs")).task("src/**/*.rs", "src/copy.rs");
    project.prove(&reply(FAST)).exits(3).says("error", "planted");
    project
        .write("hardwon.toml", TASK)
        .task("./program", "sh -c './program >/dev/null; echo done'")
        .hardwon(&["check"])
        .exits(3)
        .says("error", "planted");
    project
        .write("hardwon.toml", TASK)
        .task("[speed]", "[speed]\nfocus = \"unused\"")
        .hardwon(&["check"])
        .exits(3)
        .says("error", "never run");
}

#[test]
fn without_a_sandbox_nothing_is_built() {
    let mut project = Project::new();
    let cargo = std::path::Path::new(env!("CARGO")).parent().unwrap();
    project.environment.push(("PATH", cargo.display().to_string()));
    if !cargo.join("bwrap").exists() {
        project
            .task("[sandbox]", "[sandbox]\nbackend = \"bubblewrap\"")
            .prove(&reply(FAST))
            .exits(4)
            .says("remedy", "Nothing is run without a sandbox");
    }
}

#[test]
fn a_toolchain_that_the_project_names_by_its_path_is_not_run() {
    let project = Project::new();
    project.write(
        "rust-toolchain.toml",
        "# See https://example.invalid/\n[toolchain]\npath = \"/opt/own\"\n",
    );
    project.hardwon(&["check"]).exits(2).says("remedy", "rustup toolchain link");
}
