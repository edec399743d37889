//! Checks one changed file against the task's scope.

use hardwon_core::{Reason, Rejection, RelPath, clip};

use super::Scope;
use crate::catalog::{Catalog, Region, frozen_tokens, outside, position};
use crate::languages::Reach;
use crate::syntax::Syntax;

/// A file as it is parsed and catalogued.
#[derive(Clone, Copy)]
pub(super) struct Version<'a> {
    pub syntax: &'a Syntax<'a>,
    pub catalog: &'a Catalog,
}

/// Refuses a change to what `scope` freezes, and anything new that reaches beyond a body.
pub(super) fn check(
    scope: Scope,
    path: &RelPath,
    old: Version,
    new: Version,
) -> Result<(), Rejection> {
    let differs_at = |offset: usize| {
        let text = new.syntax.text;
        let offset = text.floor_char_boundary(offset);
        let (line, _) = position(text, text.len() - text[offset..].trim_start().len());
        format!(
            "{path} as edited differs outside them at line {line}: {}",
            clip(text.lines().nth(line - 1).unwrap_or_default().trim(), 120)
        )
    };
    if let Some(lost) = old.catalog.tests.iter().position(|test| !new.catalog.tests.contains(test))
    {
        let place = old.catalog.hidden.get(lost).map_or("in its documentation".into(), |test| {
            format!("at line {}", position(old.syntax.text, test.start).0)
        });
        return Err(Reason::Contract.because(format!(
            "existing tests may not change, and it changes those of {path} {place}"
        )));
    }
    let detail = match scope {
        Scope::Bodies if old.catalog.outside_bodies != new.catalog.outside_bodies => {
            format!(
                "only the bodies of existing functions may change, not tests, signatures, imports, items or the comments around them; {}",
                differs_at(first_outside_bodies(old, new))
            )
        }
        Scope::Private if old.catalog.outside_private != new.catalog.outside_private => {
            format!(
                "only bodies, imports, inlining hints and private declarations ({}) may change; {}",
                new.syntax.language.private_means(),
                differs_at(first_outside_private(old, new))
            )
        }
        Scope::Any => return Ok(()),
        _ => match added_reaches(scope, old, new).find(|(_, reach)| !reach.at_run_time) {
            Some((name, Reach { what, form, .. })) => {
                format!("{name} in {path} adds {what}: `{}`", clip(&form, 100))
            }
            None => {
                return rebinding(new).filter(|name| rebinding(old).as_ref() != Some(name)).map_or(
                    Ok(()),
                    |name| {
                        Err(Reason::Contract.because(format!(
                            "an import in {path} takes the place of its own `{name}`"
                        )))
                    },
                );
            }
        },
    };
    Err(Reason::Contract.because(detail))
}

/// What the changed parts do beyond themselves, and their earlier versions didn't.
pub(super) fn added_reaches<'a>(
    scope: Scope,
    old: Version<'a>,
    new: Version<'a>,
) -> impl Iterator<Item = (String, Reach)> + 'a {
    let regions = |catalog: &Catalog| -> Vec<Region> {
        let copy = |region: &Region| Region {
            name: region.name.clone(),
            range: region.range.clone(),
            ..*region
        };
        let of_body = |body: &crate::Body| Region {
            name: body.name.clone(),
            range: body.range(),
            fingerprint: body.fingerprint,
        };
        if scope == Scope::Bodies {
            catalog.bodies.iter().map(of_body).collect()
        } else {
            catalog.private_regions.iter().map(copy).collect()
        }
    };
    let before = regions(old.catalog);
    regions(new.catalog).into_iter().flat_map(move |region| {
        let reaches = |version: Version, region: &Region| {
            version.syntax.language.reaches(version.syntax, region.range.clone())
        };
        let namesakes = || before.iter().filter(|earlier| earlier.name == region.name);
        // A comment can hide a spliced line, so the text itself has to be the same.
        if namesakes().any(|earlier| {
            earlier.fingerprint == region.fingerprint
                && old.syntax.text[earlier.range.clone()] == new.syntax.text[region.range.clone()]
        }) {
            return Vec::new();
        }
        let mut had: Vec<Reach> = namesakes().flat_map(|earlier| reaches(old, earlier)).collect();
        let is_new = |reach: &Reach| match reach.at_run_time {
            // A body whose job is input and output may do it another way.
            true => !had.iter().any(|other| other.what == reach.what),
            false => had
                .iter()
                .position(|other| other == reach)
                .map(|index| had.swap_remove(index))
                .is_none(),
        };
        reaches(new, &region)
            .into_iter()
            .filter(is_new)
            .map(|reach| (region.name.clone(), reach))
            .collect()
    })
}

/// A public name that an import defines again.
fn rebinding(version: Version) -> Option<String> {
    let outline = version.syntax.outline();
    let public: std::collections::HashSet<&String> = outline
        .top()
        .filter(|declaration| {
            !declaration.is_private
                && matches!(
                    declaration.kind,
                    crate::outline::Kind::Function | crate::outline::Kind::Constant
                )
        })
        .flat_map(|declaration| &declaration.names)
        .collect();
    outline
        .top()
        .filter(|declaration| declaration.is_import())
        .flat_map(|import| &import.names)
        .find(|name| public.contains(name))
        .cloned()
}

fn first_outside_bodies(old: Version, new: Version) -> usize {
    let mut parts = outside(old.syntax.text, &old.catalog.bodies)
        .zip(outside(new.syntax.text, &new.catalog.bodies));
    let differing = parts.find(|((_, old), (_, new))| old.trim_end() != new.trim_end());
    differing.map_or(new.syntax.text.len(), |((_, old), (start, new))| {
        start + old.bytes().zip(new.bytes()).take_while(|(old, new)| old == new).count()
    })
}

fn first_outside_private(old: Version, new: Version) -> usize {
    let [before, after] = [old, new].map(|Version { syntax, catalog }| {
        frozen_tokens(&syntax.tokens(syntax.root()), &catalog.private_regions, syntax.outline())
    });
    let same = before.iter().zip(&after).take_while(|(old, new)| old.text == new.text).count();
    after.get(same).map_or(new.syntax.text.len(), |token| token.start)
}
