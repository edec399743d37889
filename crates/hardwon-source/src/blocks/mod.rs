//! Text files of any language, of which the marked blocks may change or, with no marks, all.

mod normal;

use std::collections::BTreeMap;
use std::ops::Range;

use hardwon_core::{
    Blobs, Brief, CatalogEntry, Digest, Edit, Error, Judged, Proposal, Reason, Rejection, RelPath,
    Result, Snapshot, SourceView,
};

use crate::catalog::position;
use crate::surface::{WHOLE_FILE, text};
use crate::{Editable, Snippet};

const START: &str = "EVOLVE-BLOCK-START";
const END: &str = "EVOLVE-BLOCK-END";
/// Every request shows all of them.
const MAX_BYTES: usize = 256 << 10;

/// The files of a score task.
pub struct Blocks(Vec<RelPath>);

/// The whole lines between each pair of marks.
fn blocks(text: &str) -> Result<Vec<Range<usize>>, String> {
    let (mut found, mut open, mut offset) = (Vec::new(), None, 0);
    for (line, number) in text.split_inclusive('\n').zip(1..) {
        match (open, line.contains(START), line.contains(END)) {
            (_, false, false) | (None, true, true) => {}
            (None, true, false) => open = Some(offset + line.len()),
            (Some(start), false, true) => (open, _) = (None, found.push(start..offset)),
            _ => return Err(format!("the mark on line {number} has no partner")),
        }
        offset += line.len();
    }
    open.map_or(Ok(found), |_| Err(format!("an {START} has no {END}")))
}

/// The text around the blocks, marks included.
fn outside<'t>(text: &'t str, blocks: &[Range<usize>]) -> Vec<&'t str> {
    let starts = [0].into_iter().chain(blocks.iter().map(|block| block.end));
    starts
        .zip(blocks.iter().map(|block| block.start).chain([text.len()]))
        .map(|(start, end)| &text[start..end])
        .filter(|_| !blocks.is_empty())
        .collect()
}

fn with_endings_of(original: &str, text: &str) -> String {
    let text = text.replace("\r\n", "\n");
    if original.contains("\r\n") { text.replace('\n', "\r\n") } else { text }
}

impl Blocks {
    /// Checks that `paths` in `baseline` can be edited.
    pub fn new(paths: Vec<RelPath>, baseline: &Snapshot, blobs: &Blobs) -> Result<Self> {
        let mut bytes = 0;
        for path in &paths {
            let content = baseline.get(path).map(|entry| entry.content).ok_or_else(|| {
                Error::input(
                    format!("{path} is not in the project's snapshot"),
                    "Make it a plain file that git doesn't ignore.",
                )
            })?;
            bytes += blobs.size(content) as usize;
            if bytes > MAX_BYTES {
                return Err(Error::input(
                    format!("the editable files are larger than {} KiB together", MAX_BYTES >> 10),
                    "Narrow `edit`, and move data to files of their own.",
                ));
            }
            let text = String::from_utf8(blobs.read(content)?).map_err(|_| {
                Error::input(
                    format!("{path} is not UTF-8 text"),
                    "Save it as UTF-8, or narrow `edit`.",
                )
            })?;
            blocks(&text).map_err(|cause| {
                Error::input(
                    format!("in {path}, {cause}"),
                    format!(
                        "Put each editable part between a line with {START} and one with {END}."
                    ),
                )
            })?;
        }
        Ok(Self(paths))
    }

    /// The hash of all that may not change.
    pub fn contract(&self, snapshot: &Snapshot, blobs: &Blobs) -> Result<Digest> {
        let mut parts = Vec::new();
        for (path, entry) in snapshot.iter() {
            let text = self.0.contains(path).then(|| text(snapshot, path, blobs)).transpose()?;
            parts.push((
                path,
                text.map_or(entry.content, |text| {
                    Digest::of(outside(&text, &blocks(&text).unwrap_or_default()).join("\0"))
                }),
            ));
        }
        Ok(Digest::of_value(&parts))
    }

