//! Checks a score task against the project and the machine, before anything is spent.

use std::fs::File;
use std::path::{Path, PathBuf};

use hardwon_core::{Capture, Digest, Error, RelPath, Result};
use hardwon_jobs::{CaseFile, Command, SandboxSettings, Toolchain, check_sealed, read_folder};
use hardwon_source::{globs, is_test};
use serde_json::{Value, json};

use crate::ScoreSettings;

/// A score task that is ready to open a run.
#[derive(Debug)]
pub struct Project {
    pub(crate) settings: ScoreSettings,
    pub(crate) sandbox: SandboxSettings,
    pub(crate) build: Vec<Command>,
    /// With an evaluator, the interpreter.
    pub(crate) run: Command,
    pub(crate) judge: Option<Command>,
    pub(crate) generate: Option<Command>,
    pub(crate) toolchain: Toolchain,
    pub(crate) editable: Vec<RelPath>,
    pub(crate) public: Vec<CaseFile>,
    pub(crate) sealed: Vec<CaseFile>,
    pub(crate) oracle: Digest,
    capture: Capture,
}

impl Project {
    /// Inspects the project at `root`. The paths in `exclude` stay out of its snapshot.
    pub fn inspect(
        root: &Path,
        settings: ScoreSettings,
        sandbox: SandboxSettings,
        mut exclude: Vec<PathBuf>,
    ) -> Result<Self> {
        settings.validate()?;
        let folder = |key, path: &Option<PathBuf>| {
            path.as_ref().map_or(Ok(Vec::new()), |path| read_folder(key, &root.join(path)))
        };
        let (public, sealed) =
            (folder("public", &settings.public)?, folder("sealed", &settings.sealed)?);
        if let Some(path) = &settings.sealed {
            check_sealed(&sealed, public.iter())?;
            exclude.push(root.join(path).canonicalize()?);
        }
        let has_cases = settings.generate.is_some() || !public.is_empty();
        let mut build = settings
            .build
            .as_ref()
            .map_or(Ok(Vec::new()), |text| Command::parse_steps("build", text))?;
        let mut generate = settings
            .generate
            .as_ref()
            .map(|text| Command::parse("generate", text, &["{seed}"], &[]))
            .transpose()?;
        let (mut run, mut judge) = match settings.evaluator {
            Some(_) => (Command::of(["python3"]), None),
            None => (
                Command::parse("run", &settings.run, &[], &[])?,
                Some(Command::parse(
                    "judge",
                    &settings.judge,
                    &["{answer}"],
                    &["{case}"][..usize::from(has_cases)],
                )?),
            ),
        };

        let capture = Capture { root: root.to_owned(), include: settings.include.clone(), exclude };
        let (files, patterns) = (capture.paths()?, globs(&settings.edit)?);
        let named =
            judge.iter().chain(&generate).flat_map(Command::mentions).flat_map(RelPath::new);
        let harness: Vec<RelPath> = named
            .chain(settings.evaluator.as_ref().map(|evaluator| evaluator.path.clone()))
            .filter(|path| files.contains(path))
            .collect();
        let is_exact = |file: &RelPath| settings.edit.iter().any(|named| named == file.as_str());
        let editable: Vec<RelPath> = files
            .iter()
            .filter(|file| {
                (is_exact(file) || patterns.is_match(file) && !is_test(file))
                    && !harness.contains(file)
            })
            .cloned()
            .collect();
        if editable.is_empty() {
            return Err(Error::input(
                format!(
                    "edit = {:?} covers no file but the judge and the generator",
                    settings.edit
                ),
                "Name the program's files from the project's folder, and keep the judge in a file of its own.",
            ));
        }

        let mut toolchain = Toolchain::new(root, &sandbox)?;
        toolchain.prefer_virtual_environment(root);
        if build.iter().flat_map(Command::mentions).any(|word| word == "rustc" || word == "cargo") {
            toolchain.add_rust()?;
        }
        for command in build.iter_mut().chain([&mut run]).chain(&mut judge).chain(&mut generate) {
            toolchain.equip(command)?;
        }
        toolchain.expose_all(root, &sandbox.read)?;
        let harness = harness
            .iter()
            .map(|path| Ok(Digest::of_reader(File::open(root.join(path))?)?))
            .collect::<Result<Vec<_>>>()?;
        let cases = [&public, &sealed]
            .map(|cases| cases.iter().map(|case| case.digest).collect::<Vec<_>>());
        let oracle = Digest::of_value(&(
            &settings.judge,
            &settings.generate,
            &settings.evaluator,
            harness,
            cases,
        ));
        Ok(Self {
            settings,
            sandbox,
            build,
            run,
            judge,
            generate,
            toolchain,
            editable,
            public,
            sealed,
            oracle,
            capture,
        })
    }

    /// Which files make up the baseline.
    pub fn capture(&self) -> &Capture {
        &self.capture
    }

    /// All that a run freezes of this task: if it changes, the run can't go on.
    pub fn identity(&self) -> Value {
        json!({ "score": self.settings, "sandbox": self.sandbox, "evaluator": self.oracle, "toolchain": self.toolchain.identity })
    }
}
