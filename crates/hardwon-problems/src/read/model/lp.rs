//! The LP format of CPLEX.

use lp_parser_rs::LpParseError;
use lp_parser_rs::lexer::{Lexer, Token};
use lp_parser_rs::lp::LpProblemParser;

use super::{Columns, draft, incomplete, not_linear, printable};
use crate::linear::Draft;
use crate::read::{ReadError, quote};

const LAYOUT: &str = "An LP file has Minimize or Maximize, Subject To, then any Bounds, General and Binary, and End. \
                      An MPS file begins with NAME or ROWS.";

pub(super) fn parse(text: &str) -> Result<Draft, ReadError> {
    let text = &tidy(text)?;
    let (mut has_end, mut is_in_sets) = (false, false);
    let tokens = Lexer::new(text).map(|token| {
        let (start, token, end) = token?;
        let is_label = start > 0 && text[end..].trim_start_matches(' ').starts_with(':');
        has_end = token == Token::End;
        is_in_sets |= token == Token::Sos && !is_label;
        // The library keeps these words to itself, even where they are plainly names.
        let is_name = match token {
            Token::SosType(_) => !is_in_sets,
            Token::Bounds | Token::Free | Token::End | Token::SenseKw(_) => is_label,
            _ => false,
        };
        Ok((start, if is_name { Token::Identifier(&text[start..end]) } else { token }, end))
    });
    let parsed = LpProblemParser::new().parse(tokens).map_err(|error| match error.into() {
        LpParseError::ParseError { position, message, .. } => {
            let (before, after) = text.split_at(text.floor_char_boundary(position));
            let near = quote(after.lines().next().unwrap_or_default());
            let cause = format!("{}, at {near}", printable(&message));
            ReadError::new(before.matches('\n').count() + 1, cause, LAYOUT)
        }
        error => ReadError::new(None, printable(&error.to_string()), LAYOUT),
    })?;
    if !has_end {
        return Err(incomplete(text, "End"));
    } else if let [_, second, ..] = &parsed.objectives[..] {
        let cause = format!("there is a second objective, {}", quote(&second.name));
        return Err(ReadError::new(None, cause, "Keep one."));
    }
    draft(parsed, Columns::default())
}

/// The same lines without comments. A space goes between a name and `-` or `>`, since the library
/// would take `x-y` or the start of `x>=1` for one name.
fn tidy(text: &str) -> Result<String, ReadError> {
    let (mut tidy, mut label) = (String::with_capacity(text.len()), "");
    for (line, number) in text.lines().flat_map(|line| line.split('\r')).zip(1..) {
        let line = line.split('\\').next().unwrap_or_default();
        label = line.split_once(':').map_or(label, |(label, _)| label.trim());
        if line.contains(['^', '*']) || line.contains("->") {
            let within =
                if label.is_empty() { String::new() } else { format!(" in {}", quote(label)) };
            return Err(not_linear(number, &format!("{}{within}", quote(line.trim()))));
        }
        let (mut is_in_name, mut previous) = (false, ' ');
        for character in line.chars() {
            let is_exponent =
                matches!(character, 'e' | 'E') && (previous.is_ascii_digit() || previous == '.');
            if is_in_name && matches!(character, '-' | '>') {
                tidy.push(' ');
            }
            is_in_name = match character {
                '0'..='9' | '.' => is_in_name,
                '+' | '-' | '<' | '>' | '=' | ':' | ' ' | '\t' => false,
                _ => is_in_name || !is_exponent,
            };
            tidy.push(character);
            previous = character;
        }
        tidy.push('\n');
    }
    Ok(tidy)
}
