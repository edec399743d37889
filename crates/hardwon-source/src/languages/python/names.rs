//! What the names in a piece of Python stand for: an import, a local, or something from outside.

use std::collections::HashSet;

use tree_sitter::Node;

use crate::syntax::{Syntax, named_children, walk};

/// One name that an import binds.
pub(super) struct Import<'a> {
    pub name: &'a str,
    /// The dotted path of what is imported.
    pub path: String,
    /// Whether it came by `import`, and so is surely a module.
    pub is_module: bool,
    pub offset: usize,
}

/// Every import at or below `top`.
pub(super) fn imports<'a>(syntax: &Syntax<'a>, top: Node) -> Vec<Import<'a>> {
    let mut found = Vec::new();
    walk(top, |node, _| {
        if !matches!(
            node.kind(),
            "import_statement" | "import_from_statement" | "future_import_statement"
        ) {
            return true;
        }
        let from = syntax
            .field(node, "module_name")
            .or((node.kind() == "future_import_statement").then_some("__future__"));
        let mut items: Vec<Node> = node.children_by_field_name("name", &mut node.walk()).collect();
        items.extend(
            named_children(node).into_iter().filter(|item| item.kind() == "wildcard_import"),
        );
        for item in items {
            let path = syntax.field(item, "name").unwrap_or(syntax.text_of(item));
            found.push(Import {
                name: syntax.field(item, "alias").or(path.split('.').next()).unwrap_or(path),
                path: from
                    .map_or(path.to_owned(), |from| format!("{from}.{path}"))
                    .replace([' ', '\\', '\n'], ""),
                is_module: from.is_none(),
                offset: item.start_byte(),
            });
        }
        false
    });
    found
}

/// The names that parameters, assignments, loops and definitions bind at or below `top`.
pub(super) fn bound<'a>(syntax: &Syntax<'a>, top: Node) -> HashSet<&'a str> {
    let mut names = HashSet::new();
    walk(top, |node, _| {
        let targets = match node.kind() {
            "assignment" | "for_statement" | "for_in_clause" => {
                Vec::from_iter(node.child_by_field_name("left"))
            }
            "named_expression"
            | "function_definition"
            | "class_definition"
            | "default_parameter"
            | "typed_default_parameter" => Vec::from_iter(node.child_by_field_name("name")),
            "parameters" | "lambda_parameters" | "typed_parameter" | "as_pattern_target" => {
                named_children(node)
            }
            _ => Vec::new(),
        };
        let plain =
            targets.into_iter().flat_map(unpacked).filter(|target| target.kind() == "identifier");
        names.extend(plain.map(|name| syntax.text_of(name)));
        true
    });
    names
}

/// The single targets in a target that may be a tuple or list.
pub(super) fn unpacked(target: Node) -> Vec<Node> {
    let mut single = Vec::new();
    walk(target, |node, _| {
        let is_group = node.kind().ends_with("pattern")
            || matches!(
                node.kind(),
                "pattern_list" | "expression_list" | "tuple" | "list" | "parenthesized_expression"
            );
        single.extend((!is_group).then_some(node));
        is_group
    });
    single
}

/// Whether an identifier is looked up in a scope, as opposed to naming an attribute or a keyword.
pub(super) fn is_variable(node: Node, parent: Node) -> bool {
    let is_field = |name| parent.child_by_field_name(name) == Some(node);
    node.kind() == "identifier"
        && match parent.kind() {
            "attribute" => is_field("object"),
            "keyword_argument" => !is_field("name"),
            "dotted_name" | "aliased_import" => false,
            _ => true,
        }
}

/// What a chain of attributes and subscripts starts from.
pub(super) fn root_of(mut node: Node) -> Node {
    while let Some(inner) = match node.kind() {
        "attribute" => node.child_by_field_name("object"),
        "subscript" => node.child_by_field_name("value"),
        "parenthesized_expression" => node.named_child(0),
        _ => None,
    } {
        node = inner;
    }
    node
}

/// Whether an attribute leads to the interpreter's own structures.
pub(super) fn is_reflective(attribute: &str) -> bool {
    const NAMES: &[&str] = &[
        "__globals__",
        "__builtins__",
        "__code__",
        "__closure__",
        "__subclasses__",
        "__base__",
        "__bases__",
        "__mro__",
        "__import__",
        "__loader__",
        "__spec__",
        "__self__",
        "__getattribute__",
        "__defaults__",
        "__kwdefaults__",
        "gi_frame",
        "tb_frame",
        "f_back",
        "f_globals",
        "_getframe",
        "ctypes",
    ];
    NAMES.contains(&attribute)
}
