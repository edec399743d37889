//! What each language's tools need inside the sandbox. Adding one means a line in [`ECOSYSTEMS`].

mod c;
pub(crate) mod dotnet;
mod python;
pub(crate) mod rust;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use hardwon_core::{RelPath, Result};
use hardwon_jobs::{Command, Toolchain};
use hardwon_source::language_name;

pub(crate) use c::CMAKE_BUILD;

use crate::SpeedSettings;

const ECOSYSTEMS: &[Ecosystem] = &[rust::RUST, c::C, dotnet::DOTNET, python::PYTHON];

struct Ecosystem {
    /// It is used if an editable file is in one of these…
    languages: &'static [&'static str],
    /// …or if `build`, `test` or `run` names one of these.
    programs: &'static [&'static str],
    needed_even_if_ignored: &'static [&'static str],
    /// What a failed baseline prints, and what to do about it. The last that fits is used.
    remedies: &'static [(&'static str, &'static str)],
    /// Whether a build's file or folder is of no use to the program that it makes.
    is_intermediate: fn(&Path) -> bool,
    equip: fn(&Survey, &mut Toolchain, &mut Kit) -> Result<()>,
}

/// What is known of a project before its tools are chosen.
pub(crate) struct Survey<'a> {
    pub settings: &'a SpeedSettings,
    pub files: &'a BTreeSet<RelPath>,
    pub editable: Vec<&'a RelPath>,
    /// The words of `build`, `test` and `run`.
    pub words: Vec<&'a str>,
}

impl Survey<'_> {
    fn edits(&self, languages: &[&str]) -> bool {
        self.editable
            .iter()
            .filter_map(|path| language_name(path))
            .any(|name| languages.contains(&name))
    }

    fn has(&self, name: &str) -> bool {
        RelPath::new(name).is_ok_and(|path| self.files.contains(&path))
    }
}

/// All that a project's ecosystems ask for.
#[derive(Debug, Default)]
pub(crate) struct Kit {
    pub default_build: Option<&'static str>,
    /// It runs after the task's own build.
    pub last_build_step: Option<Command>,
    pub roslyn: Option<dotnet::Sdk>,
    /// A built program is `NAME.dll`, which `dotnet` starts.
    pub runs_assemblies: bool,
    /// Its runtime has no compiler that takes many calls to settle.
    pub warms_up_at_once: bool,
    pub shims: Vec<Shim>,
    /// A build that uses no shim leaves code layout to chance, and is refused.
    pub needs_shim: bool,
    /// For builds and tests. `{bench}` and `{tools}` stand for those folders.
    pub bench_variables: Vec<(&'static str, String)>,
    pub bench_read: Vec<PathBuf>,
    /// By their paths on the bench, beside the project's copy.
    pub bench_files: Vec<(String, BenchFile)>,
    /// The project's folders from which Python imports.
    pub import_folders: BTreeSet<String>,
}

/// Stands in for a compiler, and adds flags to the project's own.
///
/// Where code happens to lie moves its speed by several percent, and pairing can't remove that.
/// With functions and loops on cache lines, an edit elsewhere no longer moves them within one.
#[derive(Debug)]
pub(crate) struct Shim {
    pub name: String,
    pub compiler: PathBuf,
    pub flags: &'static [&'static str],
}

#[derive(Debug)]
pub(crate) enum BenchFile {
    Text(String),
    Link(PathBuf),
}

impl Kit {
    pub fn new(survey: &Survey, toolchain: &mut Toolchain) -> Result<Self> {
        let mut kit = Self::default();
        for ecosystem in ECOSYSTEMS {
            let is_named = |word: &&str| {
                ecosystem.programs.contains(&word.rsplit('/').next().unwrap_or_default())
            };
            if survey.edits(ecosystem.languages) || survey.words.iter().any(is_named) {
                (ecosystem.equip)(survey, toolchain, &mut kit)?;
            }
        }
        Ok(kit)
    }

    /// Puts the copy of the project at `root` before any installed one.
    pub fn point_imports_at(
        &self,
        root: &Path,
        environment: &mut std::collections::BTreeMap<String, String>,
    ) {
        let folders =
            self.import_folders.iter().rev().map(|folder| root.join(folder).display().to_string());
        let folders: Vec<String> = folders.chain(environment.remove("PYTHONPATH")).collect();
        environment.extend((!folders.is_empty()).then(|| ("PYTHONPATH".into(), folders.join(":"))));
    }
}

pub(crate) fn needed_even_if_ignored() -> impl Iterator<Item = PathBuf> {
    ECOSYSTEMS.iter().flat_map(|ecosystem| ecosystem.needed_even_if_ignored).map(PathBuf::from)
}

pub(crate) fn remedy_for(output: &str) -> Option<&'static str> {
    let mut remedies = ECOSYSTEMS.iter().flat_map(|ecosystem| ecosystem.remedies);
    remedies.rfind(|(sign, _)| output.contains(sign)).map(|&(_, remedy)| remedy)
}

pub(crate) fn is_intermediate(path: &Path) -> bool {
    ECOSYSTEMS.iter().any(|ecosystem| (ecosystem.is_intermediate)(path))
}

fn is_among(names: &[&str], part: Option<&std::ffi::OsStr>) -> bool {
    part.is_some_and(|part| names.iter().any(|name| part == *name))
}
