//! Slurm's three commands. All jobs of one controller share a name, and are cancelled by it.

use std::collections::HashMap;
use std::io::PipeWriter;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use hardwon_core::{Context, Digest, Error, Result, clip};
use hardwon_sandbox::find_program;

use super::{ClusterSettings, node};

/// `sbatch` hands its environment to the job, so it gets only what Slurm and `module` need.
const VARIABLES: &[&str] = &["PATH", "HOME", "USER", "LOGNAME", "LD_LIBRARY_PATH"];
const VARIABLE_PREFIXES: &[&str] = &["SLURM_CONF", "SBATCH_", "MODULE", "LMOD_"];
/// After this share of its time limit, a task gets no more work that the limit could cut short.
const WORKING_SHARE: f64 = 0.75;

/// What the queue says of one task of an array.
pub(super) struct Listing {
    pub is_nearly_over: bool,
    /// Why it is waiting.
    pub reason: String,
}

pub(super) struct Slurm {
    name: String,
    folder: PathBuf,
    options: Vec<String>,
    /// A process that cancels every job once this pipe closes, as it does however the controller ends.
    lifeline: Option<(PipeWriter, Child)>,
}

impl Slurm {
    /// Its jobs will run `launcher` as nodes of the controller that works in `folder`.
    pub fn new(settings: &ClusterSettings, launcher: &Path, folder: &Path) -> Result<Self> {
        if let Some(missing) =
            ["sbatch", "squeue", "scancel"].iter().find(|name| find_program(name).is_none())
        {
            return Err(Error::infrastructure(format!(
                "the task has a [cluster], and `{missing}` was not found"
            ))
            .remedy("Run hardwon where Slurm's commands are on the PATH, or remove [cluster]."));
        }
        let [launcher, shared] =
            [launcher, folder].map(|path| crate::Command::quoted(&path.to_string_lossy()));
        // `module` is a function of login shells.
        let login = if settings.setup.is_empty() { "" } else { " -l" };
        let setup: String = settings
            .setup
            .iter()
            .flat_map(|text| text.lines())
            .map(|line| format!("{line}\n"))
            .collect();
        let script = format!(
            "#!/bin/bash{login}\nset -e\n{setup}exec {launcher} {} {shared}\n",
            node::COMMAND
        );
        std::fs::write(folder.join("node.sh"), script)?;

        let name = format!("hardwon-{}", Digest::random().short());
        let (end, lifeline) = std::io::pipe()?;
        let mut canceller = command("/bin/sh");
        canceller.args(["-c", r#"read -r _; exec scancel --name="$0""#, &name]);
        let canceller = canceller.stdin(end).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        let named = [
            ("partition", &settings.partition),
            ("account", &settings.account),
            ("time", &settings.time),
        ];
        let named =
            named.iter().filter_map(|(key, value)| Some(format!("--{key}={}", value.as_ref()?)));
        let options = named.chain(settings.options.clone()).collect();
        Ok(Self { name, folder: folder.to_owned(), options, lifeline: Some((lifeline, canceller)) })
    }

    /// Submits one array, and returns the names of its tasks.
    pub fn submit(&self, count: usize) -> Result<Vec<String>> {
        let mut sbatch = command("sbatch");
        sbatch.args(&self.options).args([
            "--parsable",
            "--no-requeue",
            "--nodes=1",
            "--output=%A_%a.log",
        ]);
        sbatch.args([format!("--job-name={}", self.name), format!("--array=0-{}", count - 1)]);
        // While it holds the lifeline, the cancelling can't come before the job does.
        let lifeline = &self.lifeline.as_ref().expect("it is held until the end").0;
        let answer =
            output(sbatch.arg("node.sh").current_dir(&self.folder).stdin(lifeline.try_clone()?))
                .map_err(|error| {
                    error.remedy(
                "Check `partition`, `account`, `time`, `options` and `jobs` under [cluster].",
            )
                })?;
        let array = answer
            .trim()
            .lines()
            .last()
            .and_then(|line| line.split(';').next())
            .unwrap_or_default();
        Ok((0..count).map(|task| format!("{array}_{task}")).collect())
    }

    /// The tasks that are waiting or running.
    pub fn list(&self) -> Result<HashMap<String, Listing>> {
        let mut squeue = command("squeue");
        squeue.args([
            "--noheader",
            "--array",
            "--all",
            "--states=PD,CF,R,S",
            "--format=%i|%M|%l|%r",
        ]);
        let listing = |line: &str| {
            let [task, used, limit, reason] = line.splitn(4, '|').collect::<Vec<_>>()[..] else {
                return None;
            };
            let is_nearly_over = seconds(used)
                .zip(seconds(limit))
                .is_some_and(|(used, limit)| used > WORKING_SHARE * limit);
            Some((task.to_owned(), Listing { is_nearly_over, reason: reason.to_owned() }))
        };
        Ok(output(squeue.arg(format!("--name={}", self.name)))?
            .lines()
            .filter_map(listing)
            .collect())
    }

    /// A task that this misses ends with the controller.
    pub fn cancel(&self, tasks: &[String]) {
        if !tasks.is_empty() {
            let _ = output(command("scancel").args(tasks));
        }
    }

    /// What a task printed.
    pub fn last_words(&self, task: &str) -> String {
        match std::fs::read(self.folder.join(format!("{task}.log"))) {
            Ok(log) => String::from_utf8_lossy(&log[log.len().saturating_sub(600)..]).trim().into(),
            Err(_) => format!("it wrote no log in {}", self.folder.display()),
        }
    }
}

impl Drop for Slurm {
    fn drop(&mut self) {
        if let Some((lifeline, mut canceller)) = self.lifeline.take() {
            drop(lifeline);
            let _ = canceller.wait();
        }
    }
}

fn command(program: &str) -> Command {
    let is_kept = |name: &str| {
        VARIABLES.contains(&name) || VARIABLE_PREFIXES.iter().any(|start| name.starts_with(start))
    };
    let mut command = Command::new(find_program(program).unwrap_or(program.into()));
    command
        .env_clear()
        .envs(std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_kept)));
    // Ctrl-C must not reach what has to clean up after it.
    command.current_dir("/").stdin(Stdio::null()).process_group(0);
    command
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.output().context(|| "could not start a command of Slurm".into())?;
    let [answer, complaint] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    match output.status.success() {
        true => Ok(answer.into()),
        false => {
            Err(Error::infrastructure(format!("Slurm refused: {}", clip(complaint.trim(), 600))))
        }
    }
}

/// Reads `[days-][hours:]minutes:seconds`.
fn seconds(time: &str) -> Option<f64> {
    let parts = time.rsplit([':', '-']).zip([1.0, 60.0, 3600.0, 86_400.0]);
    parts.map(|(part, unit)| Some(unit * f64::from(part.parse::<u32>().ok()?))).sum()
}

#[cfg(test)]
mod tests {
    #[test]
    fn slurms_times_are_read() {
        let read = ["0:07", "1:02:03", "2-00:00:01", "UNLIMITED"].map(super::seconds);
        assert_eq!(read, [Some(7.0), Some(3723.0), Some(172_801.0), None]);
    }
}
