//! What Cargo and rustc need inside the sandbox, and what is known of their layout on disk.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use hardwon_core::{RelPath, Result};
use hardwon_sandbox::remove_tree;
use toml::{Table, Value};

/// Where code happens to lie moves its speed by several percent, and pairing can't remove that.
/// With functions and loops on cache lines, an edit elsewhere no longer moves them within one.
pub(crate) const LAYOUT_FLAGS: &[&str] = &[
    "-Cllvm-args=-align-all-functions=6",
    #[cfg(target_arch = "x86_64")]
    "-Cllvm-args=-x86-experimental-pref-innermost-loop-alignment=6",
];

pub(crate) const NEEDED_EVEN_IF_IGNORED: &[&str] =
    &["Cargo.lock", ".cargo/config.toml", ".cargo/config"];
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
    ("offline", "Jobs have no network. Run `cargo fetch` in the project once, and try again."),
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

pub(crate) fn default_build(root: &Path) -> Option<&'static str> {
    root.join("Cargo.toml").exists().then_some("cargo build --release --offline")
}

pub(super) fn remedy_for(output: &str) -> Option<&'static str> {
    REMEDIES.iter().rev().find(|(sign, _)| output.contains(sign)).map(|&(_, remedy)| remedy)
}

/// Whether `source` is the main file of the example or extra binary that is built as `program`.
pub(crate) fn is_entry_point(source: &RelPath, program: &RelPath) -> bool {
    let folder = if program.folder().ends_with("examples") { "examples" } else { "src/bin" };
    let (name, source) = (program.file_name(), Path::new(source.as_str()));
    program.as_str().contains('/')
        && [format!("{folder}/{name}.rs"), format!("{folder}/{name}/main.rs")]
            .iter()
            .any(|entry| source.ends_with(entry))
}

pub(super) fn is_intermediate(path: &Path) -> bool {
    let in_profile = path.parent().is_some_and(|profile| profile.join(".fingerprint").exists());
    let is_named = |names: &[&str], part: Option<&std::ffi::OsStr>| {
        part.is_some_and(|part| names.iter().any(|name| part == *name))
    };
    is_named(&["deps", "build", "incremental", ".fingerprint"], path.file_name()) && in_profile
        || is_named(&["d", "rlib", "rmeta", "o"], path.extension())
}

/// A Cargo home of the bench's own, and a `rustc` that adds the layout flags to the project's.
pub(super) struct Cargo {
    home: PathBuf,
    users_home: PathBuf,
    settings: Table,
    shim: PathBuf,
    /// Exists once a build has compiled something through the shim.
    pub shim_mark: PathBuf,
    pub read: Vec<PathBuf>,
}

impl Cargo {
    pub fn new(rustc: &Path, tools: &Path, bench: &Path) -> Result<Self> {
        let (shim, shim_mark) = (tools.join("rustc"), bench.join("compiled"));
        let quoted =
            |path: &Path| format!("'{}'", path.display().to_string().replace('\'', r"'\''"));
        let script = format!(
            "#!/bin/sh\n{{ true > {}; }} 2>/dev/null\nexec {} \"$@\" {}\n",
            quoted(&shim_mark),
            quoted(rustc),
            LAYOUT_FLAGS.join(" ")
        );
        fs::write(&shim, script)?;
        fs::set_permissions(&shim, fs::Permissions::from_mode(0o755))?;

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
        let wanted = DOWNLOADS.iter().map(|part| users_home.join(part)).chain(vendored);
        let read = wanted
            .chain([tools.to_owned(), "/etc/passwd".into()])
            .filter(|path| path.is_absolute() && path.exists())
            .collect();
        Ok(Self { home: bench.join("cargo"), users_home, settings, shim, shim_mark, read })
    }

    pub fn environment(&self) -> [(String, String); 5] {
        let path = |path: &Path| path.display().to_string();
        [
            ("CARGO_HOME", path(&self.home)),
            ("RUSTC", path(&self.shim)),
            ("RUSTC_WRAPPER", String::new()),
            ("CARGO_NET_OFFLINE", "true".into()),
            ("CARGO_TERM_COLOR", "never".into()),
        ]
        .map(|(name, value)| (name.to_owned(), value))
    }

    /// Cargo unpacks the downloads into this home, so a run's dependencies are frozen with its cache.
    pub fn write_home(&self) -> Result<Vec<PathBuf>> {
        let mut written = vec![self.home.join("config.toml")];
        for part in DOWNLOADS.iter().filter(|part| self.users_home.join(part).exists()) {
            let link = self.home.join(part);
            remove_tree(&link)?;
            fs::create_dir_all(link.parent().expect("each part has two names"))?;
            symlink(self.users_home.join(part), &link)?;
            written.push(link);
        }
        fs::create_dir_all(&self.home)?;
        remove_tree(&written[0])?;
        fs::write(&written[0], self.settings.to_string())?;
        Ok(written)
    }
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
