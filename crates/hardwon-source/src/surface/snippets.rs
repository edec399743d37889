//! Turns the loose code of a reply (whole functions, or a bare body) into edits.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Range;

use hardwon_core::{Blobs, Edit, Judged, Reason, Rejection, RelPath, Snapshot};

use super::admit::body_edit;
use super::helpers::{Helper, Helpers};
use super::{Scope, Surface, reparse, some_names, text};
use crate::catalog::Catalog;
use crate::languages::Language;
use crate::layout::{as_body, fitted, indented, loosened};
use crate::outline::Kind;
use crate::syntax::{Syntax, words};
use crate::{Body, Editable, FileBody, Snippet};

/// New text for a body, before helpers are moved into it.
struct Rewrite<'b> {
    target: &'b FileBody,
    /// Nothing, if only its inlining hints are new.
    text: Option<String>,
    hints: Vec<String>,
}

struct Reading<'b> {
    scope: Scope,
    bodies: &'b [FileBody],
    rewrites: BTreeMap<(&'b RelPath, &'b str), Rewrite<'b>>,
    helpers: Vec<Helper>,
    strangers: Vec<String>,
    /// The files of all functions that were recognised, changed or not.
    files: BTreeSet<RelPath>,
}

impl Surface {
    /// Matches functions by name, and finds a place for the imports and helpers that they use.
    pub(super) fn rewrites(
        &self,
        parent: &Snapshot,
        snippets: &[Snippet],
        blobs: &Blobs,
    ) -> Judged<Vec<Edit>> {
        let bodies = self.listed(parent, blobs, |catalog| {
            catalog.bodies.iter().chain(&catalog.locals).collect()
        })?;
        let mut reading = Reading {
            scope: self.scope,
            bodies: &bodies,
            rewrites: BTreeMap::new(),
            helpers: Vec::new(),
            strangers: Vec::new(),
            files: BTreeSet::new(),
        };
        let mut bare = Vec::new();
        for snippet in snippets {
            let named = self.files_named_in(&format!(
                "{} {}",
                snippet.caption,
                snippet.code.lines().next().unwrap_or_default()
            ));
            let language = self.likeliest_language(snippet, &named, &bodies);
            let as_members = language
                .type_around(&snippet.code)
                .filter(|_| !words(&snippet.code).any(|word| word == "namespace"));
            let mut forms =
                as_members.iter().chain([&snippet.code]).map(|code| Syntax::parse(language, code));
            match forms.find(|parsed| parsed.as_ref().is_ok_and(is_declarations)) {
                Some(Ok(syntax)) => reading.take(&syntax, &named)?,
                _ => bare.push((
                    snippet,
                    language,
                    Syntax::parse(language, as_members.as_ref().unwrap_or(&snippet.code)).err(),
                )),
            }
        }
        if reading.files.is_empty() {
            match bare[..] {
                [(snippet, language, ref error)] if reading.strangers.is_empty() => {
                    let body = as_body(language, &snippet.code)
                        .filter(|_| !mentions_a_definition(snippet, &bodies))
                        .ok_or_else(|| unparsable(error.as_deref()))?;
                    reading.rewrite(self.sole_target(&bodies, snippet)?, Some(body), Vec::new())?;
                }
                _ => return Err(nothing_matched(&reading.strangers, bare.len(), &bodies).into()),
            }
        } else if let Some((_, _, error)) =
            bare.iter().find(|(snippet, ..)| mentions_a_definition(snippet, &bodies))
        {
            // Taking the other blocks alone would apply the reply only in part.
            return Err(unparsable(error.as_deref()).into());
        }
        let edits =
            reading.files.iter().map(|path| self.rewrite_file(&reading, parent, path, blobs));
        Ok(edits.collect::<Judged<Vec<_>>>()?.concat())
    }

