//! Real Slurm, with one node, in a network namespace that has only loopback.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use hardwon_core::{Event, Purpose, Sample, unit};
use hardwon_problems::{Class, Family};
use rustix::process::{Pid, Signal, kill_process};
use rustix::thread::UnshareFlags;
use tempfile::TempDir;

use crate::decoders::RUST_GREEDY;
use crate::fixture::{FAST, Project, has, is_running, reply, skip, unshare, wait_until};
use crate::search::{numbers, script};

const TABLE: &str = "[cluster]\npartition = \"cpu\"\njobs = 2\ntime = 30\n[sandbox]";

struct Slurm {
    daemons: Child,
    folder: TempDir,
}

impl Slurm {
    fn start() -> Option<Self> {
        if hardwon_sandbox::find_program("sbatch").is_none() {
            skip("Slurm is not installed");
            return None;
        }
        unshare(UnshareFlags::NEWNET)?;
        let (folder, mut ready) = (tempfile::tempdir().unwrap(), String::new());
        let mut script = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/slurm.sh"));
        let mut daemons =
            script.arg(folder.path()).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        BufReader::new(daemons.stdout.take().unwrap()).read_line(&mut ready).unwrap();
        assert_eq!(ready, "ready\n");
        Some(Self { daemons, folder })
    }

    fn serve(&self, mut project: Project) -> Project {
        project
            .environment
            .push(("SLURM_CONF", self.folder.path().join("slurm.conf").display().to_string()));
        project.task("[sandbox]", TABLE);
        project
    }

    fn ask(&self, line: &str) -> String {
        let mut command = Command::new("sh");
        let output = command
            .args(["-c", line])
            .env("SLURM_CONF", self.folder.path().join("slurm.conf"))
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }
}

impl Drop for Slurm {
    fn drop(&mut self) {
        // Waiting closes its input.
        self.daemons.wait().unwrap();
    }
}

fn count(project: &Project, is_wanted: impl Fn(&Event) -> bool) -> usize {
    project.records().iter().filter(|record| is_wanted(&record.event)).count()
}

fn study() -> Project {
    let settings = "evaluations = 30000\npublic = '0.json'\nsealed = 'sealed/*'\ngenerated_sealed = 0\n[sandbox]";
    let project = Project::example("knapsack-rust", settings);
    for number in 0..21 {
        let instance = Family::Knapsack.generate(Class::Hard, 200, number).to_json().to_string();
        project.write(
            &if number == 0 { "0.json".into() } else { format!("sealed/{number}.json") },
            &instance,
        );
    }
    project
}

#[test]
fn a_study_whose_jobs_are_lost_and_sent_again_gives_what_a_local_one_does() {
    let Some(slurm) = Slurm::start() else { return };
    let (local, remote) = (study(), slurm.serve(study()));
    for project in [&local, &remote] {
        project.submit_decoder(RUST_GREEDY).exits(0);
    }
    local.hardwon(&["confirm"]).exits(0);
    let mut controller = remote.start(&["confirm"]);
    wait_until(|| remote.state().is_some_and(|state| !state.samples.is_empty()));
    let jobs = slurm.ask("scontrol show jobs");
    slurm.ask("scancel --partition=cpu");
    assert!(controller.wait().unwrap().success());

    assert!(
        jobs.contains("ArrayTaskId=") && jobs.contains("Requeue=0") && !jobs.contains("Requeue=1"),
        "{jobs}"
    );
    let results = |project: &Project| -> BTreeMap<_, _> {
        let samples = project.state().unwrap().samples;
        let jobs = samples.iter().filter_map(Sample::job);
        jobs.map(|job| {
            ((job.instance, job.arm, job.engine_seed), (job.objective, job.loss, job.evaluations))
        })
        .collect()
    };
    assert!(
        results(&local) == results(&remote)
            && results(&local).len() == remote.state().unwrap().samples.len()
    );
    assert!(count(&remote, |event| matches!(event, Event::Lost { .. })) > 0);
    assert!(
        remote.state().unwrap().ledger.by_purpose()[&Purpose::Confirmation]
            .unknown
            .amount(unit::CPU_SECONDS)
            > 1.0
    );
    assert_eq!(count(&remote, |event| matches!(event, Event::Locked { .. })), 1);
    remote.hardwon(&["verify"]).exits(0);
}

