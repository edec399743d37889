//! Turns the loose code of a reply (whole functions, or a bare body) into edits.

use std::collections::{BTreeMap, HashSet};

use hardwon_core::{Blobs, Edit, Judged, Reason, Rejection, RelPath, Snapshot};

use super::admit::body_edit;
use super::{Surface, reparse, some_names, text};
use crate::catalog::Catalog;
use crate::languages::Language;
use crate::syntax::Syntax;
use crate::{Body, FileBody};

/// One block of code from a reply.
#[derive(Clone, Debug, Default)]
pub struct Snippet {
    /// The code.
    pub code: String,
    /// The text just before it, which may name its file or function.
    pub caption: String,
}

/// New text for a body, before helpers are moved into it.
struct Rewrite<'b> {
    target: &'b FileBody,
    text: String,
}

/// An import or item that came beside the functions.
struct Helper {
    names: Vec<String>,
    text: String,
    form: String,
    is_import: bool,
}

#[derive(Default)]
struct Reading<'b> {
    rewrites: BTreeMap<(&'b RelPath, &'b str), Rewrite<'b>>,
    helpers: Vec<Helper>,
    strangers: Vec<String>,
    echoes: usize,
}

impl Surface {
    /// Matches functions by name, and moves the imports and helpers that they use into them.
    pub fn edits_from_snippets(
        &self,
        parent: &Snapshot,
        snippets: &[Snippet],
        blobs: &Blobs,
    ) -> Judged<Vec<Edit>> {
        let bodies = self.bodies(parent, blobs)?;
        let mut reading = Reading::default();
        let mut bare = Vec::new();
        for snippet in snippets {
            let first_line = snippet.code.lines().next().unwrap_or_default();
            let named = self.files_named_in(&format!("{} {first_line}", snippet.caption));
            let language = self.language(named.first().unwrap_or(&bodies[0].path))?;
            match Syntax::parse(language, &snippet.code) {
                Ok(syntax) if is_declarations(&syntax) => reading.take(&syntax, &named, &bodies)?,
                parsed => bare.push((snippet, language, parsed.err())),
            }
        }
        if reading.rewrites.is_empty() && reading.echoes == 0 {
            match bare[..] {
                [(snippet, language, ref error)] if reading.strangers.is_empty() => {
                    let body = as_body(language, &snippet.code)
                        .ok_or_else(|| unparsable(error.as_deref()))?;
                    reading.rewrite(self.sole_target(&bodies, snippet)?, body)?;
                }
                _ => return Err(nothing_matched(&reading.strangers, bare.len(), &bodies).into()),
            }
        } else if let Some((_, _, error)) =
            bare.iter().find(|(snippet, ..)| mentions_a_definition(snippet, &bodies))
        {
            // Taking the other blocks alone would apply the reply only in part.
            return Err(unparsable(error.as_deref()).into());
        }

        let mut edits = Vec::new();
        let all_words: HashSet<&str> =
            reading.rewrites.values().flat_map(|rewrite| words(&rewrite.text)).collect();
        for Rewrite { target: FileBody { path, body }, text: new } in reading.rewrites.values() {
            let (language, original) = (self.language(path)?, text(parent, path, blobs)?);
            let file = reparse(language, &original)?;
            let needed = needed_helpers(new, &reading.helpers, &all_words, &file, path)?;
            edits.push(body_edit(path, body, &original, fitted(new, &needed, body, &original)));
        }
        Ok(edits)
    }

    fn sole_target<'b>(
        &self,
        bodies: &'b [FileBody],
        snippet: &Snippet,
    ) -> Result<&'b FileBody, Rejection> {
        let caption: HashSet<&str> = words(&snippet.caption).collect();
        let tests: [&dyn Fn(&Body) -> bool; 3] =
            [&|body| self.is_in_focus(body), &|body| caption.contains(last_name(body)), &|body| {
                bodies.len() == 1 || body.name != "main"
            }];
        let sole = tests.iter().find_map(|test| {
            let mut found = bodies.iter().filter(|found| test(&found.body));
            found.next().filter(|_| found.next().is_none())
        });
        sole.ok_or_else(|| Reason::Malformed.because("the code is a bare body, and could be that of several functions; give the whole function"))
    }
}

