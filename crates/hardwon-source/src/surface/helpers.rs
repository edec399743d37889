//! Finds a place for each import and helper that came beside a reply's functions.

use std::collections::HashSet;
use std::ops::Range;

use hardwon_core::{Reason, Rejection, RelPath};

use super::Scope;
use crate::layout::{dedented, line_before};
use crate::outline::{Declaration, Kind};
use crate::syntax::{Syntax, joined, words};

/// An import or item that came beside the functions.
#[derive(Clone)]
pub(super) struct Helper {
    declaration: Declaration,
    text: String,
    form: String,
    /// The files that its block of code was about. With none, it may serve any.
    files: Vec<RelPath>,
}

impl Helper {
    pub fn new(declaration: &Declaration, syntax: &Syntax, files: Vec<RelPath>) -> Self {
        Self {
            declaration: declaration.clone(),
            text: dedented(syntax, declaration.range.clone()),
            form: form_of(declaration, syntax),
            files,
        }
    }

    fn is_import(&self) -> bool {
        self.declaration.is_import()
    }
}

/// The helpers that one file lacks or has otherwise.
pub(super) struct Helpers<'f> {
    file: &'f Syntax<'f>,
    path: &'f RelPath,
    scope: Scope,
    declared: HashSet<&'f str>,
    /// For inside the bodies that use them.
    local: Vec<Helper>,
    /// For the file itself.
    added: Vec<Helper>,
    replaced: Vec<(Range<usize>, Helper)>,
}

impl<'f> Helpers<'f> {
    /// Refuses a helper that is really a change to something that the scope freezes.
    pub fn new_to(
        file: &'f Syntax<'f>,
        path: &'f RelPath,
        scope: Scope,
        helpers: &[Helper],
    ) -> Result<Self, Rejection> {
        let declarations = &file.outline().declarations;
        let mut forms: HashSet<String> = declarations
            .iter()
            .filter(|own| helpers.iter().any(|helper| helper.declaration.names == own.names))
            .map(|own| form_of(own, file))
            .collect();
        let declared = declarations
            .iter()
            .filter(|own| !own.is_member)
            .flat_map(|own| &own.names)
            .map(String::as_str)
            .collect();
        let mut sorted = Self {
            file,
            path,
            scope,
            declared,
            local: Vec::new(),
            added: Vec::new(),
            replaced: Vec::new(),
        };
        let may_change = |declaration: &Declaration| {
            scope == Scope::Any || scope == Scope::Private && declaration.is_private
        };
        for helper in helpers.iter().filter(|helper| {
            (helper.files.is_empty() || helper.files.contains(path))
                && forms.insert(helper.form.clone())
        }) {
            let given = &helper.declaration;
            let is_namesake = |own: &&Declaration| {
                own.names == given.names && own.is_member == given.is_member && !own.is_import()
            };
            match declarations.iter().filter(is_namesake).collect::<Vec<_>>()[..] {
                _ if helper.is_import()
                    && given
                        .names
                        .iter()
                        .all(|name| name != "*" && sorted.declared.contains(name.as_str())) => {}
                [own] if may_change(own) && own.kind == given.kind => {
                    sorted.replaced.push((own.range.clone(), helper.clone()))
                }
                [_, ..] if !helper.is_import() => {
                    return Err(Reason::Contract.because(format!(
                        "it changes `{}` in {path}, which is not an editable body",
                        given.names[0]
                    )));
                }
                _ if may_change(given) => sorted.added.push(helper.clone()),
                _ => sorted.local.push(helper.clone()),
            }
        }
        Ok(sorted)
    }

    /// What has to go at the top of `body`, imports first. `in_any_body` has the words of all new bodies.
    pub fn needed_by(
        &self,
        body: &str,
        in_any_body: &HashSet<&str>,
    ) -> Result<Vec<String>, Rejection> {
        let in_items: HashSet<&str> = self
            .local
            .iter()
            .filter(|helper| !helper.is_import())
            .flat_map(|helper| words(&helper.text))
            .collect();
        let is_named =
            |name: &String| in_any_body.contains(name.as_str()) || in_items.contains(name.as_str());
        // Nothing names an imported trait or namespace, so such an import goes into every body.
        let is_wanted = |Helper { declaration, .. }: &Helper, used: &HashSet<&str>| {
            declaration.names.iter().any(|name| used.contains(name.as_str()))
                || declaration.is_import() && !declaration.names.iter().any(is_named)
        };
        let (mut used, mut needed, mut waiting) =
            (words(body).collect(), Vec::new(), Vec::from_iter(&self.local));
        waiting.retain(|helper| !body.contains(&helper.text));
        while let Some(index) = waiting.iter().position(|helper| is_wanted(helper, &used)) {
            let helper = waiting.remove(index);
            used.extend(words(&helper.text));
            needed.push(helper);
        }
        needed.sort_by_key(|helper| (!helper.is_import(), helper.declaration.range.start));
        let mut texts =
            needed.iter().map(|helper| self.inside_body(helper)).collect::<Result<Vec<_>, _>>()?;
        texts.retain(|text| !text.is_empty());
        let forgotten = if self.scope == Scope::Bodies {
            self.forgotten_imports(&(texts.join("\n") + "\n" + body))
        } else {
            Vec::new()
        };
        Ok([forgotten, texts].concat())
    }

