//! Notices a file that was cut inside its last number, and so would read as another instance.
//!
//! Many whole files lack a final line end too. So the number also has to break a pattern that the
//! rest of the file keeps.

use super::ReadError;
use super::numbers::is_separator;
use crate::Family;

/// Fewer lines make no pattern.
const LEAST_EVIDENCE: usize = 10;

fn words(line: &str) -> impl DoubleEndedIterator<Item = &str> {
    line.split(is_separator).filter(|word| !word.is_empty())
}

pub(super) fn refuse_cut(family: Family, text: &str) -> Result<(), ReadError> {
    if !text.ends_with(|last: char| last.is_ascii_digit() || last == '.') {
        return Ok(());
    }
    let mut lines = text.rsplit(['\n', '\r']);
    let last = lines.next().unwrap_or_default();
    let (count, number) = (words(last).count(), words(last).next_back().unwrap_or_default());
    let alike: Vec<&str> = lines.clone().filter(|line| words(line).count() == count).collect();
    let is_aligned = || {
        last.contains("  ")
            && alike.iter().all(|line| line.len() == alike[0].len() && line.len() > last.len())
    };
    let is_short = || {
        let longer =
            |line: &&&str| words(line).next_back().is_some_and(|word| word.len() > number.len());
        3 * alike.iter().filter(longer).count() > alike.len()
    };
    let sign = match family {
        _ if alike.len() >= LEAST_EVIDENCE && is_aligned() => "ends short of its column",
        Family::Tsp if alike.len() >= LEAST_EVIDENCE && is_short() => {
            "is shorter than many above it, and no EOF follows"
        }
        _ => return Ok(()),
    };
    Err(error(text, sign))
}

/// OR-Library lists each row's columns in rising order, and a cut number is the only one that falls.
#[derive(Default)]
pub(super) struct Rising {
    rises: usize,
    falls: usize,
    has_just_fallen: bool,
}

impl Rising {
    /// `previous` is 0 at the start of a row.
    pub fn note(&mut self, previous: usize, column: usize) {
        self.has_just_fallen = column <= previous;
        self.falls += usize::from(self.has_just_fallen);
        self.rises += usize::from(previous > 0 && !self.has_just_fallen);
    }

    pub fn refuse_cut(&self, text: &str) -> Result<(), ReadError> {
        let is_alone = self.has_just_fallen && self.falls == 1 && self.rises >= LEAST_EVIDENCE;
        match is_alone && text.ends_with(|last: char| last.is_ascii_digit()) {
            true => Err(error(text, "is the only column out of order")),
            false => Ok(()),
        }
    }
}

fn error(text: &str, sign: &str) -> ReadError {
    let number = super::quote(words(text).next_back().unwrap_or_default());
    ReadError::new(
        text.lines().count(),
        format!("the file seems cut inside its last number, since {number} {sign}"),
        "Get the whole file. If this is all of it, end it with a line break.",
    )
}
