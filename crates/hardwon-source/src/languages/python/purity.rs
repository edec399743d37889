//! Finds what keeps a Python file from being a pure function of its arguments.

use tree_sitter::Node;

use super::names::{bound, imports, is_reflective, is_variable, root_of};
use crate::syntax::{Syntax, walk};

pub(super) const MODULES: &[&str] = &[
    "numpy",
    "math",
    "heapq",
    "bisect",
    "itertools",
    "functools",
    "operator",
    "collections",
    "array",
    "copy",
    "dataclasses",
    "enum",
    "fractions",
    "numbers",
    "typing",
    "__future__",
];
/// Members of those modules that reach files, clocks, randomness or other modules.
const IMPURE_MEMBERS: &[&str] = &[
    "random",
    "load",
    "loadtxt",
    "genfromtxt",
    "fromfile",
    "fromregex",
    "save",
    "savez",
    "savez_compressed",
    "savetxt",
    "memmap",
    "DataSource",
    "ctypeslib",
    "f2py",
    "distutils",
    "testing",
    "test",
    "matlib",
    "npyio",
    "format",
    "core",
    "datetime64",
    "attrgetter",
    "methodcaller",
    "get_type_hints",
    "sys",
    "bltns",
    "builtins",
    "inspect",
    "os",
];
const IMPURE_BUILTINS: &[&str] = &[
    "open",
    "input",
    "eval",
    "exec",
    "compile",
    "globals",
    "locals",
    "vars",
    "getattr",
    "setattr",
    "delattr",
    "breakpoint",
    "help",
    "id",
    "__import__",
    "__builtins__",
    "__loader__",
    "__spec__",
];

pub(super) fn impurity(syntax: &Syntax) -> Option<(usize, String)> {
    let is_impure = |member: &str| IMPURE_MEMBERS.contains(&member) || member.starts_with('_');
    let imports = imports(syntax, syntax.root());
    let is_refused = |path: &str| {
        let mut parts = path.split('.');
        !MODULES.contains(&parts.next().unwrap_or_default())
            || parts.any(|part| is_impure(part) || part == "*" && !path.starts_with("math."))
    };
    if let Some(import) = imports.iter().find(|import| is_refused(&import.path)) {
        return Some((import.offset, format!("imports `{}`", import.path)));
    }

    let bound = bound(syntax, syntax.root());
    let import_of = |node: Node| {
        imports
            .iter()
            .find(|import| import.name == syntax.text_of(node) && !bound.contains(import.name))
    };
    let fault = |node: Node, parent: Node| match syntax.field(node, "attribute") {
        Some(member) => {
            let is_refused = is_reflective(member)
                || matches!(member, "tofile" | "dump")
                || import_of(root_of(node)).is_some() && is_impure(member);
            is_refused.then(|| format!("uses `{}`", syntax.text_of(node)))
        }
        None if !is_variable(node, parent) => None,
        // Under another name, its members could not be followed.
        None if import_of(node).is_some_and(|import| import.is_module)
            && parent.kind() != "attribute" =>
        {
            Some(format!("uses the module `{}` as a value", syntax.text_of(node)))
        }
        None => Some(syntax.text_of(node))
            .filter(|name| IMPURE_BUILTINS.contains(name) && !bound.contains(name))
            .map(|name| format!("uses `{name}`")),
    };
    let mut found = None;
    walk(syntax.root(), |node, parent| {
        found = found.take().or_else(|| Some((node.start_byte(), fault(node, parent?)?)));
        found.is_none()
    });
    found
}
