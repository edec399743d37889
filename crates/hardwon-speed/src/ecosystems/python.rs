//! Python: imports come from the snapshot, and compiling it is no part of the time.

use std::path::Path;

use hardwon_core::Result;
use hardwon_jobs::{Command, Toolchain};

use super::{Ecosystem, Kit, Survey};

pub(super) const PYTHON: Ecosystem = Ecosystem {
    languages: &["Python"],
    programs: &["python", "python3", "pytest"],
    needed_even_if_ignored: &[],
    remedies: &[(
        "No module named",
        "Install it in the project's .venv, or activate the environment that has it. If it is a file of the project that git ignores, name it in `include` under [speed].",
    )],
    is_intermediate: |_| false,
    equip,
};

fn equip(survey: &Survey, toolchain: &mut Toolchain, kit: &mut Kit) -> Result<()> {
    let is_python = |word: &&&str| {
        word.rsplit('/')
            .next()
            .is_some_and(|name| name.starts_with("python") && !name.ends_with(".py"))
    };
    let python =
        toolchain.add_python(survey.words.iter().rfind(is_python).unwrap_or(&"python3"))?;
    kit.last_build_step =
        Some(Command::of([&*python.to_string_lossy(), "-I", "-c", include_str!("precompile.py")]));
    kit.warms_up_at_once = !kit.runs_assemblies;
    kit.bench_variables.push(("PYTEST_ADDOPTS", "-p no:cacheprovider".into()));

    let is_package = |folder: &Path| survey.has(&folder.join("__init__.py").to_string_lossy());
    let packages = survey
        .editable
        .iter()
        .map(|file| Path::new(file.folder()))
        .filter(|folder| is_package(folder));
    let above =
        packages.filter_map(|package| package.ancestors().find(|folder| !is_package(folder)));
    let has_src = survey.editable.iter().any(|file| file.as_str().starts_with("src/"))
        && !is_package(Path::new("src"));
    kit.import_folders = above
        .map(|folder| folder.display().to_string())
        .chain(has_src.then(|| "src".into()))
        .chain([String::new()])
        .collect();
    Ok(())
}
