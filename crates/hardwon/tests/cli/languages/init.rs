use super::{example, has_dotnet};
use crate::fixture::{Project, has};

const MANIFEST: &str = "[package]\nname = \"my-lib\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";

fn library(files: &[(&str, &str)]) -> Project {
    files.iter().fold(Project::empty(), |project, (name, text)| {
        project.write(name, text);
        project
    })
}

/// The driver has to notice a function that is wrong in what it returns or in what it changes.
fn assert_catches(project: &Project, function: &str, wrong: &str) {
    project.hardwon(&["init", "--function", function]).exits(0);
    project.task("generate =", "public = \"public\"\n# generate =");
    for seed in ["1", "2"] {
        let case = std::process::Command::new("python3")
            .args([".hardwon/cases.py", seed])
            .current_dir(&project.root)
            .output()
            .unwrap();
        project.write(&format!("public/{seed}"), &String::from_utf8(case.stdout).unwrap());
    }
    project.submit(&format!("```\n{wrong}\n```")).exits(1).says("reason", "wrong_answer");
}

#[test]
fn each_kind_of_project_is_recognised_and_no_task_is_overwritten() {
    for (name, sign) in [
        ("rust", "cargo build"),
        ("python", "python3 -m unittest discover -s tests"),
        ("c", "make check"),
        ("cpp", "ctest"),
        ("csharp", "roslyn"),
    ] {
        let project = example(name);
        project.hardwon(&["init"]).exits(2).says("error", "nothing is overwritten");
        std::fs::remove_file(project.root.join("hardwon.toml")).unwrap();
        project.hardwon(&["init"]).exits(0);
        assert!(project.read("hardwon.toml").contains(sign), "{}", project.read("hardwon.toml"));
        project.hardwon(&["check"]).exits(2).says("error", "no public cases");
    }
    let project = library(&[
        ("App/App.csproj", "<OutputType>Exe</OutputType>"),
        ("App/Program.cs", "class P { }"),
    ]);
    project.hardwon(&["init"]).exits(0);
    assert!(project.read("hardwon.toml").contains("dotnet build App/App.csproj"));
    Project::empty().hardwon(&["init"]).exits(2).says("error", "holds no");
}

#[test]
fn a_rust_library_goes_from_init_to_apply() {
    if !has("python3") {
        return;
    }
    let header = "pub fn distinct<T: Ord + Copy>(values: &[T], _label: &str) -> usize";
    let slow = format!(
        "{header} {{\n    (0..values.len()).filter(|&i| values[..i].iter().all(|v| std::hint::black_box(*v) != values[i])).count()\n}}\n"
    );
    let project = library(&[
        ("Cargo.toml", MANIFEST),
        ("src/lib.rs", "pub mod lists;\n"),
        ("src/lists.rs", &slow),
    ]);
    project.hardwon(&["init"]).exits(0);
    project.task("# [proposer]", "[budget]\nproposals = 7\n# [proposer]");
    project.hardwon(&["init", "--function", "distinct"]).exits(0);
    assert!(project.read("hardwon.toml").contains("proposals = 7"));
    project.task("python3 .hardwon", "python3 -S .hardwon");
    project.prove(&format!("```rust\n{header} {{\n    let mut all = values.to_vec();\n    all.sort_unstable();\n    all.dedup();\n    all.len()\n}}\n```")).exits(0).says("verdict", "promoted");
    project.hardwon(&["apply"]).exits(0);
    assert!(project.read("src/lists.rs").contains("dedup"));
}

#[test]
fn a_python_function_without_annotations_gets_its_types_from_a_call() {
    if !has("python3") {
        return;
    }
    let source = "def rank(words, key, limit=None):\n    words.sort()\n    return {w for w in words if words.count(w) > len(key) % 2}\n";
    let project = library(&[
        ("lib/ranks.py", source),
        ("docs/use.py", "rank(['a, b'], b'x')\n"),
        ("other.py", "def rank():\n    pass\n"),
    ]);
    project.hardwon(&["init", "--function", "rank"]).exits(2).says("remedy", "lib::ranks::rank");
    assert_catches(&project, "ranks.rank", &source.replace("    words.sort()\n", ""));
}

