//! Turns the loose code of a reply (whole functions, or a bare body) into edits.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use hardwon_core::{Blobs, Edit, Judged, Reason, Rejection, RelPath, Snapshot};

use super::admit::body_edit;
use super::helpers::{Helper, Helpers};
use super::{Surface, reparse, some_names, text};
use crate::catalog::Catalog;
use crate::layout::{as_body, fitted, loosened};
use crate::syntax::{Syntax, words};
use crate::{Body, Editable, FileBody, Snippet};

/// New text for a body, before helpers are moved into it.
struct Rewrite<'b> {
    target: &'b FileBody,
    text: String,
}

#[derive(Default)]
struct Reading<'b> {
    rewrites: BTreeMap<(&'b RelPath, &'b str), Rewrite<'b>>,
    helpers: Vec<Helper>,
    strangers: Vec<String>,
    /// The files of all functions that were recognised, changed or not.
    files: BTreeSet<&'b RelPath>,
}

impl Surface {
    /// Matches functions by name, and moves the imports and helpers that they use into them.
    pub(super) fn rewrites(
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
                Ok(syntax) if syntax.is_declarations() => reading.take(&syntax, &named, &bodies)?,
                parsed => bare.push((snippet, language, parsed.err())),
            }
        }
        if reading.files.is_empty() {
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
        for &path in &reading.files {
            let (language, original) = (self.language(path)?, text(parent, path, blobs)?);
            let helpers = Helpers::new_to(&reparse(language, &original)?, path, &reading.helpers)?;
            for Rewrite { target, text } in
                reading.rewrites.values().filter(|rewrite| rewrite.target.path == *path)
            {
                let text = fitted(
                    language,
                    text,
                    &helpers.needed_by(text, &all_words),
                    &target.body,
                    &original,
                );
                edits.push(body_edit(path, &target.body, &original, text));
            }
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
        let (mut matched, mut files) = (Vec::new(), named.to_vec());
        let given = Catalog::of(syntax).bodies;
        for given in &given {
            let Some(target) = find_target(given, named, bodies)? else {
                self.strangers.push(given.name.clone());
                continue;
            };
            matched.push(given.range().start);
            files.push(target.path.clone());
            self.files.insert(&target.path);
            if target.body.fingerprint != given.fingerprint {
                self.rewrite(target, loosened(syntax, given))?;
            }
        }
        for declaration in syntax.language.declarations(syntax) {
            let inside = |offset: &usize| declaration.range.contains(offset);
            if !matched.iter().any(inside) {
                self.helpers.push(Helper::new(declaration, syntax, files.clone()));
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
        self.files.insert(&target.path);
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

fn mentions_a_definition(snippet: &Snippet, bodies: &[FileBody]) -> bool {
    let words: Vec<&str> = words(&snippet.code).collect();
    words.windows(2).any(|pair| {
        matches!(pair[0], "fn" | "def")
            && bodies.iter().any(|found| last_name(&found.body) == pair[1])
    })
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
