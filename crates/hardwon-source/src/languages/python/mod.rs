//! Python.

mod names;
mod outline;
mod purity;
mod reaches;

use std::ops::Range;

use super::{Language, Reach};
use crate::Tripwire;
use crate::outline::{Function, Outline};
use crate::syntax::Syntax;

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

    fn reaches(&self, syntax: &Syntax, range: Range<usize>) -> Vec<Reach> {
        reaches::reaches(syntax, range)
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

    fn private_means(&self) -> &'static str {
        "functions, constants and classes whose names begin with one underscore"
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

    fn planted(
        &self,
        syntax: &Syntax,
        function: &Function,
        tripwire: &Tripwire,
        id: usize,
    ) -> String {
        let (mark, switch) = (tripwire.mark(id), tripwire.switch());
        let statement = format!(
            "{id} in __import__('sys').__dict__.setdefault('hardwon_seen', set()) or (__import__('sys').hardwon_seen.add({id}), \
             __import__('io').open({mark:?}, 'w').close(), __import__('os').path.exists({switch:?}) and __import__('os').abort())"
        );
        let margin = syntax.text[..function.body.start].rsplit('\n').next().unwrap_or_default();
        let separator = if margin.trim().is_empty() { format!("\n{margin}") } else { "; ".into() };
        statement + &separator + &syntax.text[function.body.clone()]
    }
}
