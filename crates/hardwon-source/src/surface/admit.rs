//! Turns changed files into edits, and applies edits under the contract.

use std::collections::BTreeMap;
use std::ops::Range;

use hardwon_core::{
    Blobs, Digest, Edit, Judged, Proposal, Reason, Rejection, RelPath, Result, Snapshot,
};

use super::contract::{self, Version};
use super::{MAX_FILE_BYTES, Scope, Surface, reparse, text};
use crate::catalog::{Catalog, inner_nodes};
use crate::languages::{Language, language_of};
use crate::syntax::{Syntax, joined, named_children};
use crate::{Body, Editable};

/// The catalog's names for all of a file, and for its removal. No function can be called so.
pub(crate) const WHOLE_FILE: &str = "(file)";
const REMOVAL: &str = "(removed)";

/// An edit, placed in its parent's text.
struct Placed<'a> {
    edit: &'a Edit,
    range: Range<usize>,
    is_statement: bool,
}

impl Surface {
    /// The edits that turn the parent's `path` into `changed`, or remove it. Changes to comments and
    /// spacing alone give none.
    pub(super) fn changes(
        &self,
        parent: &Snapshot,
        path: &RelPath,
        changed: Option<&str>,
        blobs: &Blobs,
    ) -> Judged<Vec<Edit>> {
        let original = self.editable_text(parent, path, blobs)?;
        let whole = |node: &str| {
            vec![Edit {
                path: path.clone(),
                node: node.into(),
                hash: Digest::of(&original).to_string(),
                text: changed.unwrap_or_default().into(),
            }]
        };
        let (Some(changed), Some(language), Some(_)) =
            (changed, language_of(path), parent.get(path))
        else {
            return Ok(whole(if changed.is_some() { WHOLE_FILE } else { REMOVAL }));
        };
        let (old, new) = (
            self.catalog(parent, path, blobs)?,
            Catalog::of(&parse_edited(language, path, changed)?),
        );
        if new.fingerprint == old.fingerprint && new.tests == old.tests {
            return Ok(Vec::new());
        } else if new.outside_bodies != old.outside_bodies || self.scope == Scope::Any {
            // Admission says what is wrong with that, if anything is.
            return Ok(whole(WHOLE_FILE));
        }
        let differing = old
            .bodies
            .iter()
            .zip(&new.bodies)
            .filter(|(old, new)| old.fingerprint != new.fingerprint);
        let is_aligned = |(old, new): (&Body, &Body)| {
            !language.is_indented() || margin(&original, old) == margin(changed, new)
        };
        Ok(match differing.clone().all(is_aligned) {
            true => differing
                .map(|(old, new)| body_edit(path, old, &original, changed[new.range()].to_owned()))
                .collect(),
            false => whole(WHOLE_FILE),
        })
    }

    /// Applies a proposal's edits, and stores the changed files.
    pub fn admit(&self, proposal: &Proposal, parent: &Snapshot, blobs: &Blobs) -> Judged<Snapshot> {
        let mut by_file: BTreeMap<&RelPath, Vec<&Edit>> = BTreeMap::new();
        for edit in &proposal.edits {
            by_file.entry(&edit.path).or_default().push(edit);
        }
        let mut candidate = parent.clone();
        for (path, edits) in by_file {
            let original = self.editable_text(parent, path, blobs)?;
            let is_removal = edits.iter().any(|edit| edit.node == REMOVAL);
            let is_clash = parent.get(path).is_none()
                && candidate.iter().any(|(other, _)| {
                    [(path, other), (other, path)]
                        .iter()
                        .any(|(inner, outer)| inner.as_str().starts_with(&format!("{outer}/")))
                });
            if is_removal && self.scope != Scope::Any || is_clash {
                return Err(Reason::Contract
                    .because(format!("the set of files may not change so: {path}"))
                    .into());
            }
            let (changed, catalog) = match language_of(path) {
                Some(language) => self.edit_source(
                    language,
                    path,
                    &original,
                    &edits,
                    parent
                        .get(path)
                        .map(|_| self.catalog(parent, path, blobs))
                        .transpose()?
                        .as_deref(),
                )?,
                None => (
                    splice(
                        &original,
                        &edits
                            .iter()
                            .map(|edit| place(edit, &original, None))
                            .collect::<Result<Vec<_>, _>>()?,
                    )?
                    .0,
                    None,
                ),
            };
            let content = blobs.put(changed.as_bytes())?;
            catalog.map(|catalog| self.remember(path, content, catalog));
            candidate = if is_removal {
                candidate.without(path)
            } else {
                candidate.with(path.clone(), content)
            };
        }
        Ok(candidate)
    }

