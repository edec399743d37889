//! A parsed text, and its tokens.

use std::cell::OnceCell;
use std::ops::{ControlFlow, Range};
use std::time::{Duration, Instant};

use tree_sitter::{Node, ParseOptions, Parser, Tree};

use crate::languages::Language;
use crate::outline::Outline;

/// Error recovery on garbage can take far longer than any real file does.
const PARSE_TIME: Duration = Duration::from_secs(3);

pub(crate) struct Syntax<'a> {
    pub language: &'static dyn Language,
    pub text: &'a str,
    tree: Tree,
    outline: OnceCell<Outline>,
}

/// A piece of text that means something: neither a comment nor spacing.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub text: &'a str,
    pub start: usize,
    /// The kind of node that holds it.
    pub within: &'a str,
    pub is_literal: bool,
}

impl<'a> Syntax<'a> {
    /// The error says where the text stops making sense.
    pub fn parse(language: &'static dyn Language, text: &'a str) -> Result<Self, String> {
        let mut syntax = Self::parse_leniently(language, text)?;
        if let Some(simpler) =
            syntax.root().has_error().then(|| language.simplified(text)).flatten()
        {
            syntax.tree = Syntax::parse_leniently(language, &simpler)?.tree;
        }
        syntax.first_error().map_or(Ok(syntax), Err)
    }

    /// Where the literals are in a piece of code that may be no whole program.
    pub fn literals(language: &'static dyn Language, text: &'a str) -> Vec<Range<usize>> {
        let mut literals = Vec::new();
        if let Ok(syntax) = Self::parse_leniently(language, text) {
            walk(syntax.root(), |node, _| {
                literals.extend(language.is_literal(node.kind()).then(|| node.byte_range()));
                !language.is_literal(node.kind())
            });
        }
        literals
    }

    fn parse_leniently(language: &'static dyn Language, text: &'a str) -> Result<Self, String> {
        let mut parser = Parser::new();
        parser.set_language(&language.grammar()).expect("the grammars match the library");
        let began = Instant::now();
        let mut in_time = |_: &_| {
            if began.elapsed() < PARSE_TIME {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        };
        let options = ParseOptions::new().progress_callback(&mut in_time);
        let mut read = |offset: usize, _| text.as_bytes().get(offset..).unwrap_or_default();
        let tree = parser
            .parse_with_options(&mut read, None, Some(options))
            .ok_or("it takes too long to parse")?;
        Ok(Self { language, text, tree, outline: OnceCell::new() })
    }

    pub fn root(&self) -> Node<'_> {
        self.tree.root_node()
    }

