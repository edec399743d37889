//! Lays a reply's code out as its file is laid out.

use crate::Body;
use crate::syntax::Syntax;

/// The new body with `helpers` at its top, indented and with line endings as its file has them.
pub(super) fn fitted(new: &str, helpers: &[String], body: &Body, original: &str) -> String {
    let helpers: String = helpers
        .iter()
        .flat_map(|helper| helper.lines())
        .map(|line| format!("\n    {line}").trim_end_matches(' ').to_owned())
        .collect();
    let text = format!("{{{helpers}{}", &new[1..]);
    let newline = if original.contains("\r\n") { "\r\n" } else { "\n" };
    let indent = if has_multiline_literal(&text) {
        ""
    } else {
        indent_at(original, body.function.whole.start)
    };
    let mut lines = text
        .lines()
        .map(|line| if line.is_empty() { String::new() } else { format!("{indent}{line}") })
        .collect::<Vec<_>>();
    lines[0] = lines[0].trim_start().to_owned();
    lines.join(newline)
}

pub(super) fn dedented(syntax: &Syntax, body: &Body) -> String {
    let text = &syntax.text[body.range()];
    let indent = if has_multiline_literal(text) {
        ""
    } else {
        indent_at(syntax.text, body.function.whole.start)
    };
    text.replace(&format!("\n{indent}"), "\n")
}

/// Errs towards yes: moving such a text sideways would change its value.
pub(super) fn has_multiline_literal(text: &str) -> bool {
    text.lines().any(|line| {
        line.matches('"').count() % 2 == 1
            || line.contains("\\\"")
            || line.contains("'\"'")
            || line.contains("#\"")
    })
}

fn indent_at(text: &str, offset: usize) -> &str {
    let line = &text[text[..offset].rfind('\n').map_or(0, |newline| newline + 1)..offset];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}
