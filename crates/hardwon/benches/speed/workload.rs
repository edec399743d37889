//! Projects to measure on, and a way to run hardwon on them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use serde_json::Value;
use tempfile::TempDir;

pub const HARDWON: &str = env!("CARGO_BIN_EXE_hardwon");
pub const PROGRAM: &str = include_str!("kernels/program.rs");
pub const KERNELS: [&str; 3] = ["checksum", "interpret", "sort"];

/// A project with a state folder of its own, so that its confirmation is its baseline's first.
pub struct Trial {
    pub folder: TempDir,
    pub root: PathBuf,
}

impl Trial {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap().join("project");
        fs::create_dir(&root).unwrap();
        Self { folder, root }
    }

    pub fn of_kernel(kernel: usize, length: usize) -> Self {
        let trial = Self::new();
        trial.write("program.rs", PROGRAM);
        trial.write("hardwon.toml", &format!(
            "[speed]\nedit = [\"program.rs\"]\nbuild = \"rustc -O program.rs\"\nrun = \"./program\"\ngenerate = \"./program {kernel} {length} {{seed}}\"\n"
        ));
        trial
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(HARDWON);
        command
            .args(arguments)
            .arg("--json")
            .current_dir(&self.root)
            .env("HARDWON_HOME", self.folder.path().join("home"));
        command.stdout(Stdio::piped()).stderr(Stdio::null());
        command
    }

    pub fn hardwon(&self, arguments: &[&str]) -> Value {
        let answer: Value =
            serde_json::from_slice(&self.command(arguments).output().unwrap().stdout).unwrap();
        assert!(answer["error"].is_null(), "{answer}");
        answer
    }

    /// Saves a reply outside the project, and returns its path.
    pub fn reply(&self, text: &str) -> String {
        let path = self.folder.path().join("reply.md");
        fs::write(&path, text).unwrap();
        path.display().to_string()
    }
}

/// The program with 21 of its 221 identical rounds left out. With the start of the process, which
/// both sides pay, that is a gain of about 10% on a case of 10 ms.
pub fn faster_program() -> String {
    PROGRAM.replace("black_box(221)", "black_box(200)")
}

/// For each kernel, the length of data at which a case takes about `seconds` here.
pub fn lengths_for(seconds: f64) -> [usize; 3] {
    let trial = Trial::of_kernel(0, 0);
    run(&trial.root, "rustc -O -Cllvm-args=-align-all-functions=6 program.rs");
    std::array::from_fn(|kernel| {
        let time = |length: usize| {
            trial.write("case", &format!("{kernel} {length} 1"));
            (0..5).map(|_| run(&trial.root, "exec ./program < case")).fold(f64::INFINITY, f64::min)
        };
        let shell = time(1);
        (0..4).fold(500, |length, _| {
            (length as f64 * seconds / (time(length) - shell).max(seconds / 20.0)) as usize
        })
    })
}

/// Runs one of the benchmark's own commands outside any sandbox, and returns its seconds.
pub fn run(folder: &Path, script: &str) -> f64 {
    let began = Instant::now();
    let output = Command::new("sh")
        .args(["-c", script])
        .current_dir(folder)
        .env_remove("CARGO_TARGET_DIR")
        .output()
        .unwrap();
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    began.elapsed().as_secs_f64()
}

pub fn quantile(values: &[f64], share: f64) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[((sorted.len() - 1) as f64 * share).round() as usize]
}
