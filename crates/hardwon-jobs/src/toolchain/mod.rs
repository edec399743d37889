//! Finds the user's compilers and interpreters, and what a job has to see to run them.

mod python;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use hardwon_core::{Digest, Error, Result};
use hardwon_sandbox::{Image, Job, Limits, find_program};

use crate::programs::Programs;
use crate::{Command, SandboxSettings};

const SYSTEM_PATH: &[&str] = &["/usr/local/bin", "/usr/bin", "/bin"];
/// `command -v` would name the shell's own `echo` or `test`.
const FIND_IN_IMAGE: &str =
    r#"IFS=:; for folder in $PATH ""; do [ -x "$folder/$0" ] && echo "$folder/$0"; done; true"#;

/// The programs that a task's commands need.
#[derive(Clone, Debug)]
pub struct Toolchain {
    project: PathBuf,
    asked_in: PathBuf,
    virtual_environment: Option<PathBuf>,
    folders: Vec<PathBuf>,
    languages: BTreeMap<&'static str, String>,
    /// Where its programs are, if not on this machine.
    pub(crate) image: Option<Image>,
    pub(crate) programs: Programs,
    /// What jobs must be able to read.
    pub read: Vec<PathBuf>,
    /// The variables that jobs get, but for `PATH`.
    pub variables: BTreeMap<String, String>,
    /// The version or hash of each program. A run belongs to one such set.
    pub identity: BTreeMap<String, String>,
}

impl Toolchain {
    /// A toolchain with only the system's programs. Version managers are asked in `project`.
    pub fn new(project: &Path, sandbox: &SandboxSettings) -> Result<Self> {
        let image = sandbox.find_image()?;
        let variables = [
            ("LANG", "C.UTF-8"),
            ("TZ", "UTC"),
            ("PYTHONHASHSEED", "0"),
            ("PYTHONDONTWRITEBYTECODE", "1"),
        ];
        Ok(Self {
            project: project.to_owned(),
            asked_in: project.to_owned(),
            virtual_environment: None,
            folders: Vec::new(),
            languages: BTreeMap::new(),
            read: Vec::new(),
            variables: variables.map(|(name, value)| (name.into(), value.into())).into(),
            identity: image.iter().map(|image| ("image".into(), image.digest().into())).collect(),
            image,
            programs: Programs::default(),
        })
    }

    /// What no job may see of the project, even where `[sandbox] read` names its folder.
    pub(crate) fn private_paths(&self) -> impl Iterator<Item = PathBuf> {
        // A folder named `.env` is a virtual environment.
        let secrets = Some(self.project.join(".env")).filter(|file| file.is_file());
        secrets.into_iter().chain([self.project.join(".git")])
    }

    /// The digest of the image that its programs come from, if they do.
    pub fn image(&self) -> Option<&str> {
        self.image.as_ref().map(Image::digest)
    }

    /// A job's environment, with `first` at the front of its `PATH`.
    pub fn environment(&self, first: Option<&Path>) -> BTreeMap<String, String> {
        let folders = first
            .into_iter()
            .chain(self.folders.iter().map(PathBuf::as_path))
            .chain(SYSTEM_PATH.iter().map(Path::new));
        let path: Vec<_> = folders.map(Path::to_string_lossy).collect();
        self.variables.clone().into_iter().chain([("PATH".into(), path.join(":"))]).collect()
    }

    /// A job that runs `command` in `root`, which it can read and not change. `root` is last in `read`.
    pub fn job(
        &self,
        command: &Command,
        values: &[(&str, String)],
        root: &Path,
        limits: Limits,
    ) -> Job {
        Job {
            command: command.filled(values),
            folder: Some(root.to_owned()),
            environment: self
                .environment(None)
                .into_iter()
                .chain(command.environment.clone())
                .collect(),
            read: self.read.iter().cloned().chain([root.to_owned()]).collect(),
            limits,
            ..Job::default()
        }
    }

    /// Adds the Rust toolchain that the project would use, and returns the real `rustc`.
    pub fn add_rust(&mut self) -> Result<PathBuf> {
        let remedy =
            "Install Rust, and the toolchain that rust-toolchain.toml names if there is one.";
        self.refuse_toolchain_by_path()?;
        let sysroot = PathBuf::from(self.ask(
            &self.locate("rustc", remedy)?,
            &["--print", "sysroot"],
            remedy,
        )?);
        let rustc = sysroot.join("bin/rustc");
        self.identity.insert("rustc".into(), self.ask(&rustc, &["-vV"], remedy)?);
        self.languages.extend(
            self.identity["rustc"].split(' ').nth(1).map(|version| ("Rust", version.into())),
        );
        self.install(&sysroot, &rustc);
        self.search(&sysroot.join("bin"));
        Ok(rustc)
    }

    /// Rustup would run it outside the sandbox, and the project may be a stranger's.
    fn refuse_toolchain_by_path(&self) -> Result<()> {
        let files = self.asked_in.ancestors().flat_map(|folder| {
            ["rust-toolchain", "rust-toolchain.toml"].map(|name| folder.join(name))
        });
        let names_path = |file: &PathBuf| {
            let text = fs::read_to_string(file).unwrap_or_default();
            text.lines()
                .filter_map(|line| line.split('#').next())
                .any(|line| line.contains(['/', '\\']))
        };
        match files.into_iter().find(names_path) {
            Some(file) => Err(Error::input(
                format!("{} names a toolchain by its path", file.display()),
                "If you trust it, give it a name with `rustup toolchain link`, and use that as the channel.",
            )),
            None => Ok(()),
        }
    }

