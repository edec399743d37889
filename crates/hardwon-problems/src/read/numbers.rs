//! Walks through the lines and numbers of a text file, and knows where it is when one is wrong.

use std::fmt::Display;

use super::{LARGEST_NUMBER, MOST_ITEMS, ReadError, quote};

pub(super) struct Numbers<'a> {
    /// The number of the line last taken up.
    pub line: usize,
    lines_passed: usize,
    /// What is left of that line.
    rest: &'a str,
    later: &'a str,
    /// That line in full, until its first number is read.
    fresh_line: Option<&'a str>,
    /// The layout of a good file, as the remedy for a bad one.
    layout: &'static str,
}

pub(super) fn is_separator(character: char) -> bool {
    character.is_whitespace() || matches!(character, ',' | ';' | '|' | '"' | '\x1a')
}

fn starts_with_a_number(line: &str) -> bool {
    line.trim_start_matches(['-', '+', '.']).starts_with(|first: char| first.is_ascii_digit())
}

impl<'a> Numbers<'a> {
    pub fn new(text: &'a str, layout: &'static str) -> Self {
        Self { line: 1, lines_passed: 0, rest: "", later: text, fresh_line: None, layout }
    }

    /// Passes over any title above the numbers.
    pub fn after_title(mut self) -> Self {
        while self.peek_line().is_some_and(|line| !starts_with_a_number(line)) {
            self.take_line();
        }
        self
    }

    /// What is left of this line, or else the next line that isn't empty or a `#` comment.
    pub fn peek_line(&mut self) -> Option<&'a str> {
        loop {
            self.rest = self.rest.trim_start_matches(is_separator);
            if !self.rest.is_empty() && !self.rest.starts_with('#') {
                self.line = self.lines_passed;
                return Some(self.rest);
            }
            if self.later.is_empty() {
                return None;
            }
            let (line, later) =
                self.later.split_at(self.later.find(['\n', '\r']).unwrap_or(self.later.len()));
            (self.rest, self.later) =
                (line, later.strip_prefix("\r\n").or(later.get(1..)).unwrap_or(""));
            self.lines_passed += 1;
            self.fresh_line = Some(line);
        }
    }

    pub fn take_line(&mut self) -> Option<&'a str> {
        self.peek_line()?;
        Some(std::mem::take(&mut self.rest))
    }

    pub fn take_word(&mut self) -> Option<&'a str> {
        let line = self.peek_line()?;
        let word;
        (word, self.rest) = line.split_at(line.find(is_separator).unwrap_or(line.len()));
        Some(word)
    }

    /// Whether the next thing in the file looks like a number.
    pub fn has_number(&mut self) -> bool {
        self.peek_line().is_some_and(starts_with_a_number)
    }

    /// How many words [`Numbers::peek_line`] holds, counting no further than `most`.
    pub fn words_ahead(&mut self, most: usize) -> usize {
        let words =
            self.peek_line().unwrap_or("").split(is_separator).filter(|word| !word.is_empty());
        words.take_while(|word| !word.starts_with('#')).take(most).count()
    }

    pub fn is_finished(&mut self) -> bool {
        self.peek_line().is_none()
    }

    pub fn error(&self, cause: impl Into<String>) -> ReadError {
        ReadError::new(self.line, cause, self.layout)
    }

    /// The next number, which stands for `what`.
    pub fn signed(&mut self, what: impl Display) -> Result<f64, ReadError> {
        let Some(word) = self.take_word() else {
            let remedy = format!("Check that the file is complete. {}", self.layout);
            return Err(ReadError::new(self.line, format!("the file ends before {what}"), remedy));
        };
        self.refuse_ambiguous_commas()?;
        match word.parse::<f64>() {
            Ok(number) if number.abs() <= LARGEST_NUMBER => Ok(number + 0.0),
            Ok(number) if number.is_finite() => {
                Err(self.error(format!("{what} is beyond ±{LARGEST_NUMBER:e}")))
            }
            _ => Err(self.error(format!("expected {what}, but found {}", quote(word)))),
        }
    }

    /// The next number, which may not be negative.
    pub fn amount(&mut self, what: impl Display) -> Result<f64, ReadError> {
        match self.signed(&what)? {
            number if number < 0.0 => {
                Err(self.error(format!("{what} is {number}, but can't be negative")))
            }
            number => Ok(number),
        }
    }

    /// The next number, which must be whole and in `least..=most`.
    pub fn whole(
        &mut self,
        what: impl Display,
        least: usize,
        most: usize,
    ) -> Result<usize, ReadError> {
        match self.signed(&what)? {
            number if number.fract() == 0.0 && (least as f64..=most as f64).contains(&number) => {
                Ok(number as usize)
            }
            number => Err(self.error(format!(
                "{what} is {number}, but must be a whole number from {least} to {most}"
            ))),
        }
    }

    /// A count from a header. Callers let their vectors grow, and allocate nothing on its word.
    pub fn count(&mut self, what: impl Display) -> Result<usize, ReadError> {
        self.whole(what, 0, MOST_ITEMS)
    }

    pub fn expect_end(&mut self, after: impl Display) -> Result<(), ReadError> {
        match self.peek_line() {
            Some(line) => {
                Err(self.error(format!("the file goes on after {after}, with {}", quote(line))))
            }
            None => Ok(()),
        }
    }

    /// Where something else already separates the numbers, `1,250` may be one number or two.
    fn refuse_ambiguous_commas(&mut self) -> Result<(), ReadError> {
        let Some(line) = self.fresh_line.take().filter(|line| line.contains(',')) else {
            return Ok(());
        };
        let fields = line.split(|character| character != ',' && is_separator(character));
        let mut fields =
            fields.map(|field| field.trim_matches(',')).filter(|field| !field.is_empty());
        match fields.clone().find(|field| field.contains(',')) {
            Some(field) if fields.nth(1).is_some() => Err(ReadError::new(
                self.line,
                format!("the comma in {} is ambiguous", quote(field)),
                "Write decimals with a point, and no separator between thousands.",
            )),
            _ => Ok(()),
        }
    }
}