    fn edit_source(
        &self,
        language: &'static dyn Language,
        path: &RelPath,
        original: &str,
        edits: &[&Edit],
        old: Option<&Catalog>,
    ) -> Judged<(String, Option<Catalog>)> {
        let before = reparse(language, original)?;
        let of_nothing = old.is_none().then(|| Catalog::of(&before));
        let old = Version {
            syntax: &before,
            catalog: old.or(of_nothing.as_ref()).expect("it is one or the other"),
        };
        let mut placed = edits
            .iter()
            .map(|edit| place(edit, original, Some(old)))
            .collect::<Result<Vec<_>, _>>()?;
        placed.sort_by_key(|placed| placed.range.start);
        let (changed, ranges) = splice(original, &placed)?;

        let after = parse_edited(language, path, &changed)?;
        let catalog = Catalog::of(&after);
        let new = Version { syntax: &after, catalog: &catalog };
        contract::check(self.scope, path, old, new)?;
        for (placed, range) in
            placed.iter().zip(ranges).filter(|(placed, _)| !is_whole(placed.edit))
        {
            check_replacement(placed, &before, new, range)?;
        }
        drop(after);
        Ok((changed, Some(catalog)))
    }

    /// Refuses a candidate that has begun to use files, processes or the network. The sandbox
    /// denied it those, so on the user's machine it would not do what was measured.
    pub fn check_side_effects(
        &self,
        baseline: &Snapshot,
        candidate: &Snapshot,
        blobs: &Blobs,
    ) -> Judged<()> {
        for (path, _) in candidate.differences(baseline).filter(|_| self.scope != Scope::Any) {
            let language = language_of(path).expect("only source has changed");
            let (original, changed) = (text(baseline, path, blobs)?, text(candidate, path, blobs)?);
            let (old, new) =
                (self.catalog(baseline, path, blobs)?, self.catalog(candidate, path, blobs)?);
            let (before, after) = (reparse(language, &original)?, reparse(language, &changed)?);
            let mut added = contract::added_reaches(
                self.scope,
                Version { syntax: &before, catalog: &old },
                Version { syntax: &after, catalog: &new },
            );
            if let Some((name, reach)) = added.find(|(_, reach)| reach.at_run_time) {
                return Err(Reason::Contract
                    .because(format!(
                        "{name} in {path} adds {} (`{}`), which reaches beyond the body",
                        reach.what, reach.form
                    ))
                    .into());
            }
        }
        Ok(())
    }
}

pub(super) fn body_edit(path: &RelPath, body: &Body, original: &str, text: String) -> Edit {
    Edit {
        path: path.clone(),
        node: body.name.clone(),
        hash: Digest::of(&original[body.range()]).to_string(),
        text,
    }
}

/// What stands before a body on its first line.
fn margin<'a>(text: &'a str, body: &Body) -> &'a str {
    text[..body.range().start].rsplit('\n').next().unwrap_or_default()
}

fn is_whole(edit: &Edit) -> bool {
    edit.node == WHOLE_FILE || edit.node == REMOVAL
}

