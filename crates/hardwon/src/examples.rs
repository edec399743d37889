//! Complete projects that are built into the program.

use std::fs;
use std::path::Path;

use hardwon_core::{Context, Digest, Error, Result};
use hardwon_problems::{BuiltIn, Class, Family, solve};
use hardwon_rko::Search;

/// The files of an example. A manifest is stored under another name, or Cargo would leave the
/// whole folder out of the package.
macro_rules! files {
    ($folder:literal: $($name:literal $(as $written:literal)?),* $(,)?) => {
        vec![$(([$($written,)? $name][0].to_owned(), include_str!(concat!("../demos/", $folder, "/", $name)).to_owned())),*]
    };
}

type Files = Vec<(String, String)>;

/// A project with its task file.
#[derive(Clone, Debug)]
pub struct Example {
    files: Files,
}

impl Example {
    /// The name of every example.
    pub fn names() -> Vec<String> {
        let problems = Family::ALL.map(Family::name).into_iter().chain(["gap"]);
        ["rust", "python", "c", "cpp", "csharp", "circles"]
            .map(str::to_owned)
            .into_iter()
            .chain(problems.flat_map(|name| [name.to_owned(), format!("{name}-rust")]))
            .collect()
    }

    /// The example called `name`: a language for a speed task, or a problem for a decoder task.
    pub fn named(name: &str) -> Result<Self> {
        let name = name.to_lowercase().replace('_', "-");
        let (problem, is_rust) = name
            .strip_suffix("-rust")
            .map_or((name.trim_end_matches("-python"), false), |problem| (problem, true));
        let files = match (problem, problem.parse()) {
            ("rust" | "speed", _) => rust_speed(),
            ("python", _) => {
                files!("python": "hardwon.toml", "words.py", "driver.py", "cases.py", "tests/test_words.py", "replies/1-dictionary.md")
            }
            ("c", _) => {
                files!("c": "hardwon.toml", "Makefile", "primes.h", "primes.c", "main.c", "tests.c", "replies/1-square-root.md")
            }
            ("cpp" | "c++", _) => {
                files!("cpp": "hardwon.toml", "CMakeLists.txt", "pairs.hpp", "pairs.cpp", "main.cpp", "tests/known.cpp", "replies/1-tally.md")
            }
            ("csharp" | "c#", _) => {
                files!("csharp": "hardwon.toml", "Program.cs", "Sums.cs", "Ranges.cs", "replies/1-closed-form.md", "replies/2-repair.md")
            }
            ("circles" | "score" | "circle-packing", _) => {
                files!("circles": "hardwon.toml", "packing.py", "judge.py")
            }
            ("gap", _) => assignment(is_rust),
            (_, Ok(family)) => seed(family, is_rust),
            _ => {
                return Err(Error::input(
                    format!("there is no example {name:?}"),
                    format!("Choose from: {}.", Self::names().join(", ")),
                ));
            }
        };
        Ok(Self { files })
    }

    /// A plain Rust decoder for the knapsack problem, with three scripted proposals.
    pub fn decoder_demo() -> Self {
        let mut files = files!("decoder": "hardwon.toml", "replies/1-ratio.md", "replies/2-repair.md", "replies/3-marginal.md");
        files.push(("decoder.rs".into(), BuiltIn::Seed.source(Family::Knapsack).into()));
        Self { files }
    }

    /// The paths of its files.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|(name, _)| name.as_str())
    }

    /// Writes the files into `folder`. If any exists, it writes none.
    pub fn write_to(&self, folder: &Path) -> Result<()> {
        write_new(folder, &self.files)
    }
}

/// Writes files, given by path and text, below `folder`. If any exists, it writes none.
pub fn write_new(folder: &Path, files: &[(String, String)]) -> Result<()> {
    if let Some((name, _)) =
        files.iter().find(|(name, _)| folder.join(name).symlink_metadata().is_ok())
    {
        return Err(Error::input(
            format!("{name} exists, and nothing is overwritten"),
            "Move it away, or use another folder.",
        ));
    }
    for (name, text) in files {
        let path = folder.join(name);
        let write = || {
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            std::io::Write::write_all(&mut fs::File::create_new(&path)?, text.as_bytes())
        };
        write().context(|| format!("could not write {}", path.display()))?;
    }
    Ok(())
}

