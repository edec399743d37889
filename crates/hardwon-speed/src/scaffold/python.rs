//! A first task for a Python project.

use std::path::Path;

use hardwon_source::is_test;

use hardwon_jobs::Command;

use super::inputs::{Input, inside, split_list, unsupported};
use super::{Files, Folder, Function, Starter, Table, Written};

const DRIVER: &str = ".hardwon/driver.py";
const LISTS: &[&str] = &["list", "List", "Sequence", "MutableSequence", "Iterable", "Collection"];

pub(super) const PYTHON: Starter = Starter {
    languages: &["Python"],
    manifests: &["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt"],
    task,
    wire,
    driver,
};

fn task(folder: &Folder, table: &mut Table) {
    let tests: Vec<_> = folder
        .files
        .iter()
        .filter(|file| {
            is_test(file) && file.file_name().contains("test") && file.as_str().ends_with(".py")
        })
        .collect();
    let any_has = |text| tests.iter().any(|test| folder.text(test).contains(text));
    table.test = tests.first().map(|first| {
        match any_has("unittest") && !any_has("pytest") && !any_has("\ndef test") {
            true if first.folder().is_empty()
                || folder.root.join(first.folder()).join("__init__.py").exists() =>
            {
                "python3 -m unittest".into()
            }
            true => format!("python3 -m unittest discover -s {}", Command::quoted(first.folder())),
            false => "python3 -m pytest -q -x".into(),
        }
    });
    table.run = "python3 main.py".into();
}

fn wire(_: &Folder, _: &Function, table: &mut Table) -> Written<Files> {
    (table.run, table.is_resident) = (format!("python3 {DRIVER}"), true);
    Ok((DRIVER.into(), Files::new()))
}

fn driver(folder: &Folder, function: &Function) -> Written<Vec<Input>> {
    let mut parameters: Vec<&str> = function
        .signature
        .parameters
        .iter()
        .map(String::as_str)
        .filter(|parameter| *parameter != "/")
        .collect();
    let (mut callee, is_method) =
        (function.signature.path.join("."), parameters.first() == Some(&"self"));
    if is_method {
        callee = format!(
            "{}().{}",
            function.signature.path[..function.signature.path.len() - 1].join("."),
            function.name()
        );
    }
    parameters.drain(..usize::from(is_method || parameters.first() == Some(&"cls")));
    // What has a default is left at it.
    let needed: Vec<&str> = parameters
        .iter()
        .copied()
        .take_while(|parameter| !parameter.contains('=') && !parameter.starts_with('*'))
        .collect();
    let types: Vec<String> = match &function.types {
        Some(types) => split_list(types).into_iter().map(str::to_owned).collect(),
        None => {
            let typed = |(index, parameter): (usize, &&str)| {
                let annotated = parameter
                    .split_once(':')
                    .map(|(_, annotation)| annotation.replace([' ', '"', '\''], ""))
                    .filter(|annotation| input(annotation).is_some());
                annotated.or_else(|| seen_in_calls(folder, function.name(), index)).ok_or_else(
                    || {
                        format!(
                            "{}; if it is, say so as in --types 'list[int], str'",
                            unsupported(parameter)
                        )
                    },
                )
            };
            needed.iter().enumerate().map(typed).collect::<Result<_, _>>()?
        }
    };
    let inputs = types
        .iter()
        .map(|name| input(name).ok_or_else(|| unsupported(name)))
        .collect::<Result<_, _>>()?;
    let passed = |(index, name): (usize, &String)| match name.as_str() {
        "bytes" | "bytearray" => format!("{name}(arguments[{index}])"),
        _ if name.ends_with("[bytes]") => format!("[bytes(item) for item in arguments[{index}]]"),
        _ => format!("arguments[{index}]"),
    };
    let call = format!(
        "return {callee}({})",
        types.iter().enumerate().map(passed).collect::<Vec<_>>().join(", ")
    );
    let import = format!(
        "from typing import Any\n\n{}from {} import {}\n",
        search_path(folder, function),
        module(folder, function),
        function.signature.path[0]
    );
    Ok((
        include_str!("templates/driver.py").replacen("return arguments", &call, 1).replacen(
            "from typing import Any\n",
            &import,
            1,
        ),
        inputs,
    ))
}

/// The folder from which the function's module is imported.
fn import_root<'f>(folder: &Folder, function: &'f Function) -> &'f Path {
    Path::new(function.path.folder())
        .ancestors()
        .find(|above| !folder.root.join(above).join("__init__.py").exists())
        .unwrap_or(Path::new(""))
}

fn module(folder: &Folder, function: &Function) -> String {
    let below = Path::new(function.path.as_str())
        .strip_prefix(import_root(folder, function))
        .expect("it is above the file");
    below.to_string_lossy().trim_end_matches(".py").trim_end_matches("/__init__").replace('/', ".")
}

/// A job's search path has the project's root, `src` and the folders that hold packages.
fn search_path(folder: &Folder, function: &Function) -> String {
    let root = import_root(folder, function);
    let is_searched =
        root != Path::new(function.path.folder()) || matches!(function.path.folder(), "" | "src");
    if is_searched {
        String::new()
    } else {
        format!("sys.path.insert(0, {:?})\n", root.to_string_lossy())
    }
}

fn input(annotation: &str) -> Option<Input> {
    Some(match annotation {
        "bool" => Input::Flag,
        "int" => Input::integer(64, true),
        "float" => Input::Fraction,
        "str" => Input::Text,
        "bytes" | "bytearray" => Input::integer(8, false).list(),
        _ => input(inside(annotation, LISTS, ['[', ']'])?)?.list(),
    })
}

/// The type of a literal that the project passes in that place, as its tests often do.
fn seen_in_calls(folder: &Folder, name: &str, index: usize) -> Option<String> {
    let mut texts = folder
        .files
        .iter()
        .filter(|file| file.as_str().ends_with(".py"))
        .map(|file| folder.text(file));
    texts.find_map(|text| {
        text.split(&format!("{name}(")).skip(1).find_map(|call| {
            type_of(split_list(&call[..call.floor_char_boundary(2000)]).get(index)?)
        })
    })
}

fn type_of(literal: &str) -> Option<String> {
    Some(match literal {
        "True" | "False" => "bool".into(),
        _ if literal.parse::<i64>().is_ok() => "int".into(),
        _ if literal.contains('.') && literal.parse::<f64>().is_ok() => "float".into(),
        _ if literal.starts_with(['"', '\'']) => "str".into(),
        _ if literal.starts_with("b\"") || literal.starts_with("b'") => "bytes".into(),
        _ => format!("list[{}]", type_of(split_list(literal.strip_prefix('[')?).first()?)?),
    })
}