    fn rewrite_file(
        &self,
        reading: &Reading,
        parent: &Snapshot,
        path: &RelPath,
        blobs: &Blobs,
    ) -> Judged<Vec<Edit>> {
        let (language, original) = (self.editable[path], text(parent, path, blobs)?);
        let file = reparse(language, &original)?;
        let helpers = Helpers::new_to(&file, path, self.scope, &reading.helpers)?;
        let all_words: HashSet<&str> = reading
            .rewrites
            .values()
            .flat_map(|rewrite| &rewrite.text)
            .flat_map(|text| words(text))
            .collect();
        let (mut bodies, mut changes, mut first_user) = (Vec::new(), Vec::new(), None);
        for Rewrite { target: FileBody { body, .. }, text, hints } in
            reading.rewrites.values().filter(|rewrite| rewrite.target.path == *path)
        {
            if let Some(text) = text {
                let needed = helpers.needed_by(text, &all_words)?;
                if !needed.is_empty() && text.starts_with("=>") {
                    return Err(Reason::Contract
                        .because(format!(
                            "helpers can't go inside the expression body of {}; give it a block",
                            body.name
                        ))
                        .into());
                }
                bodies.push((body, fitted(language, text, &needed, body, &original)));
                first_user = first_user.into_iter().chain([body.range().start]).min();
            }
            changes.extend(
                hint_changes(&file, body, hints)
                    .into_iter()
                    .filter(|_| self.scope != Scope::Bodies),
            );
        }
        let code: Vec<&str> = bodies.iter().map(|(_, text)| text.as_str()).collect();
        let first_body = file.outline().functions.first().map(|function| function.body.start);
        changes.extend(helpers.changes(&code.join("\n"), first_user.or(first_body).unwrap_or(0)));
        if changes.is_empty() {
            return Ok(bodies
                .into_iter()
                .map(|(body, text)| body_edit(path, body, &original, text))
                .collect());
        }
        changes.extend(bodies.into_iter().map(|(body, text)| (body.range(), text)));
        changes.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut changed, mut copied) = (String::new(), 0);
        for (range, text) in changes {
            let between = original.get(copied..range.start).ok_or_else(|| {
                Reason::Malformed
                    .because(format!("it changes one part of {path} twice; give one version"))
            })?;
            changed.extend([between, &text]);
            copied = range.end;
        }
        self.changes(parent, path, Some(&(changed + &original[copied..])), blobs)
    }

    /// That of the file that it names, or else of a function that it mentions.
    fn likeliest_language(
        &self,
        snippet: &Snippet,
        named: &[RelPath],
        bodies: &[FileBody],
    ) -> &'static dyn Language {
        let mentioned: HashSet<&str> = words(&snippet.code).collect();
        let by_function = bodies.iter().filter(|found| mentioned.contains(last_name(&found.body)));
        let paths = named.iter().chain(by_function.chain(bodies.first()).map(|found| &found.path));
        let mut languages: Vec<&'static dyn Language> = Vec::new();
        for &language in paths.filter_map(|path| self.editable.get(path)).chain(self.editable.values().next()) {
            languages.extend(languages.iter().all(|known| known.name() != language.name()).then_some(language));
        }
        let reads = |language: &&&'static dyn Language| {
            let code = language.type_around(&snippet.code).unwrap_or(snippet.code.clone());
            languages.len() == 1 || Syntax::parse(**language, &code).is_ok()
        };
        *languages.iter().find(reads).unwrap_or(&languages[0])
    }

    fn sole_target<'b>(
        &self,
        bodies: &'b [FileBody],
        snippet: &Snippet,
    ) -> Result<&'b FileBody, Rejection> {
        let caption: HashSet<&str> = words(&snippet.caption).collect();
        let tests: [&dyn Fn(&Body) -> bool; 3] =
            [&|body| self.is_in_focus(body), &|body| caption.contains(last_name(body)), &|body| {
                bodies.len() == 1 || !last_name(body).eq_ignore_ascii_case("main")
            }];
        let sole = tests.iter().find_map(|test| {
            let mut found = bodies.iter().filter(|found| test(&found.body));
            found.next().filter(|_| found.next().is_none())
        });
        sole.ok_or_else(|| Reason::Malformed.because("the code is a bare body, and could be that of several functions; give the whole function"))
    }
}

impl<'b> Reading<'b> {
    fn take(&mut self, syntax: &Syntax, named: &[RelPath]) -> Result<(), Rejection> {
        let (outline, mut matched, mut files) = (syntax.outline(), Vec::new(), named.to_vec());
        for given in &Catalog::of(syntax).bodies {
            let is_private = outline.declarations.iter().any(|declaration| {
                declaration.is_private && declaration.range.contains(&given.range().start)
            });
            let target = match find_target(given, named, self.bodies) {
                Ok(target) => target,
                // It replaces a private function, if there is one of that name.
                Err(Mismatch::Signature(namesake))
                    if self.scope == Scope::Any || self.scope == Scope::Private && is_private =>
                {
                    files.push(namesake.path.clone());
                    continue;
                }
                Err(mismatch) => return Err(mismatch.into()),
            };
            let Some(target) = target else {
                self.strangers.push(given.name.clone());
                continue;
            };
            matched.push(given.range().start);
            files.push(target.path.clone());
            let hints = hints_of(syntax, given)
                .into_iter()
                .map(|hint| syntax.text[hint].to_owned())
                .collect();
            self.rewrite(
                target,
                (target.body.fingerprint != given.fingerprint).then(|| loosened(syntax, given)),
                hints,
            )?;
        }
        let is_edit =
            files.len() > named.len() || self.scope != Scope::Bodies && self.strangers.is_empty();
        self.files.extend(files.iter().filter(|_| is_edit).cloned());
        let is_helper = |declaration: &crate::outline::Declaration| {
            declaration.kind != Kind::Space
                && declaration.names != ["__"]
                && !matched.iter().any(|offset| declaration.range.contains(offset))
        };
        self.helpers.extend(
            outline
                .outermost(is_helper)
                .map(|declaration| Helper::new(declaration, syntax, files.clone())),
        );
        Ok(())
    }