impl<'b> Reading<'b> {
    fn take(
        &mut self,
        syntax: &Syntax,
        named: &[RelPath],
        bodies: &'b [FileBody],
    ) -> Result<(), Rejection> {
        let mut matched = Vec::new();
        let given = Catalog::of(syntax).bodies;
        for given in &given {
            match find_target(given, named, bodies)? {
                None => self.strangers.push(given.name.clone()),
                Some(target) if target.body.fingerprint == given.fingerprint => self.echoes += 1,
                Some(target) => self.rewrite(target, dedented(syntax, given))?,
            }
            if self.strangers.last() != Some(&given.name) {
                matched.push(given.range().start);
            }
        }
        for declaration in syntax.language.declarations(syntax) {
            let inside = |offset: &usize| declaration.range.contains(offset);
            if !matched.iter().any(inside) {
                let text = syntax.text[declaration.range.clone()].to_owned();
                let form = form_of(syntax, declaration.range.end);
                self.helpers.push(Helper {
                    names: declaration.names,
                    text,
                    form,
                    is_import: declaration.is_import,
                });
            } else if let Some(new) = given
                .iter()
                .find(|body| inside(&body.range().start) && !matched.contains(&body.range().start))
            {
                return Err(Reason::Contract.because(format!(
                    "it adds the method `{}`; put helpers inside the body",
                    new.name
                )));
            }
        }
        Ok(())
    }

    fn rewrite(&mut self, target: &'b FileBody, text: String) -> Result<(), Rejection> {
        match self
            .rewrites
            .insert((&target.path, &target.body.name), Rewrite { target, text: text.clone() })
        {
            Some(earlier) if earlier.text != text => {
                Err(Reason::Malformed
                    .because(format!("it gives two versions of {target}; give one")))
            }
            _ => Ok(()),
        }
    }
}

fn find_target<'b>(
    given: &Body,
    named: &[RelPath],
    bodies: &'b [FileBody],
) -> Result<Option<&'b FileBody>, Rejection> {
    let name = given.name.split('@').next().unwrap_or_default();
    let namesakes: Vec<&FileBody> =
        bodies.iter().filter(|found| found.body.is_called(name)).collect();
    let Some(&namesake) = namesakes.first() else {
        return Ok(None);
    };
    let mut found: Vec<&FileBody> =
        namesakes.into_iter().filter(|found| found.body.signature == given.signature).collect();
    let preferences: [&dyn Fn(&FileBody) -> bool; 3] = [
        &|found| named.contains(&found.path),
        &|found| found.body.fingerprint == given.fingerprint,
        &|found| found.body.name == name,
    ];
    for prefers in preferences {
        if found.iter().any(|found| prefers(found)) {
            found.retain(|found| prefers(found));
        }
    }
    match found[..] {
        [target] => Ok(Some(target)),
        [] => Err(Reason::Contract.because(format!("it changes the signature of {namesake}, which must stay `{}`", namesake.body.signature))),
        [first, second, ..] => Err(Reason::Malformed.because(format!(
            "`{name}` could be {first} or {second}; name the file before the code, and keep a method in its impl"
        ))),
    }
}

/// The imports and helpers that `body` needs and its file lacks, in the reply's order.
fn needed_helpers(
    body: &str,
    helpers: &[Helper],
    used_anywhere: &HashSet<&str>,
    file: &Syntax,
    path: &RelPath,
) -> Result<Vec<String>, Rejection> {
    let declared = file.language.declarations(file);
    let forms: HashSet<String> =
        declared.iter().map(|declaration| form_of(file, declaration.range.end)).collect();
    let is_declared =
        |name: &String| declared.iter().any(|declaration| declaration.names.contains(name));
    let is_new = |helper: &&Helper| {
        !forms.contains(&helper.form) && !(helper.is_import && helper.names.iter().all(is_declared))
    };
    let (mut used, mut waiting): (HashSet<&str>, Vec<&Helper>) =
        (words(body).collect(), helpers.iter().filter(is_new).collect());
    if let Some(changed) =
        waiting.iter().find(|helper| !helper.is_import && helper.names.iter().any(is_declared))
    {
        return Err(Reason::Contract.because(format!(
            "it changes `{}` in {path}, which is not an editable body",
            changed.names[0]
        )));
    }

    let in_helpers = |name: &str| {
        helpers
            .iter()
            .any(|helper| !helper.is_import && words(&helper.text).any(|word| word == name))
    };
    let mut needed: Vec<&Helper> = Vec::new();
    while let Some(index) = waiting.iter().position(|helper| {
        // Nothing names an imported trait, so such an import goes into every body.
        let is_unnamed =
            |name: &String| !used_anywhere.contains(name.as_str()) && !in_helpers(name);
        helper.names.iter().any(|name| used.contains(name.as_str()))
            || helper.is_import && helper.names.iter().all(is_unnamed)
    }) {
        let helper = waiting.remove(index);
        if !body.contains(&helper.text) && needed.iter().all(|other| other.form != helper.form) {
            used.extend(words(&helper.text));
            needed.push(helper);
        }
    }
    needed.sort_by_key(|helper| !helper.is_import);
    let mut texts: Vec<String> = needed.iter().map(|helper| helper.text.clone()).collect();

    let code = texts.concat() + body;
    let has_wildcard = is_declared(&"*".to_owned()) || code.contains("::*");
    let is_provided = |name: &str| {
        let own_line = |line: &str| {
            line.trim_start().starts_with("use ") && words(line).any(|word| word == name)
        };
        is_declared(&name.to_owned())
            || code.contains(&format!("::{name}"))
            || texts.iter().map(String::as_str).chain(body.lines()).any(own_line)
    };
    let mut missing: Vec<String> = used
        .iter()
        .filter(|name| !has_wildcard && !is_provided(name))
        .filter_map(|name| file.language.usual_import(name))
        .collect();
    missing.sort();
    texts.splice(0..0, missing);
    Ok(texts)
}

