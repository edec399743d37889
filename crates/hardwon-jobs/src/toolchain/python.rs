//! Python's interpreters, virtual environments and packages.

use std::fs;
use std::path::{Path, PathBuf};

use hardwon_core::{Digest, Error, Result};

use super::{Toolchain, installation};

/// `-c` puts the project first on the path, where a file of its own could stand in for a module.
const LEAVE_PROJECT: &str = "import sys; sys.path[:] = filter(None, sys.path)";
const ASK_PYTHON: &str = "import site; from importlib.util import find_spec
print(sys.executable, sys.version.split()[0], sys.prefix, sys.base_prefix, site.ENABLE_USER_SITE and site.USER_SITE, sep='\\n')
print(*filter(find_spec, sys.argv[1:]), '.')";
/// A proposer is told which of these it can import. The names of other packages are the user's own business.
const PUBLIC_PACKAGES: [&str; 6] = ["numpy", "scipy", "numba", "networkx", "sympy", "ortools"];

impl Toolchain {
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
        let answer = self.ask_python(&program, ASK_PYTHON, &PUBLIC_PACKAGES, remedy)?;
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

    /// Lets jobs import a package wherever `python` finds it, and returns its version.
    pub fn add_python_package(&mut self, python: &Path, name: &str) -> Result<String> {
        let script = format!("import {name} as p; print(p.__version__, p.__path__[0], sep='\\n')");
        let remedy = format!("Install it with: {} -m pip install {name}", python.display());
        let missing = || Error::input(format!("{} can't import {name}", python.display()), &remedy);
        let answer = self.ask_python(python, &script, &[], &remedy).map_err(|_| missing())?;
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

    fn ask_python(
        &self,
        python: &Path,
        script: &str,
        arguments: &[&str],
        remedy: &str,
    ) -> Result<String> {
        let script = format!("{LEAVE_PROJECT}\n{script}");
        self.ask(python, &[&["-c", &script], arguments].concat(), remedy)
    }
}
