//! Finds a C or C++ file's editable functions, its tests and its other declarations.

use tree_sitter::Node;

use crate::outline::{Declaration, Function, Kind, Outline};
use crate::syntax::{Syntax, named_children};

const CONDITIONS: &[&str] =
    &["preproc_if", "preproc_ifdef", "preproc_else", "preproc_elif", "preproc_elifdef"];
const TYPES: &[&str] =
    &["struct_specifier", "class_specifier", "union_specifier", "enum_specifier"];
const HINTS: &[&str] =
    &["inline", "__inline", "__inline__", "always_inline", "noinline", "flatten", "hot", "cold"];

#[derive(Clone, Default)]
struct Place {
    prefix: String,
    /// In an unnamed namespace.
    is_local: bool,
    /// In a type, whether members are private here.
    is_private_member: Option<bool>,
}

pub(super) fn outline(syntax: &Syntax) -> Outline {
    let mut outline = Outline::default();
    let mut scopes = vec![(syntax.root(), Place::default())];
    while let Some((scope, mut place)) = scopes.pop() {
        for whole in named_children(scope) {
            let node = unwrapped(whole);
            let (name, body) = (name_of(syntax, node), node.child_by_field_name("body"));
            let has = |word| named_children(node).iter().any(|&part| syntax.text_of(part) == word);
            let inner = |name: &str| format!("{}{name}::", place.prefix);
            let is_static = place.is_local || place.is_private_member.is_none() && has("static");
            let (kind, is_private) = match (node.kind(), body) {
                (kind, _) if CONDITIONS.contains(&kind) => {
                    match is_for_tests(syntax, node) {
                        true => outline.hidden.push(whole.byte_range()),
                        false => scopes.push((node, place.clone())),
                    }
                    continue;
                }
                ("linkage_specification", Some(body)) => {
                    scopes.push((
                        if body.kind() == "declaration_list" { body } else { node },
                        place.clone(),
                    ));
                    continue;
                }
                ("access_specifier", _) => {
                    place.is_private_member = Some(syntax.text_of(node).starts_with("private"));
                    continue;
                }
                ("function_definition", _)
                    if name.is_some_and(|name| {
                        name.starts_with("test_") || name.starts_with("TEST")
                    }) =>
                {
                    outline.hidden.push(whole.byte_range());
                    continue;
                }
                ("function_definition", body) => {
                    let hints =
                        named_children(node).into_iter().filter(|&part| is_hint(syntax, part));
                    outline.hints.extend(hints.map(|hint| hint.byte_range()));
                    let start = named_children(node)
                        .into_iter()
                        .find(|&part| {
                            !is_hint(syntax, part) && part.kind() != "storage_class_specifier"
                        })
                        .map_or(node.start_byte(), |part| part.start_byte());
                    let function = |(name, body): (&str, Node)| Function {
                        name: format!("{}{name}", place.prefix),
                        whole: whole.byte_range(),
                        signature: start..body.start_byte(),
                        body: body.byte_range(),
                        is_constant: false,
                    };
                    outline.functions.extend(
                        name.zip(body.filter(|body| {
                            body.kind() == "compound_statement" && !has("consteval")
                        }))
                        .map(function),
                    );
                    (
                        Kind::Function,
                        is_static || place.is_private_member == Some(true) && !has("virtual"),
                    )
                }
                ("namespace_definition", Some(body)) => {
                    scopes.push((
                        body,
                        Place {
                            prefix: name.map_or(place.prefix.clone(), inner),
                            is_local: place.is_local || name.is_none(),
                            is_private_member: None,
                        },
                    ));
                    (Kind::Space, name.is_none())
                }
                (kind, Some(body)) if TYPES.contains(&kind) => {
                    scopes.push((
                        body,
                        Place {
                            prefix: name.map_or(place.prefix.clone(), inner),
                            is_local: place.is_local,
                            is_private_member: Some(kind == "class_specifier"),
                        },
                    ));
                    (Kind::Type, place.is_local)
                }
                ("preproc_include", _) => (
                    Kind::Import,
                    node.child_by_field_name("path")
                        .is_some_and(|path| path.kind() == "system_lib_string"),
                ),
                ("using_declaration", _) => (Kind::Import, place.is_private_member.is_none()),
                ("declaration", _) if is_prototype(node) => (Kind::Function, is_static),
                ("declaration", _) => {
                    (Kind::Constant, is_static || has("constexpr") && !has("inline"))
                }
                ("field_declaration", _) => (
                    Kind::Constant,
                    place.is_private_member == Some(true)
                        && has("static")
                        && (has("constexpr") || has("const")),
                ),
                ("type_definition" | "alias_declaration", _) => (Kind::Type, place.is_local),
                ("preproc_def" | "preproc_function_def", _) => (Kind::Other, false),
                _ => continue,
            };
            let name = if kind == Kind::Import {
                Some(syntax.text_of(node).trim())
            } else {
                name.and_then(|name| name.rsplit("::").next())
            };
            let mut declaration = Declaration {
                is_private,
                is_member: place.is_private_member.is_some(),
                ..Declaration::of(kind, whole, [name.unwrap_or_default()])
            };
            // The grammar leaves a type's semicolon outside it, and a directive's newline inside.
            let end =
                whole.next_sibling().filter(|next| next.kind() == ";").unwrap_or(whole).end_byte();
            declaration.range.end = syntax.text[..end].trim_end().len();
            outline.declarations.push(declaration);
        }
    }
    outline.sorted()
}

