//! Rootless Podman, with an image that is made from this machine's files.

use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::decoders::{PYTHON_GREEDY, SMALL};
use crate::fixture::{Answer, HARDWON, Project, answer, has, has_package, skip};
use crate::search::script;

/// Podman needs a user with a range of ids. Under root, `.ci/run` makes this one.
const USER: &str = "hardwon-test";
const TABLE: &str = "[sandbox]\nbackend = \"podman\"\nimage = \"tiny\"";

/// A project whose folder is also the home of an ordinary user.
struct Rootless {
    project: Project,
    user: Option<(u32, u32)>,
}

impl Rootless {
    fn new(project: Project) -> Option<Self> {
        let id = |flag| {
            String::from_utf8(Command::new("id").args([flag, USER]).output().ok()?.stdout)
                .ok()?
                .trim()
                .parse()
                .ok()
        };
        let user = match rustix::process::geteuid().is_root().then(|| id("-u").zip(id("-g"))) {
            Some(None) => {
                skip(&format!("there is no user {USER}"));
                return None;
            }
            user => user.flatten(),
        };
        let mut image = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/image.sh"));
        assert!(
            image
                .arg(project.top.path().join("image.tar"))
                .arg(HARDWON)
                .status()
                .unwrap()
                .success()
        );
        assert!(
            Command::new("cp").arg(HARDWON).arg(project.top.path()).status().unwrap().success()
        );
        let rootless = Self { project, user };
        rootless.shell("mkdir -m 700 ~/run; podman import ~/image.tar tiny");
        Some(rootless)
    }

    fn as_user(&self, mut command: Command) -> Command {
        let top = self.project.top.path();
        if let Some((user, group)) = self.user {
            assert!(
                Command::new("chown")
                    .args(["-R", "--from=0", &format!("{user}:{group}")])
                    .arg(top)
                    .status()
                    .unwrap()
                    .success()
            );
            command.uid(user).gid(group).env("USER", USER);
        }
        command
            .current_dir(&self.project.root)
            .env("HOME", top)
            .env("XDG_RUNTIME_DIR", top.join("run"))
            .env("PATH", "/usr/bin:/bin");
        for name in ["XDG_DATA_HOME", "XDG_CONFIG_HOME", "LD_LIBRARY_PATH"] {
            command.env_remove(name);
        }
        command
    }

    fn shell(&self, line: &str) -> String {
        let output = self.as_user(Command::new("sh")).args(["-ec", line]).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    fn hardwon(&self, arguments: &[&str]) -> Answer {
        answer(
            self.as_user(
                self.project.command_of(&self.project.top.path().join("hardwon"), arguments),
            ),
        )
    }

    fn submit(&self, text: &str) -> Answer {
        self.hardwon(&[
            "submit",
            &self.project.outside(text),
            "--parent",
            "baseline",
            "--reviewed-local-work",
        ])
    }
}

impl Drop for Rootless {
    /// This also ends the process that Podman keeps for each user.
    fn drop(&mut self) {
        let line = "podman unshare rm -rf ~/.local; kill $(cat ~/run/libpod/tmp/pause.pid)";
        let _ = self.as_user(Command::new("sh")).args(["-c", line]).output();
    }
}

#[test]
fn a_decoder_evolves_in_a_pinned_image_and_replays_in_it_after_saving_and_loading() {
    if !(has("podman") && has_package("numpy")) {
        return;
    }
    let Some(user) = Rootless::new(Project::example("knapsack", SMALL)) else { return };
    let project = &user.project;
    project.task("[sandbox]", &TABLE.replace("tiny", "absent"));
    user.hardwon(&["check"]).exits(4).says("remedy", "pulls nothing");
    project.task("absent", "tiny");
    if user.user.is_some() {
        project.hardwon(&["check"]).exits(4).says("error", "rootless");
    }
    user.submit(PYTHON_GREEDY).exits(0);
    let (state, digest) =
        (project.state().unwrap(), user.shell("podman images --no-trunc --quiet tiny"));
    assert_eq!(state.runtime["toolchain"]["image"], digest.trim());
    assert_eq!(
        (
            &state.runtime["sandbox"]["backend"],
            state.runtime["sandbox"]["held"].as_array().unwrap().len()
        ),
        (&"podman".into(), 8)
    );
    user.hardwon(&["export", "best", "bundle"]).exits(0);

    user.shell(
        "podman save -o ~/saved.tar tiny; podman import --change 'ENV OTHER=1' ~/image.tar tiny",
    );
    user.hardwon(&["confirm"]).exits(2).says("error", "toolchain");
    project.write("small.txt", "3 10\n6 5\n5 5\n8 7\n");
    let replay = ["replay", "bundle", "small.txt", "--evaluations", "50", "--exact"];
    user.shell("podman rmi --all");
    assert_ne!(user.hardwon(&replay).code, 0);
    user.shell("podman load -i ~/saved.tar");
    assert_eq!(user.hardwon(&replay).exits(0).json["runtime_is_recorded"], true);

    let task = format!(
        "[score]\nedit = 'guess.sh'\nrun = 'sh guess.sh'\njudge = 'cat {{answer}}'\n{TABLE}\nseconds = 1\nmemory_mb = 64"
    );
    project.write("hardwon.toml", &task).write("guess.sh", "echo 1\n");
    let prove = |text: &str| user.hardwon(&["prove", &project.outside(&script(text))]);
    let home = project.home().display().to_string();
    user.shell(r#"mkdir -p ~/.config/containers; printf '[containers]\nvolumes = ["%s:/mnt/my files:ro"]' "$PWD" > ~/.config/containers/containers.conf"#);
    prove(&format!(
        "[ -r /etc/mark ] && cat /etc/mark >&2 && [ -d '/mnt/my files' ] && ! cat '/mnt/my files/small.txt' && ! [ -e '{home}' ] && ! (: > /tmp/left) && ! (: > guess.sh) && echo 2"
    ))
    .exits(0);
    prove("python3 -c 'kept = b\"x\" * 100_000_000; import time; time.sleep(9)'")
        .exits(1)
        .says("detail", "memory");
    assert_eq!(user.shell("podman ps --all --quiet"), "");
}
