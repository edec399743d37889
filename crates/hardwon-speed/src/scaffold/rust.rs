//! A first task for a Cargo project.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::inputs::{Input, inside, unsupported};
use super::{Files, Folder, Function, Starter, Table, Written, joined};

const EXAMPLE: &str = "hardwon_driver";

static LIFETIME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"'\w+|\s").expect("valid"));
/// A type parameter stands for an integer.
static GENERIC: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\b[A-Z]\b").expect("valid"));

pub(super) const RUST: Starter =
    Starter { languages: &["Rust"], manifests: &["Cargo.toml"], task, wire, driver };

struct Package {
    folder: String,
    name: String,
    /// Its library's name and root file.
    library: Option<(String, String)>,
}

impl Package {
    fn at(folder: &Folder, home: &str) -> Option<Self> {
        let manifest: toml::Table = folder.text(joined(home, "Cargo.toml")).parse().ok()?;
        let key = |table: &str, key: &str| manifest.get(table)?.get(key)?.as_str();
        let name = key("package", "name")?.to_owned();
        let root = joined(home, key("lib", "path").unwrap_or("src/lib.rs"));
        let library = folder
            .root
            .join(&root)
            .exists()
            .then(|| (key("lib", "name").unwrap_or(&name).replace('-', "_"), root));
        Some(Self { folder: home.to_owned(), name, library })
    }

    fn of(folder: &Folder, function: &Function) -> Result<Self, String> {
        folder
            .nearest(&function.path, "Cargo.toml")
            .and_then(|manifest| Self::at(folder, manifest.folder()))
            .ok_or_else(|| "it is in no Cargo package".into())
    }
}

fn task(folder: &Folder, table: &mut Table) {
    table.build = Some("cargo build --release --offline".into());
    table.test = Some("cargo test --offline".into());
    table.run = format!(
        "target/release/{}",
        Package::at(folder, "").map_or("PROGRAM".into(), |package| package.name)
    );
}

fn wire(folder: &Folder, function: &Function, table: &mut Table) -> Written<Files> {
    let package = Package::of(folder, function)?;
    let chosen =
        if package.folder.is_empty() { String::new() } else { format!(" -p {}", package.name) };
    table.edit = folder.patterns(RUST.languages, &package.folder);
    table.build = Some(format!("cargo build --release --offline{chosen} --example {EXAMPLE}"));
    table.test = Some(format!("cargo test --offline{chosen}"));
    table.run = format!("target/release/examples/{EXAMPLE}");
    Ok((joined(&package.folder, &format!("examples/{EXAMPLE}.rs")), Files::new()))
}

fn driver(folder: &Folder, function: &Function) -> Written<Vec<Input>> {
    let (mut inputs, mut reads, mut passed, mut changed) =
        (Vec::new(), String::new(), Vec::new(), String::new());
    for (index, parameter) in function.signature.parameters.iter().enumerate() {
        let written = parameter.split_once(':').ok_or_else(|| unsupported(parameter))?.1;
        let plain = GENERIC.replace_all(&LIFETIME.replace_all(written, ""), "i64").into_owned();
        let borrow = ["&mut", "&", ""]
            .into_iter()
            .find(|borrow| plain.starts_with(borrow))
            .unwrap_or_default();
        let owned =
            match (&plain[borrow.len()..], inside(&plain[borrow.len()..], &[""], ['[', ']'])) {
                ("str", _) => "String".into(),
                (_, Some(item)) => format!("Vec<{item}>"),
                (other, None) => other.to_owned(),
            };
        inputs.push(input(&owned).ok_or_else(|| unsupported(parameter))?);
        reads += &format!("let mut a{index}: {owned} = Argument::read(input);\n    ");
        passed.push(format!("{}a{index}", borrow.replace("mut", "mut ")));
        changed.extend((borrow == "&mut").then(|| format!(" + &format!(\" {{:?}}\", a{index})")));
    }
    let (import, callee) = reach(folder, function)?;
    let returns = function.signature.after.trim_start_matches("->").trim();
    let settled = match returns {
        _ if returns
            .split('<')
            .next()
            .is_some_and(|name| name.ends_with("HashMap") || name.ends_with("HashSet")) =>
        {
            ".iter().map(|item| format!(\"{:?}\", item)).collect::<std::collections::BTreeSet<_>>()"
        }
        _ if returns.starts_with("impl Iterator") => ".collect::<Vec<_>>()",
        _ => "",
    };
    let call = format!(
        "{reads}Box::new(move || format!(\"{{:?}}\", {callee}({}){settled}){changed})",
        passed.join(", ")
    );
    Ok((
        include_str!("templates/driver.rs").replacen("THE_CALL", &call, 1).replacen(
            "use std::io",
            &format!("{import}\n\nuse std::io"),
            1,
        ),
        inputs,
    ))
}

/// The item that brings the function into the driver, and its path there.
fn reach(folder: &Folder, function: &Function) -> Result<(String, String), String> {
    let (package, own) = (Package::of(folder, function)?, function.signature.path.join("::"));
    let file = function.path.as_str()[package.folder.len()..].trim_start_matches('/');
    let as_module = match function.is("pub") || function.is("pub(crate)") {
        true => Ok((
            format!("#[path = {:?}]\nmod subject;", format!("../{file}")),
            format!("subject::{own}"),
        )),
        false => Err("it is not `pub`".to_owned()),
    };
    let Some((name, root)) =
        package.library.filter(|_| function.is("pub") && !file.ends_with("main.rs"))
    else {
        return as_module;
    };
    let (mut parent, mut path) = (folder.text(&root), name.clone());
    let modules = file
        .trim_start_matches("src/")
        .trim_end_matches(".rs")
        .trim_end_matches("/mod")
        .split('/')
        .filter(|_| function.path.as_str() != root);
    let mut below = joined(&package.folder, "src");
    for module in modules {
        // A private module's functions are offered by a `pub use` above it, if at all.
        if parent.contains(&format!("pub mod {module};")) {
            path += &format!("::{module}");
        } else if !parent.split("pub use ").skip(1).any(|rest| {
            rest.split(';').next().is_some_and(|used| {
                used.contains('*') || used.contains(&function.signature.path[0])
            })
        }) {
            return as_module;
        }
        below = joined(&below, module);
        parent = folder.text(format!("{below}.rs")) + &folder.text(joined(&below, "mod.rs"));
    }
    Ok((format!("extern crate {name};"), format!("{path}::{own}")))
}

fn input(name: &str) -> Option<Input> {
    Some(match name {
        "bool" => Input::Flag,
        "f32" | "f64" => Input::Fraction,
        "String" | "&str" => Input::Text,
        "usize" | "isize" => Input::integer(64, name == "isize"),
        _ if name.starts_with(['u', 'i']) => {
            Input::integer(name[1..].parse().ok().filter(|&bits| bits >= 8)?, name.starts_with('i'))
        }
        _ => input(inside(name, &["Vec"], ['<', '>'])?)?.list(),
    })
}