/// The new body with `helpers` at its top, indented and with line endings as its file has them.
fn fitted(new: &str, helpers: &[String], body: &Body, original: &str) -> String {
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

fn dedented(syntax: &Syntax, body: &Body) -> String {
    let text = &syntax.text[body.range()];
    let indent = if has_multiline_literal(text) {
        ""
    } else {
        indent_at(syntax.text, body.function.whole.start)
    };
    text.replace(&format!("\n{indent}"), "\n")
}

/// Errs towards yes: moving such a text sideways would change its value.
fn has_multiline_literal(text: &str) -> bool {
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

/// Whether the code is declarations only, as opposed to statements.
fn is_declarations(syntax: &Syntax) -> bool {
    let declarations = syntax.language.declarations(syntax);
    let hidden = syntax.language.outline(syntax).hidden;
    let is_declared = |offset: &usize| {
        declarations.iter().map(|d| &d.range).chain(&hidden).any(|range| range.contains(offset))
    };
    let items = crate::syntax::named_children(syntax.root());
    let mut code = items
        .iter()
        .filter(|item| !item.kind().ends_with("comment") && !item.kind().contains("attribute"));
    code.all(|item| is_declared(&item.start_byte()))
}

fn as_body(language: &'static dyn Language, code: &str) -> Option<String> {
    let indented: String =
        code.trim_matches('\n').lines().map(|line| format!("    {line}\n")).collect();
    let statements = if has_multiline_literal(code) { format!("{code}\n") } else { indented };
    [code.trim().to_owned(), format!("{{\n{statements}}}")].into_iter().find(|body| {
        let function = format!("fn f() {body}");
        let bodies = Syntax::parse(language, &function).map(|syntax| Catalog::of(&syntax).bodies);
        bodies.is_ok_and(|bodies| matches!(&bodies[..], [only] if only.range().len() == body.len()))
    })
}

/// The tokens of the top-level declaration that ends at `end`.
fn form_of(syntax: &Syntax, end: usize) -> String {
    let node = syntax.root().first_named_child_for_byte(end - 1);
    node.map_or(String::new(), |node| syntax.normal_form(node))
}

fn mentions_a_definition(snippet: &Snippet, bodies: &[FileBody]) -> bool {
    let words: Vec<&str> = words(&snippet.code).collect();
    words
        .windows(2)
        .any(|pair| pair[0] == "fn" && bodies.iter().any(|found| last_name(&found.body) == pair[1]))
}

fn last_name(body: &Body) -> &str {
    body.function.name.rsplit("::").next().unwrap_or_default()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

fn unparsable(error: Option<&str>) -> Rejection {
    Reason::Malformed.because(format!(
        "the code can't be read: {}",
        error.unwrap_or("it mixes functions with loose statements")
    ))
}

fn nothing_matched(strangers: &[String], bare_blocks: usize, bodies: &[FileBody]) -> Rejection {
    Reason::Malformed.because(match strangers.first() {
        Some(name) => format!(
            "`{name}` is no editable function; keep the name of one of {}",
            some_names(bodies)
        ),
        None if bare_blocks > 1 => {
            "it has several blocks of loose code; give each changed function whole".into()
        }
        None => "its code holds no function".into(),
    })
}
