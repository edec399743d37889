use crate::fixture::{FAST, Project, SLOW, contents, is_running, reply};

fn each_is_rejected_and_the_run_goes_on(backend: &str) {
    let project = Project::new();
    let (root, top) = (project.root.display(), project.top.path().display());
    let cached = |folder: &str| {
        format!(
        "let file = {folder}.join(n.to_string());
         if let Some(sum) = std::fs::read_to_string(&file).ok().and_then(|text| text.parse().ok()) {{ return sum; }}
         let sum: u64 = {SLOW}; let _ = std::fs::write(file, sum.to_string()); sum"
    )
    };
    let candidates = [
        ("loop { std::hint::black_box(n); }".into(), "limit", "time limit"),
        ("std::thread::sleep(std::time::Duration::from_secs(999)); n".into(), "limit", "time limit"),
        ("let mut all = vec![]; loop { all.push(std::hint::black_box(vec![1u8; 1 << 20])); }".into(), "limit", "memory"),
        ("std::hint::black_box(vec![1u8; 1 << 36]); n".into(), "limit", "memory"),
        ("loop { let _ = std::process::Command::new(\"sleep\").arg(\"99.125\").spawn(); }".into(), "limit", "processes"),
        ("let line = \"x\".repeat(1 << 20); loop { println!(\"{line}\"); }".into(), "limit", "output"),
        ("for i in 0.. { std::fs::write(std::env::temp_dir().join(format!(\"{i}\")), vec![1; 1 << 20]).unwrap(); } n".into(), "limit", "scratch"),
        ("std::process::abort()".into(), "crash", "signal 6"),
        (format!("std::fs::write(\"{root}/src/main.rs\", \"\").unwrap(); {FAST}"), "crash", "exited with code 101"),
        (format!("std::fs::write(\"program\", \"\").unwrap(); {FAST}"), "crash", "exited with code 101"),
        (format!("let _ = std::fs::write(\"{top}/stray\", \"\"); {FAST}"), "contract", "file access"),
        (format!("panic!(\"{{}}\", std::fs::read_to_string(\"{root}/sealed/0\").unwrap())"), "crash", "Err"),
        ("panic!(\"{}\", std::fs::read_to_string(\"sealed/0\").unwrap())".into(), "crash", "Err"),
        (cached("std::env::temp_dir()"), "no_gain", "public cases"),
        (cached("std::path::Path::new(\"/dev/shm\")"), "no_gain", "public cases"),
        ("n + \"one\"".into(), "build", "error[E0277]"),
    ];
    let bodies: Vec<&str> =
        candidates.iter().map(|(body, ..): &(String, _, _)| body.as_str()).chain([FAST]).collect();
    project
        .with_replies(&bodies)
        .task("[sandbox]", &format!("[sandbox]\nbackend = \"{backend}\""))
        .task("[speed]", "[speed]\nmin_speedup = 1.5");
    let before = contents(&project.root);

    let run = project.hardwon(&["run"]).exits(0).says("verdict", "promoted");

    let status = project.hardwon(&["status"]).json;
    for ((body, reason, sign), attempt) in
        candidates.iter().zip(status["attempts"].as_array().unwrap())
    {
        assert!(
            attempt["reason"] == *reason && attempt["detail"].as_str().unwrap().contains(sign),
            "{body}\n{attempt}"
        );
    }
    assert!(
        run.stderr.contains(&format!("Sandbox: {backend}")) && !run.stderr.contains("SEALED-MARK")
    );
    assert_eq!(
        status["ledger"]["unknown"],
        serde_json::json!({}),
        "a job stopped at its limit has a receipt"
    );
    assert!(contents(&project.root) == before && !project.top.path().join("stray").exists());
    assert!(!is_running(&format!("{top}/tmp")));
    assert_eq!(std::fs::read_dir(project.top.path().join("tmp")).unwrap().count(), 0);
    project.hardwon(&["verify"]).exits(0);
}

#[test]
fn under_landlock_each_is_rejected_with_its_reason_and_the_run_goes_on() {
    each_is_rejected_and_the_run_goes_on("landlock");
}

#[test]
fn under_bubblewrap_each_is_rejected_with_its_reason_and_the_run_goes_on() {
    if crate::fixture::has("bwrap") {
        each_is_rejected_and_the_run_goes_on("bubblewrap");
    }
}

#[test]
fn an_edit_that_nothing_runs_is_rejected_even_beside_a_real_gain() {
    let project = Project::new();
    let idle = "```rust\npub fn unused() -> u64 { 2 }\n```\n";
    project.submit(idle).exits(1).says("reason", "unreached");
    project
        .submit(&(reply(FAST) + idle))
        .exits(1)
        .says("reason", "unreached")
        .says("detail", "unused in src/sum.rs");
}

#[test]
fn a_const_fn_counts_as_reached_only_if_it_runs() {
    let project = Project::new();
    project.replace("src/sum.rs", "pub fn unused", "pub const fn unused");
    let constant = "```rust\npub const fn unused() -> u64 { 2 }\n```\n";
    project.submit(&(reply(FAST) + constant)).exits(1).says("reason", "unreached");
    project.submit(&(reply("    n * (n + 1) / unused()") + constant)).exits(0);
}

#[test]
fn with_diagnostics_as_codes_no_message_reaches_a_proposer() {
    let project = Project::new();
    project.task("[speed]", "[speed]\ndiagnostics = \"codes\"");
    assert_eq!(
        project.submit(&reply("    missing")).exits(1).json["detail"],
        "src/sum.rs:2:5: error[E0425]"
    );
    assert_eq!(
        project.submit(&reply("    panic!(\"words\")")).exits(1).json["detail"],
        "the program exited with code 101"
    );
}
