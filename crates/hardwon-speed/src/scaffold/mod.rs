//! Writes a first task for a project, and a driver and a generator for one of its functions.

mod c;
mod csharp;
mod draft;
mod function;
mod inputs;
mod python;
mod rust;
mod sizing;

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

use hardwon_core::{Capture, Error, RelPath, Result};
use hardwon_source::{HARNESS_FOLDER, is_test, language_name};

pub use function::Function;
pub use sizing::Size;

use self::inputs::Input;

/// Where the generator goes.
pub const GENERATOR: &str = ".hardwon/cases.py";
const NOT_THE_PRODUCT: &[&str] = &[
    HARNESS_FOLDER,
    "example",
    "examples",
    "doc",
    "docs",
    "vendor",
    "deps",
    "external",
    "third_party",
    "samples",
    "fuzz",
    "scripts",
    "build",
];
const STARTERS: &[Starter] = &[rust::RUST, csharp::CSHARP, python::PYTHON, c::C];

/// What `init` knows of one kind of project.
struct Starter {
    languages: &'static [&'static str],
    /// The ends of the names of files that mark such a project.
    manifests: &'static [&'static str],
    task: fn(&Folder, &mut Table),
    /// Points the table at a driver for the function. Returns the driver's path, and other files that it needs.
    wire: fn(&Folder, &Function, &mut Table) -> Written<Files>,
    /// The driver's text and the function's inputs, or why there are none.
    driver: fn(&Folder, &Function) -> Written<Vec<Input>>,
}

/// A text and what goes with it, or the reason why there is none.
type Written<T> = Result<(String, T), String>;

/// Paths in the project, with their texts.
pub type Files = Vec<(String, String)>;

/// A project that has no task yet.
#[derive(Debug)]
pub struct Folder {
    root: PathBuf,
    files: BTreeSet<RelPath>,
}

/// A `[speed]` table.
#[derive(Clone, Debug, Default)]
pub struct Table {
    edit: Vec<String>,
    focus: Option<String>,
    /// The value of `sources`, if Roslyn builds.
    roslyn: Option<Vec<String>>,
    build: Option<String>,
    test: Option<String>,
    run: String,
    is_resident: bool,
}

/// A task for one function, and the files that it needs.
#[derive(Debug)]
pub struct Harness {
    /// The task.
    pub table: Table,
    /// Where the driver goes.
    pub driver: String,
    /// The files to write.
    pub files: Files,
    /// The largest [`Size::length`] that makes sense for its inputs.
    pub longest: u64,
}

impl Folder {
    /// Lists the project at `root`.
    pub fn read(root: &Path) -> Result<Self> {
        Ok(Self {
            root: root.to_owned(),
            files: Capture { root: root.to_owned(), ..Capture::default() }.paths()?,
        })
    }

    /// A task for the whole project, which lacks only a workload.
    pub fn table(&self) -> Result<Table> {
        let has_manifest = |starter: &Starter| {
            self.files.iter().any(|file| {
                starter.manifests.iter().any(|end| {
                    file.as_str().ends_with(end)
                        && (file.folder().is_empty() || end.starts_with('.'))
                })
            })
        };
        let fit = |starter: &&Starter| {
            (has_manifest(starter), self.sources(starter.languages, "").count())
        };
        let best = STARTERS.iter().rev().filter(|starter| fit(starter).1 > 0).max_by_key(fit);
        let none = || {
            Error::input(
                format!("{} holds no Rust, C#, Python, C or C++ source", self.root.display()),
                "Run this in the project's folder, or try `hardwon init --example rust` in an empty one.",
            )
        };
        Ok(self.table_of(best.ok_or_else(none)?))
    }

    /// A task for `function`, with all its files but the driver and the generator.
    pub fn wire(&self, function: &Function) -> Result<Harness> {
        let mut table = Table {
            focus: Some(function.signature.path.join("::")),
            ..self.table_of(function.starter())
        };
        let (driver, files) =
            (function.starter().wire)(self, function, &mut table).map_err(|cause| {
                Error::input(
                    format!("{function} can't be called from a driver: {cause}"),
                    "Name a public function that calls it.",
                )
            })?;
        Ok(Harness { table, driver, files, longest: 0 })
    }

