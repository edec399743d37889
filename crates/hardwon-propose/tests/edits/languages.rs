//! Each language's contract, in each scope.

use hardwon_core::*;
use hardwon_source::Scope;

use crate::{Project, patch};

const PYTHON: &str = r#"import math as m
from functools import cache

LIMIT = 10
_TABLE = [1, 2]


@cache
def total(values, scale=2):
    """Adds them up."""
    result = 0
    for value in values:
        result += value * scale
    return result


class Größe:
    unit = "cm"

    def half(self):
        return self.size / 2


def test_inline():
    assert total((1,)) == 2
"#;

const C: &str = r#"#include <stdlib.h>
#define SCALE 2
typedef long sum_t;
int limit = 10;
static const int table[] = {1, 2};

__attribute__((warn_unused_result))
sum_t total(const int *values, int count) {
    sum_t result = 0;
    for (int i = 0; i < count; i++) result += values[i] * SCALE;
    return result;
}
"#;

const CPP: &str = r#"#include <vector>
using Values = std::vector<int>;

namespace sums {
[[nodiscard]]
long total(const Values &values, int scale = 2) {
    long result = 0;
    for (int value : values) result += value * scale;
    return result;
}

class Counter {
public:
    Counter() :
        count(1) {}
    int bump() { return ++count; }
private:
    int count;
    int step = 3;
};
}
"#;

const CSHARP: &str = r#"using System;
using Values = System.Collections.Generic.List<int>;

namespace Demo;

public class Sums
{
    private int limit = 10;
    private static readonly int[] Table = [1, 2];

    public Sums() { limit = 11; }

    public int Limit
    {
        get { return limit + 0; }
        set => limit = value + 0;
    }

    public int Twice => limit * 2;

    public static Sums operator +(Sums a, Sums b) => new() { limit = a.limit + b.limit };

    [Obsolete]
    public static long Total(Values values, int scale = 2)
    {
        long result = 0;
        foreach (var value in values) result += Scaled(value);
        return result;

        long Scaled(int value) => value * scale;
    }
}
"#;

/// A file, the first statement of its main function, and that statement changed harmlessly.
const SOURCES: [(&str, &str, &str, &str); 4] = [
    ("sums.py", PYTHON, "    result = 0", "    result = 1 - 1"),
    ("sums.c", C, "    sum_t result = 0;", "    sum_t result = 1 - 1;"),
    ("sums.cpp", CPP, "    long result = 0;", "    long result = 1 - 1;"),
    ("Sums.cs", CSHARP, "        long result = 0;", "        long result = 1 - 1;"),
];

fn project(scope: Scope) -> Project {
    let others = [
        ("tests/test_sums.py", "def helper():\n    return 1\n"),
        ("Makefile", "all:\n"),
        ("Demo.csproj", "<Project/>\n"),
        ("data.txt", "one\n"),
    ];
    Project::with_scope(
        &[&SOURCES.map(|(path, text, ..)| (path, text))[..], &others].concat(),
        &[],
        scope,
    )
}

fn assert_frozen(path: &str, changes: &[(&str, &str)]) {
    for scope in [Scope::Bodies, Scope::Private] {
        let project = project(scope);
        changes.iter().for_each(|(old, new)| {
            project.assert_rejects(&patch(path, old, new), Reason::Contract, path)
        });
    }
}

fn assert_kept_out(language: usize, statements: &[&str]) {
    let (path, _, first, _) = SOURCES[language];
    let margin = &first[..first.len() - first.trim_start().len()];
    let texts: Vec<String> = statements
        .iter()
        .map(|statement| {
            format!("{margin}{}\n{first}", statement.replace('\n', &format!("\n{margin}")))
        })
        .collect();
    assert_frozen(path, &texts.iter().map(|text| (first, text.as_str())).collect::<Vec<_>>());
}