    pub fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| self.language.outline(self))
    }

    pub fn text_of(&self, node: Node) -> &'a str {
        &self.text[node.byte_range()]
    }

    pub fn field(&self, node: Node, name: &str) -> Option<&'a str> {
        Some(self.text_of(node.child_by_field_name(name)?))
    }

    /// The node that covers `range` most tightly.
    pub fn covering(&self, range: &Range<usize>) -> Node<'_> {
        self.root().named_descendant_for_byte_range(range.start, range.end).unwrap_or(self.root())
    }

    pub fn tokens<'s>(&'s self, node: Node<'s>) -> Vec<Token<'s>> {
        let (mut tokens, mut end) = (Vec::new(), node.start_byte());
        let mut layout = Vec::new();
        let mut push = |range: Range<usize>, within, is_literal| {
            let text = self.text[range.clone()]
                .trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
            if !text.is_empty() {
                tokens.push(Token { text, start: range.start, within, is_literal });
            }
        };
        walk(node, |node, parent| {
            let is_comment = node.kind().ends_with("comment") || node.kind() == "line_continuation";
            if self.language.is_indented() && self.language.is_block(node.kind()) {
                let mut statements = named_children(node);
                statements.retain(|statement| statement.kind() != "comment");
                // Placed in each statement's last byte, so that a range of the text holds its marks.
                let ends = statements.iter().rev().enumerate();
                layout.extend(ends.map(|(after, statement)| Token {
                    text: if after == 0 { "⇤" } else { "⏎" },
                    start: statement.end_byte() - 1,
                    within: "",
                    is_literal: false,
                }));
            }
            if node.child_count() > 0 && !is_comment && !self.language.is_literal(node.kind()) {
                return true;
            }
            // A grammar may give some text no node, and that text counts too.
            let within = parent.map_or("", |parent| parent.kind());
            push(end.min(node.start_byte())..node.start_byte(), within, false);
            if !is_comment {
                push(node.byte_range(), within, self.language.is_literal(node.kind()));
            }
            end = node.end_byte();
            false
        });
        push(end.min(node.end_byte())..node.end_byte(), "", false);
        tokens.extend(layout.into_iter().rev());
        tokens.sort_by_key(|token| token.start);
        tokens
    }

    /// The tokens that begin in `range`.
    pub fn tokens_in(&self, range: &Range<usize>) -> Vec<Token<'_>> {
        let holder = self.covering(range);
        let overlaps =
            |child: &Node| child.start_byte() < range.end && range.start < child.end_byte();
        let is_all = holder.byte_range() == *range
            || self.language.is_indented()
            || holder.child_count() == 0;
        let parts = if is_all {
            vec![holder]
        } else {
            holder.children(&mut holder.walk()).filter(overlaps).collect()
        };
        parts
            .into_iter()
            .flat_map(|part| self.tokens(part))
            .filter(|token| range.contains(&token.start))
            .collect()
    }

    /// The node's text with comments and spacing left out.
    pub fn normal_form(&self, node: Node) -> String {
        joined(&self.tokens(node))
    }

    /// Whether the text is declarations only, as opposed to statements.
    pub fn is_declarations(&self) -> bool {
        let Outline { declarations, hidden, .. } = self.outline();
        let is_declared = |offset: &usize| {
            declarations.iter().map(|d| &d.range).chain(hidden).any(|range| range.contains(offset))
        };
        // A docstring, a script's entry point, or a condition around declarations.
        let is_framing = |item: &Node| {
            item.kind().starts_with("preproc")
                || item.kind() == "linkage_specification"
                || ["\"\"\"", "if __name__"]
                    .iter()
                    .any(|start| self.text_of(*item).starts_with(start))
        };
        let items = named_children(self.root());
        let mut code = items.iter().filter(|item| {
            !item.kind().ends_with("comment")
                && !item.kind().contains("attribute")
                && !is_framing(item)
        });
        code.all(|item| is_declared(&item.start_byte()))
    }

    fn first_error(&self) -> Option<String> {
        let mut found = None;
        walk(self.root(), |node, _| {
            if found.is_none() && (node.is_error() || node.is_missing()) {
                found = Some(node);
            }
            found.is_none() && node.has_error()
        });
        let node = found.or(self.root().has_error().then(|| self.root()))?;
        let row = node.start_position().row;
        let line = hardwon_core::clip(self.text.lines().nth(row).unwrap_or_default().trim(), 120);
        Some(match node.is_missing() {
            true => format!("a `{}` is missing on line {}: {line}", node.kind(), row + 1),
            false => format!("there is a syntax error at or after line {}: {line}", row + 1),
        })
    }
}

pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

pub(crate) fn joined(tokens: &[Token]) -> String {
    tokens.iter().map(|token| token.text).collect::<Vec<_>>().join(" ")
}

/// Visits `top` and what is below it in order, without recursion. `visit` gets each node with its
/// parent, and says whether to go inside.
pub(crate) fn walk<'t>(top: Node<'t>, mut visit: impl FnMut(Node<'t>, Option<Node<'t>>) -> bool) {
    let (mut cursor, mut ancestors) = (top.walk(), Vec::new());
    loop {
        let node = cursor.node();
        if visit(node, ancestors.last().copied()) && cursor.goto_first_child() {
            ancestors.push(node);
            continue;
        }
        while !cursor.goto_next_sibling() {
            if ancestors.pop().is_none() {
                return;
            }
            cursor.goto_parent();
        }
    }
}

pub(crate) fn named_children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).collect()
}
