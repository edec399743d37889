use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use crate::fixture::{FAST, HARDWON, Project, answer, has, holds, reply, skip};

/// A workspace whose program uses a crate that hardwon's own build has put in the user's cache.
fn workspace(dependency: &str) -> Project {
    let project = Project::new();
    project.write("Cargo.toml", "[workspace]\nmembers = [\"app\", \"sum\"]\nresolver = \"2\"\n");
    project.write(".cargo/config.toml", "[build]\nrustflags = [\"--cfg\", \"from_config\"]\n");
    project.write("sum/Cargo.toml", "[package]\nname = \"sum\"\nedition = \"2021\"\n");
    project.write("sum/build.rs", "fn main() { let out = std::env::var(\"OUT_DIR\").unwrap(); std::fs::copy(\"Cargo.toml\", out + \"/copy\").unwrap(); }");
    project.write(
        "sum/src/lib.rs",
        &format!("#![no_std]\nextern crate std;\n{}", project.read("src/sum.rs")),
    );
    project.write(
        "sum/tests/small.rs",
        "#[test]\nfn it_sums() {\n    assert_eq!(sum::sum(3), 6);\n}\n",
    );
    project.write("app/Cargo.toml", &format!("[package]\nname = \"app\"\nedition = \"2021\"\n[dependencies]\nsum.path = \"../sum\"\n{dependency}"));
    let checks = "const _: () = assert!(cfg!(from_config));";
    let aligned = "assert!(cfg!(debug_assertions) || [main as fn() as usize, sum::sum as fn(_) -> _ as usize].iter().all(|f| f % 64 == 0));";
    project.write(
        "app/src/main.rs",
        &project
            .read("src/main.rs")
            .replace("mod sum;", checks)
            .replace("    let case", &format!("    {aligned}\n    let case")),
    );
    project.task("src/**/*.rs", "*/src").task(
        "build = \"rustc -O src/main.rs -o program\"",
        "test = \"cargo test --tests -p sum\"",
    );
    project.task("./program", "target/release/app");
    project
}

#[test]
fn a_workspace_builds_from_cached_dependencies_with_its_own_flags_and_aligned_functions() {
    let project = workspace("strsim = \"0.11\"");
    project
        .submit(&reply("    n * n / 2"))
        .exits(1)
        .says("reason", "tests")
        .says("detail", "it_sums failed at sum/tests/small.rs:3");
    project.submit(&reply(FAST)).exits(0);
    project.hardwon(&["confirm"]).exits(0);
    assert!(!project.root.join("target").exists() && !project.root.join("Cargo.lock").exists());
}

#[test]
fn a_dependency_that_is_not_cached_gets_the_remedy() {
    workspace("not-in-any-cache = \"1\"")
        .hardwon(&["check"])
        .exits(3)
        .says("remedy", "cargo fetch");
}

#[test]
fn builds_are_incremental_and_no_candidates_tests_can_taint_the_next() {
    let project = Project::new();
    // The baseline's build leaves a cache. Each candidate's tests then spoil it in every way.
    project.write("build.sh", "set -e\ngrep -q black_box src/sum.rs && mkdir -p cache/inner && echo good > cache/inner/file && echo good > cache/other\n\
        test \"$(cat cache/inner/file cache/other | xargs) $(ls cache | xargs)\" = 'good good inner other'\nrustc -O src/main.rs -o program\n");
    project.write("test.sh", "grep -q black_box src/sum.rs && exit\ncp -p cache/other stamp; echo evil > cache/other; touch -r stamp cache/other\n\
        rm -r cache/inner; ln -s /etc cache/inner; mkdir cache/new; echo 'fn main() {}' > src/main.rs; exit 1\n");
    project
        .task("rustc -O src/main.rs -o program\"", "sh build.sh\"\ntest = \"sh test.sh\"")
        .with_replies(&["    1", "    2", "    3"]);
    project.hardwon(&["run"]).exits(1);
    let attempts = project.hardwon(&["status"]).json["attempts"].clone();
    assert!((0..3).all(|index| attempts[index]["reason"] == "tests"), "{attempts}");
}

