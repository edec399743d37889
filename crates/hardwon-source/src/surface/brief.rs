//! Chooses how much of the editable source a request shows.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use hardwon_core::{Blobs, Brief, CatalogEntry, Digest, RelPath, Result, Snapshot, SourceView};

use super::{Scope, Surface, reparse, text};
use crate::Body;
use crate::catalog::{Catalog, inner_nodes, position};
use crate::languages::language_of;

/// The most source in one request.
const MAX_SOURCE_BYTES: usize = 48_000;
/// With a focus, the most source beside the functions in it.
const CONTEXT_BYTES: usize = 12_000;
const MAX_NAMED_FILES: usize = 20;
const HOW_TO_REPLY: &str = "\
Reply with one or two sentences on why your change should help, then the code. Give each changed \
function whole, with its name and signature as they are, in a fenced block with its file's path \
on the line before. Keep a method inside its type, and put new imports, constants and helpers in the same block. A unified diff works too. Give one version only, \
and leave out what you don't change.";
const ELISION: &str = "{ /* not shown */ }";
const INDENTED_ELISION: &str = "...  # not shown";

struct File<'a> {
    path: &'a RelPath,
    catalog: Arc<Catalog>,
    /// Its size with every body elided.
    skeleton_bytes: usize,
    skeleton_shown: bool,
    shown: BTreeSet<usize>,
}

impl Surface {
    /// The contract, and the source and catalog of `parent`.
    ///
    /// If not everything fits, the focus comes first, then what `is_hot`, then the rest.
    pub fn brief(
        &self,
        parent: &Snapshot,
        is_hot: impl Fn(&RelPath, &Body) -> bool,
        blobs: &Blobs,
    ) -> Result<Brief> {
        let mut files = Vec::new();
        for path in self.files() {
            let catalog = self.catalog(parent, path, blobs)?;
            let size = parent.get(path).map_or(0, |entry| blobs.size(entry.content));
            let elided: usize = catalog
                .bodies
                .iter()
                .map(Body::range)
                .chain(catalog.hidden.clone())
                .map(|range| range.len())
                .sum();
            let skeleton_bytes =
                size as usize - elided + ELISION.len() * catalog.bodies.len() + path.as_str().len();
            files.push(File {
                path,
                catalog,
                skeleton_bytes,
                skeleton_shown: false,
                shown: BTreeSet::new(),
            });
        }
        let mut room = MAX_SOURCE_BYTES;
        show(&mut files, &mut room, |_, body| self.is_in_focus(body));
        // What a focus calls is often where the time goes, and neither it nor its types may crowd the other out.
        let for_declarations = if self.focus.is_empty() { 0 } else { CONTEXT_BYTES.min(room / 2) };
        room = if self.focus.is_empty() { room } else { for_declarations };
        show(&mut files, &mut room, is_hot);
        room += for_declarations;
        show_skeletons(&mut files, &mut room, |file| !file.shown.is_empty());
        let mut included = BTreeSet::new();
        for file in files.iter().filter(|file| !file.shown.is_empty()) {
            included.extend(included_names(&text(parent, file.path, blobs)?).map(str::to_owned));
        }
        show_skeletons(&mut files, &mut room, |file| included.contains(file.path.file_name()));
        room = room.saturating_sub(for_declarations);
        show(&mut files, &mut room, |_, _| true);
        show_skeletons(&mut files, &mut room, |_| true);

        let mut brief = Brief {
            contract: self.contract_in_words(),
            how_to_reply: HOW_TO_REPLY.into(),
            ..Brief::default()
        };
        let (visible, unseen): (Vec<&File>, _) =
            files.iter().partition(|file| file.skeleton_shown || !file.shown.is_empty());
        for file in visible {
            let source = text(parent, file.path, blobs)?;
            let shown = file.shown.iter().map(|&index| &file.catalog.bodies[index]);
            brief.catalog.extend(
                shown.map(|body| entry(file.path, body.name.clone(), &source, body.range())),
            );
            brief.files.push(SourceView { path: file.path.clone(), text: file.view(&source) });
            let left_out = file.catalog.bodies.len() - file.shown.len();
            if left_out > 0 || !file.skeleton_shown {
                let declarations = if file.skeleton_shown { "" } else { "the declarations and " };
                brief.omitted.push(format!("{declarations}{left_out} bodies of {}", file.path));
            }
        }
        brief.omitted.extend(unseen.iter().map(|file| format!("all of {}", file.path)));
        if brief.omitted.len() > MAX_NAMED_FILES {
            let more = brief.omitted.split_off(MAX_NAMED_FILES).len();
            brief.omitted.push(format!("some or all of {more} more files"));
        }
        Ok(brief)
    }

