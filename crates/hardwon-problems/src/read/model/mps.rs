//! MPS, free or fixed, with names that hold no spaces.

use std::collections::HashMap;

use lp_parser_rs::{LpParseError, parse_mps};

use super::{Columns, draft, incomplete, not_linear, printable};
use crate::linear::{Draft, MOST_NON_ZEROS};
use crate::read::{ReadError, quote};

const LAYOUT: &str = "An MPS file has the sections ROWS, COLUMNS, RHS, RANGES and BOUNDS, whose lines are indented and \
                      whose names hold no spaces, and ends with ENDATA.";
const NOT_LINEAR: [&str; 9] = [
    "QUADOBJ",
    "QMATRIX",
    "QCMATRIX",
    "QSECTION",
    "CSECTION",
    "PWLOBJ",
    "INDICATORS",
    "GENCONS",
    "SOS",
];
const SKIPPED_BY_THE_LIBRARY: [&str; 3] = ["LAZYCONS", "USERCUTS", "SCENARIOS"];

pub(super) fn parse(text: &str) -> Result<Draft, ReadError> {
    let text = &tidy(text);
    let survey = Survey::of(text)?;
    let parsed = parse_mps(text).map_err(|error| match error {
        // In this format, the library's positions are lines.
        LpParseError::ParseError { position, message, .. } => {
            ReadError::new(position, printable(&message), LAYOUT)
        }
        LpParseError::InvalidNumber { position, value } => ReadError::new(
            position,
            format!("expected a number, but found {}", quote(&value)),
            LAYOUT,
        ),
        error => ReadError::new(None, printable(&error.to_string()), LAYOUT),
    })?;
    if let Some((name, _)) =
        parsed.bounds.iter().find(|(name, _)| !survey.columns.indices.contains_key(name))
    {
        let cause = format!("BOUNDS names {}, which is no column", quote(name));
        return Err(ReadError::new(None, cause, LAYOUT));
    }
    let draft = draft(parsed, survey.columns)?;
    Ok(Draft { maximize: draft.maximize || survey.comment_says_maximize, ..draft })
}

/// Lines end in one way, markers are in capitals, and the value of OBJSENSE is indented.
fn tidy(text: &str) -> String {
    let mut tidy = String::with_capacity(text.len() + 2);
    for line in text.lines().flat_map(|line| line.split('\r')) {
        let capitals = line.contains('\'').then(|| line.to_ascii_uppercase());
        let line = capitals.as_deref().filter(|line| line.contains("'MARKER'")).unwrap_or(line);
        let is_sense = |start: &str| ["MAX", "MIN"].iter().any(|is| is.eq_ignore_ascii_case(start));
        tidy.extend([if line.get(..3).is_some_and(is_sense) { " " } else { "" }, line, "\n"]);
    }
    tidy
}

/// What the library doesn't report.
#[derive(Default)]
struct Survey<'a> {
    /// In the file's order.
    columns: Columns<'a>,
    /// PuLP gives the sense only in a comment.
    comment_says_maximize: bool,
    /// The name of the present section's set of values.
    set: Option<&'a str>,
    /// For each column with a bound, whether that one gives its whole domain.
    bounded: HashMap<&'a str, bool>,
    /// Its entries are no non-zeros of a row.
    objective: Option<&'a str>,
    entries: usize,
}

impl<'a> Survey<'a> {
    fn of(text: &'a str) -> Result<Self, ReadError> {
        let (mut survey, mut section, mut words) = (Self::default(), String::new(), Vec::new());
        for (line, number) in text.lines().zip(1..) {
            words.clear();
            words.extend(line.split_whitespace().take_while(|word| !word.starts_with('$')));
            if words.is_empty() || line.starts_with('*') {
                survey.comment_says_maximize |= line.trim().eq_ignore_ascii_case("*SENSE:Maximize");
            } else if line.starts_with(char::is_whitespace) {
                survey.data(&section, &words, number)?;
            } else {
                (section, survey.set) = (words[0].to_ascii_uppercase(), None);
                survey.comment_says_maximize &= section != "OBJSENSE";
                if section == "ENDATA" {
                    return Ok(survey);
                }
            }
        }
        Err(incomplete(text, "ENDATA"))
    }

    fn data(&mut self, section: &str, words: &[&'a str], line: usize) -> Result<(), ReadError> {
        let refuse = |cause: String| Err(ReadError::new(line, cause, LAYOUT));
        let is_column = |name| self.columns.indices.contains_key(name);
        let set = match (section, words) {
            ("COLUMNS", [_, "'MARKER'", ..]) => return Ok(()),
            ("COLUMNS", [name, ..]) => {
                self.columns.index(name);
                let rows = words[1..].iter().step_by(2);
                self.entries += rows.filter(|&&row| Some(row) != self.objective).count();
                let is_too_large = self.entries.max(self.columns.variables.len()) > MOST_NON_ZEROS;
                return if is_too_large { Err(ReadError::too_large_a_model()) } else { Ok(()) };
            }
            ("ROWS", [_, name, _, ..]) => {
                return refuse(format!("more follows the row's name {}", quote(name)));
            }
            ("ROWS", ["N" | "n", name]) => {
                self.objective.get_or_insert(name);
                return Ok(());
            }
            ("RHS" | "RANGES", [first, ..]) => {
                if words.len() % 2 == 1 {
                    *first
                } else {
                    ""
                }
            }
            ("BOUNDS", [kind, second, rest @ ..]) => {
                let (set, name) = match rest {
                    [third, ..] if !is_column(second) => (*second, *third),
                    _ => ("", *second),
                };
                let is =
                    |kinds: &[&str]| kinds.iter().any(|known| known.eq_ignore_ascii_case(kind));
                let is_whole = is(&["BV", "FR", "FX"]);
                if is(&["SC", "SI"]) {
                    let what = format!("the semi-continuous variable {}", quote(name));
                    return Err(not_linear(line, &what));
                } else if self.bounded.insert(name, is_whole).is_some_and(|was| was || is_whole) {
                    return refuse(format!("{} has a BV, FR or FX bound and another", quote(name)));
                }
                set
            }
            _ if NOT_LINEAR.contains(&section) => {
                let what =
                    format!("the section {section}, which names {},", quote(&words.join(" ")));
                return Err(not_linear(line, &what));
            }
            _ if SKIPPED_BY_THE_LIBRARY.contains(&section) => {
                return refuse(format!("the section {section} is not supported"));
            }
            _ => return Ok(()),
        };
        match *self.set.get_or_insert(set) {
            first if first == set => Ok(()),
            first => refuse(format!("{section} has two sets, {} and {}", quote(first), quote(set))),
        }
    }
}
