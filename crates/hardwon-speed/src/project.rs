//! Checks a speed task against the project and the machine, before anything is spent.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::{Path, PathBuf};

use hardwon_core::{Capture, Digest, Error, RelPath, Result};
use hardwon_jobs::{Command, SandboxSettings, Toolchain};
use hardwon_source::globs;
use serde_json::{Value, json};

use crate::SpeedSettings;
use crate::build::cargo;
use crate::cases::{CaseFile, MIN_SEALED_CASES, read_folder};

/// The task's commands, parsed.
#[derive(Debug)]
pub(crate) struct Commands {
    pub build: Command,
    pub test: Option<Command>,
    pub run: Command,
    pub generate: Option<Command>,
    pub check: Option<Command>,
}

/// A speed task that is ready to open a run.
#[derive(Debug)]
pub struct Project {
    pub(crate) settings: SpeedSettings,
    pub(crate) sandbox: SandboxSettings,
    pub(crate) commands: Commands,
    pub(crate) toolchain: Toolchain,
    pub(crate) rustc: PathBuf,
    pub(crate) public: Vec<CaseFile>,
    pub(crate) sealed: Vec<CaseFile>,
    pub(crate) edge: Vec<CaseFile>,
    pub(crate) oracle: Digest,
    pub(crate) frozen: BTreeMap<RelPath, &'static str>,
    capture: Capture,
}

impl Project {
    /// Inspects the project at `root`. The paths in `exclude` stay out of its snapshot.
    pub fn inspect(
        root: &Path,
        settings: SpeedSettings,
        sandbox: SandboxSettings,
        mut exclude: Vec<PathBuf>,
    ) -> Result<Self> {
        validate(&settings)?;
        let mut commands = Commands::parse(&settings, root)?;
        let folder = |key, path: &Option<PathBuf>| {
            path.as_ref().map_or(Ok(Vec::new()), |path| read_folder(key, &root.join(path)))
        };
        let (public, sealed) =
            (folder("public", &settings.public)?, folder("sealed", &settings.sealed)?);
        let edge = folder("edge_cases", &settings.edge_cases)?;
        if let Some(path) = &settings.sealed {
            check_sealed(&sealed, public.iter().chain(&edge))?;
            exclude.push(root.join(path).canonicalize()?);
        }

        let mut toolchain = Toolchain::new(root);
        let rustc = toolchain.add_rust()?;
        commands.find_programs(&mut toolchain)?;
        for path in &sandbox.read {
            let path = std::env::home_dir()
                .zip(path.strip_prefix("~").ok())
                .map_or(root.join(path), |(home, rest)| home.join(rest));
            if !path.exists() {
                return Err(Error::input(
                    format!("[sandbox] read names {}, which doesn't exist", path.display()),
                    "Correct or remove it.",
                ));
            }
            toolchain.expose(&path);
        }

        let include = cargo::NEEDED_EVEN_IF_IGNORED
            .iter()
            .map(PathBuf::from)
            .chain(settings.include.clone())
            .collect();
        let capture = Capture { root: root.to_owned(), include, exclude };
        let files = capture.paths()?;
        let frozen = commands.harness_files(&files, &settings.edit)?;
        let harness =
            frozen.keys().map(|path| Ok((path, Digest::of_reader(File::open(root.join(path))?)?)));
        let digests = |cases: &[CaseFile]| cases.iter().map(|case| case.digest).collect::<Vec<_>>();
        let oracle = Digest::of_value(&(
            [&settings.generate, &settings.check, &settings.test],
            harness.collect::<Result<Vec<_>>>()?,
            [&public, &sealed, &edge].map(|cases| digests(cases)),
        ));
        Ok(Self {
            settings,
            sandbox,
            commands,
            toolchain,
            rustc,
            public,
            sealed,
            edge,
            oracle,
            frozen,
            capture,
        })
    }

    /// Which files make up the baseline.
    pub fn capture(&self) -> &Capture {
        &self.capture
    }

    /// All that a run freezes of this task: if it changes, the run can't go on.
    pub fn identity(&self) -> Value {
        json!({ "speed": self.settings, "sandbox": self.sandbox, "evaluator": self.oracle, "toolchain": self.toolchain.identity })
    }
}

fn validate(settings: &SpeedSettings) -> Result<()> {
    if !(settings.min_speedup >= 1.0 && settings.min_speedup.is_finite()) {
        return Err(Error::input(
            "min_speedup must be 1 or more",
            "It is a ratio: 1.05 asks for a gain of 5%.",
        ));
    }
    match (&settings.generate, &settings.public, &settings.sealed) {
        (Some(_), None, None) | (None, Some(_), _) => Ok(()),
        (Some(_), ..) => Err(Error::input(
            "the task has both `generate` and folders of cases",
            "Keep one. Fixed cases beside a generator go in `edge_cases`.",
        )),
        (None, None, _) => Err(Error::input(
            "the task has no public cases",
            "Add generate = \"python3 cases.py {seed}\", a command that prints one case; or the folders `public` and `sealed`.",
        )),
    }
}