    /// The statements and expressions inside the bodies of `catalog`, which edits may address too.
    pub fn inner_catalog(
        &self,
        parent: &Snapshot,
        catalog: &[CatalogEntry],
        blobs: &Blobs,
    ) -> Result<Vec<CatalogEntry>> {
        let mut entries = Vec::new();
        for listed in catalog.chunk_by(|a, b| a.path == b.path) {
            let path = &listed[0].path;
            let (source, catalog) =
                (text(parent, path, blobs)?, self.catalog(parent, path, blobs)?);
            let syntax = reparse(self.editable[path], &source)?;
            for body in listed.iter().filter_map(|listed| catalog.body(&listed.node)) {
                let nodes = inner_nodes(&syntax, body).into_iter().zip(1..);
                entries.extend(nodes.map(|(node, number)| {
                    entry(path, format!("{}#{number}", body.name), &source, node.byte_range())
                }));
            }
        }
        Ok(entries)
    }

    fn contract_in_words(&self) -> String {
        let languages: BTreeSet<_> = self
            .editable
            .values()
            .map(|language| (language.name(), language.private_means(), language.forbidden()))
            .collect();
        let rule = match self.scope {
            Scope::Bodies => {
                "Change only the bodies of existing functions; several may change together. Signatures, attributes, \
                 imports, other items, tests and the set of files stay exactly as they are, so put any import or \
                 helper that you need inside the body."
            }
            _ => {
                "Change function bodies, imports, inlining hints and private declarations, and add private helpers as \
                 you need them. Public signatures, attributes, fields, tests and the set of files stay as they are."
            }
        };
        let particulars = |(name, private, forbidden): &(&str, &str, &str)| match self.scope {
            Scope::Bodies => format!(" In {name}, add no {forbidden}."),
            _ => format!(" In {name}, private means {private}; add no {forbidden}."),
        };
        rule.to_owned() + &languages.iter().map(particulars).collect::<String>()
    }
}

/// The headers that a C or C++ file takes its macros and types from.
fn included_names(source: &str) -> impl Iterator<Item = &str> {
    let paths = source
        .lines()
        .filter_map(|line| line.trim().strip_prefix("#include")?.split(['"', '<', '>']).nth(1));
    paths.filter_map(|path| path.rsplit('/').next())
}

fn show(files: &mut [File], room: &mut usize, wanted: impl Fn(&RelPath, &Body) -> bool) {
    for file in files {
        for (index, body) in file.catalog.bodies.iter().enumerate() {
            let size = body.function.whole.len() + body.name.len();
            if size <= *room && wanted(file.path, body) && file.shown.insert(index) {
                *room -= size;
            }
        }
    }
}

fn show_skeletons(files: &mut [File], room: &mut usize, wanted: impl Fn(&File) -> bool) {
    for file in files.iter_mut().filter(|file| !file.skeleton_shown) {
        if file.skeleton_bytes <= *room && wanted(file) {
            *room -= file.skeleton_bytes;
            file.skeleton_shown = true;
        }
    }
}

impl File<'_> {
    fn view(&self, source: &str) -> String {
        let bodies = self.catalog.bodies.iter().enumerate();
        let (shown, elided): (Vec<_>, Vec<_>) =
            bodies.partition(|(index, _)| self.shown.contains(index));
        if !self.skeleton_shown {
            return shown
                .iter()
                .map(|(_, body)| {
                    format!("// {}\n{}\n", body.name, &source[body.function.whole.clone()])
                })
                .collect();
        }
        let elision = if language_of(self.path).is_some_and(|language| language.is_indented()) {
            INDENTED_ELISION
        } else {
            ELISION
        };
        let hidden = self.catalog.hidden.iter().map(|range| (range.clone(), ""));
        let mut cuts: Vec<_> =
            elided.iter().map(|(_, body)| (body.range(), elision)).chain(hidden).collect();
        cuts.sort_by_key(|(range, _)| range.start);
        let (mut view, mut copied) = (String::new(), 0);
        for (range, stand_in) in cuts {
            view.extend([&source[copied..range.start], stand_in]);
            copied = range.end;
        }
        view + &source[copied..]
    }
}

fn entry(path: &RelPath, node: String, source: &str, range: Range<usize>) -> CatalogEntry {
    let (start, end) = (position(source, range.start), position(source, range.end));
    CatalogEntry { path: path.clone(), node, hash: Digest::of(&source[range]).short(), start, end }
}
