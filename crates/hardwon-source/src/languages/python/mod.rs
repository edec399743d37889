//! Python.

mod names;
mod outline;
mod purity;
mod reaches;

use hardwon_core::{Blobs, Result, Snapshot};
use tree_sitter::Node;

use super::{Declaration, Function, Language, Outline, Reach};
use crate::Tripwire;
use crate::syntax::{Syntax, named_children};

pub(super) struct Python;

impl Language for Python {
    fn name(&self) -> &'static str {
        "Python"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["py"]
    }

    fn grammar(&self) -> tree_sitter::Language {
        tree_sitter_python::LANGUAGE.into()
    }

    fn is_literal(&self, kind: &str) -> bool {
        kind == "string"
    }

    fn is_block(&self, kind: &str) -> bool {
        kind == "block"
    }

    fn is_indented(&self) -> bool {
        true
    }

    fn outline(&self, syntax: &Syntax) -> Outline {
        outline::outline(syntax)
    }

    fn function_around(&self, body: &str) -> String {
        format!("def f():\n    {body}")
    }

    fn frozen_paths(&self, project: &Snapshot, _: &Blobs) -> Result<Vec<(String, &'static str)>> {
        let why = |path: &hardwon_core::RelPath| {
            let name = path.file_name();
            let in_tests = path.folder().split('/').any(|part| matches!(part, "test" | "tests"));
            match name {
                "setup.py" | "noxfile.py" => Some("it is a build script"),
                "conftest.py" | "test.py" | "tests.py" => Some("it is a test"),
                _ if in_tests || name.starts_with("test_") || name.ends_with("_test.py") => {
                    Some("it is a test")
                }
                _ => None,
            }
        };
        Ok(project.iter().filter_map(|(path, _)| Some((path.to_string(), why(path)?))).collect())
    }

    fn reaches(&self, syntax: &Syntax, body: Node) -> Vec<Reach> {
        reaches::reaches(syntax, body)
    }

    fn forbidden(&self) -> &'static str {
        "`global`, changes to modules, classes or builtins, reflection, `exec`, `ctypes`, or use of the \
         environment, files, processes or the network"
    }

    fn impurity(&self, syntax: &Syntax) -> Option<(usize, String)> {
        purity::impurity(syntax)
    }

    fn pure_library(&self) -> Option<String> {
        Some(format!("{}, without `numpy.random`", purity::MODULES.join(", ")))
    }

    fn declarations(&self, syntax: &Syntax) -> Vec<Declaration> {
        outline::declarations(syntax)
    }

    fn usual_import(&self, name: &str) -> Option<String> {
        Some(match name {
            "math" | "heapq" | "bisect" | "itertools" | "functools" | "collections" | "re" => {
                format!("import {name}")
            }
            "Counter" | "defaultdict" | "deque" => format!("from collections import {name}"),
            _ => return None,
        })
    }

    fn entry(&self, syntax: &Syntax, body: Node) -> usize {
        // A docstring has to stay first, or doctests would be lost.
        let first = named_children(body).into_iter().next();
        let docstring = first.filter(|&first| {
            syntax.text_of(first).trim_start_matches(['r', 'R', 'u']).starts_with(['"', '\''])
        });
        docstring.map_or(body.start_byte(), |docstring| docstring.end_byte())
    }

    fn trip(&self, syntax: &Syntax, function: &Function, tripwire: &Tripwire, id: usize) -> String {
        let (mark, switch) = (tripwire.mark(id), tripwire.switch());
        let statement = format!(
            "{id} in __import__('sys').__dict__.setdefault('hardwon_seen', set()) or (__import__('sys').hardwon_seen.add({id}), \
             __import__('io').open({mark:?}, 'w').close(), __import__('os').path.exists({switch:?}) and __import__('os').abort())"
        );
        let (start, before) = (function.body.start, &syntax.text[..function.body.start]);
        let indent = &before[before.rfind('\n').map_or(0, |newline| newline + 1)..];
        match (
            self.entry(syntax, syntax.covering(&function.body)) == start,
            indent.trim().is_empty(),
        ) {
            (false, _) => format!("; {statement}"),
            (true, true) => format!("{statement}\n{indent}"),
            (true, false) => format!("{statement}; "),
        }
    }
}
