//! A small Rust project, and a way to run hardwon on it.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub const HARDWON: &str = env!("CARGO_BIN_EXE_hardwon");

pub const SLOW: &str = "    (1..=n).fold(0, |total, i| std::hint::black_box(total + i))";
pub const FAST: &str = "    n * (n + 1) / 2";

const MAIN: &str = r#"mod sum;

fn main() {
    let case = std::io::read_to_string(std::io::stdin()).unwrap();
    let n: u64 = case.split_whitespace().next().expect("a number").parse().unwrap();
    println!("{}", sum::sum(n));
}
"#;

/// Sealed cases are odd and public ones even, so that a candidate can tell them apart.
pub const TASK: &str = r#"[speed]
edit = ["src/**/*.rs"]
build = "rustc -O src/main.rs -o program"
run = "./program"
public = "public"
sealed = "sealed"

[budget]
proposals = 30

[sandbox]
seconds = 3
memory_mb = 128
"#;

pub struct Project {
    pub top: TempDir,
    pub root: PathBuf,
    pub environment: Vec<(&'static str, String)>,
}

pub struct Answer {
    pub code: i32,
    pub json: Value,
    pub stderr: String,
}

impl Project {
    pub fn empty() -> Self {
        let top = tempfile::tempdir().unwrap();
        let root = top.path().canonicalize().unwrap().join("my prøject");
        for folder in [&root, &top.path().join("tmp")] {
            fs::create_dir(folder).unwrap();
        }
        Self { top, root, environment: Vec::new() }
    }

    pub fn new() -> Self {
        let project = Self::empty();
        project.write("hardwon.toml", TASK).write("src/main.rs", MAIN);
        project.write(
            "src/sum.rs",
            &format!(
                "{}\n#[allow(dead_code)]\npub fn unused() -> u64 {{\n    1\n}}\n",
                function(SLOW)
            ),
        );
        for n in 0..20 {
            project.write(&format!("sealed/{n}"), &format!("{} SEALED-MARK\n", 6_000_001 + 2 * n));
        }
        for n in 0..3 {
            project.write(&format!("public/{n}"), &format!("{}\n", 6_000_000 + 2 * n));
        }
        project
    }

    pub fn write(&self, name: &str, text: &str) -> &Self {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.root.join(name)).unwrap()
    }

    pub fn replace(&self, name: &str, old: &str, new: &str) -> &Self {
        assert!(self.read(name).contains(old), "{old}");
        self.write(name, &self.read(name).replace(old, new))
    }

    pub fn task(&self, old: &str, new: &str) -> &Self {
        self.replace("hardwon.toml", old, new)
    }

    pub fn with_proposer(&self, table: &str) -> &Self {
        self.task("[budget]", &format!("[proposer]\n{table}\n\n[budget]"))
    }

    pub fn with_replies(&self, bodies: &[&str]) -> &Self {
        for (number, body) in bodies.iter().enumerate() {
            self.write(&format!("replies/{number:02}.md"), &reply(body));
        }
        self.with_proposer("kind = \"files\"\ndir = \"replies\"")
    }

    /// Runs a line in the project, where git needs no settings.
    pub fn shell(&self, line: &str) {
        let script = format!(
            "git() {{ command git -c user.name=t -c user.email=t@example.invalid \"$@\"; }}; {line}"
        );
        let output =
            Command::new("sh").args(["-c", &script]).current_dir(&self.root).output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }

    pub fn home(&self) -> PathBuf {
        self.top.path().join("home")
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        self.command_of(Path::new(HARDWON), arguments)
    }