#[test]
fn c_and_cpp_functions_get_drivers_for_arrays_strings_and_containers() {
    if !has("python3") || !has("make") || !has("c++") {
        return;
    }
    let body = "double smooth(double *values, size_t count, const char *name) {\n    for (size_t i = 0; i < count; i++) for (size_t j = 0; j < i; j++) values[i] += values[j] / (count + strlen(name));\n    return count;\n}";
    let project = library(&[
        ("Makefile", "all: src/smooth.o\n"),
        ("include/smooth.h", "double smooth(double *, size_t, const char *);\n"),
        ("src/smooth.c", &format!("#include <string.h>\n{body}\n")),
    ]);
    assert_catches(&project, "smooth", &body.replace("j < i", "j + 1 < i"));

    let body = "std::vector<int> repeats(const std::vector<std::string> &words, bool twice) {\n    std::vector<int> found;\n    for (auto &word : words) found.push_back(std::count(words.begin(), words.end(), word) << twice);\n    return found;\n}";
    let project = library(&[(
        "text.hpp",
        &format!(
            "#include <algorithm>\n#include <string>\n#include <vector>\nnamespace text {{\ninline {body}\n}}\n"
        ),
    )]);
    assert_catches(&project, "repeats", &format!("inline {}", body.replace(" << twice", "")));
}

#[test]
fn a_csharp_method_gets_a_driver_even_if_it_is_not_public() {
    if !has("python3") || !has_dotnet() {
        return;
    }
    for access in ["public", "internal"] {
        let body = format!(
            "{access} static long Pairs(byte[] data, string name)\n{{\n    return data.Sum(a => (long)data.Count(b => a < b)) + name.Length;\n}}"
        );
        let project = library(&[
            ("Lib/Lib.csproj", "<Project Sdk=\"Microsoft.NET.Sdk\"/>"),
            (
                "Lib/Bytes.cs",
                &format!("namespace My.Lib;\npublic static class Bytes\n{{\n{body}\n}}\n"),
            ),
        ]);
        assert_catches(&project, "Bytes.Pairs", &body.replace("a < b", "a <= b"));
    }
}

#[test]
fn a_draft_is_neither_written_nor_run_until_its_hash_is_approved() {
    if !has("python3") {
        return;
    }
    let project = library(&[
        ("shapes.py", "def area(shape):\n    return sum(shape.side for _ in range(200_000))\n"),
        ("test_shapes.py", "# area(Square(2)) SEEN-IN-TESTS\n"),
    ]);
    project.hardwon(&["init", "--function", "area"]).exits(2).says("remedy", "--draft");
    assert!(!project.root.join("hardwon.toml").exists());
    let driver = "import sys, types\nfrom shapes import area\nfor line in sys.stdin:\n    print(area(types.SimpleNamespace(side=int(line))), flush=True)";
    let reply = project.outside(&format!(
        "```python\n{driver}\n```\n```python\nimport sys\nprint(sys.argv[1])\n```"
    ));
    project.hardwon(&["init"]).exits(0);
    project.task("# [proposer]", &format!("[proposer]\nkind = \"command\"\ncommand = \"sh -c 'grep -q SEEN-IN-TESTS && cat {reply}'\""));
    project.hardwon(&["init", "--function", "area", "--draft"]).exits(2).says("error", "consent");
    let draft = project.hardwon(&["init", "--function", "area", "--draft", "--consent"]).exits(5);
    project.hardwon(&["init", "--function", "area", "--approve", &"0".repeat(64)]).exits(2);
    assert!(!project.root.join(".hardwon").exists());
    project
        .hardwon(&[
            "init",
            "--function",
            "area",
            "--approve",
            draft.json["sha256"].as_str().unwrap(),
        ])
        .exits(0);
    project.task("\ntest =", "\nwarmup = 1\n# test =").hardwon(&["check"]).exits(0);
}