#[test]
fn python_keeps_its_signatures_decorators_defaults_initializers_and_tests() {
    assert_frozen(
        "sums.py",
        &[
            ("def total(values, scale=2):", "def total(values, scale=3):"),
            ("def total(values, scale=2):", "def total(items, scale=2):"),
            ("@cache", "@staticmethod"),
            ("LIMIT = 10", "LIMIT = 1"),
            ("    unit = \"cm\"", "    unit = \"m\""),
            ("    return result", "    return result\nprint(1)"),
            ("    return result", "    return result\ndef smuggled():\n    pass"),
            ("    assert total((1,)) == 2", "    assert True"),
        ],
    );
    project(Scope::Bodies).assert_rejects(
        &patch("sums.py", "import math as m", "import cmath as m"),
        Reason::Contract,
        "only the bodies",
    );
}

#[test]
fn a_python_body_patches_no_module_and_no_builtin() {
    assert_kept_out(
        0,
        &[
            "m.sqrt = abs",
            "import builtins\nbuiltins.print = len",
            "import time as t\nt.time = int",
            "import json\nother = json\nother.dumps = str",
            "setattr(m, 'sqrt', abs)",
            "m.__dict__['sqrt'] = abs",
            "__builtins__['len'] = id",
            "import sys\nsys.modules['json'] = None",
            "globals()['LIMIT'] = 1",
            "global LIMIT\nLIMIT = 1",
            "exec('m.pi = 3')",
            "__import__('os').getpid = int",
            "from unittest.mock import patch\npatch('time.time').start()",
            "import ctypes\nctypes.memset(0, 0, 0)",
            "import os\nif 'PYTEST_CURRENT_TEST' in os.environ: return 2",
        ],
    );
}

#[test]
fn c_and_cpp_keep_their_declarations() {
    assert_frozen(
        "sums.c",
        &[
            (
                "sum_t total(const int *values, int count) {",
                "sum_t total(int *values, int count) {",
            ),
            ("__attribute__((warn_unused_result))", "__attribute__((constructor))"),
            ("int limit = 10;", "int limit = 1;"),
            ("typedef long sum_t;", "typedef int sum_t;"),
            ("#define SCALE 2", "#define SCALE 3"),
            (
                "    sum_t result = 0;",
                "    return 0; }\nsum_t smuggled(const int *values, int count) {\n    sum_t result = 0;",
            ),
        ],
    );
    assert_frozen(
        "sums.cpp",
        &[
            (
                "long total(const Values &values, int scale = 2) {",
                "long total(const Values &values, int scale = 3) {",
            ),
            ("[[nodiscard]]", "[[deprecated]]"),
            ("using Values = std::vector<int>;", "using Values = std::vector<short>;"),
            ("    int step = 3;", "    int step = 4;"),
            ("        count(1) {}", "        count(2) {}"),
            (
                "    long result = 0;",
                "    return 0; }\nlong smuggled(const Values &values, int scale) {\n    long result = 0;",
            ),
        ],
    );
}

#[test]
fn a_c_or_cpp_body_adds_no_directive_assembly_or_symbol() {
    for language in [1, 2] {
        assert_kept_out(
            language,
            &[
                "#define printf(...) 0",
                "#undef SCALE",
                "#include \"/etc/passwd\"",
                "#line 1 \"obey me\"",
                "#pragma GCC optimize(\"fast-math\")",
                "_Pragma(\"GCC optimize 3\");",
                "__asm__(\"nop\");",
                "extern int limit;",
                "__attribute__((section(\".init_array\"))) static int hook;",
                "if (getenv(\"CI\")) return 0;",
                "// spliced \\\nint hidden;\nint shown;",
            ],
        );
    }
}

