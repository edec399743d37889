//! Separates a reply's code from its prose and its reasoning.

use hardwon_core::{Reason, Rejection};
use hardwon_source::Snippet;

const REASONING_TAGS: &[&str] = &["think", "thinking", "reasoning", "thought"];
/// Blocks of these kinds show commands or output, never the edit.
const NOT_CODE: &[&str] =
    &["sh", "bash", "shell", "console", "text", "txt", "plaintext", "output", "math"];
const CODE_OPENERS: &[&str] = &[
    "fn ",
    "pub ",
    "use ",
    "impl ",
    "impl<",
    "let ",
    "const ",
    "#[",
    "//",
    "{",
    "def ",
    "import ",
    "from ",
    "#include",
    "using ",
    "public ",
    "private ",
    "internal ",
    "static ",
    "namespace ",
];
const OTHER_OPENERS: &[&str] = &["diff ", "--- ", "@@", "Index: ", "<<<<<<<"];

/// Reasoning is never stored or read: it may hold drafts that the model went on to reject.
pub(crate) fn without_reasoning(text: &str) -> String {
    let mut text = text.to_owned();
    for tag in REASONING_TAGS {
        let (open, close) = (format!("<{tag}>"), format!("</{tag}>"));
        // Only a tag that begins or ends a line counts, so that code may mention one.
        let begins_line = |text: &str, at: usize| {
            text[..at]
                .trim_end_matches([' ', '\t', '\u{feff}'])
                .chars()
                .next_back()
                .is_none_or(|c| c == '\n')
        };
        let (mut kept, mut rest) = (String::new(), text.as_str());
        // Some servers put the opening tag in the prompt.
        if let Some(end) = rest.find(&close).filter(|&end| !rest[..end].contains(&open)) {
            let after = &rest[end + close.len()..];
            rest = if begins_line(rest, end) || after.starts_with(['\n', '\r']) {
                after
            } else {
                rest
            };
        }
        while let Some((start, _)) =
            rest.match_indices(&open).find(|&(at, _)| begins_line(rest, at))
        {
            kept += &rest[..start];
            rest = rest[start..].split_once(&close).map_or("", |(_, after)| after);
        }
        text = kept + rest;
    }
    text
}

/// The fenced blocks of a reply, or none if it was cut off.
pub fn code_blocks(reply: &str) -> Vec<String> {
    let Markdown { blocks, is_cut_off, .. } = Markdown::parse(&without_reasoning(reply));
    blocks
        .into_iter()
        .filter(|_| !is_cut_off)
        .map(|block| format!("{}\n", block.snippet.code.trim_end()))
        .collect()
}

pub(super) struct Block {
    pub kind: String,
    pub snippet: Snippet,
}

#[derive(Default)]
pub(super) struct Markdown {
    pub prose: String,
    pub blocks: Vec<Block>,
    pub is_cut_off: bool,
}

impl Markdown {
    pub fn parse(text: &str) -> Self {
        let (mut markdown, mut caption, mut lines) = (Self::default(), "", text.lines());
        while let Some(line) = lines.next() {
            let Some((indent, fence, info)) = fence(line) else {
                markdown.prose.extend([line, "\n"]);
                caption = if line.trim().is_empty() { caption } else { line };
                continue;
            };
            let mut code = String::new();
            markdown.is_cut_off = !lines.any(|line| {
                // In a diff, a fence with one more space before it is a line of context.
                let closes = self::fence(line).is_some_and(|(i, f, info)| {
                    i <= indent && f.starts_with(fence) && info.is_empty()
                });
                if !closes {
                    let margin = line.len() - line.trim_start_matches(' ').len();
                    code.extend([&line[margin.min(indent)..], "\n"]);
                }
                closes
            });
            let kind = info.split([' ', ':', ',']).next().unwrap_or_default().to_lowercase();
            let snippet =
                Snippet { code, caption: format!("{} {info}", std::mem::take(&mut caption)) };
            markdown.blocks.push(Block { kind, snippet });
        }
        markdown
    }

    /// The prose, up to where any unfenced code begins.
    pub fn introduction(&self) -> String {
        let is_code = |line: &str| {
            CODE_OPENERS.iter().chain(OTHER_OPENERS).any(|opener| line.starts_with(opener))
        };
        let lines = self.prose.lines().take_while(|line| !is_code(line)).map(str::trim);
        // A line of one word is a file's name.
        lines.filter(|line| line.contains(' ')).collect::<Vec<_>>().join(" ")
    }

    /// The fenced blocks that hold code or, if there are none, the code among the prose.
    pub fn code_blocks(self) -> Result<Vec<Snippet>, Rejection> {
        let is_code = |block: &Block| {
            !NOT_CODE.contains(&block.kind.as_str()) || super::patch::is_in(&block.snippet.code)
        };
        let fenced: Vec<Snippet> =
            self.blocks.into_iter().filter(is_code).map(|block| block.snippet).collect();
        if !fenced.is_empty() {
            return Ok(fenced);
        }
        let lines: Vec<&str> = self.prose.lines().collect();
        let looks_like_code = |line: &&str| {
            line.trim_end().ends_with([';', '{', '}']) || line.trim_end().ends_with("):")
        };
        let opens =
            |line: &&str| CODE_OPENERS.iter().any(|opener| line.trim_start().starts_with(opener));
        let is_sentence = |line: &&str| {
            line.starts_with(char::is_uppercase) && line.trim_end().ends_with(['.', ':', '!', '?'])
        };
        let Some(start) = lines.iter().position(|line| opens(line) || looks_like_code(line)) else {
            return Err(Reason::Malformed.because("the reply holds no code, diff or edit"));
        };
        let code: Vec<&str> =
            lines[start..].iter().copied().take_while(|line| !is_sentence(line)).collect();
        if lines[start + code.len()..].iter().any(looks_like_code) {
            return Err(Reason::Malformed
                .because("the reply mixes code with prose; put the code in fenced blocks"));
        }
        Ok(vec![Snippet { code: code.join("\n"), caption: lines[..start].join(" ") }])
    }
}

/// The indent, the fence itself and what follows it.
fn fence(line: &str) -> Option<(usize, &str, &str)> {
    let rest = line.trim_start_matches(' ');
    let mark = rest.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let (fence, info) = rest.split_at(rest.len() - rest.trim_start_matches(mark).len());
    (fence.len() >= 3 && !info.contains('`')).then(|| (line.len() - rest.len(), fence, info.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reasoning_is_dropped_but_code_that_mentions_its_tags_is_kept() {
        assert_eq!(without_reasoning("<think>draft</think>\nanswer"), "\nanswer");
        assert_eq!(without_reasoning("draft\n</think>\nanswer"), "\nanswer");
        assert_eq!(without_reasoning("<thinking>never closed"), "");
        let code = "let tags = [\"<think>\", \"</think>\"];";
        assert_eq!(without_reasoning(code), code);
    }
}
