//! Finds a C# file's editable bodies, its tests and its other declarations.

use std::ops::Range;

use tree_sitter::Node;

use super::ACCESS;
use crate::outline::{Declaration, Function, Kind, Outline};
use crate::syntax::{Syntax, named_children, walk, words};

/// The type that is put around a reply's loose members, and has no part in their names.
pub(super) const NO_TYPE: &str = "__";
const TYPES: &[&str] = &[
    "class_declaration",
    "struct_declaration",
    "record_declaration",
    "interface_declaration",
    "enum_declaration",
];
const TESTS: &[&str] =
    &["Fact", "Theory", "Test", "TestCase", "TestMethod", "TestClass", "TestFixture", "Benchmark"];

pub(super) fn outline(syntax: &Syntax) -> Outline {
    let mut outline = Outline::default();
    let mut scopes = vec![(syntax.root(), String::new(), None::<Node>)];
    while let Some((scope, prefix, owner)) = scopes.pop() {
        for whole in named_children(scope) {
            let node = whole
                .named_child(0)
                .filter(|_| whole.kind() == "global_statement")
                .unwrap_or(whole);
            let (name, body, parts) =
                (name_of(syntax, node), node.child_by_field_name("body"), named_children(node));
            let has = |word: &str| {
                parts.iter().any(|&part| part.kind() == "modifier" && syntax.text_of(part) == word)
            };
            let attributes = || parts.iter().filter(|part| part.kind() == "attribute_list");
            if attributes()
                .flat_map(|&list| named_children(list))
                .filter_map(|attribute| syntax.field(attribute, "name")?.rsplit('.').next())
                .any(|name| TESTS.contains(&name))
            {
                outline.hidden.push(whole.byte_range());
                continue;
            }
            let is_hint = |list: &&Node| {
                list.named_child_count() == 1
                    && words(syntax.text_of(**list)).any(|word| word == "MethodImpl")
                    && !syntax.text_of(**list).contains("Synchronized")
            };
            outline.hints.extend(attributes().filter(is_hint).map(Node::byte_range));
            let is_offered =
                ["public", "protected", "internal", "partial", "override"].into_iter().any(has)
                    || parts.iter().any(|part| part.kind() == "explicit_interface_specifier");
            let is_private = !is_offered
                && (has("private")
                    || has("file")
                    || owner.is_some_and(|owner| owner.kind() != "interface_declaration"))
                && name != "Main";
            let inner = format!("{prefix}{}::", name.replace('.', "::"))
                .replace(&format!("{NO_TYPE}::"), "");
            let (kind, is_private) = match (node.kind(), body) {
                ("preproc_if" | "preproc_else" | "preproc_elif", _) => {
                    scopes.push((node, prefix.clone(), owner));
                    continue;
                }
                ("using_directive", _) => (
                    Kind::Import,
                    !syntax.text_of(node).contains('=')
                        && !syntax.text_of(node).starts_with("global"),
                ),
                ("file_scoped_namespace_declaration", _) => {
                    scopes.push((node, inner, None));
                    (Kind::Space, false)
                }
                ("namespace_declaration", Some(body)) => {
                    scopes.push((body, inner, None));
                    (Kind::Space, false)
                }
                (kind, body) if TYPES.contains(&kind) => {
                    scopes.extend(body.map(|body| (body, inner, Some(node))));
                    (Kind::Type, is_private)
                }
                ("field_declaration", _) => (
                    Kind::Constant,
                    is_private && (has("const") || has("static") && has("readonly")),
                ),
                (kind, _)
                    if kind.ends_with("_declaration") || kind == "local_function_statement" =>
                {
                    let path = format!("{prefix}{name}");
                    let is_unsafe = has("unsafe")
                        || std::iter::successors(owner, Node::parent).any(|outer| {
                            named_children(outer).iter().any(|&part| {
                                part.kind() == "modifier" && syntax.text_of(part) == "unsafe"
                            })
                        });
                    if !is_unsafe {
                        add_functions(syntax, node, &path, &mut outline);
                    }
                    (
                        Kind::Function,
                        is_private && kind == "method_declaration"
                            || kind == "local_function_statement",
                    )
                }
                _ => continue,
            };
            outline.declarations.push(Declaration {
                is_private,
                is_member: owner.is_some(),
                ..Declaration::of(kind, whole, [name.as_str()])
            });
        }
    }
    outline.sorted()
}

fn add_functions(syntax: &Syntax, member: Node, path: &str, outline: &mut Outline) {
    let accessors = member.child_by_field_name("accessors").map(named_children).unwrap_or_default();
    let named = accessors.into_iter().filter_map(|accessor| {
        Some((accessor, format!("{path}::{}", syntax.field(accessor, "name")?)))
    });
    for (node, name) in named.chain([(member, path.to_owned())]) {
        let Some(outer) = function(syntax, node, name) else { continue };
        walk(node, |inner, _| {
            if inner != node && inner.kind() == "local_function_statement" {
                outline.locals.extend(function(
                    syntax,
                    inner,
                    format!("{}::{}", outer.name, name_of(syntax, inner)),
                ));
            }
            true
        });
        outline.functions.push(outer);
    }
}

fn function(syntax: &Syntax, node: Node, name: String) -> Option<Function> {
    let parts = named_children(node);
    let body =
        parts.iter().find(|part| matches!(part.kind(), "block" | "arrow_expression_clause"))?;
    // With its semicolon, an expression body can give way to a block.
    let body: Range<usize> =
        body.start_byte()..if body.kind() == "block" { body.end_byte() } else { node.end_byte() };
    let is_left_out = |part: &Node| {
        part.kind() == "attribute_list"
            || part.kind() == "comment"
            || ACCESS.contains(&syntax.text_of(*part))
    };
    let start = node
        .children(&mut node.walk())
        .find(|part| !is_left_out(part))
        .map_or(node.start_byte(), |part| part.start_byte());
    Some(Function {
        name,
        whole: node.byte_range(),
        signature: start..body.start,
        body,
        is_constant: false,
    })
}

fn name_of(syntax: &Syntax, node: Node) -> String {
    let variable = || {
        named_children(
            *named_children(node).iter().find(|part| part.kind() == "variable_declaration")?,
        )
        .into_iter()
        .find_map(|part| {
            syntax.field(part, "name").filter(|_| part.kind() == "variable_declarator")
        })
    };
    match node.kind() {
        "using_directive" => syntax.text_of(node).into(),
        "indexer_declaration" => "this".into(),
        "operator_declaration" => {
            format!("operator{}", syntax.field(node, "operator").unwrap_or_default())
        }
        "conversion_operator_declaration" => {
            format!("operator {}", syntax.field(node, "type").unwrap_or_default())
        }
        "destructor_declaration" => "Finalize".into(),
        _ => syntax.field(node, "name").or_else(variable).unwrap_or_default().into(),
    }
}
