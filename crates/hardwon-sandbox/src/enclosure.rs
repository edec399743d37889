//! What a launcher is started in.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::wire::Site;
use crate::{Backend, Config, Error, Image, bubblewrap, launcher};

#[derive(Debug)]
pub(crate) enum Enclosure {
    Nothing,
    Bubblewrap(PathBuf),
    Container(Image),
}

impl Enclosure {
    pub fn of(backend: Backend, config: &Config) -> Result<Self, Error> {
        let missing = |what: &str| Error::Unavailable(what.into());
        match backend {
            Backend::Landlock => Ok(Self::Nothing),
            Backend::Bubblewrap => find_program("bwrap")
                .map(Self::Bubblewrap)
                .ok_or_else(|| missing("bwrap is not on the PATH")),
            Backend::Podman => config
                .image
                .clone()
                .map(Self::Container)
                .ok_or_else(|| missing("no image is named")),
        }
    }

    pub fn backend(&self) -> Backend {
        match self {
            Self::Nothing => Backend::Landlock,
            Self::Bubblewrap(_) => Backend::Bubblewrap,
            Self::Container(_) => Backend::Podman,
        }
    }

    /// The command that starts a launcher, whose standard input is to be its socket.
    pub fn launcher(&self, program: &Path, site: &Site) -> Command {
        let mut command = match self {
            Self::Nothing => Command::new(program),
            Self::Bubblewrap(bwrap) => bubblewrap::command(bwrap, program, site),
            Self::Container(image) => return image.launcher(program, site),
        };
        command.arg(launcher::COMMAND).current_dir("/").env_clear();
        command
    }
}

/// The program that `name` starts. Relative folders on the `PATH` don't count, since they may be a project's.
pub fn find_program(name: &str) -> Option<PathBuf> {
    let is_program = |path: &PathBuf| {
        path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
    };
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path)
        .map(|folder| folder.join(name))
        .filter(|path| path.is_absolute())
        .find(is_program)
}
