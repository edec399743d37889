//! Finds a Rust file's editable functions, its tests and its other declarations.

use std::ops::Range;

use tree_sitter::Node;

use crate::languages::{Declaration, Function, Outline};
use crate::syntax::{Syntax, Token, named_children, walk};

/// An item with the attributes before it.
struct Item<'t> {
    node: Node<'t>,
    range: Range<usize>,
    is_test: bool,
}

pub(super) fn outline(syntax: &Syntax) -> Outline {
    let mut outline = Outline::default();
    let mut scopes = vec![(syntax.root(), String::new())];
    while let Some((scope, prefix)) = scopes.pop() {
        for Item { node, range, is_test } in items(syntax, scope) {
            let name = name_of(syntax, node).map(|name| format!("{prefix}{name}"));
            let body = node.child_by_field_name("body");
            match (node.kind(), name, body) {
                ("mod_item", Some(name), None) if is_test => {
                    outline.test_modules.push(name.replace("::", "/"));
                    outline.hidden.push(range);
                }
                _ if is_test => outline.hidden.push(range),
                ("function_item", Some(name), Some(body)) => {
                    outline.functions.extend(function(syntax, node, name, body))
                }
                ("mod_item" | "impl_item" | "trait_item", Some(name), Some(body)) => {
                    scopes.push((body, name + "::"))
                }
                _ => {}
            }
        }
    }
    outline.functions.sort_by_key(|function| function.body.start);
    outline
}

pub(super) fn declarations(syntax: &Syntax) -> Vec<Declaration> {
    let declare = |Item { node, range, .. }| {
        let is_import = node.kind() == "use_declaration";
        let names = match is_import {
            true => imported_names(&syntax.tokens(node)),
            false => vec![name_of(syntax, node)?.to_owned()],
        };
        Some(Declaration { names, range, is_import })
    };
    items(syntax, syntax.root())
        .into_iter()
        .filter(|item| !item.is_test)
        .filter_map(declare)
        .collect()
}

fn items<'t>(syntax: &Syntax, scope: Node<'t>) -> Vec<Item<'t>> {
    let (mut items, mut start, mut is_test, mut all_test) = (Vec::new(), None, false, false);
    for node in named_children(scope) {
        match node.kind() {
            "inner_attribute_item" => all_test |= marks_a_test(&syntax.tokens(node)),
            "attribute_item" => {
                start.get_or_insert(node.start_byte());
                is_test |= marks_a_test(&syntax.tokens(node));
            }
            kind if kind.ends_with("comment") => {}
            _ => {
                let range = start.take().unwrap_or(node.start_byte())..node.end_byte();
                items.push(Item { node, range, is_test: std::mem::take(&mut is_test) || all_test });
            }
        }
    }
    items
}

/// `#[test]`, `#[tokio::test]`, `#[rstest]`, `#[bench]` and the like, or a `cfg` that needs `test`.
fn marks_a_test(attribute: &[Token]) -> bool {
    let words: Vec<&str> =
        attribute.iter().map(|token| token.text).skip_while(|&word| word != "[").collect();
    let path_end = words.iter().position(|word| matches!(*word, "(" | "=" | "]")).unwrap_or(0);
    match words.get(path_end.saturating_sub(1)).copied().unwrap_or_default() {
        "cfg" => {
            let mut open: Vec<&str> = Vec::new();
            words.windows(2).any(|pair| {
                match pair[1] {
                    "(" => open.push(pair[0]),
                    ")" => drop(open.pop()),
                    _ => {}
                }
                matches!(pair[1], "test" | "doctest")
                    && !open.iter().any(|word| matches!(*word, "not" | "any"))
            })
        }
        name => name.contains("test") || matches!(name, "bench" | "quickcheck" | "fixture"),
    }
}

/// For an impl, the name of its type.
pub(super) fn name_of<'a>(syntax: &Syntax<'a>, item: Node) -> Option<&'a str> {
    if item.kind() != "impl_item" {
        return syntax.field(item, "name");
    }
    let (target, mut name) = (item.child_by_field_name("type")?, None);
    walk(target, |node, _| {
        if matches!(node.kind(), "type_identifier" | "primitive_type") {
            name.get_or_insert(syntax.text_of(node));
        }
        name.is_none()
    });
    name.or(Some("impl"))
}

/// The body of an unsafe function is unsafe code throughout, so it is not editable.
fn function(syntax: &Syntax, node: Node, name: String, body: Node) -> Option<Function> {
    let parts = named_children(node);
    let modifiers = parts.iter().find(|part| part.kind() == "function_modifiers");
    let has = |word| {
        modifiers.is_some_and(|&modifiers| {
            syntax.tokens(modifiers).iter().any(|token| token.text == word)
        })
    };
    let visibility = parts.iter().find(|part| part.kind() == "visibility_modifier");
    let signature = visibility.map_or(node.start_byte(), |part| part.end_byte())..body.start_byte();
    let (whole, body) = (node.byte_range(), body.byte_range());
    (!has("unsafe")).then(|| Function { name, whole, signature, body, is_constant: has("const") })
}

fn imported_names(tokens: &[Token]) -> Vec<String> {
    let mut names = Vec::new();
    for (index, pair) in tokens.windows(2).enumerate() {
        if matches!(pair[1].text, "," | "}" | ";") && !matches!(pair[0].text, "," | "}" | "{") {
            let module = || {
                tokens[..index].windows(3).rfind(|run| run[2].text == "{").map(|run| run[0].text)
            };
            names.extend(
                if pair[0].text == "self" { module() } else { Some(pair[0].text) }
                    .map(str::to_owned),
            );
        }
    }
    names
}