/// What a template or a friend declares, or a type that is defined in a field's place.
fn unwrapped(mut node: Node) -> Node {
    while let Some(inner) = match node.kind() {
        "template_declaration" | "friend_declaration" => named_children(node).pop(),
        "field_declaration" => node
            .child_by_field_name("type")
            .filter(|kind| kind.child_by_field_name("body").is_some()),
        _ => None,
    } {
        node = inner;
    }
    node
}

/// The declarators from the outside in, down to the name.
fn declarators(node: Node) -> impl Iterator<Item = Node> {
    std::iter::successors(node.child_by_field_name("declarator"), |&outer| {
        let is_wrapper = outer.kind().ends_with("declarator");
        outer
            .child_by_field_name("declarator")
            .or_else(|| outer.named_child(0))
            .filter(|_| is_wrapper)
    })
}

fn name_of<'a>(syntax: &Syntax<'a>, node: Node) -> Option<&'a str> {
    let name = syntax.text_of(declarators(node).last().or(node.child_by_field_name("name"))?);
    Some(if name.contains("operator") {
        name
    } else {
        name.rsplit_once(">::").map_or(name, |(_, member)| member)
    })
}

fn is_prototype(node: Node) -> bool {
    declarators(node).any(|declarator| declarator.kind() == "function_declarator")
}

fn is_hint(syntax: &Syntax, part: Node) -> bool {
    let mut names = crate::syntax::words(syntax.text_of(part))
        .filter(|word| !matches!(*word, "__attribute__" | "gnu"))
        .peekable();
    matches!(
        part.kind(),
        "storage_class_specifier" | "attribute_specifier" | "attribute_declaration"
    ) && names.peek().is_some()
        && names.all(|name| HINTS.contains(&name))
}

/// Such as `#ifdef SDS_TEST_MAIN`, as opposed to an include guard or `#ifndef TEST`.
fn is_for_tests(syntax: &Syntax, node: Node) -> bool {
    let line = syntax.text_of(node).lines().next().unwrap_or_default();
    !line.contains("ndef")
        && !line.contains('!')
        && line
            .split(|c: char| !c.is_alphanumeric())
            .any(|word| matches!(word, "TEST" | "TESTS" | "TESTING" | "UNITTEST" | "SELFTEST"))
}
