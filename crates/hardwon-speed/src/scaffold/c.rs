//! A first task for a C or C++ project.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use hardwon_core::RelPath;
use regex_lite::Regex;

use hardwon_jobs::Command;

use super::inputs::{Input, inside, unsupported};
use super::{Files, Folder, Function, Starter, Table, Written};
use crate::ecosystems::CMAKE_BUILD;

static DECLARATION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)^(.*[^\w])(\w+)\s*(\[\w*\])?$").expect("valid"));
/// What stands in a declaration and is no part of its type: qualifiers, and macros in capitals.
static NOISE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\b(const|static|inline|extern|constexpr|_*restrict_*|register|[A-Z][A-Z_]+)\b|\[\[.*?\]\]|[&*]").expect("valid")
});
static LENGTH: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^(n|n[a-z]?_.*|num.*|.*(len|length|size|count))\d?$").expect("valid")
});

pub(super) const C: Starter = Starter {
    languages: &["C", "C++"],
    manifests: &["CMakeLists.txt", "Makefile", "makefile"],
    task,
    wire,
    driver,
};

fn task(folder: &Folder, table: &mut Table) {
    let (cmake, make) = (
        folder.text("CMakeLists.txt"),
        folder.text("Makefile") + &folder.text("makefile") + &folder.text("GNUmakefile"),
    );
    table.run = "./PROGRAM".into();
    if !cmake.is_empty() {
        let program =
            cmake.split("add_executable(").nth(1).and_then(|rest| rest.split_whitespace().next());
        table.build = Some(CMAKE_BUILD.into());
        table.test = (cmake.contains("enable_testing") || cmake.contains("CTest"))
            .then(|| "ctest --test-dir build --output-on-failure".into());
        table.run =
            format!("build/{}", program.filter(|name| !name.contains('$')).unwrap_or("PROGRAM"));
    } else if !make.is_empty() {
        table.build = Some("make".into());
        table.test = ["test", "check"]
            .iter()
            .find(|target| {
                make.lines().any(|line| {
                    line.split_once(':').is_some_and(|(named, _)| named.trim_end() == **target)
                })
            })
            .map(|target| format!("make {target}"));
    }
}

fn is_header(path: &RelPath) -> bool {
    path.as_str().rsplit('.').next().is_some_and(|extension| extension.starts_with(['h', 'i']))
}

/// A header is C if the project has no C++.
fn is_cpp(folder: &Folder, function: &Function) -> bool {
    let is_cpp_file =
        |path: &RelPath| !path.as_str().ends_with(".c") && !path.as_str().ends_with(".h");
    is_cpp_file(&function.path)
        || is_header(&function.path)
            && folder
                .files
                .iter()
                .any(|file| hardwon_source::language_name(file) == Some("C++") && is_cpp_file(file))
}

/// The header that declares the function or, failing that, its own file.
fn subject<'f>(folder: &'f Folder, function: &'f Function) -> &'f RelPath {
    let declares =
        Regex::new(&format!(r"\b{}\s*\(", regex_lite::escape(function.name()))).expect("valid");
    let mut headers = folder
        .sources(C.languages, "")
        .filter(|file| is_header(file) && !is_header(&function.path) && !function.is("static"));
    headers.find(|header| declares.is_match(&folder.text(header))).unwrap_or(&function.path)
}

fn wire(folder: &Folder, function: &Function, table: &mut Table) -> Written<Files> {
    let (compiler, driver) = if is_cpp(folder, function) {
        ("c++ -std=c++20", ".hardwon/driver.cpp")
    } else {
        ("cc", ".hardwon/driver.c")
    };
    let (headers, sources): (Vec<_>, Vec<_>) =
        folder.sources(C.languages, "").partition(|file| is_header(file));
    let tops = headers.iter().flat_map(|header| {
        [header.folder(), header.folder().split('/').next().unwrap_or_default()]
    });
    let includes: String = tops
        .collect::<BTreeSet<_>>()
        .iter()
        .map(|top| format!(" -iquote {0} -idirafter {0}", Command::quoted(&format!("./{top}"))))
        .collect();
    let others = sources.iter().filter(|file| {
        **file != subject(folder, function) && !folder.text(file).contains(" main(")
    });
    let script = include_str!("templates/build.sh")
        .replacen(
            "PROJECT_BUILD\n",
            &table.build.as_ref().map_or(String::new(), |build| build.replace(" && ", "\n") + "\n"),
            1,
        )
        .replacen("COMPILE", &format!("{compiler} -O2 -D_GNU_SOURCE{includes} {driver}"), 1)
        .replacen(
            "SOURCES",
            &others.map(|file| Command::quoted(file.as_str())).collect::<Vec<_>>().join(" "),
            1,
        );
    (table.build, table.run) = (Some("sh .hardwon/build.sh".into()), ".hardwon/driver".into());
    Ok((driver.into(), vec![(".hardwon/build.sh".into(), script)]))
}

