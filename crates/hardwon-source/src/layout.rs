//! Lays a reply's code out as its file is laid out.
//!
//! In between, a body is loose: its lines are indented as if its function began at the margin.

use std::ops::Range;

use crate::Body;
use crate::catalog::Catalog;
use crate::languages::Language;
use crate::syntax::Syntax;

const STEP: &str = "    ";

/// A function's body, loose.
pub(crate) fn loosened(syntax: &Syntax, body: &Body) -> String {
    let text = &syntax.text[body.range()];
    match syntax.language.is_indented() {
        true => shifted(syntax.language, text, margin(syntax.text, body), STEP),
        false => {
            shifted(syntax.language, text, indent_at(syntax.text, body.function.whole.start), "")
        }
    }
}

/// Statements, with or without their braces, as a loose body. Nothing, if they are none.
pub(crate) fn as_body(language: &'static dyn Language, code: &str) -> Option<String> {
    let code = code.trim_end();
    let own_margin = indent_at(code, code.len() - code.trim_start().len());
    let statements = shifted(language, code.trim_start(), own_margin, STEP);
    let forms = if language.is_indented() {
        vec![statements]
    } else {
        vec![code.trim().to_owned(), format!("{{\n{STEP}{statements}\n}}")]
    };
    forms.into_iter().find(|body| {
        let function = language.function_around(body);
        let bodies = Syntax::parse(language, &function).map(|syntax| Catalog::of(&syntax).bodies);
        bodies.is_ok_and(|bodies| matches!(&bodies[..], [only] if body.ends_with(&function[only.range()]) && (language.is_indented() || only.range().len() == body.len())))
    })
}

/// The loose body with `helpers` at its top, indented and with line endings as its file has them.
pub(crate) fn fitted(
    language: &'static dyn Language,
    new: &str,
    helpers: &[String],
    body: &Body,
    original: &str,
) -> String {
    let helpers: Vec<String> =
        helpers.iter().map(|helper| shifted(language, helper, "", STEP)).collect();
    let text = if language.is_indented() {
        let (margin, own) =
            (margin(original, body), indent_at(original, body.function.whole.start));
        let statements = [helpers, vec![new.to_owned()]].concat().join(&format!("\n{STEP}"));
        // A body on its function's own line has to move to the next.
        match margin.len() > own.len() {
            true => shifted(language, &statements, STEP, margin),
            false => format!("\n{own}{STEP}{}", shifted(language, &statements, "", own)),
        }
    } else {
        let helpers: String = helpers.iter().map(|helper| format!("\n{STEP}{helper}")).collect();
        let text =
            new.strip_prefix('{').map_or(new.to_owned(), |rest| format!("{{{helpers}{rest}"));
        shifted(language, &text, "", indent_at(original, body.function.whole.start))
    };
    with_endings(&text, original)
}

fn with_endings(text: &str, original: &str) -> String {
    text.replace("\r\n", "\n").replace('\n', if original.contains("\r\n") { "\r\n" } else { "\n" })
}

/// A declaration's text, as if it began at the margin.
pub(crate) fn dedented(syntax: &Syntax, range: Range<usize>) -> String {
    shifted(syntax.language, &syntax.text[range.clone()], indent_at(syntax.text, range.start), "")
}

/// `text` as it has to be to stand at `offset` in `file`.
pub(crate) fn indented(file: &Syntax, text: &str, offset: usize) -> String {
    with_endings(&shifted(file.language, text, "", indent_at(file.text, offset)), file.text)
}

/// The insertion that puts `text` on lines of its own before what begins at `offset`.
pub(crate) fn line_before(file: &Syntax, text: &str, offset: usize) -> (Range<usize>, String) {
    (offset..offset, indented(file, &format!("{text}\n"), offset) + indent_at(file.text, offset))
}

/// The insertion that puts `text` on a line of its own after the line on which `range` ends.
pub(crate) fn line_after(file: &Syntax, text: &str, range: Range<usize>) -> (Range<usize>, String) {
    let end = range.end
        + file.text[range.end..].find(['\r', '\n']).unwrap_or(file.text.len() - range.end);
    (end..end, indented(file, &format!("\n{text}"), range.start))
}

/// Replaces the margin `from` by `to` on every line but the first. Lines inside a literal stay,
/// since moving them would change its value.
fn shifted(language: &'static dyn Language, text: &str, from: &str, to: &str) -> String {
    let literals = Syntax::literals(language, text);
    let (mut moved, mut offset) = (String::new(), 0);
    for line in text.split_inclusive('\n') {
        let stays = offset == 0
            || line.trim().is_empty()
            || literals.iter().any(|literal| literal.start < offset && offset < literal.end);
        match line.strip_prefix(from).filter(|_| !stays) {
            Some(rest) => moved.extend([to, rest]),
            None => moved += line,
        }
        offset += line.len();
    }
    moved
}

/// The indentation of a body's first statement.
fn margin<'a>(text: &'a str, body: &Body) -> &'a str {
    indent_at(text, body.range().start)
}

fn indent_at(text: &str, offset: usize) -> &str {
    let line = &text[text[..offset].rfind('\n').map_or(0, |newline| newline + 1)..offset];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}