    pub fn command_of(&self, program: &Path, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.root).stdin(Stdio::null());
        command
            .env("HARDWON_HOME", self.home())
            .env("TMPDIR", self.top.path().join("tmp"))
            .envs(self.environment.clone());
        command
    }

    pub fn hardwon(&self, arguments: &[&str]) -> Answer {
        answer(self.command(arguments))
    }

    /// Hands in a file from outside the project.
    pub fn outside(&self, text: &str) -> String {
        let path = self.top.path().join("reply.md");
        fs::write(&path, text).unwrap();
        path.display().to_string()
    }

    pub fn submit(&self, text: &str) -> Answer {
        self.hardwon(&[
            "submit",
            &self.outside(text),
            "--parent",
            "baseline",
            "--hypothesis",
            "it may help",
        ])
    }

    pub fn prove(&self, text: &str) -> Answer {
        self.hardwon(&["prove", &self.outside(text)])
    }
}

pub fn answer(mut command: Command) -> Answer {
    let output = command.arg("--json").output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    let json =
        serde_json::from_slice(&output.stdout).unwrap_or_else(|error| panic!("{error}: {stderr}"));
    Answer { code: output.status.code().unwrap(), json, stderr }
}

impl Answer {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}\n{}", self.stderr, self.json);
        self
    }

    #[track_caller]
    pub fn says(self, field: &str, text: &str) -> Self {
        assert!(
            self.json[field].as_str().is_some_and(|value| value.contains(text)),
            "{field} lacks {text:?}: {}\n{}",
            self.json,
            self.stderr
        );
        self
    }
}

pub fn function(body: &str) -> String {
    format!("pub fn sum(n: u64) -> u64 {{\n{body}\n}}\n")
}

pub fn reply(body: &str) -> String {
    format!("This may help.\n```rust\n{}```\n", function(body))
}

/// Every file below `folder` with its bytes.
pub fn contents(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let files = walkdir::WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    files.map(|file| (file.path().to_owned(), fs::read(file.path()).unwrap())).collect()
}

pub fn holds(folder: &Path, text: &str) -> bool {
    contents(folder).iter().any(|(_, bytes)| String::from_utf8_lossy(bytes).contains(text))
}

/// Whether a live process has `text` in its command line or its working folder.
pub fn is_running(text: &str) -> bool {
    fs::read_dir("/proc").unwrap().flatten().any(|process| {
        let command = fs::read(process.path().join("cmdline")).unwrap_or_default();
        let folder = fs::read_link(process.path().join("cwd")).unwrap_or_default();
        String::from_utf8_lossy(&command).contains(text) || folder.to_string_lossy().contains(text)
    })
}

#[track_caller]
pub fn wait_until(mut condition: impl FnMut() -> bool) {
    let began = Instant::now();
    while !condition() {
        assert!(began.elapsed() < Duration::from_secs(120), "it never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Says that a test is skipped, past the harness's capture. In CI that is a failure.
pub fn skip(why: &str) {
    assert!(
        std::env::var_os("HARDWON_NO_SKIPS").is_none(),
        "this test may not be skipped here: {why}"
    );
    let line = format!("skipped {}: {why}\n", std::thread::current().name().unwrap_or_default());
    std::io::stderr().write_all(line.as_bytes()).unwrap();
}

/// Gives this thread and its children a namespace of their own. Without the right to, the test is skipped.
pub fn unshare(namespace: rustix::thread::UnshareFlags) -> Option<()> {
    // SAFETY: no caller asks for a table of descriptors of its own.
    unsafe { rustix::thread::unshare_unsafe(namespace) }
        .inspect_err(|_| skip("only root can set it up"))
        .ok()
}

/// Whether an optional program is installed. If not, the test is skipped.
pub fn has(program: &str) -> bool {
    let found =
        Command::new(program).arg("--version").output().is_ok_and(|output| output.status.success());
    if !found {
        skip(&format!("{program} is not installed"));
    }
    found
}

/// Whether `python3` has an optional package. If not, the test is skipped.
pub fn has_package(name: &str) -> bool {
    let found = Command::new("python3")
        .args(["-c", &format!("import {name}")])
        .output()
        .is_ok_and(|output| output.status.success());
    if !found {
        skip(&format!("python3 has no {name}"));
    }
    found
}