    /// The hash of the editable files, with comments and spacing left out where their language is known.
    pub fn fingerprint(&self, snapshot: &Snapshot, blobs: &Blobs) -> Result<Digest> {
        let digests = self
            .0
            .iter()
            .map(|path| Ok(Digest::of(normal::form(path, &text(snapshot, path, blobs)?))));
        Ok(Digest::of_value(&digests.collect::<Result<Vec<_>>>()?))
    }

    /// The files, and where they may change.
    pub fn brief(&self, parent: &Snapshot, blobs: &Blobs) -> Result<Brief> {
        let mut brief = Brief::default();
        for path in &self.0 {
            let text = text(parent, path, blobs)?;
            let (marked, hash) = (blocks(&text).unwrap_or_default(), Digest::of(&text).short());
            if !marked.is_empty() {
                brief.contract = format!(
                    "In a file with {START} and {END} lines, change only what is between them."
                );
            }
            let spans =
                if marked.is_empty() { Vec::from_iter(Some(0..text.len())) } else { marked };
            brief.catalog.extend(spans.into_iter().map(|span| CatalogEntry {
                path: path.clone(),
                node: WHOLE_FILE.into(),
                hash: hash.clone(),
                start: position(&text, span.start),
                end: position(&text, span.end),
            }));
            brief.files.push(SourceView { path: path.clone(), text });
        }
        brief.how_to_reply = "Reply with one or two sentences on why your change should help. Then give either a whole file in one fenced block under its name, or blocks of this form:\n\
            <<<<<<< SEARCH\nlines exactly as they are now\n=======\nthe new lines\n>>>>>>> REPLACE".into();
        Ok(brief)
    }

    /// Replaces the files, and stores them.
    pub fn admit(&self, proposal: &Proposal, parent: &Snapshot, blobs: &Blobs) -> Judged<Snapshot> {
        let mut candidate = parent.clone();
        for Edit { path, node, hash, text } in &proposal.edits {
            let original = self.editable_text(parent, path, blobs)?;
            if node != WHOLE_FILE || !Digest::of(&original).is_named_by(hash) {
                return Err(Reason::Stale
                    .because(format!("the parent's {path} has no node `{node}` with that hash"))
                    .into());
            } else if text.len() > MAX_BYTES {
                return Err(Reason::Malformed
                    .because(format!("it makes {path} larger than {} KiB", MAX_BYTES >> 10))
                    .into());
            }
            candidate = candidate
                .with(path.clone(), blobs.put(within_marks(path, &original, text)?.as_bytes())?);
        }
        Ok(candidate)
    }
}

/// `original` with the blocks of `changed`, which may differ outside them in comments and spacing only.
fn within_marks(path: &RelPath, original: &str, changed: &str) -> Result<String, Rejection> {
    let refuse = |cause: &str| {
        Reason::Contract
            .because(format!("only the marked blocks of {path} may change, and {cause}"))
    };
    let (before, after) =
        (blocks(original).unwrap_or_default(), blocks(changed).map_err(|cause| refuse(&cause))?);
    if before.len() != after.len() {
        return Err(refuse(&format!(
            "it has {} of them in place of {}",
            after.len(),
            before.len()
        )));
    } else if before.is_empty() {
        return Ok(with_endings_of(original, changed));
    }
    let frames = outside(original, &before);
    let differs = |(old, new): (&&str, &str)| {
        *old != new && normal::form(path, old) != normal::form(path, new)
    };
    if let Some(part) = frames.iter().zip(outside(changed, &after)).position(differs) {
        return Err(refuse(&if part == 0 {
            "it changes the text before the first".into()
        } else {
            format!("it changes the text after block {part}")
        }));
    }
    let inner = after
        .iter()
        .map(|block| with_endings_of(original, &changed[block.clone()]))
        .chain([String::new()]);
    Ok(frames.iter().zip(inner).map(|(frame, inner)| format!("{frame}{inner}")).collect())
}