    /// A whole harness for the first of `overloads` whose inputs can be generated.
    pub fn harness(&self, overloads: &[Function]) -> Result<Harness> {
        let tried: Vec<_> = overloads
            .iter()
            .map(|function| (function, (function.starter().driver)(self, function)))
            .collect();
        let (function, driver) =
            tried.iter().find(|(_, driver)| driver.is_ok()).unwrap_or(&tried[0]);
        let mut harness = self.wire(function)?;
        let refuse = |cause: &str| {
            let remedy = format!(
                "A model can draft one from your tests: run `hardwon init`, add a [proposer], and run `hardwon init --function {} --draft`. Or write `run` and `generate` yourself.",
                function.name()
            );
            Error::input(format!("no driver can be written for {function}: {cause}"), remedy)
        };
        let (driver, inputs) = driver.as_ref().map_err(|cause| refuse(cause))?;
        if inputs.is_empty() {
            return Err(refuse("it takes no input"));
        }
        // With few distinct inputs, a resident process could answer from what it remembers.
        harness.table.is_resident &= inputs.iter().any(Input::has_many_values);
        harness.longest = inputs::longest(inputs);
        let is_unchecked = matches!(function.language(), "C" | "C++");
        harness.files.extend([
            (harness.driver.clone(), driver.clone()),
            (GENERATOR.into(), inputs::generator(inputs, is_unchecked)),
        ]);
        Ok(harness)
    }

    fn table_of(&self, starter: &Starter) -> Table {
        let mut table = Table { edit: self.patterns(starter.languages, ""), ..Table::default() };
        (starter.task)(self, &mut table);
        table
    }

    /// The product's own source below `base`.
    fn sources<'a>(
        &'a self,
        languages: &'a [&str],
        base: &'a str,
    ) -> impl Iterator<Item = &'a RelPath> {
        let is_own = |file: &RelPath| {
            !is_test(file)
                && !file.folder().split('/').any(|part| NOT_THE_PRODUCT.contains(&part))
                && !matches!(file.as_str(), "setup.py" | "build.rs")
        };
        self.files.iter().filter(move |file| {
            Path::new(file.as_str()).starts_with(base)
                && is_own(file)
                && language_name(file).is_some_and(|name| languages.contains(&name))
        })
    }

    /// One pattern for each folder right in `base` and each extension.
    fn patterns(&self, languages: &[&str], base: &str) -> Vec<String> {
        let pattern = |file: &RelPath| {
            let below = file.as_str()[base.len()..].trim_start_matches('/');
            let folder =
                below.split_once('/').map_or(String::new(), |(top, _)| format!("{top}/**/"));
            joined(base, &format!("{folder}*.{}", below.rsplit('.').next().unwrap_or_default()))
        };
        Vec::from_iter(self.sources(languages, base).map(pattern).collect::<BTreeSet<_>>())
    }

    /// Empty, if there is no such text file.
    fn text(&self, path: impl AsRef<Path>) -> String {
        std::fs::read_to_string(self.root.join(path))
            .unwrap_or_default()
            .trim_start_matches('\u{feff}')
            .to_owned()
    }

    /// The file nearest above `source` whose name ends so.
    fn nearest(&self, source: &RelPath, end: &str) -> Option<&RelPath> {
        let above = self.files.iter().filter(|file| {
            file.as_str().ends_with(end) && Path::new(source.as_str()).starts_with(file.folder())
        });
        // Beside a project file for today's .NET there is often one for the old.
        above.max_by_key(|file| (file.folder().len(), self.text(file).contains("Sdk=")))
    }
}

fn joined(folder: &str, name: &str) -> String {
    Path::new(folder).join(name).display().to_string()
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = |text: &str| Some(serde_json::json!(text).to_string());
        let list = |items: &[String]| {
            Some(serde_json::json!(items).to_string().replace("\",\"", "\", \""))
        };
        let (generate, has_driver) =
            (format!("python3 {GENERATOR} {{seed}}"), self.focus.is_some());
        let lines = [
            ("edit", list(&self.edit), "the files that a proposer may see and change"),
            (
                "focus",
                self.focus.as_ref().and_then(|focus| list(std::slice::from_ref(focus))),
                "the functions to show in full",
            ),
            ("scope", text("private"), "bodies, imports and private helpers"),
            ("compiler", self.roslyn.as_ref().and(text("roslyn")), ""),
            ("sources", self.roslyn.as_deref().and_then(list), ""),
            ("build", self.build.as_deref().and_then(text), ""),
            self.test
                .as_deref()
                .map_or(("# test", text("…"), "the project's own tests"), |test| {
                    ("test", text(test), "")
                }),
            ("run", text(&self.run), "one case on stdin, its answer on stdout"),
            if has_driver {
                ("generate", text(&generate), "prints one case")
            } else {
                (
                    "# generate",
                    text("python3 cases.py {seed}"),
                    "prints one case; or two folders, `public` and `sealed`",
                )
            },
            (
                "mode",
                text("resident").filter(|_| self.is_resident),
                "a warm process answers one line for each case",
            ),
        ];
        writeln!(f, "[speed]")?;
        for (line, comment) in lines.iter().filter_map(|(key, value, comment)| {
            Some((format!("{key} = {}", value.as_ref()?), comment))
        }) {
            if comment.is_empty() {
                writeln!(f, "{line}")
            } else {
                writeln!(f, "{line:<46}  # {comment}")
            }?;
        }
        Ok(())
    }
}
