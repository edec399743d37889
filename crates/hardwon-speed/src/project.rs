//! Checks a speed task against the project and the machine, before anything is spent.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::{Path, PathBuf};

use hardwon_core::{Capture, Digest, RelPath, Result};
use hardwon_jobs::{CaseFile, SandboxSettings, Toolchain, check_sealed, read_folder};
use hardwon_source::globs;
use serde_json::{Value, json};

use crate::SpeedSettings;
use crate::commands::Commands;
use crate::ecosystems::{Kit, Survey, needed_even_if_ignored};

/// Where a project is.
#[derive(Clone, Debug)]
pub struct Origin {
    /// The user's folder, which has what no revision holds: a virtual environment, ignored cases.
    pub root: PathBuf,
    /// The baseline's files: that same folder, or a checkout of a revision.
    pub files: PathBuf,
    /// Paths in `files` that stay out of the snapshot.
    pub exclude: Vec<PathBuf>,
}

impl Origin {
    /// The project as it is in `root`.
    pub fn at(root: &Path) -> Self {
        Self { root: root.to_owned(), files: root.to_owned(), exclude: Vec::new() }
    }

    /// Puts into a checkout what the build needs and git ignores.
    fn complete(&self, include: &[PathBuf]) -> Result<()> {
        let wanted =
            Capture { root: self.root.clone(), include: include.to_vec(), exclude: Vec::new() };
        let missing: Vec<&PathBuf> = include
            .iter()
            .filter(|path| self.root.join(path).exists() && !self.files.join(path).exists())
            .collect();
        let paths = if missing.is_empty() { BTreeSet::new() } else { wanted.paths()? };
        for path in paths
            .iter()
            .filter(|path| missing.iter().any(|part| Path::new(path.as_str()).starts_with(part)))
        {
            std::fs::create_dir_all(self.files.join(path.folder()))?;
            std::fs::copy(self.root.join(path), self.files.join(path))?;
        }
        Ok(())
    }
}

/// A speed task that is ready to open a run.
#[derive(Debug)]
pub struct Project {
    pub(crate) settings: SpeedSettings,
    pub(crate) sandbox: SandboxSettings,
    pub(crate) commands: Commands,
    pub(crate) toolchain: Toolchain,
    pub(crate) kit: Kit,
    pub(crate) root: PathBuf,
    /// Where the sealed cases are, which no job may see.
    pub(crate) sealed_folders: Vec<PathBuf>,
    pub(crate) public: Vec<CaseFile>,
    pub(crate) sealed: Vec<CaseFile>,
    pub(crate) edge: Vec<CaseFile>,
    pub(crate) oracle: Digest,
    pub(crate) frozen: BTreeMap<RelPath, &'static str>,
    capture: Capture,
}

impl Project {
    /// Finds the task's files, cases and tools.
    pub fn inspect(
        origin: &Origin,
        settings: SpeedSettings,
        sandbox: SandboxSettings,
    ) -> Result<Self> {
        settings.validate()?;
        let (root, mut commands) = (&origin.root, Commands::parse(&settings)?);
        let places = |path: &PathBuf| [&origin.files, root].map(|folder| folder.join(path));
        let folder = |key, path: &Option<PathBuf>| match path.as_ref().map(places) {
            Some([there, here]) => read_folder(key, if there.exists() { &there } else { &here }),
            None => Ok(Vec::new()),
        };
        let (public, sealed) =
            (folder("public", &settings.public)?, folder("sealed", &settings.sealed)?);
        let edge = folder("edge_cases", &settings.edge_cases)?;
        if settings.sealed.is_some() {
            check_sealed(&sealed, public.iter().chain(&edge))?;
        }
        let sealed_folders: Vec<PathBuf> = settings
            .sealed
            .iter()
            .flat_map(places)
            .flat_map(|folder| folder.canonicalize())
            .collect();
        let include: Vec<PathBuf> =
            needed_even_if_ignored().chain(settings.include.clone()).collect();
        origin.complete(&include)?;
        let capture = Capture {
            root: origin.files.clone(),
            include,
            exclude: [&origin.exclude[..], &sealed_folders].concat(),
        };
        let (files, patterns) = (capture.paths()?, globs(&settings.edit)?);
        let editable = files.iter().filter(|file| patterns.is_match(file)).collect();
        let survey =
            Survey { settings: &settings, files: &files, editable, words: commands.words() };
        let frozen = commands.harness_files(&survey);

        let mut toolchain = Toolchain::new(&origin.files, &sandbox)?;
        toolchain.prefer_virtual_environment(root);
        let kit = Kit::new(&survey, &mut toolchain)?;
        commands.complete(&kit, &files, &mut toolchain)?;
        toolchain.expose_all(root, &sandbox.read)?;

        let harness = frozen
            .keys()
            .map(|path| Ok((path, Digest::of_reader(File::open(origin.files.join(path))?)?)));
        let digests = |cases: &[CaseFile]| cases.iter().map(|case| case.digest).collect::<Vec<_>>();
        let oracle = Digest::of_value(&(
            [&settings.generate, &settings.check, &settings.test],
            [settings.tolerance, settings.absolute_tolerance],
            harness.collect::<Result<Vec<_>>>()?,
            [&public, &sealed, &edge].map(|cases| digests(cases)),
        ));
        Ok(Self {
            settings,
            sandbox,
            commands,
            toolchain,
            kit,
            root: root.clone(),
            sealed_folders,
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