/// A program that counts words slowly, with three scripted proposals.
fn rust_speed() -> Files {
    files!("speed":
        "manifest.toml" as "Cargo.toml",
        "hardwon.toml",
        "src/lib.rs",
        "src/main.rs",
        "src/rank.rs",
        "src/tally.rs",
        "src/bin/cases.rs",
        "tests/report.rs",
        "replies/1-hash-and-sort.md",
        "replies/2-repair.md",
        "replies/3-reserve.md",
    )
}

fn seed(family: Family, is_rust: bool) -> Files {
    let (name, source) = match family {
        _ if is_rust => ("decoder.rs", BuiltIn::Seed.source(family)),
        Family::Knapsack => ("decoder.py", include_str!("../demos/seeds/knapsack.py")),
        Family::Scheduling => ("decoder.py", include_str!("../demos/seeds/scheduling.py")),
        Family::SetCover => ("decoder.py", include_str!("../demos/seeds/set_cover.py")),
        Family::Tsp => ("decoder.py", include_str!("../demos/seeds/tsp.py")),
        Family::LinearModel => ("decoder.py", include_str!("../demos/seeds/linear_model.py")),
    };
    if family == Family::LinearModel {
        let task = include_str!("../demos/seeds/linear_model.toml").replace("SEED", name);
        return [vec![("hardwon.toml".into(), task), (name.into(), source.into())], models()]
            .concat();
    }
    let task = include_str!("../demos/seeds/hardwon.toml")
        .replace("FAMILY", family.name())
        .replace("SEED", name);
    vec![("hardwon.toml".into(), task), (name.into(), source.into())]
}

/// Small assignment models, with the best that a short search finds as their references.
fn models() -> Files {
    let (mut files, mut references) = (Vec::new(), "file,value,kind,source\n".to_owned());
    for number in 0..24 {
        let n_keys = [50, 75][number % 2];
        let model = Family::LinearModel.generate(Class::Easy, n_keys, number as u64);
        let name = format!("{}/{number:02}.json", if number < 4 { "public" } else { "sealed" });
        let solved =
            solve(&model, BuiltIn::Default, Search::new(n_keys).evaluations(2_000), 1, None);
        let value = solved.expect("the search is set up rightly").score.objective;
        references += &format!("{name},{value},best_known,hardwon solve --evaluations 2000\n");
        files.push((name, model.to_json().to_string()));
    }
    files.push(("references.csv".into(), references));
    files
}

fn assignment(is_rust: bool) -> Files {
    let mut files = if is_rust {
        files!("gap-rust": "problem.rs", "decoder.rs")
    } else {
        files!("gap": "problem.py", "decoder.py")
    };
    files.insert(
        0,
        (
            "hardwon.toml".into(),
            include_str!("../demos/gap/hardwon.toml")
                .replace("EXTENSION", if is_rust { "rs" } else { "py" }),
        ),
    );
    let instance = |number: usize| {
        (
            format!("{}/{number:02}.txt", if number < 6 { "public" } else { "sealed" }),
            assignment_instance(number),
        )
    };
    files.into_iter().chain((0..30).map(instance)).collect()
}

/// Chu and Beasley's type C: uses from 5 to 25, costs from 10 to 50, and 80% of an even share as capacity.
fn assignment_instance(number: usize) -> String {
    let (agents, jobs) = (10, [100, 150, 200][number % 3]);
    let table = |purpose, least: u64, most: u64| -> Vec<Vec<u64>> {
        let draw =
            |cell| least + Digest::of(number.to_string()).draw(purpose, cell) % (most - least + 1);
        (0..agents).map(|agent| (0..jobs).map(|job| draw(agent * jobs + job)).collect()).collect()
    };
    let (costs, uses) = (table("costs", 10, 50), table("uses", 5, 25));
    let capacities = uses.iter().map(|row| row.iter().sum::<u64>() * 4 / 5 / agents).collect();
    let line = |row: Vec<u64>| row.iter().map(u64::to_string).collect::<Vec<_>>().join(" ") + "\n";
    [vec![vec![agents, jobs]], costs, uses, vec![capacities]]
        .into_iter()
        .flatten()
        .map(line)
        .collect()
}
