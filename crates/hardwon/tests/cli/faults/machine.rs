//! What else a machine does to a run that lasts all night.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, SystemTime};

use hardwon_core::Phase;
use rustix::thread::UnshareFlags;
use tempfile::NamedTempFile;

use super::ordeal::{Kind, Ordeal};
use crate::fixture::{Project, has, unshare, wait_until};

/// A file system of its own, which only this thread and its children see.
pub struct SmallDisk(PathBuf);

impl SmallDisk {
    pub fn at(folder: PathBuf) -> Option<Self> {
        unshare(UnshareFlags::NEWNS)?;
        fs::create_dir_all(&folder).unwrap();
        assert!(Command::new("mount").args(["--make-rprivate", "/"]).status().unwrap().success());
        let disk = Self(folder);
        disk.mount(&["-t", "tmpfs", "-o", "size=96m", "none"]);
        Some(disk)
    }

    fn mount(&self, words: &[&str]) {
        assert!(Command::new("mount").args(words).arg(&self.0).status().unwrap().success());
    }

    /// The disk is full until this is dropped.
    pub fn fill(&self) -> NamedTempFile {
        let mut filling = NamedTempFile::new_in(&self.0).unwrap();
        std::io::copy(&mut std::io::repeat(0), &mut filling).unwrap_err();
        filling
    }
}

impl Drop for SmallDisk {
    fn drop(&mut self) {
        let _ = Command::new("umount").arg("--lazy").arg(&self.0).status();
    }
}

#[test]
fn a_read_only_run_can_be_read_and_goes_on_once_it_is_writable() {
    let mut ordeal = Ordeal::new(Kind::Score, "auto");
    let Some(disk) = SmallDisk::at(ordeal.project.home()) else { return };
    let mut controller = ordeal.start();
    wait_until(|| !ordeal.server.received().is_empty());
    controller.kill().and_then(|()| controller.wait()).unwrap();
    for state in ["searching", "finished"] {
        wait_until(|| {
            Command::new("mount")
                .args(["-o", "remount,ro"])
                .arg(&disk.0)
                .output()
                .unwrap()
                .status
                .success()
        });
        ordeal.project.hardwon(&["status"]).exits(0).says("state", state);
        ordeal.project.hardwon(&["run"]).exits(4).says("remedy", "writable");
        ordeal.check_promises();
        disk.mount(&["-o", "remount,rw"]);
        ordeal.project.hardwon(&["run"]).exits(0);
    }
}

#[test]
fn a_read_only_project_is_proved_and_apply_then_changes_nothing() {
    let project = Project::empty();
    let Some(disk) = SmallDisk::at(project.root.clone()) else { return };
    let source = Project::new();
    assert!(
        Command::new("cp")
            .arg("-r")
            .arg(source.root.join("."))
            .arg(&project.root)
            .status()
            .unwrap()
            .success()
    );
    disk.mount(&["-o", "remount,ro"]);
    project.prove(&crate::fixture::reply(crate::fixture::FAST)).exits(0);
    project.hardwon(&["apply"]).exits(4).says("error", "Read-only");
    assert_eq!(project.read("src/sum.rs"), source.read("src/sum.rs"));
    disk.mount(&["-o", "remount,rw"]);
    project.hardwon(&["apply"]).exits(0);
}

#[test]
fn of_controllers_that_start_together_one_works_and_the_others_are_locked_out() {
    let mut ordeal = Ordeal::new(Kind::Speed, "auto");
    let controllers = [(); 4].map(|()| ordeal.start());
    let mut codes =
        controllers.map(|controller| controller.wait_with_output().unwrap().status.code().unwrap());
    codes.sort();
    assert_eq!((codes, ordeal.project.runs().len()), ([0, 4, 4, 4], 1));
    ordeal.check_promises();
}

/// Moves the calendar by the seconds in the file that `JUMP` names.
const JUMPING_CLOCK: &str = r#"
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
int clock_gettime(clockid_t clock, struct timespec *now) {
    long seconds = 0, result = syscall(SYS_clock_gettime, clock, now);
    FILE *file = clock == CLOCK_REALTIME ? fopen(getenv("JUMP"), "re") : NULL;
    if (file) { fscanf(file, "%ld", &seconds); fclose(file); }
    now->tv_sec += seconds;
    return result;
}
"#;

#[test]
fn a_clock_that_jumps_by_a_year_neither_ends_a_run_nor_stops_its_time() {
    for year in [31_536_000, -31_536_000] {
        let mut ordeal = Ordeal::new(Kind::Score, "auto");
        let [source, library, jump] =
            ["clock.c", "clock.so", "jump"].map(|name| ordeal.project.top.path().join(name));
        fs::write(&source, JUMPING_CLOCK).unwrap();
        assert!(
            Command::new("cc")
                .args(["-shared", "-fPIC", "-o"])
                .args([&library, &source])
                .status()
                .unwrap()
                .success()
        );
        ordeal.project.environment = vec![
            ("LD_PRELOAD", library.display().to_string()),
            ("JUMP", jump.display().to_string()),
        ];
        let controller = ordeal.start();
        wait_until(|| !ordeal.server.received().is_empty());
        fs::write(&jump, year.to_string()).unwrap();

        assert!(controller.wait_with_output().unwrap().status.success());
        ordeal.check_promises();
        let records = ordeal.project.records();
        let (middle, last) = (records[records.len() / 2].time, records[records.len() - 1].time);
        assert!(middle < last && last < records[0].time + 1e5);
    }
}

#[test]
fn products_that_a_clock_left_in_the_future_do_not_stand_in_for_a_candidates() {
    let Some(project) = has("make").then(Project::empty) else { return };
    project.hardwon(&["init", "--example", "c"]).exits(0);
    project.hardwon(&["request", "--out", "../request.json"]).exits(0);
    for (path, _) in crate::fixture::contents(&project.home().join("cache")) {
        File::open(path)
            .unwrap()
            .set_modified(SystemTime::now() + Duration::from_secs(3600))
            .unwrap();
    }
    project.submit(&project.read("replies/1-square-root.md")).exits(0);
}

#[test]
fn a_toolchain_that_is_replaced_mid_run_judges_nothing_and_the_run_goes_on_once_it_is_back() {
    let mut ordeal = Ordeal::new(Kind::Score, "auto");
    let shell = ordeal.project.top.path().join("shell");
    let install = |program: &str| {
        assert!(Command::new("install").arg(program).arg(&shell).status().unwrap().success())
    };
    install("/bin/sh");
    ordeal.project.task("sh guess.sh", &format!("{} guess.sh", shell.display()));
    let controller = ordeal.start();
    wait_until(|| !ordeal.server.received().is_empty());
    install("/bin/false");

    let stopped = controller.wait_with_output().unwrap();
    assert!(
        stopped.status.code() == Some(2)
            && String::from_utf8_lossy(&stopped.stdout).contains("shell was replaced"),
        "{stopped:?}"
    );
    ordeal.project.hardwon(&["run"]).exits(2).says("error", "toolchain");
    install("/bin/sh");
    ordeal.project.hardwon(&["run"]).exits(0);
    ordeal.check_promises();
    assert_eq!((ordeal.look().unwrap().phase, ordeal.project.runs().len()), (Phase::Finished, 1));
}
