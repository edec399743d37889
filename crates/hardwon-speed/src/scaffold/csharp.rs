//! A first task for a .NET project.

use hardwon_core::RelPath;
use hardwon_source::is_test;

use hardwon_jobs::Command;

use super::inputs::{Input, inside, unsupported};
use super::{Files, Folder, Function, Starter, Table, Written};

const DRIVER: &str = ".hardwon/Driver.cs";
const LISTS: &[&str] =
    &["List", "IList", "IReadOnlyList", "ICollection", "IReadOnlyCollection", "IEnumerable"];
/// What in a project file takes more than compiling its sources.
const NEEDS_MSBUILD: &[&str] = &[
    "Reference ",
    "AllowUnsafeBlocks",
    "DefineConstants",
    "LangVersion",
    "<Compile",
    "EmbeddedResource",
    "CheckForOverflow",
    "Exe<",
];

pub(super) const CSHARP: Starter =
    Starter { languages: &["C#"], manifests: &[".csproj"], task, wire, driver };

fn task(folder: &Folder, table: &mut Table) {
    let projects = || {
        folder
            .files
            .iter()
            .filter(|file| file.as_str().ends_with(".csproj") && !file.as_str().starts_with('.'))
    };
    let is_program = |project: &&RelPath| folder.text(project).contains("Exe<");
    let products = || projects().filter(|project| !is_test(project));
    table.test = projects().filter(is_program).find(|project| is_test(project)).map(|tests| {
        format!("dotnet run -c Release --project {}", Command::quoted(tests.as_str()))
    });
    match products().find(is_program).or(products().next()) {
        Some(project) => {
            table.build = Some(format!(
                "dotnet build {} -c Release -o out",
                Command::quoted(project.as_str())
            ));
            table.run = format!(
                "dotnet {}",
                Command::quoted(&format!(
                    "out/{}.dll",
                    project.file_name().trim_end_matches(".csproj")
                ))
            );
        }
        None => {
            (table.roslyn, table.run) = (Some(table.edit.clone()), "dotnet out/program.dll".into())
        }
    }
}

fn wire(folder: &Folder, function: &Function, table: &mut Table) -> Written<Files> {
    let project = folder.nearest(&function.path, ".csproj");
    table.edit = folder.patterns(CSHARP.languages, project.map_or("", RelPath::folder));
    table.is_resident = true;
    let Some(project) = project
        .filter(|project| NEEDS_MSBUILD.iter().any(|sign| folder.text(project).contains(sign)))
    else {
        (table.build, table.run) = (None, "dotnet out/program.dll".into());
        table.roslyn = Some([&table.edit[..], &[DRIVER.into()]].concat());
        return Ok((DRIVER.into(), Files::new()));
    };
    table.build = Some("dotnet build .hardwon/Driver.csproj -c Release -o .hardwon/out".into());
    table.run = "dotnet .hardwon/out/Driver.dll".into();
    let escaped =
        project.as_str().replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;");
    Ok((
        DRIVER.into(),
        vec![(
            ".hardwon/Driver.csproj".into(),
            include_str!("templates/Driver.csproj").replacen("PROJECT", &escaped, 1),
        )],
    ))
}

fn driver(folder: &Folder, function: &Function) -> Written<Vec<Input>> {
    let (mut inputs, mut lines, mut lists) = (Vec::new(), Vec::new(), String::new());
    for (index, parameter) in function
        .signature
        .parameters
        .iter()
        .take_while(|parameter| !parameter.contains('='))
        .enumerate()
    {
        let words: Vec<&str> = parameter
            .split_whitespace()
            .filter(|word| !matches!(*word, "this" | "in" | "params"))
            .collect();
        let written = words[..words.len().saturating_sub(1)].concat().replace('?', "");
        let name = match inside(&written, &["Span", "ReadOnlySpan"], ['<', '>']) {
            Some("char") => "string".into(),
            Some(item) => format!("{item}[]"),
            None => written,
        };
        inputs.push(input(&name).ok_or_else(|| unsupported(parameter))?);
        lines.push(format!("var a{index} = arguments[{index}].Deserialize<{name}>();"));
        // What a call does to its lists is part of its answer.
        match &inputs[index] {
            Input::List(item) if matches!(**item, Input::List(_) | Input::Base64) => {
                lists += &format!(", a{index}")
            }
            Input::List(_) | Input::Base64 => {
                lines.push(format!("var before{index} = a{index}.ToArray();"));
                lists += &format!(", before{index}.SequenceEqual(a{index}) ? null : a{index}");
            }
            _ => {}
        }
    }
    let (owners, passed) = (
        &function.signature.path[..function.signature.path.len() - 1],
        (0..inputs.len()).map(|index| format!("a{index}")).collect::<Vec<_>>().join(", "),
    );
    let (owner, name, source) = (owners.join("."), function.name(), folder.text(&function.path));
    let is_open = |line: &str| {
        line.contains("public ")
            && ["class", "struct", "record"].iter().any(|kind| {
                line.contains(&format!("{kind} {}", owners.last().map_or("", String::as_str)))
            })
    };
    let is_visible = function.is("public") && source.lines().any(is_open);
    let call = match (is_visible, function.is("static")) {
        (true, true) => format!("global::{owner}.{name}({passed})"),
        (true, false) => format!("new global::{owner}().{name}({passed})"),
        _ if function.signature.parameters.iter().any(|parameter| parameter.contains("Span<")) => {
            return Err("it takes a span and is not public".into());
        }
        _ => format!("Hidden.Call({owner:?}, {name:?}, [{passed}])"),
    };
    lines.extend(match function.is("void") {
        true => [format!("{call};"), format!("return [null{lists}];")],
        false => [format!("var result = {call};"), format!("return [result{lists}];")],
    });
    let driver =
        include_str!("templates/Driver.cs").replacen("// CALL", &lines.join("\n        "), 1);
    Ok((
        if is_visible { driver } else { driver + "\n" + include_str!("templates/Hidden.cs") },
        inputs,
    ))
}

fn input(name: &str) -> Option<Input> {
    let integers =
        [("sbyte", "byte", 8), ("short", "ushort", 16), ("int", "uint", 32), ("long", "ulong", 64)];
    Some(
        match (
            name,
            integers.iter().find(|(signed, unsigned, _)| [signed, unsigned].contains(&&name)),
        ) {
            (_, Some(&(signed, _, bits))) => Input::integer(bits, name == signed),
            ("bool", _) => Input::Flag,
            ("float" | "double" | "decimal", _) => Input::Fraction,
            ("string", _) => Input::Text,
            ("byte[]", _) => Input::Base64,
            _ => input(name.strip_suffix("[]").or(inside(name, LISTS, ['<', '>']))?)?.list(),
        },
    )
}
