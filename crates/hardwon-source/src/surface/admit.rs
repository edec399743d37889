//! Turns changed files into edits, and applies edits under the contract.

use std::collections::BTreeMap;
use std::ops::Range;

use hardwon_core::{
    Blobs, Digest, Edit, Judged, Proposal, Reason, Rejection, RelPath, Result, Snapshot, clip,
};

use super::{MAX_FILE_BYTES, Surface, reparse, text};
use crate::catalog::{Catalog, inner_nodes, outside, position};
use crate::languages::{Language, Reach};
use crate::syntax::{Syntax, joined, named_children};
use crate::{Body, FileBody};

/// An edit, placed in its parent's text.
struct Placed<'a> {
    edit: &'a Edit,
    range: Range<usize>,
    is_statement: bool,
}

impl Surface {
    /// The edits that turn the parent's `path` into `changed`. Changes to comments and spacing
    /// alone give none.
    pub(super) fn changed_bodies(
        &self,
        parent: &Snapshot,
        path: &RelPath,
        changed: &str,
        blobs: &Blobs,
    ) -> Judged<Vec<Edit>> {
        let (language, original) = (self.language(path)?, text(parent, path, blobs)?);
        let (old, new) = (
            self.catalog(parent, path, blobs)?,
            Catalog::of(&parse_edited(language, path, changed)?),
        );
        if new.fingerprint == old.fingerprint {
            return Ok(Vec::new());
        }
        check_outside(path, (&original, &old), (changed, &new))?;
        let differing = old
            .bodies
            .iter()
            .zip(&new.bodies)
            .filter(|(old, new)| old.fingerprint != new.fingerprint);
        Ok(differing
            .map(|(old, new)| body_edit(path, old, &original, changed[new.range()].to_owned()))
            .collect())
    }

    /// Applies a proposal's edits, and stores the changed files.
    pub fn admit(&self, proposal: &Proposal, parent: &Snapshot, blobs: &Blobs) -> Judged<Snapshot> {
        let mut by_file: BTreeMap<&RelPath, Vec<&Edit>> = BTreeMap::new();
        for edit in &proposal.edits {
            by_file.entry(&edit.path).or_default().push(edit);
        }
        let mut candidate = parent.clone();
        for (path, edits) in by_file {
            let (language, original) = (self.language(path)?, text(parent, path, blobs)?);
            let (before, old) = (reparse(language, &original)?, self.catalog(parent, path, blobs)?);
            let mut placed = edits
                .into_iter()
                .map(|edit| place(edit, &before, &old))
                .collect::<Result<Vec<_>, _>>()?;
            placed.sort_by_key(|placed| placed.range.start);
            let (changed, new_ranges) = splice(&original, &placed)?;

            let after = parse_edited(language, path, &changed)?;
            let new = Catalog::of(&after);
            check_outside(path, (&original, &old), (&changed, &new))?;
            for (placed, range) in placed.iter().zip(new_ranges) {
                check_replacement(placed, &before, &after, range)?;
            }
            for (old, new) in old
                .bodies
                .iter()
                .zip(&new.bodies)
                .filter(|(old, new)| old.fingerprint != new.fingerprint)
            {
                if let Some(Reach { what, form, .. }) =
                    added_reaches((&before, old), (&after, new)).find(|reach| !reach.at_run_time)
                {
                    let detail =
                        format!("{} in {path} adds {what}: `{}`", new.name, clip(&form, 100));
                    return Err(Reason::Contract.because(detail).into());
                }
            }
            let content = blobs.put(changed.as_bytes())?;
            self.remember(content, new);
            candidate = candidate.with(path.clone(), content);
        }
        Ok(candidate)
    }

