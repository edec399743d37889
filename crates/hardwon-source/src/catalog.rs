//! The function bodies of one file, and the hashes of what may and may not change in it.

use std::collections::HashMap;
use std::ops::Range;

use hardwon_core::Digest;
use tree_sitter::Node;

use crate::outline::{Function, Outline};
use crate::syntax::{Syntax, Token, joined, walk};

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
        let (name, own) = (name.replace('.', "::"), &self.function.name);
        let ends_with = |long: &str, short: &str| {
            long.strip_suffix(short).is_some_and(|rest| rest.is_empty() || rest.ends_with("::"))
        };
        self.name == name || ends_with(own, &name) || ends_with(&name, own)
    }

    pub(crate) fn range(&self) -> Range<usize> {
        self.function.body.clone()
    }
}

/// A stretch of text that may change: a body, or a private declaration.
#[derive(Debug)]
pub(crate) struct Region {
    pub name: String,
    pub range: Range<usize>,
    pub fingerprint: Digest,
}

#[derive(Debug)]
pub(crate) struct Catalog {
    pub bodies: Vec<Body>,
    /// Named functions inside those.
    pub locals: Vec<Body>,
    /// Tests and the like, which a proposer neither sees nor changes.
    pub hidden: Vec<Range<usize>>,
    /// The files of modules that exist only under test.
    pub test_modules: Vec<String>,
    /// The private declarations, and the bodies outside them.
    pub private_regions: Vec<Region>,
    /// The hash of the exact bytes outside the bodies.
    pub outside_bodies: Digest,
    /// The hash of the tokens outside those regions and inlining hints, and of the tests.
    pub outside_private: Digest,
    /// The hash of each test.
    pub tests: Vec<Digest>,
    /// The hash of all tokens.
    pub fingerprint: Digest,
}

impl Catalog {
    pub fn of(syntax: &Syntax) -> Self {
        let (outline, tokens) = (syntax.outline(), syntax.tokens(syntax.root()));
        let within = |range: &Range<usize>| {
            let index = |offset| tokens.partition_point(|token| token.start < offset);
            joined(&tokens[index(range.start)..index(range.end)])
        };
        let mut namesakes: HashMap<&str, usize> = HashMap::new();
        let mut describe = |function: &'_ Function, name| {
            let count = namesakes.entry(name).and_modify(|count| *count += 1).or_insert(1);
            Body {
                name: if *count == 1 {
                    function.name.clone()
                } else {
                    format!("{}@{count}", function.name)
                },
                signature: within(&function.signature).replace(" , )", " )"),
                fingerprint: Digest::of(within(&function.body)),
                function: function.clone(),
            }
        };
        let [bodies, locals] = [&outline.functions, &outline.locals].map(|functions| {
            functions.iter().map(|function| describe(function, &*function.name)).collect::<Vec<_>>()
        });

        let private = outline.outermost(|declaration| declaration.is_private);
        let mut regions: Vec<Region> = private
            .map(|private| Region {
                name: private.names.join(", "),
                range: private.range.clone(),
                fingerprint: Digest::of(within(&private.range)),
            })
            .collect();
        let is_free = |offset: usize| {
            regions
                .get(regions.partition_point(|region| region.range.end <= offset))
                .is_some_and(|region| region.range.start <= offset)
        };
        let public: Vec<&Body> =
            bodies.iter().filter(|body| !is_free(body.range().start)).collect();
        regions.extend(public.into_iter().map(|body| Region {
            name: body.name.clone(),
            range: body.range(),
            fingerprint: body.fingerprint,
        }));

        let doctests = outline.doctests.iter().map(|range| {
            syntax.text[range.clone()].split_whitespace().collect::<Vec<_>>().join(" ")
        });
        let tests: Vec<Digest> =
            outline.hidden.iter().map(within).chain(doctests).map(Digest::of).collect();
        // Where indentation marks a body, the space before it is the body's.
        let parts = outside(syntax.text, &bodies)
            .map(|(_, part)| if syntax.language.is_indented() { part.trim_end() } else { part });
        Self {
            outside_bodies: Digest::of_value(&parts.collect::<Vec<_>>()),
            outside_private: Digest::of_value(&(
                joined(&frozen_tokens(&tokens, &regions, outline)),
                &tests,
            )),
            fingerprint: Digest::of(joined(&tokens)),
            hidden: outline.hidden.clone(),
            test_modules: outline.test_modules.clone(),
            private_regions: regions,
            bodies,
            locals,
            tests,
        }
    }

    pub fn body(&self, name: &str) -> Option<&Body> {
        self.bodies.iter().chain(&self.locals).find(|body| body.name == name)
    }
}

/// The tokens that not even a change to private parts may touch.
pub(crate) fn frozen_tokens<'t>(
    tokens: &[Token<'t>],
    regions: &[Region],
    outline: &Outline,
) -> Vec<Token<'t>> {
    let mut free: Vec<&Range<usize>> =
        regions.iter().map(|region| &region.range).chain(&outline.hints).collect();
    free.sort_by_key(|range| range.start);
    let mut free = free.into_iter().peekable();
    let is_frozen = |token: &&Token| {
        while free.next_if(|range| range.end <= token.start).is_some() {}
        free.peek().is_none_or(|range| token.start < range.start)
    };
    tokens.iter().filter(is_frozen).copied().collect()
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
    let (mut nodes, range) = (Vec::new(), body.range());
    walk(syntax.covering(&range), |node, parent| {
        let is_statement = parent.is_some_and(|parent| syntax.language.is_block(parent.kind()));
        let is_code = node.is_named()
            && !node.kind().ends_with("comment")
            && parent.is_some()
            && range.contains(&node.start_byte());
        if is_code
            && (is_statement
                || node.kind().ends_with("expression")
                || node.kind().ends_with("_operator")
                || node.kind() == "call")
        {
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