fn parse_edited<'a>(
    language: &'static dyn Language,
    path: &RelPath,
    text: &'a str,
) -> Result<Syntax<'a>, Rejection> {
    if text.len() as u64 > MAX_FILE_BYTES {
        return Err(Reason::Malformed
            .because(format!("{path} would be larger than {} MiB", MAX_FILE_BYTES >> 20)));
    }
    Syntax::parse(language, text)
        .map_err(|cause| Reason::Malformed.because(format!("in {path} as edited, {cause}")))
}

fn place<'a>(
    edit: &'a Edit,
    original: &str,
    source: Option<Version>,
) -> Result<Placed<'a>, Rejection> {
    let Edit { path, node, .. } = edit;
    let find = || match (node.rsplit_once('#'), source) {
        _ if is_whole(edit) => Some((0..original.len(), false)),
        (_, None) => None,
        (None, Some(Version { catalog, .. })) => Some((catalog.body(node)?.range(), false)),
        (Some((body, number)), Some(Version { syntax, catalog })) => {
            let inner = *inner_nodes(syntax, catalog.body(body)?)
                .get(number.parse::<usize>().ok()?.checked_sub(1)?)?;
            Some((inner.byte_range(), syntax.language.is_block(inner.parent()?.kind())))
        }
    };
    let (range, is_statement) = find().ok_or_else(|| {
        Reason::Stale.because(format!("the parent's {path} has no node `{node}`"))
    })?;
    if !Digest::of(&original[range.clone()]).is_named_by(&edit.hash) {
        return Err(Reason::Stale.because(format!(
            "the hash given for `{node}` is not the one in the parent's {path}"
        )));
    }
    Ok(Placed { edit, range, is_statement })
}

/// Returns the new text, and where each replacement lies in it.
fn splice(original: &str, placed: &[Placed]) -> Result<(String, Vec<Range<usize>>), Rejection> {
    let (mut changed, mut ranges, mut copied) = (String::new(), Vec::new(), 0);
    for Placed { edit, range, .. } in placed {
        if range.start < copied || is_whole(edit) && placed.len() > 1 {
            return Err(
                Reason::Malformed.because(format!("the edit of `{}` overlaps another", edit.node))
            );
        }
        changed += &original[copied..range.start];
        // A leading newline moves a body off its function's line.
        let text = if is_whole(edit) {
            &edit.text
        } else {
            edit.text.trim_end().trim_start_matches([' ', '\t'])
        };
        changed.truncate(
            if text.starts_with(['\r', '\n']) && !is_whole(edit) && !changed.ends_with('\n') {
                changed.trim_end_matches(' ').len()
            } else {
                changed.len()
            },
        );
        changed += text;
        ranges.push(changed.len() - text.trim_start().len()..changed.len());
        copied = range.end;
    }
    Ok((changed + &original[copied..], ranges))
}

fn check_replacement(
    placed: &Placed,
    before: &Syntax,
    new: Version,
    range: Range<usize>,
) -> Result<(), Rejection> {
    let (node, after) = (&placed.edit.node, new.syntax);
    let holder = after.covering(&range);
    let splits = |offset| {
        named_children(holder)
            .iter()
            .any(|child| child.start_byte() < offset && offset < child.end_byte())
    };
    let is_statement_list =
        after.language.is_block(holder.kind()) && !splits(range.start) && !splits(range.end);
    let code = |range: &Range<usize>| {
        after.tokens_in(range).iter().map(|token| token.start).collect::<Vec<_>>()
    };
    let fits = match new.catalog.body(node) {
        Some(body) => code(&body.range()) == code(&range),
        None => {
            node.contains('#')
                && (holder.byte_range() == range
                    || placed.is_statement && (is_statement_list || range.is_empty()))
        }
    };
    if !fits {
        return Err(
            Reason::Contract.because(format!("the text for `{node}` spills out of that node"))
        );
    } else if joined(&before.tokens_in(&placed.range)) == joined(&after.tokens_in(&range)) {
        return Err(Reason::NoChange
            .because(format!("the edit of `{node}` changes nothing but comments and spacing")));
    }
    Ok(())
}
