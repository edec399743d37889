//! The function bodies of one file, and the hashes of what may and may not change in it.

use std::collections::HashMap;
use std::ops::Range;

use hardwon_core::Digest;
use tree_sitter::Node;

use crate::languages::{Function, Outline};
use crate::syntax::{Syntax, joined, walk};

/// An editable function body.
#[derive(Clone, Debug)]
pub struct Body {
    /// Its name in the catalog, such as `Parser::next`. Namesakes get `@2`, `@3` and so on.
    pub name: String,
    pub(crate) function: Function,
    pub(crate) signature: String,
    pub(crate) fingerprint: Digest,
}

impl Body {
    /// Whether `name` means this function, with or without the types and modules around it.
    pub fn is_called(&self, name: &str) -> bool {
        let name = name.replace('.', "::");
        let own = self.name.split('@').next().unwrap_or_default();
        let ends_with = |long: &str, short: &str| {
            long.strip_suffix(short).is_some_and(|rest| rest.is_empty() || rest.ends_with("::"))
        };
        self.name == name || ends_with(own, &name) || ends_with(&name, own)
    }

    pub(crate) fn range(&self) -> Range<usize> {
        self.function.body.clone()
    }
}

#[derive(Debug)]
pub(crate) struct Catalog {
    pub bodies: Vec<Body>,
    /// Tests and the like, which a proposer neither sees nor changes.
    pub hidden: Vec<Range<usize>>,
    /// The files of modules that exist only under test.
    pub test_modules: Vec<String>,
    /// The hash of the exact bytes outside the bodies.
    pub contract: Digest,
    /// The hash of all tokens.
    pub fingerprint: Digest,
}

impl Catalog {
    pub fn of(syntax: &Syntax) -> Self {
        let Outline { functions, hidden, test_modules } = syntax.language.outline(syntax);
        let tokens = syntax.tokens(syntax.root());
        let within = |range: Range<usize>| {
            let index = |offset| tokens.partition_point(|token| token.start < offset);
            joined(&tokens[index(range.start)..index(range.end)])
        };
        let mut namesakes: HashMap<String, usize> = HashMap::new();
        let mut describe = |function: Function| {
            let count =
                namesakes.entry(function.name.clone()).and_modify(|count| *count += 1).or_insert(1);
            Body {
                name: if *count == 1 {
                    function.name.clone()
                } else {
                    format!("{}@{count}", function.name)
                },
                signature: within(function.signature.clone()).replace(" , )", " )"),
                fingerprint: Digest::of(within(function.body.clone())),
                function,
            }
        };
        let bodies: Vec<Body> = functions.into_iter().map(&mut describe).collect();
        let contract = Digest::of_value(
            &outside(syntax.text, &bodies).map(|(_, part)| part).collect::<Vec<_>>(),
        );
        Self { bodies, hidden, test_modules, contract, fingerprint: Digest::of(joined(&tokens)) }
    }

    pub fn body(&self, name: &str) -> Option<&Body> {
        self.bodies.iter().find(|body| body.name == name)
    }
}

/// The stretches of `text` between `bodies`, each with its offset.
pub(crate) fn outside<'a>(
    text: &'a str,
    bodies: &'a [Body],
) -> impl Iterator<Item = (usize, &'a str)> {
    let starts = [0].into_iter().chain(bodies.iter().map(|body| body.range().end));
    let ends = bodies.iter().map(|body| body.range().start).chain([text.len()]);
    starts.zip(ends).map(|(start, end)| (start, &text[start..end]))
}

/// The statements and expressions of a body, in order. The n-th is called `name#n`, from 1.
pub(crate) fn inner_nodes<'s>(syntax: &'s Syntax, body: &Body) -> Vec<Node<'s>> {
    let mut nodes = Vec::new();
    walk(syntax.covering(&body.range()), |node, parent| {
        let is_statement = parent.is_some_and(|parent| syntax.language.is_block(parent.kind()));
        let is_code = node.is_named() && !node.kind().ends_with("comment") && parent.is_some();
        if is_code && (is_statement || node.kind().ends_with("expression")) {
            nodes.push(node);
        }
        true
    });
    nodes
}

/// The line and column of `offset`, from 1.
pub(crate) fn position(text: &str, offset: usize) -> (usize, usize) {
    let before = &text[..offset];
    let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
    (
        before.bytes().filter(|&byte| byte == b'\n').count() + 1,
        before[line_start..].chars().count() + 1,
    )
}
