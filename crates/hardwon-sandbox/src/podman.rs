//! Rootless Podman: a local image, pinned by its digest, with a launcher as its first process.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};

use crate::wire::Site;
use crate::{Error, find_program, launcher};

/// What Podman needs to find the user's images. It gets no other variable.
const VARIABLES: &[&str] = &[
    "HOME",
    "USER",
    "XDG_RUNTIME_DIR",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "DBUS_SESSION_BUS_ADDRESS",
    "CONTAINERS_CONF",
    "CONTAINERS_STORAGE_CONF",
];

/// The launcher sets the limits, since Podman ignores its own where cgroups aren't delegated.
const CONFINED: &[&str] = &[
    "--rm",
    "--pull=never",
    "--network=none",
    "--ipc=private",
    "--pid=private",
    "--userns=keep-id",
    "--cap-drop=all",
    "--security-opt=no-new-privileges",
    "--security-opt=label=disable",
    "--read-only",
    "--read-only-tmpfs=false",
    "--image-volume=ignore",
    "--http-proxy=false",
    "--no-healthcheck",
    "--log-driver=none",
    "--workdir=/",
    "--entrypoint=",
];

/// An image on this machine.
#[derive(Clone, Debug)]
pub struct Image {
    podman: PathBuf,
    digest: String,
}

impl Image {
    /// Looks `name` up among the user's images. Nothing is pulled.
    pub fn find(name: &str) -> Result<Self, Error> {
        if rustix::process::geteuid().is_root() {
            return Err(Error::Image("Podman is used rootless only, and this is root".into()));
        }
        let missing = || Error::Image("podman is not on the PATH".into());
        let image =
            Self { podman: find_program("podman").ok_or_else(missing)?, digest: String::new() };
        let mut inspect = image.podman(Command::new(&image.podman));
        let output = inspect.args(["image", "inspect", "--format={{.Id}}", "--", name]).output()?;
        let [id, complaint] =
            [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        match output.status.success() {
            true => Ok(Self { digest: format!("sha256:{}", id.trim()), ..image }),
            false => Err(Error::Image(format!("{name}: {}", complaint.trim()))),
        }
    }

    /// The hash of its content, which saving and loading it keep.
    pub fn digest(&self) -> &str {
        &self.digest
    }

    /// Runs one of the image's own programs, which sees no file of this machine.
    pub fn command(&self, program: &Path) -> Command {
        let mut command = self.podman(Command::new(&self.podman));
        command.arg("run").args(CONFINED).arg(&self.digest).arg(program);
        command
    }

    /// Podman relays standard input through a pipe, so the launcher's socket goes in as descriptor 3.
    pub(crate) fn launcher(&self, launcher: &Path, site: &Site) -> Command {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", r#"exec "$@" 3<&0 </dev/null"#, "sh"]).arg(&self.podman);
        let mut command = self.podman(shell);
        command.args(["run", "--preserve-fds=1"]).args(CONFINED);
        let read = site.read_with(launcher).into_iter().map(|path| (path, true));
        for (path, is_read_only) in read.chain(site.write.iter().map(|path| (&**path, false))) {
            // The option's value is one line of CSV.
            let path = path.to_string_lossy().replace('"', "\"\"");
            command
                .arg(format!("--mount=type=bind,\"src={path}\",\"dst={path}\",ro={is_read_only}"));
        }
        command.arg(&self.digest).arg(launcher).args([launcher::COMMAND, "contained"]);
        command
    }

    fn podman(&self, mut command: Command) -> Command {
        let kept = VARIABLES.iter().filter_map(|&name| Some((name, std::env::var_os(name)?)));
        let path = without_windows_drives(&std::env::var_os("PATH").unwrap_or_default());
        command.env_clear().envs(kept).env("PATH", path).current_dir("/").stdin(Stdio::null());
        // crun, the usual runtime, refuses a machine that has both versions of cgroups.
        let has_both = Path::new("/sys/fs/cgroup/unified").exists();
        command.args(find_program("runc").filter(|_| has_both).map(|_| "--runtime=runc"));
        command
    }
}

/// Under WSL, looking for helpers in `/mnt/c` is slow, and may find Windows programs.
fn without_windows_drives(path: &OsString) -> OsString {
    let is_drive = |folder: &PathBuf| {
        let first = folder.strip_prefix("/mnt").ok().and_then(|rest| rest.components().next());
        matches!(first, Some(Component::Normal(name)) if name.len() == 1)
    };
    std::env::join_paths(std::env::split_paths(path).filter(|folder| !is_drive(folder)))
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    #[test]
    fn windows_drives_are_left_off_the_path() {
        let path = "/usr/bin:/mnt/c/Program Files/Git:/mnt/tools/bin:/mnt/D".into();
        assert_eq!(super::without_windows_drives(&path), "/usr/bin:/mnt/tools/bin");
    }
}