struct Declared<'t> {
    name: &'t str,
    /// Without qualifiers, references and pointers.
    base: String,
    pointers: usize,
    is_constant: bool,
    is_reference: bool,
}

impl<'t> Declared<'t> {
    fn parse(text: &'t str) -> Option<Self> {
        let parts = DECLARATION.captures(text.trim())?;
        let (written, name) = (parts.get(1)?.as_str(), parts.get(2)?.as_str());
        let base = NOISE.replace_all(written, " ").split_whitespace().collect::<Vec<_>>().join(" ");
        let pointers = written.matches('*').count() + usize::from(parts.get(3).is_some());
        Some(Self {
            name,
            base,
            pointers,
            is_constant: written.contains("const"),
            is_reference: written.contains('&'),
        })
    }

    fn is_text(&self) -> bool {
        self.pointers == 1 && self.base == "char"
    }

    fn is_length(&self) -> bool {
        self.pointers == 0
            && matches!(input(&self.base), Some(Input::Integer { .. }))
            && LENGTH.is_match(self.name)
    }
}

/// The code of one call.
#[derive(Default)]
struct Call {
    inputs: Vec<Input>,
    before: Vec<String>,
    passed: Vec<String>,
    after: Vec<String>,
}

fn driver(folder: &Folder, function: &Function) -> Written<Vec<Input>> {
    let written = function
        .signature
        .parameters
        .iter()
        .filter(|parameter| *parameter != "void")
        .take_while(|parameter| !parameter.contains('='));
    let parameters: Vec<Declared> = written
        .map(|parameter| Declared::parse(parameter).ok_or_else(|| unsupported(parameter)))
        .collect::<Result<_, _>>()?;
    // A string has a length only right after it, and arrays may share one.
    let length_of = |index: usize| match &parameters[index] {
        Declared { pointers: 0, .. } => None,
        pointer => (index + 1..parameters.len())
            .chain(0..index)
            .take(if pointer.is_text() {
                usize::from(index + 1 < parameters.len())
            } else {
                usize::MAX
            })
            .find(|&other| parameters[other].is_length()),
    };
    let mut call = Call::default();
    for (index, parameter) in parameters.iter().enumerate() {
        match (0..parameters.len()).find(|&pointer| length_of(pointer) == Some(index)) {
            Some(pointer) => call.passed.push(format!("n{pointer}")),
            None => call
                .pass(index, parameter, length_of(index).is_some())
                .ok_or_else(|| unsupported(&function.signature.parameters[index]))?,
        }
    }
    let is_cpp = is_cpp(folder, function);
    let invoked = format!(
        "{}({})",
        function
            .signature
            .path
            .iter()
            .filter(|part| !part.is_empty())
            .cloned()
            .collect::<Vec<_>>()
            .join("::"),
        call.passed.join(", ")
    );
    let unqualified = function
        .signature
        .before
        .rsplit_once(function.name())
        .map_or("", |(start, _)| {
            start.trim_end_matches(|c: char| c == ':' || c.is_alphanumeric() || c == '_')
        })
        .to_owned()
        + " f";
    let shown = match Declared::parse(&unqualified) {
        Some(returns) if returns.pointers == 0 && returns.base == "void" => format!("{invoked};"),
        Some(returns) if returns.is_text() => format!(
            "const char *result = {invoked};\n    if (result) show_text(result, strlen(result));"
        ),
        Some(Declared { pointers: 0, .. }) if is_cpp => format!("show_value({invoked});"),
        Some(Declared { pointers: 0, base, .. }) if !base.starts_with("struct") => {
            match input(&base) {
                Some(number) => format!("show_{}({invoked});", kind(&number)),
                // A name of the project's own may stand for any number, and this type holds them all.
                None => format!("printf(\"%.21Lg \", (long double){invoked});"),
            }
        }
        _ => return Err("its result is not a number or a string".into()),
    };
    let subject = subject(folder, function);
    let include = format!("#include \"../{subject}\"");
    let include = if is_header(subject) {
        include
    } else {
        format!("#define main subject_main\n{include}\n#undef main")
    };
    let driver = include_str!("templates/driver.c")
        .replacen("/* CALL */", &[call.before, vec![shown], call.after].concat().join("\n    "), 1)
        .replacen(
            "/* MORE */\n\n",
            &if is_cpp {
                format!("{}\n", include_str!("templates/containers.hpp"))
            } else {
                String::new()
            },
            1,
        )
        .replacen(
            "/* SUBJECT */",
            &format!("#include <stddef.h>\n#include <stdint.h>\n{include}"),
            1,
        );
    Ok((driver, call.inputs))
}