    /// A sentence for a proposer on the versions of the languages that it edits, if any is known.
    pub fn in_words(&self, is_edited: impl Fn(&str) -> bool) -> String {
        let versions: Vec<_> = self
            .languages
            .iter()
            .filter(|(name, _)| is_edited(name))
            .map(|(name, version)| format!("{name} {version}"))
            .collect();
        if versions.is_empty() {
            String::new()
        } else {
            format!(" The toolchain is {}.", versions.join(" and "))
        }
    }

    /// Adds what `command` needs, and makes it call its interpreter by its real path.
    pub fn equip(&mut self, command: &mut Command) -> Result<()> {
        if let Some(real) = self.add_program(&command.words[0])? {
            command.words[0] = real.display().to_string();
        } else if command
            .mentions()
            .any(|word| word == "python3" || word.ends_with(".py") || word.ends_with(".sh"))
        {
            // A script may or may not need it, so it is no error if there is none.
            let _ = self.add_python("python3");
        }
        Ok(())
    }

    /// Lets jobs read the paths of `[sandbox] read`, which start from `root` or from `~`.
    pub fn expose_all(&mut self, root: &Path, paths: &[PathBuf]) -> Result<()> {
        for path in paths {
            let path = std::env::home_dir()
                .zip(path.strip_prefix("~").ok())
                .map_or(root.join(path), |(home, rest)| home.join(rest));
            if !path.exists() {
                return Err(Error::input(
                    format!("[sandbox] read names {}, which doesn't exist", path.display()),
                    "Correct or remove it.",
                ));
            }
            self.expose(&path);
        }
        Ok(())
    }

    /// Adds the program that a command starts with. Returns what to call it by, if that differs.
    pub fn add_program(&mut self, name: &str) -> Result<Option<PathBuf>> {
        if name
            .rsplit('/')
            .next()
            .is_some_and(|file| file.starts_with("python") && !file.ends_with(".py"))
        {
            return self.add_python(name).map(Some);
        }
        let is_found = self.folders.iter().any(|folder| folder.join(name).is_file());
        if name.contains('/') && !name.starts_with('/') || !name.contains('/') && is_found {
            return Ok(None);
        }
        self.add_tool(
            name,
            &format!("Install it or, if it is a file of the project, write ./{name}"),
        )
        .map(|_| None)
    }

    /// Adds a program from the user's `PATH`, and returns where it is.
    pub fn add_tool(&mut self, name: &str, remedy: &str) -> Result<PathBuf> {
        let program = self.locate(name, remedy)?;
        program.parent().filter(|_| !name.contains('/')).inspect(|folder| self.search(folder));
        if self.image.is_some() {
            return Ok(program);
        }
        let real = fs::canonicalize(&program)?;
        self.identity.insert(name.to_owned(), Digest::of_reader(File::open(&real)?)?.to_string());
        for file in [&program, &real] {
            self.install(&installation(file), &program);
        }
        Ok(program)
    }

    /// Lets jobs run `program`, which was installed to `folder`. If it is replaced, the run stops.
    pub fn install(&mut self, folder: &Path, program: &Path) {
        if self.image.is_none() {
            self.expose(folder);
            self.programs.watch(program);
        }
    }

    /// Lets jobs read `path`, under this name and its real one.
    pub fn expose(&mut self, path: &Path) {
        for path in fs::canonicalize(path).into_iter().flat_map(|real| [real, path.to_owned()]) {
            if path.parent().is_some() && !self.read.contains(&path) {
                self.read.push(path);
            }
        }
    }

    /// Puts `folder` on the `PATH` of jobs.
    pub fn search(&mut self, folder: &Path) {
        if !SYSTEM_PATH.iter().any(|system| folder == Path::new(system))
            && !self.folders.iter().any(|known| known == folder)
        {
            self.folders.push(folder.to_owned());
        }
    }

    /// Runs one of the user's own tools, never a candidate.
    fn ask(&self, program: &Path, arguments: &[&str], remedy: &str) -> Result<String> {
        let mut command = match &self.image {
            Some(image) => image.command(program),
            None => std::process::Command::new(program),
        };
        command
            .args(arguments)
            .current_dir(&self.asked_in)
            .env("RUSTUP_AUTO_INSTALL", "0")
            .stdin(Stdio::null());
        let failed = |cause: &str| {
            Error::input(format!("{} doesn't work: {}", program.display(), cause.trim()), remedy)
        };
        let output = command.output().map_err(|error| failed(&error.to_string()))?;
        match output.status.success() {
            true => Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned()),
            false => Err(failed(&String::from_utf8_lossy(&output.stderr))),
        }
    }

    fn locate(&self, name: &str, remedy: &str) -> Result<PathBuf> {
        let Some(image) = self.image() else {
            return find_program(name)
                .ok_or_else(|| Error::input(format!("`{name}` was not found"), remedy));
        };
        let found = self.ask(
            Path::new("/bin/sh"),
            &["-c", FIND_IN_IMAGE, name],
            "The image needs /bin/sh.",
        )?;
        let missing =
            || Error::input(format!("the image {image} has no `{name}`"), "Build one that has it.");
        found.lines().next().map(PathBuf::from).ok_or_else(missing)
    }
}

/// The folder that a program was installed to, if that holds nothing else; otherwise the program.
fn installation(program: &Path) -> PathBuf {
    let prefix = program.parent().filter(|folder| folder.ends_with("bin")).and_then(Path::parent);
    let home = std::env::home_dir().unwrap_or_default();
    // The home folder and those right in it, such as .local and .cargo, hold secrets too.
    let is_shared = |prefix: &Path| home.starts_with(prefix) || prefix.parent() == Some(&home);
    prefix
        .filter(|prefix| prefix.join("lib").is_dir() && !is_shared(prefix))
        .unwrap_or(program)
        .to_owned()
}
