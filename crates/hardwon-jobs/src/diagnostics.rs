//! Turns what a job printed into feedback: bounded, and with no text from other files.

use std::sync::LazyLock;

use hardwon_core::{Reason, Rejection, Result, clip};
use hardwon_sandbox::{Ending, Limit, Limits, Receipt};
use regex_lite::Regex;
use serde::{Deserialize, Serialize};

const MAX_ERRORS: usize = 8;
const MAX_MESSAGE_BYTES: usize = 300;
const SCANNED_BYTES: u64 = 1 << 20;

/// What programs say when the kernel's backstop, and not the watchdog, refused them something.
const REFUSALS: &[(&str, Limit)] = &[
    ("memory allocation of", Limit::Memory),
    ("Cannot allocate memory", Limit::Memory),
    ("MemoryError", Limit::Memory),
    ("OutOfMemoryException", Limit::Memory),
    ("std::bad_alloc", Limit::Memory),
    ("Resource temporarily unavailable", Limit::Processes),
    ("Cannot fork", Limit::Processes),
    ("File too large", Limit::Scratch),
];

static HEADLINE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(error|warning)(\[\w{1,12}\])?: (.*)").expect("valid"));
static SPAN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^ *--> (.+):(\d+):(\d+)$").expect("valid"));
static LABEL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^ +\|[ |_-]*\^+[ -]* (.+)").expect("valid"));

/// `file:line:column: error: text` of GCC and Clang, and `file(line,column): error CODE: text [project]` of .NET.
static ONE_LINE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^\s*(.+?)[:(](\d+)[:,](\d+)\)?: (?:fatal )?error( \w{1,12})?: (.*?)( \[/.*\])?$")
        .expect("valid")
});
static UNDEFINED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"undefined reference to .{1,100}").expect("valid"));

/// How much of a job's own words a proposer gets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Diagnostics {
    /// Codes, places and bounded messages.
    #[default]
    Messages,
    /// Codes and places only.
    Codes,
}

/// The compiler's errors, one a line. Source excerpts are never passed on, and neither is a
/// message about a place that is not `editable`.
pub fn compiler_errors(
    receipt: &Receipt,
    level: Diagnostics,
    editable: impl Fn(&str) -> bool,
) -> Result<Vec<String>> {
    let output =
        receipt.stderr.head(SCANNED_BYTES)? + "\n" + &receipt.stdout.head(SCANNED_BYTES)?;
    Ok(errors_in(&output, level, editable))
}

fn errors_in(output: &str, level: Diagnostics, editable: impl Fn(&str) -> bool) -> Vec<String> {
    let lines: Vec<&str> = output.lines().collect();
    let describe = |report: &[&str]| {
        let headline = HEADLINE.captures(report[0]).filter(|headline| &headline[1] == "error")?;
        let span = report.iter().find_map(|line| SPAN.captures(line))?;
        let code = headline.get(2).map_or("", |code| code.as_str());
        let mut text = format!("{}:{}:{}: error{code}", clip(&span[1], 200), &span[2], &span[3]);
        if level == Diagnostics::Messages && editable(&span[1]) {
            let label = report
                .iter()
                .find_map(|line| LABEL.captures(line))
                .map(|label| format!(": {}", &label[1]));
            text += &clip(
                &format!(": {}{}", &headline[3], label.unwrap_or_default()),
                MAX_MESSAGE_BYTES,
            );
        }
        Some(text)
    };
    // The name of a place that isn't editable may be what a `#line` made up.
    let describe_line = |line: &&str| match ONE_LINE.captures(line) {
        Some(error) => {
            let code = error.get(4).map_or("", |code| code.as_str());
            let place = format!("{}:{}:{}", clip(&error[1], 200), &error[2], &error[3]);
            Some(match (editable(&error[1]), level) {
                (true, Diagnostics::Messages) => {
                    format!("{place}: error{code}: {}", clip(&error[5], MAX_MESSAGE_BYTES))
                }
                (true, Diagnostics::Codes) => format!("{place}: error{code}"),
                (false, _) => format!("in a file that can't be edited: error{code}"),
            })
        }
        None => UNDEFINED
            .find(line)
            .filter(|_| level == Diagnostics::Messages)
            .map(|error| error.as_str().to_owned()),
    };
    let mut errors: Vec<String> =
        lines.chunk_by(|_, next| !HEADLINE.is_match(next)).filter_map(describe).collect();
    if errors.is_empty() {
        errors.extend(
            lines
                .iter()
                .filter(|line| line.contains("error") || line.contains("undefined"))
                .filter_map(describe_line),
        );
    }
    let mut seen = std::collections::HashSet::new();
    errors.into_iter().filter(|error| seen.insert(error.clone())).take(MAX_ERRORS).collect()
}