    /// The changes to the file outside `bodies`, which are the new ones. The first of them is at `user`.
    pub fn changes(&self, bodies: &str, user: usize) -> Vec<(Range<usize>, String)> {
        let (file, outline) = (self.file, self.file.outline());
        let mut changes: Vec<_> = self
            .replaced
            .iter()
            .map(|(range, helper)| {
                (range.clone(), crate::layout::indented(file, &helper.text, range.start))
            })
            .collect();
        let around =
            || outline.declarations.iter().filter(|declaration| declaration.range.contains(&user));
        for helper in self.added.iter().filter(|helper| !helper.is_import()) {
            let outer = around()
                .find(|outer| outer.kind == Kind::Type)
                .filter(|_| !helper.declaration.is_member);
            changes.extend(
                outer
                    .or(around().next_back())
                    .map(|anchor| line_before(file, &format!("{}\n", helper.text), anchor.lead)),
            );
        }
        let code = self
            .added
            .iter()
            .chain(self.replaced.iter().map(|(_, helper)| helper))
            .fold(bodies.to_owned(), |code, helper| code + "\n" + &helper.text);
        let forgotten =
            if self.scope == Scope::Bodies { Vec::new() } else { self.forgotten_imports(&code) };
        // In a module inside the file, an import at the top would not be seen.
        let space = around().rfind(|outer| {
            outer.kind == Kind::Space && file.language.usual_import("HashSet").is_some()
        });
        let mut peers = outline
            .outermost(|declaration| {
                space.is_none_or(|space| {
                    space.range.start < declaration.range.start
                        && declaration.range.end <= space.range.end
                })
            })
            .peekable();
        let first = peers.peek().map_or(0, |first| first.lead);
        let last_import = peers
            .take_while(|peer| peer.range.start <= user)
            .filter(|peer| peer.is_import())
            .last();
        let others = changes.len();
        for import in self
            .added
            .iter()
            .filter(|helper| helper.is_import())
            .map(|helper| helper.text.clone())
            .chain(forgotten)
        {
            changes.push(match last_import {
                Some(last) => crate::layout::line_after(file, &import, last.range.clone()),
                None => line_before(file, &format!("{import}\n"), first),
            });
        }
        // Where an import and a helper go to the same place, the import comes first.
        changes.rotate_left(others);
        changes
    }

    fn inside_body(&self, Helper { declaration, text, .. }: &Helper) -> Result<String, Rejection> {
        let language = self.file.language;
        // Where a function can be free, one that is a member needs its type.
        let needs_type = declaration.is_member && language.type_around("").is_none();
        language.inside_body(declaration.kind, text).filter(|_| !needs_type).ok_or_else(|| {
            let rule = match self.scope {
                Scope::Bodies => "only bodies may change, and that can't go inside one".into(),
                _ => {
                    format!("only private declarations may be added: {}", language.private_means())
                }
            };
            Reason::Contract.because(format!(
                "it adds `{}` to {}; {rule}",
                hardwon_core::clip(&declaration.names[0], 80),
                self.path
            ))
        })
    }

    fn forgotten_imports(&self, code: &str) -> Vec<String> {
        if self.declared.contains("*") || code.contains("::*") {
            return Vec::new();
        }
        let imports = ["use ", "import "]
            .into_iter()
            .flat_map(|word| code.match_indices(word))
            .flat_map(|(start, _)| code[start..].split([';', '\n']).next());
        let imported: HashSet<&str> = imports.flat_map(words).collect();
        let is_used = |name: &str| {
            code.match_indices(name).any(|(at, _)| {
                code[at + name.len()..].starts_with(['.', '(', ':', '<'])
                    && !code[..at].ends_with(|c: char| c.is_alphanumeric() || "._:".contains(c))
            })
        };
        let is_missing = |name: &&str| {
            !self.declared.contains(name)
                && !imported.contains(name)
                && !code.contains(&format!("{name} ="))
                && is_used(name)
        };
        let usual: std::collections::BTreeSet<(&str, String)> = words(code)
            .filter_map(|name| Some((name, self.file.language.usual_import(name)?)))
            .collect();
        usual.into_iter().filter(|(name, _)| is_missing(name)).map(|(_, import)| import).collect()
    }
}

/// The declaration's tokens, without attributes that stand before it.
fn form_of(declaration: &Declaration, syntax: &Syntax) -> String {
    let mut tokens = &syntax.tokens_in(&declaration.range)[..];
    while tokens.first().is_some_and(|token| token.text == "#") {
        tokens = &tokens[tokens
            .iter()
            .position(|token| token.text == "]" && token.within == "attribute_item")
            .map_or(tokens.len(), |end| end + 1)..];
    }
    joined(tokens)
}
