use super::{EACH_LINE, reply, scripted};

const NEARLY: &str = "return (n - 1) / 2 * (1 + 1e-12)";

#[test]
fn an_answer_is_exact_unless_the_task_states_a_tolerance() {
    let Some(project) = scripted("mode = \"resident\"\nwarmup = 1", EACH_LINE) else { return };
    project.prove(&reply(NEARLY)).exits(1).says("reason", "wrong_answer");
    project.task("warmup", "tolerance = 1e-9\nwarmup");
    project.submit(&reply(NEARLY)).exits(0);
    for wrong in ["return n / 2", "return float('nan')", "return float('inf')"] {
        project
            .submit(&reply(wrong))
            .exits(1)
            .says("reason", "wrong_answer")
            .says("detail", "at line 1");
    }
}

#[test]
fn a_nan_does_not_slip_past_a_checker_that_only_refuses_large_errors() {
    let Some(project) = scripted(
        "check = \"python3 -S check.py {answer} {expected}\"\nmode = \"resident\"\nwarmup = 1",
        EACH_LINE,
    ) else {
        return;
    };
    project.write("check.py", "import sys\na, b = (float(open(name).read()) for name in sys.argv[1:])\nsys.exit(abs(a - b) > 1e-3)\n");
    project.submit(&reply("return float('nan')")).exits(1).says("detail", "NaN");
    project.submit(&reply(NEARLY)).exits(0);
}

#[test]
fn an_error_on_an_edge_case_must_match_but_for_its_traceback() {
    let Some(project) = scripted("edge_cases = \"edge\"\ntolerance = 1e-9", EACH_LINE) else {
        return;
    };
    project
        .replace(
            "work.py",
            "    return",
            "    if n < 0:\n        raise ValueError('negative')\n    return",
        )
        .write("edge/negative", "-1\n");
    project
        .submit(&reply("if n < 0:\n    raise KeyError('negative')\nreturn (n - 1) / 2"))
        .exits(1)
        .says("detail", "KeyError");
    project
        .submit(&reply("if n >= 0:\n    return (n - 1) / 2\nraise ValueError('negative')"))
        .exits(0);
}

#[test]
fn check_says_what_is_wrong_with_a_workload_and_a_profile_reaches_the_request() {
    let Some(project) =
        scripted("profile = \"python3 -m cProfile -s tottime driver.py\"", EACH_LINE)
    else {
        return;
    };
    project
        .hardwon(&[
            "request",
            "--out",
            &project.top.path().join("request.json").display().to_string(),
        ])
        .exits(0);
    let request = std::fs::read_to_string(project.top.path().join("request.json")).unwrap();
    assert!(request.contains("work.py:2(<genexpr>)") && !request.contains("100000.0"), "{request}");

    project.replace("driver.py", "import sys", "import sys\nsum(range(10_000_000))");
    assert!(
        project.hardwon(&["check"]).exits(0).json["warnings"]
            .to_string()
            .contains("mostly start-up")
    );
    project.replace("driver.py", "sum(range(10_000_000))", "import os\nprint(os.urandom(8))");
    project.hardwon(&["check"]).exits(3).says("error", "Make it deterministic");
}

#[test]
fn a_checker_that_imports_the_editable_code_gets_the_baselines() {
    let Some(project) = scripted("check = \"python3 -S check.py {answer} {case}\"", EACH_LINE)
    else {
        return;
    };
    project.write("check.py", "import sys\nfrom work import work\na, n = (float(open(name).read()) for name in sys.argv[1:])\nsys.exit(abs(a - work(int(n))) > 1e-3)\n");
    project.submit(&reply("return n / 3")).exits(1).says("reason", "wrong_answer");
}

#[test]
fn a_baseline_that_does_no_work_leaves_no_headroom() {
    let Some(project) = scripted("mode = \"resident\"\nwarmup = 1", EACH_LINE) else { return };
    project.replace("work.py", "sum(i / n for i in range(n))", "n");
    project.hardwon(&["check"]).exits(2).says("error", "no headroom");
}

#[test]
fn a_file_of_the_project_never_stands_in_for_a_module_outside_the_sandbox() {
    let Some(project) = scripted("", EACH_LINE) else { return };
    let mark = project.top.path().join("ran");
    for module in ["importlib", "types", "warnings"] {
        project.write(&format!("{module}.py"), &format!("open({mark:?}, 'w')\n"));
    }
    project.hardwon(&["check"]).exits(0);
    assert!(!mark.exists());
}