    fn rewrite(
        &mut self,
        target: &'b FileBody,
        text: Option<String>,
        hints: Vec<String>,
    ) -> Result<(), Rejection> {
        self.files.insert(target.path.clone());
        let rewrite = self.rewrites.entry((&target.path, &target.body.name)).or_insert(Rewrite {
            target,
            text: None,
            hints: Vec::new(),
        });
        match (&rewrite.text, text) {
            (Some(earlier), Some(text)) if *earlier != text => {
                return Err(Reason::Malformed
                    .because(format!("it gives two versions of {target}; give one")));
            }
            (None, text) => (rewrite.text, rewrite.hints) = (text, hints),
            _ => {}
        }
        Ok(())
    }
}

enum Mismatch<'b> {
    Signature(&'b FileBody),
    Ambiguous(&'b FileBody, &'b FileBody),
}

impl From<Mismatch<'_>> for Rejection {
    fn from(mismatch: Mismatch) -> Self {
        match mismatch {
            Mismatch::Signature(namesake) => Reason::Contract.because(format!("it changes the signature of {namesake}, which must stay `{}`", namesake.body.signature)),
            Mismatch::Ambiguous(first, second) => Reason::Malformed.because(format!("`{}` could be {first} or {second}; name the file before the code, and keep a method in its type", last_name(&first.body))),
        }
    }
}

fn find_target<'b>(
    given: &Body,
    named: &[RelPath],
    bodies: &'b [FileBody],
) -> Result<Option<&'b FileBody>, Mismatch<'b>> {
    let name = &given.function.name;
    let mut found: Vec<&FileBody> =
        bodies.iter().filter(|found| found.body.is_called(name)).collect();
    let Some(&namesake) = found.first() else { return Ok(None) };
    found.retain(|found| found.body.signature == given.signature);
    let preferences: [&dyn Fn(&FileBody) -> bool; 3] = [
        &|found| named.contains(&found.path),
        &|found| found.body.fingerprint == given.fingerprint,
        &|found| found.body.name == *name,
    ];
    for prefers in preferences {
        if found.iter().any(|found| prefers(found)) {
            found.retain(|found| prefers(found));
        }
    }
    match found[..] {
        [target] => Ok(Some(target)),
        [] => Err(Mismatch::Signature(namesake)),
        [first, second, ..] => Err(Mismatch::Ambiguous(first, second)),
    }
}

fn hints_of(syntax: &Syntax, body: &Body) -> Vec<Range<usize>> {
    let outline = syntax.outline();
    let start = outline
        .declarations
        .iter()
        .rfind(|declaration| declaration.range.contains(&body.range().start))
        .map_or(0, |own| own.range.start);
    outline
        .hints
        .iter()
        .filter(|hint| start <= hint.start && hint.end <= body.range().start)
        .cloned()
        .collect()
}

/// A reply that gives no hint leaves those that are there.
fn hint_changes(file: &Syntax, body: &Body, wanted: &[String]) -> Vec<(Range<usize>, String)> {
    let present = hints_of(file, body);
    if wanted.is_empty() || present.iter().map(|hint| &file.text[hint.clone()]).eq(wanted) {
        return Vec::new();
    }
    let Some(first) = present.first().cloned() else {
        let (start, separator) =
            (body.function.whole.start, if wanted[0].starts_with(['#', '[']) { "\n" } else { " " });
        let start = if separator == " " { body.function.signature.start } else { start };
        return vec![(
            start..start,
            indented(file, &format!("{}{separator}.", wanted.join(" ")), start)
                .trim_end_matches('.')
                .to_owned(),
        )];
    };
    present
        .into_iter()
        .map(|hint| (hint.clone(), if hint == first { wanted.join(" ") } else { String::new() }))
        .collect()
}

/// Statements can look like declarations, but don't stand beside a function, an import or a type.
fn is_declarations(syntax: &Syntax) -> bool {
    syntax.is_declarations()
        && syntax.outline().declarations.iter().any(|declaration| declaration.names != ["__"])
}

/// Whether an unindented line has a known function's name before a parenthesis, and no statement's end.
fn mentions_a_definition(snippet: &Snippet, bodies: &[FileBody]) -> bool {
    let defines = |line: &str| {
        let Some((head, _)) = line
            .split_once('(')
            .filter(|(head, _)| !head.contains(['=', '.']) && !line.trim_end().ends_with(';'))
        else {
            return false;
        };
        let head: Vec<&str> = words(
            head.split('<').next().filter(|_| head.trim_end().ends_with('>')).unwrap_or(head),
        )
        .collect();
        matches!(head[..], [.., before, name] if !matches!(before, "return" | "if" | "in" | "else" | "while" | "match" | "not" | "and" | "or") && bodies.iter().any(|found| last_name(&found.body) == name))
    };
    snippet.code.lines().any(defines)
}

fn last_name(body: &Body) -> &str {
    body.function.name.rsplit("::").next().unwrap_or_default()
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
