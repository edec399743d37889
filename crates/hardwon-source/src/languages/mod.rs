//! What differs between languages. Adding one means an implementation and a line in [`LANGUAGES`].

mod python;
mod rust;

use std::ops::Range;

use hardwon_core::{Blobs, RelPath, Result, Snapshot};
use tree_sitter::Node;

use crate::Tripwire;
use crate::syntax::Syntax;

const LANGUAGES: &[&dyn Language] = &[&rust::Rust, &python::Python];

const UNDER_TEST: &str = "a way to detect that it is under test";

pub(crate) fn language_of(path: &RelPath) -> Option<&'static dyn Language> {
    let (_, extension) = path.file_name().rsplit_once('.')?;
    LANGUAGES.iter().copied().find(|language| language.extensions().contains(&extension))
}

pub(crate) trait Language: Sync {
    fn name(&self) -> &'static str;

    fn extensions(&self) -> &'static [&'static str];

    fn grammar(&self) -> tree_sitter::Language;

    /// Whether a node of this kind is one token, whatever the grammar finds inside it.
    fn is_literal(&self, kind: &str) -> bool;

    /// Whether a node of this kind holds a list of statements.
    fn is_block(&self, kind: &str) -> bool;

    /// Whether blocks are marked by indentation, and statements end with their line.
    fn is_indented(&self) -> bool {
        false
    }

    fn outline(&self, syntax: &Syntax) -> Outline;

    /// A whole text whose one function has this loose body.
    fn function_around(&self, body: &str) -> String;

    /// Paths, and folders ending in `/`, that are frozen whatever the task says, each with why.
    fn frozen_paths(
        &self,
        project: &Snapshot,
        blobs: &Blobs,
    ) -> Result<Vec<(String, &'static str)>>;

    /// What in `body` reaches beyond it.
    fn reaches(&self, syntax: &Syntax, body: Node) -> Vec<Reach>;

    /// [`Language::reaches`] in words, for a proposer.
    fn forbidden(&self) -> &'static str;

    /// The modules that a pure file may use, if the language has rules for such files.
    fn pure_library(&self) -> Option<String> {
        None
    }

    /// Where and how a file is not a pure function of its arguments.
    fn impurity(&self, _syntax: &Syntax) -> Option<(usize, String)> {
        None
    }

    /// The declarations at the top of a text.
    fn declarations(&self, syntax: &Syntax) -> Vec<Declaration>;

    /// The import that a reply surely meant, if it uses `name` without one.
    fn usual_import(&self, name: &str) -> Option<String>;

    /// Where in `body` a first statement can go.
    fn entry(&self, syntax: &Syntax, body: Node) -> usize;

    /// A statement that sets `tripwire` off.
    fn trip(&self, syntax: &Syntax, function: &Function, tripwire: &Tripwire, id: usize) -> String;
}

#[derive(Default)]
pub(crate) struct Outline {
    /// The editable functions, outermost only, in order.
    pub functions: Vec<Function>,
    pub hidden: Vec<Range<usize>>,
    pub test_modules: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Function {
    /// With the types and modules around it, joined by `::`.
    pub name: String,
    pub whole: Range<usize>,
    /// What a reply has to repeat exactly. Visibility is left out, since replies often drop it.
    pub signature: Range<usize>,
    pub body: Range<usize>,
    /// It can run in the compiler, so it can't leave a mark on disk.
    pub is_constant: bool,
}

/// Something in a body that has an effect outside it.
#[derive(Debug, PartialEq)]
pub(crate) struct Reach {
    pub what: &'static str,
    /// Its tokens. One that the parent has in the same form may stay.
    pub form: String,
    /// The sandbox deals with it while the candidate runs, but the user's machine would not.
    pub at_run_time: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Declaration {
    /// What it defines, imports or extends.
    pub names: Vec<String>,
    pub range: Range<usize>,
    pub is_import: bool,
}