#[test]
fn a_pair_whose_node_is_lost_is_played_again_whole_on_another() {
    let Some(slurm) = Slurm::start() else { return };
    let project = slurm.serve(Project::new());
    let mut controller = project.start(&["prove", &project.outside(&reply(FAST))]);
    wait_until(|| project.state().is_some_and(|state| state.samples.len() > 5));
    slurm.ask("scancel --partition=cpu");
    assert!(controller.wait().unwrap().success());

    let (records, state) = (project.records(), project.state().unwrap());
    let lost =
        records.iter().position(|record| matches!(record.event, Event::Lost { .. })).unwrap();
    assert!(records[lost..].iter().any(|record| matches!(record.event, Event::Joined { .. })));
    assert_eq!(state.verdict.unwrap().speedup.unwrap().pairs, state.samples.len());
}

#[test]
fn check_tries_a_node_before_anything_is_spent_and_says_what_is_wrong() {
    let Some(slurm) = Slurm::start() else { return };
    let mut project = slurm.serve(numbers(""));
    project.environment.push(("OPENAI_API_KEY", "sk-never-on-a-node".into()));
    let seen = project.top.path().join("environment");
    project.task("jobs = 2", &format!("setup = ['env > {}']", seen.display()));
    project.hardwon(&["check"]).exits(2).says("error", "consent");
    assert!(!seen.exists());
    let checked = project.hardwon(&["check", "--consent"]).exits(0);
    assert!(checked.stderr.contains("The Slurm job 1_0 on"), "{}", checked.stderr);
    assert!(!std::fs::read_to_string(seen).unwrap().contains("sk-never"));

    project.task("setup = [", "setup = ['echo no such module; false', ");
    project.submit(&script("echo 2")).exits(2).says("error", "consent");
    project
        .hardwon(&["prove", "--consent", &project.outside(&script("echo 2"))])
        .exits(4)
        .says("error", "no such module");
    assert!(project.state().unwrap().search.attempts.is_empty());
    project.task("\"cpu\"", "\"absent\"").hardwon(&["check"]).exits(4).says("error", "partition");
}

#[test]
fn a_run_that_is_interrupted_or_killed_leaves_no_job_in_the_queue() {
    let Some(slurm) = Slurm::start() else { return };
    let project = slurm.serve(numbers(""));
    project.task("seconds = 2", "seconds = 100");
    for (signal, sleep) in [(Signal::INT, "sleep 91.25"), (Signal::KILL, "sleep 92.25")] {
        let mut controller = project.start(&["prove", &project.outside(&script(sleep))]);
        wait_until(|| is_running(&sleep.replace(' ', "\0")));
        assert_ne!(slurm.ask("squeue --noheader"), "");
        kill_process(Pid::from_child(&controller), signal).unwrap();
        controller.wait().unwrap();
        wait_until(|| {
            slurm.ask("squeue --noheader").is_empty() && !is_running(&sleep.replace(' ', "\0"))
        });
        assert!(project.state().unwrap().ledger.total().unknown.amount(unit::CPU_SECONDS) > 100.0);
    }
    assert_eq!(slurm.ask("squeue --noheader --states=all --format=%T"), "CANCELLED\nCANCELLED\n");
}

#[test]
fn a_resident_program_stays_warm_on_its_node() {
    let Some(slurm) = has("python3").then(Slurm::start).flatten() else { return };
    let project =
        crate::languages::scripted("mode = \"resident\"", crate::languages::EACH_LINE).unwrap();
    // A process that began afresh for a timed case would be slower than the baseline.
    let slow_to_warm = "_WARM = []\n\ndef work(n):\n    _WARM or _WARM.append(sum(range(5 * 10**6)))\n    return (n - 1) / 2";
    let project = slurm.serve(project);
    project.task("mode =", "tolerance = 1e-9\nmode =");
    project.submit(&script(slow_to_warm)).exits(0);
}
