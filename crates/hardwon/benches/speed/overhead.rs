//! What hardwon itself costs.

use std::process::Command;
use std::time::{Duration, Instant};

use hardwon_sandbox::{Backend, Config, Job, Sandbox};

use crate::languages::RUST;
use crate::workload::{HARDWON, quantile};

const JOBS: usize = 1000;

/// The whole round trip of a job that does nothing: set-up, start, receipt and clean-up.
pub fn sandbox() {
    let report = |name: &str, job: &dyn Fn() -> bool| {
        let time = |_| {
            let began = Instant::now();
            assert!(job());
            began.elapsed().as_secs_f64() * 1e3
        };
        let times: Vec<f64> = (0..JOBS).map(time).collect();
        println!(
            "{name}: median {:.2} ms, 90th percentile {:.2} ms",
            quantile(&times, 0.5),
            quantile(&times, 0.9)
        );
    };
    report("no sandbox", &|| Command::new("/bin/true").env_clear().status().unwrap().success());
    for backend in [Backend::Landlock, Backend::Bubblewrap] {
        let (scratch, project) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let config = Config {
            launcher: HARDWON.into(),
            backend: Some(backend),
            scratch_root: scratch.path().to_owned(),
            ..Config::default()
        };
        match Sandbox::new(config) {
            Err(error) => println!("{backend}: skipped, {error}"),
            Ok(sandbox) => {
                sandbox.qualify().unwrap();
                let job = Job {
                    command: vec!["/bin/true".into()],
                    read: vec![project.path().to_owned()],
                    ..Job::default()
                };
                report(&backend.to_string(), &|| sandbox.run(&job).unwrap().ending.is_success());
                report(&format!("{backend}, first job on an artifact"), &|| {
                    let read = vec![tempfile::tempdir_in(&project).unwrap().keep()];
                    sandbox.run(&Job { read, ..job.clone() }).unwrap().ending.is_success()
                });
            }
        }
    }
}

/// Whole commands, from a cold cache. Their builds and generators are counted too.
pub fn commands() {
    let trial = RUST.trial(1, RUST.lengths_for(0.020)[1]);
    let reply = trial.reply(&RUST.faster());
    for (name, arguments) in
        [("prove, 20 ms workload", &["prove", &reply][..]), ("demo", &["demo"])]
    {
        let began = Instant::now();
        let mut controller = trial.command(arguments).spawn().unwrap();
        let mut peak_kib = 0;
        while controller.try_wait().unwrap().is_none() {
            let status = std::fs::read_to_string(format!("/proc/{}/status", controller.id()))
                .unwrap_or_default();
            let high_water = status.lines().find_map(|line| {
                line.strip_prefix("VmHWM:")?.trim_end_matches("kB").trim().parse().ok()
            });
            peak_kib = high_water.unwrap_or(peak_kib);
            std::thread::sleep(Duration::from_millis(20));
        }
        let answer: serde_json::Value =
            serde_json::from_slice(&controller.wait_with_output().unwrap().stdout).unwrap();
        println!(
            "{name}: {:.1} s, controller's peak memory {:.1} MiB; {} with {} pairs",
            began.elapsed().as_secs_f64(),
            f64::from(peak_kib) / 1024.0,
            answer["verdict"],
            answer["speedup"]["pairs"]
        );
    }
}
