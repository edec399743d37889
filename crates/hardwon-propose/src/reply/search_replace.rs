//! Blocks of `<<<<<<< SEARCH`, `=======` and `>>>>>>> REPLACE`.

use hardwon_core::{Judged, Reason};

use super::hunks::{self, Hunk, Line, Misfit};
use super::patch::change_one_of;
use super::{Draft, MAX_PARTS, too_many};

fn is_marker(line: &str, mark: char, word: &str) -> bool {
    let rest = line.trim().trim_start_matches(mark);
    line.trim().len() - rest.len() >= 5 && rest.trim().eq_ignore_ascii_case(word)
}

pub(super) fn is_in(text: &str) -> bool {
    text.lines().any(|line| is_marker(line, '<', "SEARCH"))
}

/// Each block applies to the text as the blocks before it left it.
pub(super) fn apply(text: &str, draft: &mut Draft) -> Judged<()> {
    let (mut lines, mut paths, mut number) = (text.lines(), draft.files_for(""), 0);
    while let Some(line) = lines.next() {
        if !is_marker(line, '<', "SEARCH") {
            paths = Some(draft.surface.files_named_in(line))
                .filter(|named| !named.is_empty())
                .unwrap_or(paths);
            continue;
        }
        number += 1;
        if number > MAX_PARTS {
            return Err(too_many("SEARCH blocks"));
        }
        let mut until = |mark, word| {
            let mut part = Vec::new();
            let is_closed = lines.any(|line| {
                is_marker(line, mark, word) || {
                    part.push(line);
                    false
                }
            });
            let is_whole = is_closed && !part.iter().any(|line| is_marker(line, '<', "SEARCH"));
            is_whole.then_some(part).ok_or_else(|| {
                Reason::Malformed.because(format!(
                    "SEARCH block {number} is cut off: it lacks its `{} {word}` line",
                    mark.to_string().repeat(7)
                ))
            })
        };
        let (search, replace) = (until('=', "")?, until('>', "REPLACE")?);
        change_one_of(&paths, draft, "SEARCH block", |text| {
            replace_once(text, &search, &replace).map_err(|misfit| (number, misfit))
        })?;
    }
    Ok(())
}

fn replace_once(text: &str, search: &[&str], replace: &[&str]) -> Result<String, Misfit> {
    let lines = search
        .iter()
        .map(|line| Line::Removed(line))
        .chain(replace.iter().map(|line| Line::Added(line)));
    match (hunks::apply(text, &[Hunk { start: None, lines: lines.collect() }]), search) {
        // It may be part of a line.
        (Err((_, Misfit::Absent(_))), [part]) if text.matches(part.trim()).count() == 1 => {
            Ok(text.replacen(part.trim(), replace.join("\n").trim(), 1))
        }
        (applied, _) => applied.map_err(|(_, misfit)| misfit),
    }
}