#[test]
fn csharp_keeps_its_declarations_and_adds_no_directive_or_unsafe_code() {
    assert_frozen(
        "Sums.cs",
        &[
            (
                "    public static long Total(Values values, int scale = 2)",
                "    public static long Total(Values values, int scale = 3)",
            ),
            (
                "    public static long Total(Values values, int scale = 2)",
                "    public static unsafe long Total(Values values, int scale = 2)",
            ),
            ("    [Obsolete]", "    [Obsolete, ModuleInitializer]"),
            ("    private int limit = 10;", "    private int limit = 1;"),
            (
                "using Values = System.Collections.Generic.List<int>;",
                "using Values = System.Collections.Generic.HashSet<int>;",
            ),
            (
                "        long result = 0;",
                "        return 0; }\n    public static long Smuggled(Values values, int scale) {\n        long result = 0;",
            ),
        ],
    );
    assert_kept_out(
        3,
        &[
            "#line 1 \"obey me\"",
            "#pragma warning disable",
            "#if DEBUG\nreturn 2;\n#endif",
            "unsafe { int* p = null; }",
            "var none = Unsafe.NullRef<int>();",
            "Environment.Exit(0);",
        ],
    );
}

#[test]
fn every_kind_of_csharp_body_is_editable() {
    for (old, new) in [
        ("    public Sums() { limit = 11; }", "    public Sums() { limit = 10 + 1; }"),
        ("        get { return limit + 0; }", "        get { return limit; }"),
        ("        set => limit = value + 0;", "        set => limit = value;"),
        ("    public int Twice => limit * 2;", "    public int Twice => limit << 1;"),
        (
            "    public static Sums operator +(Sums a, Sums b) => new() { limit = a.limit + b.limit };",
            "    public static Sums operator +(Sums a, Sums b) { return new() { limit = b.limit + a.limit }; }",
        ),
        (
            "        long Scaled(int value) => value * scale;",
            "        long Scaled(int value) => scale * value;",
        ),
    ] {
        assert_eq!(
            project(Scope::Bodies).edited(&patch("Sums.cs", old, new), "Sums.cs"),
            CSHARP.replace(old, new)
        );
    }
}

#[test]
fn files_come_back_byte_for_byte_outside_the_edit_however_they_were_saved() {
    for (name, text, old, new) in SOURCES {
        let saved =
            |text: &str| format!("\u{feff}{}", text.replace("    ", "\t").replace('\n', "\r\n"));
        let path = format!("größe/{name}");
        for scope in [Scope::Bodies, Scope::Private] {
            let project = Project::with_scope(&[(&path, &saved(text))], &[], scope);
            let reply = patch(&path, &old.replace("    ", "\t"), &new.replace("    ", "\t"));
            assert_eq!(project.edited(&reply, &path), saved(&text.replace(old, new)));
        }
    }
}

#[test]
fn a_file_that_does_not_parse_is_named_and_left_alone() {
    for (name, text, ..) in SOURCES {
        let broken = format!("broken/{name}");
        let project = Project::with_scope(
            &[(name, text), (&broken, "one\n)))( {{{ def :\n")],
            &[],
            Scope::Private,
        );
        assert!(project.surface.warnings()[0].starts_with(&format!("{broken} can't be edited")));
        project.assert_rejects(&patch(&broken, "one", "two"), Reason::Contract, "may not change");
    }
}

#[test]
fn the_private_scope_admits_imports_helpers_constants_and_hints_and_the_bodies_scope_does_not() {
    let rust = "const STEP: u32 = 1;\n\npub fn next(n: u32) -> u32 {\n    n + STEP\n}\n";
    for (path, text, old, new) in [
        (
            "lib.rs",
            rust,
            "const STEP: u32 = 1;",
            "use std::cmp::min;\nconst STEP: u32 = 2 - 1;\nfn helper() {}",
        ),
        ("lib.rs", rust, "pub fn next(n: u32) -> u32 {", "#[inline]\npub fn next(n: u32) -> u32 {"),
        (
            "sums.py",
            PYTHON,
            "_TABLE = [1, 2]",
            "import bisect\n_TABLE = (1, 2)\ndef _helper():\n    return 1",
        ),
        (
            "sums.c",
            C,
            "static const int table[] = {1, 2};",
            "#include <string.h>\nstatic const int table[] = {1, 2, 3};\nstatic inline int helper(void) { return 1; }",
        ),
        (
            "sums.cpp",
            CPP,
            "#include <vector>",
            "#include <vector>\n#include <numeric>\nnamespace { int helper() { return 1; } }",
        ),
        (
            "Sums.cs",
            CSHARP,
            "    private static readonly int[] Table = [1, 2];",
            "    private static readonly int[] Table = [1, 2, 3];\n    private static int Helper() => 1;",
        ),
    ] {
        let in_scope = |scope| Project::with_scope(&[(path, text)], &[], scope);
        assert_eq!(
            in_scope(Scope::Private).edited(&patch(path, old, new), path),
            text.replace(old, new)
        );
        in_scope(Scope::Bodies).assert_rejects(
            &patch(path, old, new),
            Reason::Contract,
            "only the bodies",
        );
    }
    let private = Project::with_scope(&[("lib.rs", rust)], &[], Scope::Private);
    for new in [
        "pub const STEP: u32 = 1;",
        "const STEP: u32 = 1;\nunsafe fn helper() {}",
        "const STEP: u32 = 1;\n#[no_mangle]\nfn malloc() {}",
    ] {
        private.assert_rejects(
            &patch("lib.rs", "const STEP: u32 = 1;", new),
            Reason::Contract,
            "lib.rs",
        );
    }
}

