//! Finds where a change belongs in a file, and makes it without touching any other byte.

use hardwon_core::clip;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Line<'a> {
    Kept(&'a str),
    Removed(&'a str),
    Added(&'a str),
}

#[derive(Debug, Default)]
pub(super) struct Hunk<'a> {
    /// The index of the line where it says that it starts. Models often get this wrong.
    pub start: Option<usize>,
    pub lines: Vec<Line<'a>>,
}

#[derive(Debug, PartialEq)]
pub(super) enum Misfit {
    /// The lines that it expects are not there. The text shows one that is missing.
    Absent(String),
    /// It fits in several places, or where another hunk does.
    Ambiguous,
}

impl Hunk<'_> {
    fn expected(&self) -> Vec<&str> {
        self.lines
            .iter()
            .filter_map(|line| match *line {
                Line::Kept(text) | Line::Removed(text) => Some(text),
                Line::Added(_) => None,
            })
            .collect()
    }

    /// Spacing at the ends of lines never matters. Indentation matters only while that finds a place.
    fn locate(&self, lines: &[&str]) -> Result<usize, Misfit> {
        let expected = self.expected();
        if expected.is_empty() {
            return self.start.filter(|&start| start <= lines.len()).ok_or(Misfit::Ambiguous);
        }
        for trim in [str::trim_end, str::trim] {
            let join = |lines: &[&str]| {
                lines.iter().fold("\n".to_owned(), |all, line| {
                    all + trim(line.trim_start_matches('\u{feff}')) + "\n"
                })
            };
            let (text, wanted) = (join(lines), join(&expected));
            let stated = self.start.filter(|&at| {
                lines
                    .get(at..at.saturating_add(expected.len()))
                    .is_some_and(|there| join(there) == wanted)
            });
            let (mut places, mut offset, mut line) = (Vec::from_iter(stated), 0, 0);
            while let Some(distance) =
                text[offset..].find(&wanted).filter(|_| stated.is_none() && places.len() < 100)
            {
                line += text[offset..offset + distance].matches('\n').count();
                places.push(line);
                (offset, line) = (offset + distance + 1, line + 1);
            }
            match (&places[..], self.start) {
                ([], _) => {}
                ([only], _) => return Ok(*only),
                (_, Some(start)) => {
                    return Ok(places
                        .into_iter()
                        .min_by_key(|place| place.abs_diff(start))
                        .unwrap_or(start));
                }
                (_, None) => return Err(Misfit::Ambiguous),
            }
        }
        let present: std::collections::HashSet<&str> =
            lines.iter().map(|line| line.trim()).collect();
        let missing =
            expected.iter().find(|line| !present.contains(line.trim())).unwrap_or(&expected[0]);
        Err(Misfit::Absent(clip(missing.trim(), 120)))
    }
}

/// Applies all of `hunks` or none. The error has the number of the hunk that doesn't fit.
pub(super) fn apply(text: &str, hunks: &[Hunk]) -> Result<String, (usize, Misfit)> {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let mut placed = Vec::new();
    for (hunk, number) in hunks.iter().zip(1..) {
        placed.push((hunk.locate(&lines).map_err(|misfit| (number, misfit))?, number, hunk));
    }
    placed.sort_by_key(|&(start, ..)| start);

    let newline =
        if lines.first().is_some_and(|line| line.ends_with("\r\n")) { "\r\n" } else { "\n" };
    let (mut changed, mut copied) = (String::new(), 0);
    for (start, number, hunk) in placed {
        let mut at = start;
        for line in &hunk.lines {
            // Hunks may share context, but not what they change.
            if !matches!(line, Line::Kept(_)) {
                changed.extend(
                    lines.get(copied..at).ok_or((number, Misfit::Ambiguous))?.iter().copied(),
                );
                copied = at + usize::from(matches!(line, Line::Removed(_)));
            }
            match line {
                Line::Added(added) => {
                    let separator =
                        if changed.is_empty() || changed.ends_with('\n') { "" } else { newline };
                    changed.extend([separator, added, newline]);
                }
                _ => at += 1,
            }
        }
    }
    changed.extend(lines[copied..].iter().copied());
    // The file's own first and last bytes stay as they were, whatever the reply made of them.
    if !text.ends_with('\n') && changed.ends_with(newline) {
        changed.truncate(changed.len() - newline.len());
    }
    let mark = if text.starts_with('\u{feff}') { "\u{feff}" } else { "" };
    Ok(format!("{mark}{}", changed.trim_start_matches('\u{feff}')))
}
