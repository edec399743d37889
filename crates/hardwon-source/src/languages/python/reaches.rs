//! What a Python body can do beyond itself.

use std::collections::HashSet;
use std::ops::Range;

use tree_sitter::Node;

use super::names::{Import, bound, imports, is_reflective, is_variable, root_of, unpacked};
use crate::languages::{EXIT, REFLECTION, Reach, UNDER_TEST, Uses};
use crate::syntax::{Syntax, named_children, walk};

const PATCH: &str = "a change to a module, class or builtin";

/// By the start of a dotted path.
const USES: Uses = &[
    (
        &[
            "builtins",
            "__builtins__",
            "setattr",
            "delattr",
            "sys.modules",
            "sys.path",
            "sys.meta_path",
            "sys.settrace",
            "sys.setprofile",
            "sys.setrecursionlimit",
            "sys.setswitchinterval",
            "gc",
            "atexit",
            "signal",
            "unittest.mock",
            "mock",
        ],
        PATCH,
        false,
    ),
    (
        &[
            "exec",
            "eval",
            "compile",
            "globals",
            "vars",
            "__import__",
            "importlib",
            "inspect",
            "marshal",
            "operator.attrgetter",
            "operator.methodcaller",
        ],
        REFLECTION,
        false,
    ),
    (&["ctypes", "cffi", "mmap"], "unsafe code", false),
    (
        &[
            "os.environ",
            "os.getenv",
            "os.getcwd",
            "os.getppid",
            "sys.argv",
            "sys.orig_argv",
            "sys.flags",
            "sys.gettrace",
            "__main__",
            "__debug__",
            "pytest",
            "unittest",
            "doctest",
            "traceback",
        ],
        UNDER_TEST,
        false,
    ),
    (&["os._exit", "sys.exit", "exit", "quit"], EXIT, false),
    (
        &[
            "open", "io.open", "os.open", "pathlib", "tempfile", "shutil", "shelve", "dbm",
            "sqlite3",
        ],
        "file access",
        true,
    ),
    (
        &["subprocess", "multiprocessing", "os.system", "os.fork", "os.popen"],
        "starting a process",
        true,
    ),
    (&["socket", "http", "urllib.request"], "network access", true),
];

struct Scope<'s, 'a> {
    syntax: &'s Syntax<'a>,
    imports: Vec<Import<'a>>,
    locals: HashSet<&'a str>,
}

pub(super) fn reaches(syntax: &Syntax, range: Range<usize>) -> Vec<Reach> {
    let body = syntax.covering(&range);
    let function = std::iter::successors(Some(body), Node::parent)
        .find(|node| node.kind() == "function_definition");
    let mut locals = bound(syntax, body);
    // A name that a body imports stands for that import, whatever else is assigned to it.
    locals.retain(|&name| imports(syntax, body).iter().all(|import| import.name != name));
    locals.extend(
        function
            .and_then(|function| function.child_by_field_name("parameters"))
            .into_iter()
            .flat_map(|parameters| bound(syntax, parameters)),
    );
    let scope = Scope { syntax, imports: imports(syntax, syntax.root()), locals };
    let mut reaches = Vec::new();
    walk(body, |node, parent| {
        if !range.contains(&node.start_byte()) {
            return node.start_byte() < range.end && range.start < node.end_byte();
        }
        let mut add = |what, node, at_run_time| {
            reaches.push(Reach { what, form: syntax.normal_form(node), at_run_time })
        };
        let targets = match node.kind() {
            "assignment" | "augmented_assignment" | "for_statement" | "for_in_clause" => {
                Vec::from_iter(node.child_by_field_name("left"))
            }
            "delete_statement" | "as_pattern_target" => named_children(node),
            _ => Vec::new(),
        };
        for target in
            targets.into_iter().flat_map(unpacked).filter(|&target| scope.is_foreign(target, body))
        {
            add(PATCH, target, false);
        }
        if node.kind() == "wildcard_import" {
            add(REFLECTION, node, false);
        } else if node.kind() == "global_statement" {
            add("a `global` statement", node, false);
        } else if syntax.field(node, "attribute").is_some_and(is_reflective) {
            add(REFLECTION, node, false);
        } else if let Some((what, at_run_time)) =
            parent.and_then(|parent| scope.use_of(node, parent))
        {
            add(what, node, at_run_time);
        }
        true
    });
    reaches
}

impl Scope<'_, '_> {
    fn import_of(&self, node: Node) -> Option<&Import<'_>> {
        let name = self.syntax.text_of(node);
        self.imports.iter().rfind(|import| import.name == name && !self.locals.contains(name))
    }

    fn use_of(&self, node: Node, parent: Node) -> Option<(&'static str, bool)> {
        let (root, text) = (root_of(node), self.syntax.text_of(node));
        let is_reference =
            is_variable(node, parent) || node.kind() == "attribute" && root.kind() == "identifier";
        if !is_reference || self.locals.contains(self.syntax.text_of(root)) {
            return None;
        }
        let path = match self.import_of(root) {
            // Under another name, what is done to it could not be followed.
            Some(import) if import.is_module && root == node && parent.kind() != "attribute" => {
                return Some((REFLECTION, false));
            }
            // `import os.path` binds `os`.
            Some(import)
                if import.is_module && import.path.split('.').next() == Some(import.name) =>
            {
                text.to_owned()
            }
            Some(import) => import.path.clone() + &text[import.name.len()..],
            None => text.to_owned(),
        };
        if path.ends_with(".__dict__") {
            return Some((REFLECTION, false));
        }
        let starts = |name: &&str| {
            path == *name
                || root == node && path.strip_prefix(name).is_some_and(|rest| rest.starts_with('.'))
        };
        USES.iter()
            .find(|(names, ..)| names.iter().any(starts))
            .map(|&(_, what, at_run_time)| (what, at_run_time))
    }

    /// Whether assigning to `target` changes an import, or an attribute of something from outside.
    fn is_foreign(&self, target: Node, body: Node) -> bool {
        let root = root_of(target);
        let (name, text) = (self.syntax.text_of(root), self.syntax.text_of(target));
        match target.kind() {
            "attribute" if text.contains(".__class__") => true,
            "attribute" if root.kind() != "identifier" => name.starts_with("type("),
            "attribute" => !self.locals.contains(name) || self.is_alias(name, body),
            "subscript" => self.import_of(root).is_some(),
            _ => false,
        }
    }

    /// Whether a local is just another name for something from outside.
    fn is_alias(&self, name: &str, body: Node) -> bool {
        let mut is_alias = false;
        walk(body, |node, _| {
            let value = node.child_by_field_name("right").filter(|_| {
                node.kind() == "assignment" && self.syntax.field(node, "left") == Some(name)
            });
            is_alias |= value.map(root_of).is_some_and(|root| {
                root.kind() == "identifier" && !self.locals.contains(self.syntax.text_of(root))
            });
            !is_alias
        });
        is_alias
    }
}