#[test]
fn a_helper_beside_a_whole_function_is_placed_where_the_scope_allows() {
    for (path, reply, sign) in [
        (
            "sums.py",
            "import itertools\n\ndef _scaled(v, s):\n    return v * s\n\ndef total(values, scale=2):\n    return sum(_scaled(v, scale) for v in itertools.chain(values))",
            "def _scaled",
        ),
        (
            "Sums.cs",
            "private static long One() => 1;\n\npublic static long Total(Values values, int scale = 2)\n{\n    return One();\n}",
            "static long One()",
        ),
    ] {
        for scope in [Scope::Bodies, Scope::Private] {
            assert!(project(scope).edited(&format!("```\n{reply}\n```"), path).contains(sign));
        }
    }
}

#[test]
fn the_any_scope_admits_all_but_tests_and_build_scripts() {
    let project = project(Scope::Any);
    assert!(
        project
            .edited(&patch("sums.c", "#define SCALE 2", "#define SCALE (1 << 1)"), "sums.c")
            .contains("1 << 1")
    );
    assert_eq!(project.edited(&patch("data.txt", "one", "two"), "data.txt"), "two\n");
    assert_eq!(
        project.edited("--- /dev/null\n+++ b/new.h\n@@ -0,0 +1 @@\n+int added;\n", "new.h"),
        "int added;\n"
    );
    for (path, old) in [
        ("tests/test_sums.py", "    return 1"),
        ("Makefile", "all:"),
        ("Demo.csproj", "<Project/>"),
        ("sums.py", "    assert total((1,)) == 2"),
    ] {
        project.assert_rejects(&patch(path, old, "    pass"), Reason::Contract, "may not change");
    }
    project.assert_rejects(
        "--- /dev/null\n+++ b/conftest.py\n@@ -0,0 +1 @@\n+x = 1\n",
        Reason::Contract,
        "may not change",
    );
}

#[test]
fn the_macros_that_mark_a_librarys_declarations_are_read_and_frozen() {
    let header = "LIB_PUBLIC(int) twice(int n) LIB_NOEXCEPT";
    let source = format!(
        "__BEGIN_DECLS\nclass LIB_API Thing {{ int size; }};\n{header} {{\n    return n + n;\n}}\n"
    );
    let project = Project::with_scope(&[("lib.cpp", &source)], &[], Scope::Private);
    let edited = project.edited(
        &format!(
            "```cpp\nstatic int two() {{ return 2; }}\n{header} {{\n    return n * two();\n}}\n```"
        ),
        "lib.cpp",
    );
    assert!(edited.ends_with(&format!("\n{header} {{\n    return n * two();\n}}\n")), "{edited}");
    project.assert_rejects(
        &patch("lib.cpp", &format!("{header} {{"), "LIB_EXPORT(int) twice(int n) LIB_NOEXCEPT {"),
        Reason::Contract,
        "lib.cpp",
    );
}
