//! Finds the user's compilers and interpreters, and what a job has to see to run them.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use hardwon_core::{Digest, Error, Result};
use hardwon_sandbox::{Image, find_program};

use crate::programs::Programs;
use crate::{Command, SandboxSettings};

const SYSTEM_PATH: &[&str] = &["/usr/local/bin", "/usr/bin", "/bin"];
/// `command -v` would name the shell's own `echo` or `test`.
const FIND_IN_IMAGE: &str =
    r#"IFS=:; for folder in $PATH ""; do [ -x "$folder/$0" ] && echo "$folder/$0"; done; true"#;
const ASK_PYTHON: &str = "import sys, site; from importlib.util import find_spec
print(sys.executable, sys.version.split()[0], sys.prefix, sys.base_prefix, site.ENABLE_USER_SITE and site.USER_SITE, sep='\\n')
print(*filter(find_spec, sys.argv[1:]), '.')";
/// A proposer is told which of these it can import. The names of other packages are the user's own business.
const PUBLIC_PACKAGES: [&str; 6] = ["numpy", "scipy", "numba", "networkx", "sympy", "ortools"];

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

    /// Adds the Rust toolchain that the project would use, and returns the real `rustc`.
    pub fn add_rust(&mut self) -> Result<PathBuf> {
        let remedy =
            "Install Rust, and the toolchain that rust-toolchain.toml names if there is one.";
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

    /// Adds the interpreter that `name` starts, past any shim, and returns its real path.
    pub fn add_python(&mut self, name: &str) -> Result<PathBuf> {
        let remedy = "Install Python, or activate the project's environment.";
        let program = match &self.virtual_environment {
            _ if name.contains('/') => self.project.join(name),
            Some(environment) => environment.join("bin").join(name),
            None => self.locate(name, remedy)?,
        };
        if let Some(environment) = program.ancestors().nth(2).filter(|folder| {
            folder.join("pyvenv.cfg").is_file() && folder.starts_with(&self.project)
        }) {
            return self.add_virtual_environment(environment).map(|()| program.clone());
        }
        let answer =
            self.ask(&program, &[&["-c", ASK_PYTHON][..], &PUBLIC_PACKAGES].concat(), remedy)?;
        let [executable, version, prefix, base_prefix, user_site, packages] =
            answer.lines().collect::<Vec<_>>()[..]
        else {
            return Err(Error::input(format!("{name} doesn't answer as Python does"), remedy));
        };
        self.identity.insert(name.to_owned(), format!("{version} at {executable}"));
        self.note_python(version, |name| packages.split(' ').any(|found| found == name));
        for folder in [prefix, base_prefix] {
            self.install(Path::new(folder), Path::new(executable));
        }
        if self.image.is_none()
            && Path::new(user_site).is_absolute()
            && Path::new(user_site).is_dir()
        {
            self.expose(Path::new(user_site));
            self.variables.insert("PYTHONPATH".into(), user_site.into());
        }
        let executable = PathBuf::from(executable);
        executable.parent().inspect(|folder| self.search(folder));
        Ok(executable)
    }

    /// From now on, `python` means that of the virtual environment in the user's folder, if it has one.
    pub fn prefer_virtual_environment(&mut self, users_folder: &Path) {
        self.project = users_folder.to_owned();
        let mut folders =
            [".venv", "venv", "env", ".env"].into_iter().map(|name| self.project.join(name));
        self.virtual_environment =
            folders.find(|folder| self.image.is_none() && folder.join("pyvenv.cfg").is_file());
    }

    /// Whether `python` means the project's own.
    pub fn has_virtual_environment(&self) -> bool {
        self.virtual_environment.is_some()
    }

    /// It lies in the project, which may be a stranger's, so it is read and never run outside the sandbox.
    fn add_virtual_environment(&mut self, folder: &Path) -> Result<()> {
        let settings = fs::read_to_string(folder.join("pyvenv.cfg"))?;
        let setting = |name: &str| {
            let mut pairs = settings.lines().filter_map(|line| line.split_once('='));
            pairs.find(|(key, _)| key.trim().starts_with(name)).map(|(_, value)| value.trim())
        };
        let base = setting("home")
            .map(|home| Path::new(home).join("python3"))
            .into_iter()
            .chain([folder.join("bin/python")]);
        let base: Vec<_> = base
            .filter(|base| {
                fs::canonicalize(base).is_ok_and(|real| !real.starts_with(&self.project))
            })
            .collect();
        if base.is_empty() {
            return Err(Error::input(
                format!("the interpreter of {} is gone", folder.display()),
                "Make the virtual environment again.",
            ));
        }
        for program in
            base.iter().flat_map(|base| [base.clone(), fs::canonicalize(base).unwrap_or_default()])
        {
            self.install(&installation(&program), &program);
        }
        let inside = |folder: PathBuf| {
            fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
        };
        let packages: std::collections::BTreeSet<PathBuf> = inside(folder.join("lib"))
            .flat_map(|version| inside(version.join("site-packages")))
            .filter(|entry| entry.extension().is_some_and(|end| end == "dist-info"))
            .collect();
        let is_installed =
            |name: &str| packages.iter().any(|path| path.with_file_name(name).is_dir());
        self.note_python(setting("version").unwrap_or("3"), is_installed);
        self.identity.insert(
            folder.display().to_string(),
            Digest::of_value(&(settings, packages)).to_string(),
        );
        self.expose(folder);
        self.search(&folder.join("bin"));
        Ok(())
    }

    fn note_python(&mut self, version: &str, is_installed: impl Fn(&str) -> bool) {
        let packages: Vec<_> =
            PUBLIC_PACKAGES.into_iter().filter(|name| is_installed(name)).collect();
        let packages = if packages.is_empty() { "no NumPy".into() } else { packages.join(", ") };
        self.languages.insert("Python", format!("{version} (with {packages})"));
    }

    /// A sentence for a proposer on the versions that it writes for, if any is known.
    pub fn in_words(&self) -> String {
        let versions: Vec<_> =
            self.languages.iter().map(|(name, version)| format!("{name} {version}")).collect();
        if versions.is_empty() {
            String::new()
        } else {
            format!(" The toolchain is {}.", versions.join(" and "))
        }
    }

    /// Lets jobs import a package wherever `python` finds it, and returns its version.
    pub fn add_python_package(&mut self, python: &Path, name: &str) -> Result<String> {
        let script = format!(
            "import sys; del sys.path[0]; import {name} as p; print(p.__version__, p.__path__[0], sep='\\n')"
        );
        let remedy = format!("Install it with: {} -m pip install {name}", python.display());
        let missing = || Error::input(format!("{} can't import {name}", python.display()), &remedy);
        let answer = self.ask(python, &["-c", &script], &remedy).map_err(|_| missing())?;
        let (version, package) = answer.split_once('\n').ok_or_else(missing)?;
        let folder = Path::new(package).parent().ok_or_else(missing)?;
        if self.image.is_some() {
            return Ok(version.to_owned());
        }
        self.programs.watch(&Path::new(package).join("__init__.py"));
        if !self.read.iter().any(|shown| folder.starts_with(shown)) {
            self.expose(folder);
            let others = self
                .variables
                .remove("PYTHONPATH")
                .map_or(String::new(), |path| format!(":{path}"));
            self.variables.insert("PYTHONPATH".into(), format!("{}{others}", folder.display()));
        }
        Ok(version.to_owned())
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