/// The whole file that `code` stands for. Without marks, it is one block's content, or the file with its marks left out.
fn as_file(original: &str, code: &str) -> String {
    let code = format!("{}\n", code.trim_end());
    let [block] = &blocks(original).unwrap_or_default()[..] else { return code };
    let (head, tail) = (&original[..block.start], &original[block.end..]);
    let unmarked = |frame: &str| {
        frame
            .lines()
            .filter(|line| !line.contains(START) && !line.contains(END))
            .collect::<Vec<_>>()
            .join("\n")
            .trim()
            .to_owned()
    };
    let (opening, closing) = (unmarked(head.trim_start_matches('\u{feff}')), unmarked(tail));
    let inner = match blocks(&code).as_deref() {
        Ok([]) => {
            let rest = code.strip_prefix(&opening).unwrap_or(&code).trim_end();
            rest.strip_suffix(&closing).unwrap_or(rest).trim_start_matches('\n').trim_end()
        }
        // Just the block, with its marks.
        Ok([only]) if (unmarked(&code[..only.start]) + &unmarked(&code[only.end..])).is_empty() => {
            code[only.clone()].trim_end()
        }
        _ => return code,
    };
    format!("{head}{inner}\n{tail}")
}

impl Editable for Blocks {
    fn paths(&self) -> Vec<RelPath> {
        self.0.clone()
    }

    fn editable_text(&self, snapshot: &Snapshot, path: &RelPath, blobs: &Blobs) -> Judged<String> {
        match self.0.contains(path) {
            true => Ok(text(snapshot, path, blobs)?),
            false => Err(Reason::Contract
                .because(format!("{path} may not change: it is not among the editable files"))
                .into()),
        }
    }

    fn edits_between(
        &self,
        parent: &Snapshot,
        path: &RelPath,
        changed: Option<&str>,
        blobs: &Blobs,
    ) -> Judged<Vec<Edit>> {
        let hash = Digest::of(self.editable_text(parent, path, blobs)?).short();
        let text = changed
            .ok_or_else(|| Reason::Contract.because(format!("{path} may not be removed")))?;
        Ok(vec![Edit { path: path.clone(), node: WHOLE_FILE.into(), hash, text: text.into() }])
    }

    fn edits_from_snippets(
        &self,
        parent: &Snapshot,
        snippets: &[Snippet],
        blobs: &Blobs,
    ) -> Judged<Vec<Edit>> {
        let mut files = BTreeMap::new();
        for Snippet { code, caption } in snippets {
            let named = if self.0.len() == 1 {
                self.paths()
            } else {
                self.files_named_in(&format!(
                    "{caption} {}",
                    code.lines().next().unwrap_or_default()
                ))
            };
            let [path] = &named[..] else {
                return Err(Reason::Malformed.because("a code block doesn't say which file it is; put the file's name on the line above it").into());
            };
            if files.insert(path.clone(), code).is_some_and(|other| other != code) {
                return Err(Reason::Malformed.because(format!("it has several code blocks for {path}; give the whole file once, or SEARCH blocks")).into());
            }
        }
        let edits = files.into_iter().map(|(path, code)| {
            self.edits_between(
                parent,
                &path,
                Some(&as_file(&text(parent, &path, blobs)?, code)),
                blobs,
            )
        });
        Ok(edits.collect::<Judged<Vec<_>>>()?.concat())
    }

    fn replaced_by(&self, text: &str) -> Option<RelPath> {
        // A reply has prose, fences or hunks, and a program handed in as it is has marks or parses.
        let is_reply = ["```", "<<<<<<<", "\n@@ "].iter().any(|sign| text.contains(sign))
            || text.trim_start().starts_with('{');
        let [path] = &self.0[..] else { return None };
        let parses = || {
            crate::languages::language_of(path).is_some_and(|language| {
                text.trim().contains('\n') && crate::syntax::Syntax::parse(language, text).is_ok()
            })
        };
        (!is_reply && (text.contains(START) || parses())).then(|| path.clone())
    }
}
