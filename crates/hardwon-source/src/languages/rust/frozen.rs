//! The files of a Cargo project that no proposal may change.

use hardwon_core::{Blobs, RelPath, Result, Snapshot};
use toml::{Table, Value};

const TESTS: &str = "it is a test or benchmark";
const BUILD_SCRIPT: &str = "it is a build script";
const MACRO: &str = "it belongs to a procedural macro, which writes other code";

pub(super) fn paths(project: &Snapshot, blobs: &Blobs) -> Result<Vec<(String, &'static str)>> {
    let mut frozen = Vec::new();
    for (path, entry) in project.iter().filter(|(path, _)| path.file_name() == "Cargo.toml") {
        let manifest: Table = toml::from_slice(&blobs.read(entry.content)?).unwrap_or_default();
        let folder =
            if path.folder().is_empty() { String::new() } else { format!("{}/", path.folder()) };
        let setting = |table: &str, key: &str| manifest.get(table)?.get(key);
        let file =
            |name: &str| RelPath::new(&format!("{folder}{name}")).map(|path| path.to_string());

        frozen.extend(["tests/", "benches/"].map(|name| (format!("{folder}{name}"), TESTS)));
        let targets = ["test", "bench"]
            .into_iter()
            .filter_map(|kind| manifest.get(kind)?.as_array())
            .flatten();
        frozen.extend(
            targets.filter_map(|target| Some((file(target.get("path")?.as_str()?).ok()?, TESTS))),
        );
        let script = setting("package", "build").and_then(Value::as_str).unwrap_or("build.rs");
        frozen.extend(file(script).map(|script| (script, BUILD_SCRIPT)));
        if setting("lib", "proc-macro").and_then(Value::as_bool) == Some(true) {
            frozen.push((format!("{folder}src/"), MACRO));
        }
    }
    Ok(frozen)
}