#[test]
fn jobs_get_neither_the_users_environment_nor_the_secrets_in_a_cargo_home_or_project() {
    let mut project = workspace("");
    let home = project.top.path().join("cargo-home");
    std::fs::create_dir_all(home.join("registry/index")).unwrap();
    std::fs::write(home.join("credentials.toml"), "token = \"TOP-SECRET\"").unwrap();
    std::fs::write(
        home.join("config.toml"),
        "[registries.mine]\nindex = \"sparse+https://example.invalid/\"\ntoken = \"TOP-SECRET\"",
    )
    .unwrap();
    project
        .environment
        .extend([("CARGO_HOME", home.display().to_string()), ("MY_KEY", "TOP-SECRET".into())]);
    project.write(".env", "KEY=TOP-SECRET").write(
        "test.sh",
        &format!("env; cat .env $CARGO_HOME/config.toml {}/*.toml; exit 1", home.display()),
    );
    let check = project
        .task("cargo test --tests -p sum", "sh test.sh")
        .prove(&reply(FAST))
        .exits(3)
        .says("error", "example.invalid");
    assert!(!check.stderr.contains("TOP-SECRET") && !holds(&project.home(), "TOP-SECRET"));
}

#[test]
fn a_python_generator_is_found_and_the_driver_and_generator_are_frozen() {
    if !has("python3") {
        return;
    }
    let project = workspace("");
    project.write("app/examples/driver.rs", &project.read("app/src/main.rs"));
    project.write("cases.py", "import random, sys\nrandom.seed(sys.argv[1])\nprint(random.randrange(6_000_000, 7_000_000))\n");
    project.task(
        "public = \"public\"\nsealed = \"sealed\"",
        "generate = \"python3 cases.py {seed}\"\nbuild = \"cargo build --release --examples\"",
    );
    project.task("release/app", "release/examples/driver").task("*/src", "**/*");
    let patch =
        |path: &str| format!("--- a/{path}\n+++ b/{path}\n@@ -4,0 +5 @@\n+    print!(\"\");\n");
    project
        .submit(&patch("app/examples/driver.rs"))
        .exits(1)
        .says("reason", "contract")
        .says("detail", "driver");
    project.submit(&patch("cases.py")).exits(1).says("reason", "contract");
}

#[test]
fn an_ordinary_user_proves_a_gain_on_each_backend() {
    let is_root = rustix::process::geteuid().is_root();
    for backend in ["landlock", "bubblewrap"]
        .into_iter()
        .filter(|&backend| backend == "landlock" || has("bwrap"))
    {
        let project = workspace("");
        project.task("[sandbox]", &format!("[sandbox]\nbackend = \"{backend}\""));
        let (top, reply) = (project.top.path(), project.outside(&reply(FAST)));
        let mut command = project.command(&["prove", &reply]);
        if is_root {
            // Root's own toolchain is private, so the user gets hard links to it.
            let sysroot = Path::new(env!("CARGO")).ancestors().nth(2).unwrap().display();
            let script = format!(
                "chown -R 65534:65534 . && mkdir rust && cp '{HARDWON}' . && for part in bin lib; do cp -al '{sysroot}'/$part rust || cp -a '{sysroot}'/$part rust; done"
            );
            if sysroot.to_string() == "/usr" {
                return skip("the toolchain is the system's");
            }
            assert!(
                Command::new("sh")
                    .args(["-c", &script])
                    .current_dir(top)
                    .status()
                    .unwrap()
                    .success()
            );
            command = project.command_of(&top.join("hardwon"), &["prove", &reply]);
            command
                .uid(65534)
                .gid(65534)
                .env("HOME", top)
                .env_remove("CARGO_HOME")
                .env_remove("LD_LIBRARY_PATH");
            command.env("PATH", format!("{}/rust/bin:/usr/bin:/bin", top.display()));
        }
        assert!(answer(command).exits(0).stderr.contains(&format!("Sandbox: {backend}")));
    }
}