fn check_sealed<'a>(
    sealed: &[CaseFile],
    mut public: impl Iterator<Item = &'a CaseFile>,
) -> Result<()> {
    let digests: BTreeSet<Digest> = sealed.iter().map(|case| case.digest).collect();
    if let Some(shared) = public.find(|case| digests.contains(&case.digest)) {
        let message = format!("the public case {} is also a sealed case", shared.path.display());
        return Err(Error::input(message, "Keep it in one folder only."));
    }
    if digests.len() < MIN_SEALED_CASES {
        let message = format!(
            "`sealed` has {} distinct cases, and a proof needs at least {MIN_SEALED_CASES}",
            digests.len()
        );
        return Err(Error::input(message, "Add cases, or use `generate`."));
    }
    Ok(())
}

impl Commands {
    fn parse(settings: &SpeedSettings, root: &Path) -> Result<Self> {
        let optional = |key, text: &Option<String>, required, optional| {
            text.as_ref().map(|text| Command::parse(key, text, required, optional)).transpose()
        };
        let build = settings.build.as_deref().or(cargo::default_build(root));
        let build = build.ok_or_else(|| {
            Error::input(
                "the task has no `build`, and the project has no Cargo.toml",
                "Add the command that builds it.",
            )
        })?;
        let commands = Self {
            build: Command::parse("build", build, &[], &[])?,
            test: optional("test", &settings.test, &[], &[])?,
            run: Command::parse("run", &settings.run, &[], &[])?,
            generate: optional("generate", &settings.generate, &["{seed}"], &[])?,
            check: optional("check", &settings.check, &["{answer}"], &["{case}", "{expected}"])?,
        };
        let rebuilding = commands.on_artifacts().find(|command| command.words[0] == "cargo");
        match rebuilding {
            None => Ok(commands),
            Some(command) => Err(Error::input(
                format!(
                    "`{}` would build again, and only `build` and `test` may",
                    command.words.join(" ")
                ),
                "Build it in `build`, and name the program itself, such as target/release/NAME or target/release/examples/NAME.",
            )),
        }
    }

    /// The commands that run what the build made.
    pub fn on_artifacts(&self) -> impl Iterator<Item = &Command> {
        [&self.run].into_iter().chain(&self.generate).chain(&self.check)
    }

    fn find_programs(&mut self, toolchain: &mut Toolchain) -> Result<()> {
        let all = [&mut self.build, &mut self.run]
            .into_iter()
            .chain(&mut self.test)
            .chain(&mut self.generate)
            .chain(&mut self.check);
        for command in all {
            if let Some(real) = toolchain.add_program(&command.words[0])? {
                command.words[0] = real.display().to_string();
            } else if command
                .mentions()
                .any(|word| word == "python3" || word.ends_with(".py") || word.ends_with(".sh"))
            {
                // A script may or may not need it, so it is no error if there is none.
                let _ = toolchain.add_python("python3");
            }
            if let [cargo, plugin, ..] = &command.words[..]
                && cargo == "cargo"
                && !cargo::BUILT_IN.contains(&plugin.as_str())
            {
                let _ = toolchain.add_program(&format!("cargo-{plugin}"));
            }
        }
        Ok(())
    }

    /// The driver, generator and checker.
    fn harness_files(
        &self,
        files: &BTreeSet<RelPath>,
        edit: &[String],
    ) -> Result<BTreeMap<RelPath, &'static str>> {
        let patterns = globs(edit)?;
        let roles = [
            (self.generate.as_ref(), "it is the generator"),
            (self.check.as_ref(), "it is the checker"),
            (Some(&self.run), "it is the driver"),
        ];
        let mut frozen = BTreeMap::new();
        for (command, role) in roles {
            for word in command.into_iter().flat_map(Command::mentions).flat_map(RelPath::new) {
                let sources = files.iter().filter(|file| {
                    **file == word && !self.builds(file) || cargo::is_entry_point(file, &word)
                });
                frozen.extend(sources.map(|file| (file.clone(), role)));
            }
        }
        // A program that is one file is not a driver of something else.
        let is_other_source = |file: &RelPath| {
            patterns.is_match(file) && !frozen.contains_key(file) && file.as_str().ends_with(".rs")
        };
        let has_other_source = files.iter().any(is_other_source);
        frozen.retain(|file, role| {
            *role != "it is the driver"
                || has_other_source && !edit.iter().any(|named| named == file.as_str())
        });
        Ok(frozen)
    }

    pub fn builds(&self, file: &RelPath) -> bool {
        self.build.mentions().flat_map(RelPath::new).any(|word| word == *file)
    }
}
