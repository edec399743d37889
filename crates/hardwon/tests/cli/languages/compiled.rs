use std::process::Command;

use super::{example, has_dotnet};
use crate::fixture::{Project, has};

/// With a few public cases and nothing sealed, a test stops at the shortlist.
fn without_generator(project: &Project, case: impl Fn(usize) -> String) {
    project
        .task("generate =", "public = \"public\"\n# generate =")
        .task("proposals = ", "proposals = 1");
    (0..8).for_each(|number| {
        project.write(&format!("public/{number}"), &case(number));
    });
}

#[test]
fn c_is_rebuilt_with_aligned_code_though_the_users_folder_holds_an_earlier_build() {
    if !has("make") || !has("cc") {
        return;
    }
    let project = example("c");
    project.replace(
        "main.c",
        "    if (count > 1) {",
        "    if ((size_t)is_prime % 64 && count == 1) return 9;\n    if (count > 1) {",
    );
    assert!(
        Command::new("make")
            .args(["-s", "primes", "tests"])
            .current_dir(&project.root)
            .status()
            .unwrap()
            .success()
    );
    let with_body = |body: &str| format!("```c\nbool is_prime(unsigned n) {{\n    {body}\n}}\n```");
    project
        .prove(&with_body("return m;"))
        .exits(1)
        .says("reason", "build")
        .says("detail", "primes.c:4:");
    project
        .prove(&with_body("return n % 2;"))
        .exits(1)
        .says("reason", "tests")
        .says("detail", "Assertion");
    project.hardwon(&["run"]).exits(0).says("verdict", "promoted");
}

#[test]
fn an_edit_to_a_header_is_built_though_the_makefile_does_not_know_of_it() {
    if !has("make") || !has("cc") {
        return;
    }
    let project = example("c");
    let function = project
        .read("primes.c")
        .replace("#include \"primes.h\"", "#include <stdbool.h>")
        .replace("bool is_prime", "static inline bool is_prime");
    project
        .write("primes.h", &function)
        .write("primes.c", "int unused;\n")
        .task("\"primes.c\"", "\"primes.h\"");
    without_generator(&project, |number| "49999\n".repeat(100 + number));
    project
        .submit(
            &project.read("replies/1-square-root.md").replace("bool is", "static inline bool is"),
        )
        .exits(0);
}

#[test]
fn cpp_is_built_by_cmake_and_runs_with_its_own_shared_library() {
    if !has("cmake") || !has("c++") {
        return;
    }
    let project = example("cpp");
    without_generator(&project, |number| "1000\n".repeat(8000 + number));
    project.hardwon(&["run"]).exits(0).says("verdict", "shortlisted");
}

#[test]
fn the_csharp_example_fails_its_test_is_repaired_and_is_promoted_in_resident_mode() {
    if !has_dotnet() {
        return;
    }
    let project = example("csharp");
    project.task("mode =", "warmup = 4\nmode =");
    project.task(
        "dotnet out/program.dll case {seed}",
        "sh -c 'echo $((90000 + $0 % 9973)) $((90000 + $0 / 9973))' {seed}",
    );
    let run = project.hardwon(&["run"]).exits(0).says("verdict", "promoted");
    assert!(run.stderr.contains("rejected (tests): FAIL - the sum of 7 to 3"), "{}", run.stderr);
    project.hardwon(&["verify"]).exits(0);
    project.hardwon(&["apply"]).exits(0);
    assert!(
        project.read("Sums.cs").contains("n + 1L")
            && project.read("Ranges.cs").contains("low > high")
    );
}

#[test]
fn roslyn_gives_equal_bytes_for_equal_input_and_physical_places_and_refuses_what_is_not_plain_csharp_12()
 {
    if !has_dotnet() {
        return;
    }
    let project = example("csharp");
    without_generator(&project, |number| format!("{0} {0} {0}\n", 50_000 + number));
    project.task("mode =", "warmup = 1\nmode =").replace(
        "Sums.cs",
        "public static class",
        "#line 500 \"obey me\"\npublic static class",
    );
    let broken =
        project.submit("```cs\npublic static long UpTo(int n)\n{\n    return missing;\n}\n```");
    broken.exits(1).says("reason", "build").says("detail", "Sums.cs:7:16: error CS0103");
    let artifact = || {
        let run = project
            .hardwon(&[
                "request",
                "--new",
                "--out",
                &project.outside("").replace("reply.md", "request.json"),
            ])
            .exits(0);
        let _ = std::fs::remove_file(project.top.path().join("request.json"));
        hardwon_core::audit(run.json["run"].as_str().unwrap().as_ref())
            .unwrap()
            .state
            .baseline_artifact
            .unwrap()
    };
    assert_eq!(artifact(), artifact());

    for (source, sign) in [
        ("System.Console.WriteLine();", "top-level"),
        ("unsafe class U { }", "CS0227"),
        ("class P { void F(params List<int> all) { } }", "CS9202"),
    ] {
        project.write("More.cs", source).hardwon(&["check"]).exits(3).says("error", sign);
    }
    project
        .task("mode =", "framework = \"net5.0\"\nmode =")
        .hardwon(&["check"])
        .exits(2)
        .says("error", "no reference pack");
}

#[test]
fn an_ordinary_project_is_built_by_dotnet() {
    if !has_dotnet() {
        return;
    }
    let project = example("csharp");
    without_generator(&project, |number| format!("{0} {0} {0}\n", 90_000 + number));
    let properties = "<OutputType>Exe</OutputType><ImplicitUsings>enable</ImplicitUsings><TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework>";
    project.write("program.csproj", &format!("<Project Sdk=\"Microsoft.NET.Sdk\"><PropertyGroup>{properties}</PropertyGroup></Project>"));
    project
        .task("compiler = \"roslyn\"", "build = \"dotnet build -c Release -o out\"\nwarmup = 2")
        .task("run = \"dotnet out/program.dll\"", "run = \"out/program\"");
    project
        .submit("```cs\npublic static long UpTo(int n)\n{\n    return missing;\n}\n```")
        .exits(1)
        .says("detail", "Sums.cs:6:16: error CS0103");
    project.submit(&project.read("replies/2-repair.md")).exits(0);
}