impl Call {
    fn pass(&mut self, index: usize, parameter: &Declared, has_length: bool) -> Option<()> {
        let base = match (parameter.base.as_str(), inside(&parameter.base, &["span"], ['<', '>'])) {
            ("void", _) => "unsigned char".into(),
            (_, Some(item)) => format!("std::vector<{item}>"),
            (other, None) => other.replace("string_view", "string"),
        };
        let (item, may_change) = (input(&base)?, !parameter.is_constant);
        let (input, read, shown) = match (parameter.pointers, &item) {
            _ if parameter.is_text() => (
                Input::Text,
                format!("size_t n{index};\n    char *a{index} = json_text(&n{index});"),
                format!("show_text(a{index}, strlen(a{index}));"),
            ),
            (0, Input::Text | Input::List(_)) => (
                item,
                format!("auto a{index} = json_value<{base}>();"),
                format!("show_value(a{index});"),
            ),
            (0, _) => (
                item.clone(),
                format!("{base} a{index} = ({base})json_{}();", kind(&item)),
                format!("show_{}(a{index});", kind(&item)),
            ),
            (1, Input::Flag | Input::Integer { .. } | Input::Fraction) if has_length => {
                let shown = format!(
                    "for (size_t i = 0; i < n{index}; i++) show_{}(a{index}[i]);",
                    kind(&item)
                );
                (
                    item.clone().list(),
                    format!("JSON_LIST({base}, a{index}, n{index}, json_{});", kind(&item)),
                    shown,
                )
            }
            _ => return None,
        };
        let is_shared =
            parameter.pointers > 0 || parameter.is_reference || parameter.base.contains("span<");
        self.inputs.push(input);
        self.before.push(read);
        self.passed.push(format!("a{index}"));
        self.after.extend((may_change && is_shared).then_some(shown));
        self.after.extend((parameter.pointers > 0).then(|| format!("free(a{index});")));
        Some(())
    }
}

fn kind(number: &Input) -> &'static str {
    if *number == Input::Fraction { "fraction" } else { "integer" }
}

fn input(name: &str) -> Option<Input> {
    let name = name.trim().trim_start_matches("std::");
    let exact = name
        .trim_start_matches('u')
        .strip_prefix("int")
        .and_then(|rest| rest.strip_suffix("_t")?.parse().ok());
    let is_plain = !name.is_empty()
        && name.split(' ').all(|word| {
            matches!(
                word,
                "unsigned"
                    | "signed"
                    | "char"
                    | "short"
                    | "int"
                    | "long"
                    | "size_t"
                    | "ssize_t"
                    | "ptrdiff_t"
            )
        });
    Some(match (name, exact) {
        ("bool" | "_Bool", _) => Input::Flag,
        ("float" | "double" | "long double", _) => Input::Fraction,
        ("string", _) => Input::Text,
        (_, Some(bits @ 8..)) => Input::integer(bits, !name.starts_with('u')),
        _ if is_plain => Input::integer(
            if name.contains("char") {
                8
            } else if name.contains("short") {
                16
            } else {
                32
            },
            !name.contains("unsigned") && name != "size_t",
        ),
        _ => input(inside(name, &["vector"], ['<', '>'])?)?.list(),
    })
}
