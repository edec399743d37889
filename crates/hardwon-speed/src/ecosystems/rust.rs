//! Rust, with Cargo or with `rustc` alone.

use std::fs;
use std::path::{Path, PathBuf};

use hardwon_core::{RelPath, Result};
use hardwon_jobs::Toolchain;
use toml::{Table, Value};

use super::{BenchFile, Ecosystem, Kit, Shim, Survey, is_among};

pub(super) const RUST: Ecosystem = Ecosystem {
    languages: &["Rust"],
    programs: &["cargo", "rustc", "maturin"],
    needed_even_if_ignored: &["Cargo.lock", ".cargo/config.toml", ".cargo/config"],
    remedies: REMEDIES,
    is_intermediate,
    equip,
};

const LAYOUT_FLAGS: &[&str] = &[
    "-Cllvm-args=-align-all-functions=6",
    #[cfg(target_arch = "x86_64")]
    "-Cllvm-args=-x86-experimental-pref-innermost-loop-alignment=6",
];

pub(crate) const BUILT_IN: &[&str] = &["build", "test", "check", "bench", "rustc"];

/// The downloads in a Cargo home. Its other files may hold tokens.
const DOWNLOADS: &[&str] = &["registry/index", "registry/cache", "git/db"];

/// The user's settings that say where sources come from and how code is generated. `*` is any name.
const KEPT_SETTINGS: &[&[&str]] = &[
    &["source"],
    &["registries", "*", "index"],
    &["profile"],
    &["build", "rustflags"],
    &["target", "*", "rustflags"],
    &["target", "*", "linker"],
];

const REMEDIES: &[(&str, &str)] = &[
    ("offline mode", "Jobs have no network. Run `cargo fetch` in the project once, and try again."),
    ("--offline", "Jobs have no network. Run `cargo fetch` in the project once, and try again."),
    (
        "failed to load manifest",
        "Put hardwon.toml in a folder that holds the whole workspace and its path dependencies.",
    ),
    ("failed to find a workspace root", "Put hardwon.toml in the workspace's root folder."),
    ("no such command: `+", "Name the toolchain in rust-toolchain.toml instead."),
    (
        "couldn't read",
        "If that file is ignored by git, name it in `include` under [speed]. If it is outside the project, in `read` under [sandbox].",
    ),
];

/// Whether `source` is the main file of the example or extra binary that is built as `program`.
pub(crate) fn is_entry_point(source: &RelPath, program: &RelPath) -> bool {
    let folder = if program.folder().ends_with("examples") { "examples" } else { "src/bin" };
    let (name, source) = (program.file_name(), Path::new(source.as_str()));
    program.as_str().contains('/')
        && [format!("{folder}/{name}.rs"), format!("{folder}/{name}/main.rs")]
            .iter()
            .any(|entry| source.ends_with(entry))
}

fn is_intermediate(path: &Path) -> bool {
    let in_profile = path.parent().is_some_and(|profile| profile.join(".fingerprint").exists());
    is_among(&["deps", "build", "incremental", ".fingerprint"], path.file_name()) && in_profile
        || is_among(&["d", "rlib", "rmeta", "o"], path.extension())
}

/// Cargo gets a home on the bench and unpacks the downloads there, so a run's dependencies are frozen with its cache.
fn equip(survey: &Survey, toolchain: &mut Toolchain, kit: &mut Kit) -> Result<()> {
    kit.shims.push(Shim {
        name: "rustc".into(),
        compiler: toolchain.add_rust()?,
        flags: LAYOUT_FLAGS,
    });
    kit.needs_shim |= survey.edits(RUST.languages);
    kit.default_build = survey.has("Cargo.toml").then_some("cargo build --release --offline");
    let variables = [
        ("CARGO_HOME", "{bench}/cargo"),
        ("RUSTC", "{tools}/rustc"),
        ("RUSTC_WRAPPER", ""),
        ("CARGO_NET_OFFLINE", "true"),
        ("CARGO_TERM_COLOR", "never"),
    ];
    kit.bench_variables.extend(variables.map(|(name, value)| (name, value.to_owned())));

    let users_home = std::env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(std::env::home_dir()?.join(".cargo")));
    let users_home = std::path::absolute(users_home.unwrap_or_else(|| ".cargo".into()))?;
    let text = ["config.toml", "config"]
        .iter()
        .find_map(|name| fs::read_to_string(users_home.join(name)).ok());
    let all: Table = text.and_then(|text| text.parse().ok()).unwrap_or_default();
    let mut settings = Table::new();
    for path in KEPT_SETTINGS {
        keep(&all, path, &mut settings);
    }
    let sources =
        settings.get("source").and_then(Value::as_table).into_iter().flat_map(Table::values);
    let vendored = sources.filter_map(|source| {
        source.get("directory").or(source.get("local-registry"))?.as_str().map(PathBuf::from)
    });
    let downloads = DOWNLOADS
        .iter()
        .map(|part| (part, users_home.join(part)))
        .filter(|(_, folder)| folder.exists());
    kit.bench_read.extend(downloads.clone().map(|(_, folder)| folder).chain(vendored));
    kit.bench_files
        .extend(downloads.map(|(part, folder)| (format!("cargo/{part}"), BenchFile::Link(folder))));
    kit.bench_files.push(("cargo/config.toml".into(), BenchFile::Text(settings.to_string())));
    Ok(())
}

fn keep(from: &Table, path: &[&str], into: &mut Table) {
    for (name, value) in from.iter().filter(|(name, _)| path[0] == "*" || path[0] == *name) {
        match (&path[1..], value) {
            ([], _) => drop(into.insert(name.clone(), value.clone())),
            (rest, Value::Table(inner)) => {
                if let Value::Table(kept) = into.entry(name).or_insert(Table::new().into()) {
                    keep(inner, rest, kept);
                }
            }
            _ => {}
        }
    }
}
