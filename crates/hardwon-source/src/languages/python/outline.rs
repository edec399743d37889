//! Finds a Python file's editable functions, its tests and its other declarations.

use std::ops::Range;

use tree_sitter::Node;

use super::names::{imports, unpacked};
use crate::outline::{Declaration, Function, Kind, Outline};
use crate::syntax::{Syntax, named_children};

/// Statements whose blocks may define functions for the scope around them.
const TRANSPARENT: &[&str] =
    &["if_statement", "elif_clause", "else_clause", "try_statement", "except_clause", "block"];

pub(super) fn outline(syntax: &Syntax) -> Outline {
    let mut outline = Outline::default();
    let mut scopes = vec![(syntax.root(), String::new())];
    while let Some((scope, prefix)) = scopes.pop() {
        outline.doctests.extend(doctest(syntax, scope));
        for whole in named_children(scope) {
            let node = whole.child_by_field_name("definition").unwrap_or(whole);
            match (node.kind(), syntax.field(node, "name"), node.child_by_field_name("body")) {
                (kind, ..) if TRANSPARENT.contains(&kind) => scopes.push((node, prefix.clone())),
                (_, Some(name), _) if is_test(syntax, node, name) => {
                    outline.hidden.push(whole.byte_range());
                    continue;
                }
                ("class_definition", Some(name), Some(body)) => {
                    scopes.push((body, format!("{prefix}{name}::")))
                }
                ("function_definition", Some(name), Some(block)) => {
                    outline.doctests.extend(doctest(syntax, block));
                    let colon = node
                        .children(&mut node.walk())
                        .filter(|child| child.kind() == ":")
                        .last()
                        .map_or(block.start_byte(), |colon| colon.end_byte());
                    let function = |body| Function {
                        name: format!("{prefix}{name}"),
                        whole: whole.byte_range(),
                        signature: node.start_byte()..colon,
                        body,
                        is_constant: false,
                    };
                    outline.functions.extend(body(syntax, node, block).map(function));
                }
                _ => {}
            }
            outline.declarations.extend(declare(syntax, whole, node, !prefix.is_empty()));
        }
    }
    outline.sorted()
}

/// All after the docstring, which stays as it is since it may hold tests.
fn body(syntax: &Syntax, function: Node, block: Node) -> Option<Range<usize>> {
    let (header, docstring) = (
        function
            .child_by_field_name("return_type")
            .or(function.child_by_field_name("parameters"))?,
        docstring(block),
    );
    let after = docstring.unwrap_or(header);
    let is_below = |node: &Node| {
        node.start_byte() >= after.end_byte()
            && (node.kind() != "comment" || node.start_position().row > after.end_position().row)
    };
    let comments = named_children(function).into_iter().filter(|node| node.kind() == "comment");
    let inside: Vec<Node> = comments.chain(named_children(block)).filter(is_below).collect();
    let statement = inside.iter().find(|node| node.kind() != "comment")?;
    let is_aligned =
        |node: &&Node| node.start_position().column == statement.start_position().column;
    let start = inside.iter().filter(is_aligned).map(Node::start_byte).min()?;
    Some(start..start + syntax.text[start..function.end_byte()].trim_end().len())
}

fn docstring(block: Node) -> Option<Node> {
    let first = named_children(block).into_iter().find(|node| node.kind() != "comment")?;
    Some(first).filter(|first| {
        first.kind() == "expression_statement"
            && first.named_child_count() == 1
            && first.named_child(0).is_some_and(|only| only.kind() == "string")
    })
}

fn doctest(syntax: &Syntax, block: Node) -> Option<Range<usize>> {
    docstring(block)
        .filter(|&docstring| syntax.text_of(docstring).contains(">>>"))
        .map(|docstring| docstring.byte_range())
}

fn declare(syntax: &Syntax, whole: Node, node: Node, is_in_class: bool) -> Option<Declaration> {
    let assignment =
        Some(node).into_iter().chain(node.named_child(0)).find(|node| node.kind() == "assignment");
    let (kind, names): (_, Vec<&str>) = match (node.kind(), assignment) {
        (kind, _) if kind.contains("import") => {
            (Kind::Import, imports(syntax, node).iter().map(|import| import.name).collect())
        }
        ("function_definition", _) => (Kind::Function, vec![syntax.field(node, "name")?]),
        ("class_definition", _) => (Kind::Type, vec![syntax.field(node, "name")?]),
        ("expression_statement" | "assignment", Some(assignment)) => {
            let targets = unpacked(assignment.child_by_field_name("left")?);
            (
                Kind::Constant,
                targets
                    .into_iter()
                    .map(|target| (target.kind() == "identifier").then(|| syntax.text_of(target)))
                    .collect::<Option<_>>()?,
            )
        }
        _ => return None,
    };
    let is_private = match kind {
        Kind::Import => !names.contains(&"*") && node.kind() != "future_import_statement",
        _ => names.iter().all(|name| name.starts_with('_') && !name.ends_with("__")),
    };
    let has_self = node
        .child_by_field_name("parameters")
        .and_then(|parameters| parameters.named_child(0))
        .is_some_and(|first| matches!(syntax.text_of(first), "self" | "cls"));
    Some(Declaration {
        is_private,
        is_member: is_in_class || has_self,
        ..Declaration::of(kind, whole, names)
    })
}

fn is_test(syntax: &Syntax, node: Node, name: &str) -> bool {
    match node.kind() {
        "function_definition" => name.starts_with("test_"),
        "class_definition" => {
            name.starts_with("Test")
                || syntax
                    .field(node, "superclasses")
                    .is_some_and(|bases| bases.contains("TestCase"))
        }
        _ => false,
    }
}
