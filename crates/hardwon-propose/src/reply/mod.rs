//! Reads any reply as edits: whole functions, a bare body, a diff, SEARCH/REPLACE blocks or JSON.
//!
//! A reply is taken whole or not at all, and each refusal says exactly what was wrong.

mod hunks;
mod json;
mod markdown;
mod patch;
mod search_replace;

use std::collections::BTreeMap;
use std::sync::Arc;

use hardwon_core::{Blobs, Edit, Judged, Proposal, Reader, Reason, RelPath, Reply, Snapshot};
use hardwon_source::{Editable, Snippet};

use json::JsonReply;
use markdown::Markdown;
pub use markdown::code_blocks;
pub(crate) use markdown::without_reasoning;

pub(crate) const MAX_REPLY_BYTES: u64 = 4 << 20;
/// The most hunks, code blocks or SEARCH blocks in one reply.
const MAX_PARTS: usize = 256;

/// The reader for every transport.
pub struct ReplyReader {
    surface: Arc<dyn Editable>,
}

impl ReplyReader {
    /// A reader of replies that edit `surface`.
    pub fn new(surface: Arc<dyn Editable>) -> Self {
        Self { surface }
    }
}

impl Reader for ReplyReader {
    fn read(&self, reply: &Reply, parent: &Snapshot, blobs: &Blobs) -> Judged<Proposal> {
        let draft = Draft { surface: &*self.surface, parent, blobs, changed: BTreeMap::new() };
        let text = reply.text.trim_start_matches('\u{feff}');
        let replaced = self.surface.replaced_by(&reply.text);
        let json = if replaced.is_some() { None } else { JsonReply::find(text)? };
        let named_parent = json.as_ref().and_then(|json| json.parent.as_deref());
        if let Some(name) = named_parent.filter(|name| !parent.digest().is_named_by(name)) {
            return Err(Reason::Stale
                .because(format!("it names the parent {name}, not {}", parent.digest()))
                .into());
        }
        let edits = match json {
            Some(JsonReply { edits: Some(edits), .. }) => {
                edits.into_iter().map(json::checked).collect::<Result<_, _>>()?
            }
            Some(JsonReply { files: Some(files), .. }) => {
                let named = |(path, text): (String, _)| {
                    Ok((
                        RelPath::new(&path).map_err(|cause| Reason::Contract.because(cause))?,
                        text,
                    ))
                };
                Draft { changed: files.into_iter().map(named).collect::<Judged<_>>()?, ..draft }
                    .edits(&[])?
            }
            Some(json) => draft.read(&json.code()?)?,
            None => match replaced {
                Some(path) => {
                    self.surface.edits_between(parent, &path, Some(&reply.text), blobs)?
                }
                None => draft.read(text)?,
            },
        };
        let hypothesis = reply.hypothesis.clone().or_else(|| stated_hypothesis(text));
        Ok(Proposal {
            hypothesis: hypothesis.unwrap_or_else(|| "none was stated".into()),
            parent: parent.digest(),
            edits,
        })
    }
}

/// Why the reply says that it should help.
pub(crate) fn stated_hypothesis(text: &str) -> Option<String> {
    let stated = match JsonReply::find(text) {
        Ok(Some(json)) => json.hypothesis?,
        _ => match text.lines().find_map(|line| line.strip_prefix("Subject: ")) {
            Some(subject) => {
                subject.split_once("] ").map_or(subject, |(_, title)| title).to_owned()
            }
            None => Markdown::parse(text).introduction(),
        },
    };
    Some(stated.trim().to_owned()).filter(|stated| !stated.is_empty())
}

/// The parent's files as a reply's changes leave them.
struct Draft<'a> {
    surface: &'a dyn Editable,
    parent: &'a Snapshot,
    blobs: &'a Blobs,
    /// Nothing, for a file that is removed.
    changed: BTreeMap<RelPath, Option<String>>,
}

impl Draft<'_> {
    fn read(mut self, text: &str) -> Judged<Vec<Edit>> {
        let markdown = Markdown::parse(text);
        let mut snippets = Vec::new();
        if search_replace::is_in(text) {
            search_replace::apply(text, &mut self)?;
        } else if patch::is_in(&markdown.prose) {
            patch::apply(text, false, &mut self)?;
        } else if markdown.is_cut_off {
            return Err(Reason::Malformed
                .because("the reply is cut off: its last code block is never closed")
                .into());
        } else if markdown.blocks.len() > MAX_PARTS {
            return Err(too_many("code blocks"));
        } else {
            for block in markdown.code_blocks()? {
                match patch::is_in(&block.code) {
                    true => patch::apply(
                        &format!("{}\n{}", block.caption, block.code),
                        true,
                        &mut self,
                    )?,
                    false => snippets.push(block),
                }
            }
        }
        self.edits(&snippets)
    }

    fn edits(&self, snippets: &[Snippet]) -> Judged<Vec<Edit>> {
        let mut edits = Vec::new();
        for (path, text) in &self.changed {
            edits.extend(self.surface.edits_between(
                self.parent,
                path,
                text.as_deref(),
                self.blobs,
            )?);
        }
        if snippets.is_empty() {
            return Ok(edits);
        }
        // Beside a diff, a block often just shows the result. Anything else is part of the change.
        let mut more = self.surface.edits_from_snippets(self.parent, snippets, self.blobs)?;
        more.retain(|edit| {
            !edits.iter().any(|other| (&other.path, &other.node) == (&edit.path, &edit.node))
        });
        Ok([edits, more].concat())
    }

    fn text(&self, path: &RelPath) -> Judged<String> {
        match self.changed.get(path) {
            Some(text) => Ok(text.clone().unwrap_or_default()),
            None => self.surface.editable_text(self.parent, path, self.blobs),
        }
    }

    /// The editable files, narrowed to those that `caption` names if it names any.
    fn files_for(&self, caption: &str) -> Vec<RelPath> {
        let named = self.surface.files_named_in(caption);
        if named.is_empty() { self.surface.paths() } else { named }
    }
}

fn too_many(parts: &str) -> hardwon_core::Setback {
    Reason::Malformed.because(format!("it has more than {MAX_PARTS} {parts}")).into()
}
