//! Finds a Python file's editable functions, its tests and its other declarations.

use tree_sitter::Node;

use super::names::{imports, unpacked};
use crate::languages::{Declaration, Function, Outline};
use crate::syntax::{Syntax, named_children};

/// Statements whose blocks may define functions for the scope around them.
const TRANSPARENT: &[&str] =
    &["if_statement", "elif_clause", "else_clause", "try_statement", "except_clause", "block"];

pub(super) fn outline(syntax: &Syntax) -> Outline {
    let mut outline = Outline::default();
    let mut scopes = vec![(syntax.root(), String::new())];
    while let Some((scope, prefix)) = scopes.pop() {
        for whole in named_children(scope) {
            let node = undecorated(whole);
            match (node.kind(), syntax.field(node, "name"), node.child_by_field_name("body")) {
                (kind, ..) if TRANSPARENT.contains(&kind) => scopes.push((node, prefix.clone())),
                (_, Some(name), _) if is_test(syntax, node, name) => {
                    outline.hidden.push(whole.byte_range())
                }
                ("class_definition", Some(name), Some(body)) => {
                    scopes.push((body, format!("{prefix}{name}::")))
                }
                ("function_definition", Some(name), Some(body))
                    if !body.byte_range().is_empty() =>
                {
                    outline.functions.push(Function {
                        name: format!("{prefix}{name}"),
                        whole: whole.byte_range(),
                        signature: node.start_byte()..body.start_byte(),
                        body: body.byte_range(),
                        is_constant: false,
                    })
                }
                _ => {}
            }
        }
    }
    outline.functions.sort_by_key(|function| function.body.start);
    outline
}

pub(super) fn declarations(syntax: &Syntax) -> Vec<Declaration> {
    let declare = |whole: Node| {
        let (node, is_import) = (undecorated(whole), whole.kind().contains("import"));
        let assignment = Some(node)
            .into_iter()
            .chain(node.named_child(0))
            .find(|node| node.kind() == "assignment");
        let names: Vec<&str> = match (syntax.field(node, "name"), assignment) {
            _ if is_import => imports(syntax, node).iter().map(|import| import.name).collect(),
            (Some(name), _) => {
                Vec::from_iter(Some(name).filter(|name| !is_test(syntax, node, name)))
            }
            (None, Some(assignment)) => unpacked(assignment.child_by_field_name("left")?)
                .into_iter()
                .filter(|target| target.kind() == "identifier")
                .map(|name| syntax.text_of(name))
                .collect(),
            (None, None) => Vec::new(),
        };
        (!names.is_empty()).then(|| Declaration {
            names: names.into_iter().map(str::to_owned).collect(),
            range: whole.byte_range(),
            is_import,
        })
    };
    named_children(syntax.root()).into_iter().filter_map(declare).collect()
}

fn undecorated(node: Node) -> Node {
    node.child_by_field_name("definition").unwrap_or(node)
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