    /// Refuses a candidate that has begun to use files, processes or the network. The sandbox
    /// denied it those, so on the user's machine it would not do what was measured.
    pub fn check_side_effects(
        &self,
        baseline: &Snapshot,
        candidate: &Snapshot,
        blobs: &Blobs,
    ) -> Judged<()> {
        for edited in self.edited(baseline, candidate, blobs)? {
            let FileBody { path, body } = &edited;
            let language = self.language(path)?;
            let (original, changed) = (text(baseline, path, blobs)?, text(candidate, path, blobs)?);
            let (before, after) = (reparse(language, &original)?, reparse(language, &changed)?);
            let catalog = self.catalog(baseline, path, blobs)?;
            let old = catalog.body(&body.name).expect("the contract keeps the set of bodies");
            if let Some(reach) =
                added_reaches((&before, old), (&after, body)).find(|reach| reach.at_run_time)
            {
                let detail = format!(
                    "{edited} adds {} (`{}`), which reaches beyond the body",
                    reach.what, reach.form
                );
                return Err(Reason::Contract.because(detail).into());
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

fn place<'a>(edit: &'a Edit, syntax: &Syntax, catalog: &Catalog) -> Result<Placed<'a>, Rejection> {
    let Edit { path, node, .. } = edit;
    let find = || match node.split_once('#') {
        None => Some((catalog.body(node)?.range(), false)),
        Some((body, number)) => {
            let inner = *inner_nodes(syntax, catalog.body(body)?)
                .get(number.parse::<usize>().ok()?.checked_sub(1)?)?;
            Some((inner.byte_range(), syntax.language.is_block(inner.parent()?.kind())))
        }
    };
    let (range, is_statement) = find().ok_or_else(|| {
        Reason::Stale.because(format!("the parent's {path} has no node `{node}`"))
    })?;
    if !Digest::of(&syntax.text[range.clone()]).is_named_by(&edit.hash) {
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
        if range.start < copied {
            return Err(
                Reason::Malformed.because(format!("the edit of `{}` overlaps another", edit.node))
            );
        }
        changed += &original[copied..range.start];
        ranges.push(changed.len()..changed.len() + edit.text.trim().len());
        changed += edit.text.trim();
        copied = range.end;
    }
    Ok((changed + &original[copied..], ranges))
}

fn check_outside(
    path: &RelPath,
    (original, old): (&str, &Catalog),
    (changed, new): (&str, &Catalog),
) -> Result<(), Rejection> {
    if old.contract == new.contract {
        return Ok(());
    }
    let mut parts = outside(original, &old.bodies).zip(outside(changed, &new.bodies));
    let offset = parts.find(|((_, old), (_, new))| old != new).map_or(
        changed.len(),
        |((_, old), (start, new))| {
            start + old.bytes().zip(new.bytes()).take_while(|(old, new)| old == new).count()
        },
    );
    let offset = changed.floor_char_boundary(offset);
    let (line, _) = position(changed, changed.len() - changed[offset..].trim_start().len());
    let shown = clip(changed.lines().nth(line - 1).unwrap_or_default().trim(), 120);
    Err(Reason::Contract.because(format!(
        "only the bodies of existing functions may change, not tests, signatures, imports, items or the \
         comments around them; {path} as edited differs outside them at line {line}: {shown}"
    )))
}

fn check_replacement(
    placed: &Placed,
    before: &Syntax,
    after: &Syntax,
    range: Range<usize>,
) -> Result<(), Rejection> {
    let (node, holder) = (&placed.edit.node, after.covering(&range));
    let splits = |offset| {
        named_children(holder)
            .iter()
            .any(|child| child.start_byte() < offset && offset < child.end_byte())
    };
    let is_statement_list = placed.is_statement
        && after.language.is_block(holder.kind())
        && !splits(range.start)
        && !splits(range.end);
    if holder.byte_range() != range
        && !is_statement_list
        && !(placed.is_statement && range.is_empty())
    {
        return Err(
            Reason::Contract.because(format!("the text for `{node}` spills out of that node"))
        );
    }
    let form = |syntax: &Syntax, range: &Range<usize>| {
        let mut tokens = syntax.tokens(syntax.covering(range));
        tokens.retain(|token| range.contains(&token.start));
        joined(&tokens)
    };
    if form(before, &placed.range) == form(after, &range) {
        return Err(Reason::NoChange
            .because(format!("the edit of `{node}` changes nothing but comments and spacing")));
    }
    Ok(())
}

fn added_reaches(
    (before, old): (&Syntax, &Body),
    (after, new): (&Syntax, &Body),
) -> impl Iterator<Item = Reach> {
    let reaches = |syntax: &Syntax, body: &Body| {
        syntax.language.reaches(syntax, syntax.covering(&body.range()))
    };
    let mut had = reaches(before, old);
    reaches(after, new).into_iter().filter(move |reach| match reach.at_run_time {
        // A body whose job is input and output may do it another way.
        true => !had.iter().any(|other| other.what == reach.what),
        false => had
            .iter()
            .position(|other| other == reach)
            .map(|index| had.swap_remove(index))
            .is_none(),
    })
}
