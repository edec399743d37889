//! The command line that puts a launcher in fresh namespaces.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::view::DEVICES;
use crate::wire::Site;

/// What root's launcher needs to drop the job's id, and to move, watch and kill it.
const LAUNCHER_CAPABILITIES: &[&str] = &[
    "CAP_SETUID",
    "CAP_SETGID",
    "CAP_SETPCAP",
    "CAP_KILL",
    "CAP_SYS_NICE",
    "CAP_SYS_PTRACE",
    "CAP_DAC_READ_SEARCH",
];

const DESCRIPTOR_LINKS: &[(&str, &str)] = &[
    ("/proc/self/fd", "/dev/fd"),
    ("/proc/self/fd/0", "/dev/stdin"),
    ("/proc/self/fd/1", "/dev/stdout"),
    ("/proc/self/fd/2", "/dev/stderr"),
];

pub(crate) fn command(bwrap: &Path, launcher: &Path, site: &Site) -> Command {
    let mut command = Command::new(bwrap);
    command.args(["--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts"]);
    // As process 1 the launcher inherits every orphan, so their CPU time is counted.
    command.args(["--as-pid-1", "--cap-drop", "ALL"]);
    if site.identity.id().is_some() {
        for capability in LAUNCHER_CAPABILITIES {
            command.args(["--cap-add", capability]);
        }
    } else {
        command.arg("--unshare-user");
    }

    let read = site.read_with(launcher);
    for &path in &read {
        // A link such as /lib -> usr/lib is cheaper to repeat than to mount.
        match fs::read_link(path) {
            Ok(target)
                if read.iter().any(|shown| Path::new("/").join(&target).starts_with(shown))
                    && path.parent() == Some(Path::new("/")) =>
            {
                command.arg("--symlink").arg(target).arg(path)
            }
            _ => command.arg("--ro-bind").arg(path).arg(path),
        };
    }
    for path in &site.write {
        command.arg("--bind").arg(path).arg(path);
    }
    for device in DEVICES {
        command.args(["--dev-bind", device, device]);
    }
    for (target, link) in DESCRIPTOR_LINKS {
        command.args(["--symlink", target, link]);
    }
    command.args(["--proc", "/proc", "--remount-ro", "/", "--"]).arg(launcher);
    command
}
