//! What differs between languages. Adding one means an implementation and a line in [`LANGUAGES`].

mod c;
mod csharp;
mod python;
mod rust;

use std::ops::Range;

use hardwon_core::{Blobs, RelPath, Result, Snapshot};

use crate::Tripwire;
use crate::outline::{Function, Kind, Outline};
use crate::syntax::Syntax;

const LANGUAGES: &[&dyn Language] =
    &[&rust::Rust, &python::Python, &c::C, &c::CPP, &csharp::CSharp];

const UNDER_TEST: &str = "a way to detect that it is under test";
const DIRECTIVE: &str = "a directive";
const EXIT: &str = "an exit from the program";
const REFLECTION: &str = "reflection";

pub(crate) fn language_of(path: &RelPath) -> Option<&'static dyn Language> {
    let (_, extension) = path.file_name().rsplit_once('.')?;
    LANGUAGES.iter().copied().find(|language| language.extensions().contains(&extension))
}

/// The name of the language that a file is in, if hardwon can edit that.
pub fn language_name(path: &RelPath) -> Option<&'static str> {
    language_of(path).map(Language::name)
}

pub(crate) trait Language: Sync {
    fn name(&self) -> &'static str;

    fn extensions(&self) -> &'static [&'static str];

    fn grammar(&self) -> tree_sitter::Language;

    /// A text of the same length to parse instead, where the grammar can't read `text` itself.
    fn simplified(&self, _text: &str) -> Option<String> {
        None
    }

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

    /// Where all functions are members: a whole text around some that have no type around them.
    fn type_around(&self, _members: &str) -> Option<String> {
        None
    }

    /// Paths, and folders ending in `/`, that this language's build files freeze, each with why.
    fn frozen_paths(
        &self,
        _project: &Snapshot,
        _blobs: &Blobs,
    ) -> Result<Vec<(String, &'static str)>> {
        Ok(Vec::new())
    }

    /// What in a body, or in a private declaration, reaches beyond it.
    fn reaches(&self, syntax: &Syntax, range: Range<usize>) -> Vec<Reach>;

    /// [`Language::reaches`] in words, for a proposer.
    fn forbidden(&self) -> &'static str;

    /// What counts as private, in words.
    fn private_means(&self) -> &'static str;

    /// The modules that a pure file may use, if the language has rules for such files.
    fn pure_library(&self) -> Option<String> {
        None
    }

    /// Where and how a file is not a pure function of its arguments.
    fn impurity(&self, _syntax: &Syntax) -> Option<(usize, String)> {
        None
    }

    /// The import that a reply surely meant, if it uses `name` without one.
    fn usual_import(&self, _name: &str) -> Option<String> {
        None
    }

    /// A declaration as it is written inside a body, if it can be.
    fn inside_body(&self, _kind: Kind, text: &str) -> Option<String> {
        Some(text.to_owned())
    }

    /// The function's body, changed so that entering it sets `tripwire` off.
    fn planted(
        &self,
        syntax: &Syntax,
        function: &Function,
        tripwire: &Tripwire,
        id: usize,
    ) -> String;

    /// What goes before and after a file in which the bodies `ids` are planted.
    fn around_planted(&self, _tripwire: &Tripwire, _ids: Range<usize>) -> [String; 2] {
        Default::default()
    }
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

/// Names, what they are, and whether the sandbox deals with that at run time.
type Uses = &'static [(&'static [&'static str], &'static str, bool)];

/// The words up to the end of the first bracketed group, or of the statement.
fn construct<'w>(ahead: &'w [&'w str]) -> &'w [&'w str] {
    // The parameters of an unsafe function or impl come before the part that matters.
    let needs_braces = matches!(ahead[0], "unsafe" | "extern" | "impl" | "fixed");
    let mut depth = 0;
    let end = ahead.iter().position(|&word| {
        depth += i32::from(matches!(word, "(" | "[" | "[[" | "{"))
            - i32::from(matches!(word, ")" | "]" | "]]" | "}"));
        depth < 0
            || depth == 0
                && (matches!(word, "}" | ";") || matches!(word, ")" | "]" | "]]") && !needs_braces)
    });
    &ahead[..end.map_or(ahead.len(), |end| end + 1)]
}

/// The directives in `range`, and the names in it that `uses` lists, alone or as `owner.name`.
fn directives_and_uses(syntax: &Syntax, range: Range<usize>, uses: Uses) -> Vec<Reach> {
    let tokens = syntax.tokens_in(&range);
    let words: Vec<&str> = tokens.iter().map(|token| token.text.trim_start_matches('@')).collect();
    let mut reaches = Vec::new();
    for (index, token) in tokens.iter().enumerate().filter(|(_, token)| !token.is_literal) {
        let (word, ahead) = (words[index], &words[index..]);
        let is_named = |name: &&str| match name.split_once('.') {
            Some((owner, "")) => ahead.starts_with(&[owner, "."]),
            Some((owner, member)) => ahead.starts_with(&[owner, ".", member]),
            None => word == *name,
        };
        // An escape or a spliced line could spell any name.
        if word.starts_with('#') || word.contains('\\') || ahead.starts_with(&["%", ":"]) {
            let line = syntax.text[token.start..].trim_start().lines().next().unwrap_or_default();
            reaches.push(Reach {
                what: DIRECTIVE,
                form: line.trim().to_owned(),
                at_run_time: false,
            });
        } else if let Some(&(_, what, at_run_time)) =
            uses.iter().find(|(names, ..)| names.iter().any(is_named))
        {
            reaches.push(Reach {
                what,
                form: if at_run_time { word.into() } else { construct(ahead).join(" ") },
                at_run_time,
            });
        }
    }
    reaches
}