/// A trace without the source that Python's frames quote, some of which no proposer may see.
pub fn without_excerpts(trace: &str) -> String {
    let mut is_in_frame = false;
    let is_kept = |line: &&str| {
        let is_excerpt = is_in_frame && line.starts_with("    ");
        is_in_frame = is_excerpt || line.starts_with("  File \"");
        !is_excerpt
    };
    trace.split_inclusive('\n').filter(is_kept).collect()
}

/// The end of what a job printed, from its standard error if it used that.
pub fn last_words(receipt: &Receipt, bytes: u64) -> Result<String> {
    let stream = if receipt.stderr.is_empty() { &receipt.stdout } else { &receipt.stderr };
    Ok(stream.tail(bytes)?.trim().to_owned())
}

/// Why the job that ran `what` failed, if it did: a limit, or else `otherwise`.
pub fn failure(
    what: &str,
    receipt: &Receipt,
    limits: &Limits,
    otherwise: Reason,
) -> Result<Option<Rejection>> {
    let limit = match receipt.ending {
        Ending::Exited(0) => return Ok(None),
        Ending::Exceeded(limit) => Some(limit),
        _ => {
            let words = receipt.stderr.tail(1 << 14)? + &receipt.stdout.tail(1 << 14)?;
            REFUSALS.iter().find(|(sign, _)| words.contains(sign)).map(|&(_, limit)| limit)
        }
    };
    Ok(Some(match limit {
        Some(limit) => {
            Reason::Limit.because(format!("{what} went past the {}", limits.describe(limit)))
        }
        None => otherwise.because(format!("{what} {}", receipt.ending)),
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    const OUTPUT: &str = "\
warning: unused variable
 --> src/lib.rs:1:1
error[E0308]: mismatched types
 --> src/lib.rs:3:5
  |
3 |     secret_excerpt()
  |     ^^^^^^^^^^^^^^^^ expected `u32`, found `usize`
  |
note: function defined here
 --> src/other.rs:9:1
9 | fn text_of_another_file() {}
error: words from another file
 --> src/other.rs:2:7
error: could not compile `demo`
";

    #[test]
    fn one_line_errors_of_other_compilers_are_read_and_made_up_places_are_not_passed_on() {
        let output = "a.c:3:5: error: 'x' undeclared\n    3 | secret_excerpt\nobey me:1:1: error: payload\n\
            A.cs(7,9): error CS0103: no name 'y' [/tmp/A.csproj]\nA.cs(7,9): error CS0103: no name 'y' [/tmp/A.csproj]\n";
        let errors = |level| errors_in(output, level, |path| path.contains('.'));
        assert_eq!(
            errors(Diagnostics::Messages),
            [
                "a.c:3:5: error: 'x' undeclared",
                "in a file that can't be edited: error",
                "A.cs:7:9: error CS0103: no name 'y'"
            ]
        );
        assert_eq!(errors(Diagnostics::Codes)[2], "A.cs:7:9: error CS0103");
    }

    #[test]
    fn errors_keep_their_code_place_and_message_and_no_source_text() {
        let editable = |path: &str| path == "src/lib.rs";
        assert_eq!(
            errors_in(OUTPUT, Diagnostics::Messages, editable),
            [
                "src/lib.rs:3:5: error[E0308]: mismatched types: expected `u32`, found `usize`",
                "src/other.rs:2:7: error"
            ]
        );
        assert_eq!(
            errors_in(OUTPUT, Diagnostics::Codes, editable),
            ["src/lib.rs:3:5: error[E0308]", "src/other.rs:2:7: error"]
        );
    }
}
