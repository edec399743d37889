//! Finds a Rust file's editable functions, its tests and its other declarations.

use std::collections::HashSet;
use std::ops::Range;

use tree_sitter::Node;

use crate::outline::{Declaration, Function, Kind, Outline};
use crate::syntax::{Syntax, Token, named_children, walk};

pub(super) fn outline(syntax: &Syntax) -> Outline {
    let mut outline = Outline { doctests: doctests(syntax.text), ..Outline::default() };
    let mut scopes = vec![(syntax.root(), String::new(), None::<Node>)];
    while let Some((scope, prefix, owner)) = scopes.pop() {
        let items = named_children(scope);
        let is_private_type = |item: &&Node| {
            matches!(item.kind(), "struct_item" | "enum_item") && is_private(syntax, **item)
        };
        let private_types: HashSet<&str> = items
            .iter()
            .filter(is_private_type)
            .filter_map(|&item| name_of(syntax, item))
            .collect();
        let is_in_trait = owner.is_some_and(|owner| {
            owner.kind() == "trait_item" || owner.child_by_field_name("trait").is_some()
        });
        let (mut is_test, mut all_test) = (false, false);
        for node in items {
            match node.kind() {
                "inner_attribute_item" => all_test |= marks_a_test(&syntax.tokens(node)),
                "attribute_item" => {
                    let tokens = syntax.tokens(node);
                    is_test |= marks_a_test(&tokens);
                    outline.hints.extend(
                        tokens
                            .get(2)
                            .filter(|name| matches!(name.text, "inline" | "cold"))
                            .map(|_| node.byte_range()),
                    );
                }
                kind if kind.ends_with("comment") => {}
                kind => {
                    let (name, body) = (name_of(syntax, node), node.child_by_field_name("body"));
                    let (mut declaration, path) = (
                        declare(syntax, node, &private_types),
                        format!("{prefix}{}", name.unwrap_or_default()),
                    );
                    if std::mem::take(&mut is_test) || all_test {
                        outline.test_modules.extend(
                            (kind == "mod_item" && body.is_none()).then(|| path.replace("::", "/")),
                        );
                        outline.hidden.push(declaration.range);
                        continue;
                    }
                    match (kind, body) {
                        ("function_item", Some(body)) => {
                            outline.functions.extend(function(syntax, node, path, body))
                        }
                        ("mod_item", Some(body)) => scopes.push((body, path + "::", None)),
                        ("impl_item" | "trait_item", Some(body)) => {
                            scopes.push((body, path + "::", Some(node)))
                        }
                        _ => {}
                    }
                    declaration.is_private &= !is_in_trait;
                    declaration.is_member |= owner.is_some();
                    outline
                        .declarations
                        .extend((!declaration.names.is_empty()).then_some(declaration));
                }
            }
        }
    }
    outline.sorted()
}

fn declare(syntax: &Syntax, node: Node, private_types: &HashSet<&str>) -> Declaration {
    let name = name_of(syntax, node);
    let kind = match node.kind() {
        "use_declaration" => Kind::Import,
        "function_item" => Kind::Function,
        "const_item" | "static_item" => Kind::Constant,
        "struct_item" | "enum_item" | "type_item" | "impl_item" | "trait_item" => Kind::Type,
        "mod_item" => Kind::Space,
        _ => Kind::Other,
    };
    let members = || node.child_by_field_name("body").map(named_children).unwrap_or_default();
    let is_private = match node.kind() {
        "impl_item" if name.is_some_and(|name| private_types.contains(name)) => true,
        "impl_item" => {
            node.child_by_field_name("trait").is_none()
                && members().iter().all(|&member| {
                    is_private(syntax, member) && member.kind() != "macro_invocation"
                })
        }
        _ => {
            !matches!(kind, Kind::Space | Kind::Other)
                && name != Some("main")
                && is_private(syntax, node)
        }
    };
    let has_self = node
        .child_by_field_name("parameters")
        .and_then(|parameters| parameters.named_child(0))
        .is_some_and(|first| first.kind() == "self_parameter");
    let names = if kind == Kind::Import {
        imported_names(&syntax.tokens(node))
    } else {
        Vec::from_iter(name)
    };
    Declaration { is_private, is_member: has_self, ..Declaration::of(kind, node, names) }
}

/// `pub(crate)` is no part of what a crate offers.
fn is_private(syntax: &Syntax, item: Node) -> bool {
    item.named_child(0)
        .is_none_or(|first| first.kind() != "visibility_modifier" || syntax.text_of(first) != "pub")
}

/// The fenced blocks of documentation comments.
fn doctests(text: &str) -> Vec<Range<usize>> {
    let (mut found, mut open, mut offset) = (Vec::new(), None, 0);
    for line in text.split_inclusive('\n') {
        let documentation =
            line.trim_start().strip_prefix("///").or(line.trim_start().strip_prefix("//!"));
        if documentation.is_some_and(|text| text.trim_start().starts_with("```")) {
            found.extend(open.map(|start| start..offset + line.len()));
            open = open.is_none().then_some(offset);
        }
        open = open.filter(|_| documentation.is_some());
        offset += line.len();
    }
    found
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

fn imported_names<'t>(tokens: &[Token<'t>]) -> Vec<&'t str> {
    let mut names = Vec::new();
    for (index, pair) in tokens.windows(2).enumerate() {
        if matches!(pair[1].text, "," | "}" | ";") && !matches!(pair[0].text, "," | "}" | "{") {
            let module = || {
                tokens[..index].windows(3).rfind(|run| run[2].text == "{").map(|run| run[0].text)
            };
            names.extend(if pair[0].text == "self" { module() } else { Some(pair[0].text) });
        }
    }
    names
}
