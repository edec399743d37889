use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use hardwon_sandbox::{Backend, Config, Ending, Error, Job, Limit, Limits, Receipt, Sandbox};
use tempfile::TempDir;

use crate::fixture::{HARDWON, has, is_running};

struct Yard {
    folder: TempDir,
    sandbox: Sandbox,
}

fn unqualified(backend: Backend) -> Yard {
    let folder = tempfile::tempdir().unwrap();
    let launcher = std::env::var_os("LAUNCHER_COPY").map_or(HARDWON.into(), PathBuf::from);
    let config = Config {
        launcher,
        backend: Some(backend),
        scratch_root: folder.path().to_owned(),
        ..Config::default()
    };
    Yard { sandbox: Sandbox::new(config).unwrap(), folder }
}

fn each_backend(test: impl Fn(&Yard)) {
    for backend in [Backend::Landlock, Backend::Bubblewrap]
        .into_iter()
        .filter(|&backend| backend == Backend::Landlock || has("bwrap"))
    {
        println!("with {backend}");
        let yard = unqualified(backend);
        assert_eq!(yard.sandbox.qualify().unwrap().held.len(), 8);
        test(&yard);
    }
}

fn shell(script: &str) -> Job {
    let limits = Limits { memory_bytes: 64 << 20, scratch_bytes: 4 << 20, ..Limits::default() };
    let environment = [("PATH".into(), "/usr/bin:/bin".into())].into();
    Job {
        command: vec!["sh".into(), "-c".into(), script.into()],
        environment,
        limits,
        ..Job::default()
    }
}

impl Yard {
    fn run(&self, job: &Job) -> Receipt {
        self.sandbox.run(job).unwrap()
    }

    #[track_caller]
    fn output(&self, job: &Job) -> String {
        let receipt = self.run(job);
        assert_eq!(receipt.ending, Ending::Exited(0), "{}", receipt.stderr.head(2000).unwrap());
        receipt.stdout.head(10_000).unwrap()
    }
}

#[test]
fn no_job_runs_before_qualification() {
    assert!(matches!(
        unqualified(Backend::Landlock).sandbox.run(&shell("true")),
        Err(Error::Unqualified(_))
    ));
}

#[test]
fn a_launcher_that_confines_nothing_is_not_taken_for_a_sandbox() {
    let folder = tempfile::tempdir().unwrap();
    let config = Config {
        launcher: "/bin/true".into(),
        scratch_root: folder.path().to_owned(),
        ..Config::default()
    };
    assert!(Sandbox::new(config).is_err());
}

#[test]
fn after_a_failed_clean_up_no_job_runs() {
    each_backend(|yard| {
        yard.sandbox.disable("something was left".into());
        assert!(matches!(yard.sandbox.run(&shell("true")), Err(Error::Disabled(_))));
    });
}

#[test]
fn a_job_gets_its_input_a_fresh_scratch_folder_and_only_its_own_environment() {
    each_backend(|yard| {
        let input = yard.folder.path().join("input");
        fs::write(&input, "case").unwrap();
        let job = Job {
            input: Some(input),
            ..shell(
                "cat /dev/stdin; echo more >&0; ls; echo kept > file; echo; env | cut -d= -f1 | grep -vE 'PWD|SHLVL|^_' | sort | xargs",
            )
        };
        for _ in 0..2 {
            assert_eq!(yard.output(&job), "case\nHOME PATH TMPDIR\n");
        }
        assert!(matches!(
            yard.run(&Job { command: vec!["missing".into()], ..job }).ending,
            Ending::NotStarted(_)
        ));
    });
}

#[test]
fn a_job_changes_modes_and_times_only_where_it_may_write() {
    each_backend(|yard| {
        let [shown, writable] = ["shown", "writable"].map(|name| yard.folder.path().join(name));
        fs::write(&shown, "text").unwrap();
        fs::set_permissions(&shown, fs::Permissions::from_mode(0o644)).unwrap();
        fs::create_dir(&writable).unwrap();
        yard.sandbox.hand_over(&writable).unwrap();
        let script = "echo > own; chmod 700 own; touch -d @1000 own; ln -s ../shown link; cat link
            for path in ../shown link; do chmod 600 $path; touch -d @1000 $path; truncate -s 0 $path; done; ln ../shown hard; rm ../shown; true";
        let job = Job {
            read: vec![shown.clone()],
            write: vec![writable.clone()],
            folder: Some(writable.clone()),
            ..shell(script)
        };

        assert_eq!(yard.output(&job), "text");

        let [own, shown] = [writable.join("own"), shown].map(|path| path.metadata().unwrap());
        assert_eq!((own.mode() & 0o777, own.mtime()), (0o700, 1000));
        assert_eq!((shown.mode() & 0o777, shown.len(), shown.nlink()), (0o644, 4, 1));
        assert_ne!(shown.mtime(), 1000);
    });
}

