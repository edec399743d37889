//! What a reader of replies needs to know of the source that they change.

use hardwon_core::{Blobs, Edit, Judged, RelPath, Snapshot};

/// One block of code from a reply.
#[derive(Clone, Debug, Default)]
pub struct Snippet {
    /// The code.
    pub code: String,
    /// The text just before it, which may name its file or function.
    pub caption: String,
}

/// Source that turns a reply's changes into edits.
pub trait Editable: Send + Sync {
    /// The files that a proposal may change.
    fn paths(&self) -> Vec<RelPath>;

    /// The text of a file, which is empty for one that may be added; or why a proposal may not change it.
    fn editable_text(&self, snapshot: &Snapshot, path: &RelPath, blobs: &Blobs) -> Judged<String>;

    /// The edits that turn the parent's `path` into `changed`, or remove it.
    fn edits_between(
        &self,
        parent: &Snapshot,
        path: &RelPath,
        changed: Option<&str>,
        blobs: &Blobs,
    ) -> Judged<Vec<Edit>>;

    /// The edits that blocks of loose code stand for.
    fn edits_from_snippets(
        &self,
        parent: &Snapshot,
        snippets: &[Snippet],
        blobs: &Blobs,
    ) -> Judged<Vec<Edit>>;

    /// The file that `text` replaces, if `text` is no reply but that file itself.
    fn replaced_by(&self, _text: &str) -> Option<RelPath> {
        None
    }

    /// The editable files that `text` names: by their path or, if it has none, by their last part.
    fn files_named_in(&self, text: &str) -> Vec<RelPath> {
        let is_apart =
            |c: Option<char>| c.is_none_or(|c| !c.is_alphanumeric() && !"/_-".contains(c));
        let mentions = |name: &str| {
            text.match_indices(name).any(|(at, _)| {
                is_apart(text[..at].chars().next_back())
                    && is_apart(text[at + name.len()..].chars().next())
            })
        };
        let named = |name: fn(&RelPath) -> &str| {
            self.paths().into_iter().filter(|path| mentions(name(path))).collect::<Vec<_>>()
        };
        Some(named(RelPath::as_str))
            .filter(|paths| !paths.is_empty())
            .unwrap_or_else(|| named(RelPath::file_name))
    }
}
