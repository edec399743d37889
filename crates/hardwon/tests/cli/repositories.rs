//! Projects as they really are, and patches as the tools really write them.

use std::fs::File;
use std::os::unix::process::CommandExt;

use rustix::process::{Resource, Rlimit, setrlimit};

use crate::fixture::{FAST, Project, SLOW, answer, has};

#[test]
fn a_repository_with_a_submodule_links_ignored_bulk_and_uncommitted_work_takes_each_tools_patch() {
    let Some(project) = has("git").then(Project::new) else { return };
    project.write("../vendored/one.rs", "pub const ONE: u64 = 1;\n").write(".gitignore", "/bulk\n");
    project.shell("cd ../vendored && git init -q && git add . && git commit -qm one");
    project.write(
        "src/ma somme é.rs",
        &format!(
            "\u{feff}{}\r\n\r\n",
            project.read("src/sum.rs").replace('\n', "\r\n").replace("    ", "\t")
        ),
    );
    let modules = "#[path = \"ma somme é.rs\"]\nmod sum;\nmod one;";
    project.replace("src/main.rs", "mod sum;", modules);
    project.shell(
        "rm src/sum.rs && git init -q && git -c protocol.file.allow=always submodule -q add ../vendored lib && \
         ln -s ../lib/one.rs src/one.rs && ln -s nowhere broken && ln -s . loop && git add . && git commit -qm base && \
         mkdir bulk && truncate -s 40G bulk/data",
    );
    let (file, original) = ("src/ma somme é.rs", project.read("src/ma somme é.rs"));
    let faster = original.replace(SLOW.trim(), FAST.trim());
    project.write(file, &faster).write("../original.rs", &original);
    project.shell(&format!(
        "git diff > ../1.patch; diff -u ../original.rs '{file}' > ../2.patch; \
         git commit -qam 'Use the closed form' && git format-patch -1 --stdout > ../3.patch && git reset -q --hard HEAD~"
    ));
    project.replace("src/main.rs", "sum::sum(n)", "sum::sum(n) * one::ONE");

    let submit = |patch| project.hardwon(&["submit", patch, "--parent", "baseline"]);
    submit("../1.patch").exits(0);
    for patch in ["../2.patch", "../3.patch"] {
        submit(patch).exits(1).says("reason", "duplicate");
    }
    project.hardwon(&["confirm"]).exits(0);
    project.hardwon(&["apply"]).exits(0);
    assert!(project.read(file) == faster && project.read("src/main.rs").contains("ONE"));

    project.shell("git checkout -q src/main.rs && git commit -qam 'Use the closed form'");
    project.hardwon(&["prove", "--rev", "HEAD", "--base", "HEAD~"]).exits(0);
}

#[test]
fn input_past_a_limit_is_refused_by_name_within_little_memory() {
    let deep = "[".repeat(200_000);
    let check: &[&str] = &["check"];
    for (file, text, arguments, cause) in [
        ("hardwon.toml", None, check, "1 MiB"),
        ("hardwon.toml", Some(format!("a = {deep}")), check, "line 1"),
        ("src/large.rs", None, check, "4 GiB"),
        ("sealed/large", None, check, "256 MiB"),
        ("../large.patch", None, &["prove", "../large.patch"], "4 MiB"),
        ("../large.tsp", None, &["solve", "tsp", "../large.tsp"], "512 MiB"),
        (
            "../deep.json",
            Some(format!("{{\"data\": {deep}")),
            &["solve", "tsp", "../deep.json"],
            "line 1",
        ),
        ("../large.py", None, &["solve", "tsp", "public/0", "--decoder", "../large.py"], "1 MiB"),
        ("../bundle/manifest.json", None, &["replay", "../bundle", "public/0"], "MiB"),
        (
            "../config.yaml",
            Some(format!("a: {deep}")),
            &["openevolve", "a.py", "b.py", "-c", "../config.yaml"],
            "config.yaml",
        ),
    ] {
        let project = Project::new();
        project.write(file, text.as_deref().unwrap_or_default());
        if text.is_none() {
            File::create(project.root.join(file)).unwrap().set_len(5 << 30).unwrap();
        }
        let (mut command, cap) = (project.command(arguments), Some(256 << 20));
        // SAFETY: the closure makes one system call.
        unsafe {
            command.pre_exec(move || {
                Ok(setrlimit(Resource::Data, Rlimit { current: cap, maximum: cap })?)
            })
        };
        let refused = answer(command).says("error", cause);
        assert!(matches!(refused.code, 1 | 2) && refused.json["remedy"] != "", "{file}");
    }
}