#[test]
fn a_job_cannot_signal_or_inspect_its_launcher_or_controller() {
    each_backend(|yard| {
        let script = format!(
            "kill -9 $PPID; kill -0 {0} || cat /proc/{0}/environ || ls /proc/$PPID/fd/0/ || renice 5 $PPID || echo alone",
            std::process::id()
        );
        assert_eq!(yard.output(&shell(&script)), "alone\n");
    });
}

#[test]
fn limits_hold_for_the_whole_tree() {
    each_backend(|yard| {
        for (script, limit) in [
            (
                "for i in 1 2 3 4 5 6; do (x=$(head -c 12000000 /dev/zero | tr '\\0' x); sleep 9; echo $x) & done; wait",
                Limit::Memory,
            ),
            ("for i in $(seq 35); do (sleep 9 &) ; done; sleep 9", Limit::Processes),
            ("for i in 1 2 3; do head -c 2000000 /dev/zero > $i; done", Limit::Scratch),
            (
                "for i in 3 4 5; do eval \"exec $i>$i\"; rm $i; head -c 2000000 /dev/zero >&$i; done; sleep 9",
                Limit::Scratch,
            ),
            ("yes >&2", Limit::Output),
        ] {
            assert_eq!(yard.run(&shell(script)).ending, Ending::Exceeded(limit), "{script}");
        }
    });
}

#[test]
fn background_work_is_on_the_clock_and_dies_with_the_job() {
    each_backend(|yard| {
        let mut job = shell("(setsid sh -c 'while :; do :; done' spinner-97.5 &); sleep 9");
        job.limits.cpu_seconds = 0.2;
        let receipt = yard.run(&job);
        assert!(
            receipt.ending == Ending::Exceeded(Limit::CpuTime) && receipt.usage.cpu_seconds >= 0.19,
            "{receipt:?}"
        );
        assert!(receipt.usage.cpu_seconds < 0.2 + job.limits.kill_allowance_seconds());
        let marker = format!("96.{}", std::process::id());
        assert_eq!(
            yard.output(&shell(&format!("(setsid nohup sleep {marker} &); echo done"))),
            "done\n"
        );
        assert!(!is_running(&marker));
    });
}

#[test]
fn all_of_this_holds_for_an_ordinary_user() {
    if !rustix::process::geteuid().is_root() {
        return println!("the other tests have just run as one");
    }
    let folder = tempfile::tempdir().unwrap();
    fs::set_permissions(folder.path(), fs::Permissions::from_mode(0o755)).unwrap();
    let copied = Command::new("cp")
        .arg(std::env::current_exe().unwrap())
        .arg(HARDWON)
        .arg(folder.path())
        .status();
    assert!(copied.unwrap().success());
    let tests = folder.path().join(std::env::current_exe().unwrap().file_name().unwrap());
    let mut command = Command::new(tests);
    command
        .arg("sandbox::")
        .uid(65534)
        .gid(65534)
        .current_dir("/")
        .env("PATH", "/usr/bin:/bin")
        .env("LAUNCHER_COPY", folder.path().join("hardwon"));
    let output = command.output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(
        output.status.success() && report.contains("limits_hold_for_the_whole_tree ... ok"),
        "{report}"
    );
}

#[test]
fn a_job_gets_no_socket_that_could_be_aimed_and_can_be_held_to_one_core() {
    if !has("python3") {
        return;
    }
    let script = "import os, socket as s
for make in (lambda: s.socket(s.AF_UNIX), lambda: s.socketpair(type=s.SOCK_DGRAM), s.socketpair):
    try: print(bool(make()))
    except PermissionError: print(False)
print(len(os.sched_getaffinity(0)))";
    each_backend(|yard| {
        let job = Job {
            command: ["python3", "-c", script].map(String::from).into(),
            core: Some(0),
            ..shell("")
        };
        assert_eq!(yard.output(&job), "False\nFalse\nTrue\n1\n");
    });
}
