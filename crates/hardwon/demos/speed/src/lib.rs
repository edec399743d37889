//! Lists the words of a text, most frequent first.

mod rank;
mod tally;

/// One line for each distinct word. Equally frequent words are in alphabetical order.
pub fn report(text: &str) -> String {
    let mut report = String::new();
    for (word, count) in rank::rank(tally::tally(text)) {
        report.push_str(&format!("{count} {word}\n"));
    }
    report
}
