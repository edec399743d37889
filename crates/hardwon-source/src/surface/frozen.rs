//! The files that no scope may change, whatever their language.

use hardwon_core::RelPath;

const TEST_FOLDERS: &[&str] = &[
    "test",
    "tests",
    "testing",
    "testdata",
    "unittests",
    "bench",
    "benches",
    "benchmark",
    "benchmarks",
];
const BUILD_FILES: &[&str] = &[
    "cargo.toml",
    "cargo.lock",
    "rust-toolchain",
    "rust-toolchain.toml",
    "makefile",
    "gnumakefile",
    "cmakelists.txt",
    "cmakepresets.json",
    "configure",
    "meson.build",
    "global.json",
    "nuget.config",
    "setup.py",
    "setup.cfg",
    "pyproject.toml",
    "noxfile.py",
    "tox.ini",
    "pytest.ini",
    "sitecustomize.py",
    "usercustomize.py",
];
const BUILD_EXTENSIONS: &[&str] =
    &["mk", "cmake", "csproj", "props", "targets", "sln", "slnx", "pth"];
/// Where `init` puts a driver and a generator.
pub const HARNESS_FOLDER: &str = ".hardwon";

/// Whether a path is a test's or a benchmark's, by the conventions of any language.
pub fn is_test(path: &RelPath) -> bool {
    let is_test_folder = |name: &str| {
        TEST_FOLDERS.contains(&name.rsplit('.').next().unwrap_or_default().to_lowercase().as_str())
    };
    let stem = path.file_name().split('.').next().unwrap_or_default();
    let is_test_file = matches!(stem, "test" | "tests" | "conftest")
        || stem.starts_with("test_")
        || ["_test", "_tests", "_unittest", "Tests"].iter().any(|end| stem.ends_with(end));
    is_test_file || path.folder().split('/').any(is_test_folder)
}

pub(super) fn why(path: &RelPath) -> Option<&'static str> {
    let name = path.file_name().to_lowercase();
    let is_in = |folder| path.folder().split('/').any(|part| part == folder);
    if is_in(HARNESS_FOLDER) || path.as_str() == "hardwon.toml" {
        Some("it belongs to the task")
    } else if BUILD_FILES.contains(&name.as_str())
        || is_in(".cargo")
        || name.rsplit_once('.').is_some_and(|(_, extension)| BUILD_EXTENSIONS.contains(&extension))
    {
        Some("it is a build script")
    } else {
        is_test(path).then_some("it is a test or benchmark")
    }
}
