//! A text without its comments and spacing. It reads tokens and no grammar, which would take
//! longer than all else that a score task does with a candidate.

use hardwon_core::RelPath;

struct Lexis {
    line_comment: &'static str,
    /// Lines and their indentation mean something, and single quotes make strings.
    is_python: bool,
}

/// In a language that isn't known, only line endings and trailing spaces are left out.
pub(super) fn form(path: &RelPath, text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}');
    let lexis = match path.file_name().rsplit('.').next() {
        Some("py") => Lexis { line_comment: "#", is_python: true },
        Some("rs" | "c" | "h" | "cc" | "cpp" | "hpp" | "cs" | "java") => {
            Lexis { line_comment: "//", is_python: false }
        }
        _ => return text.trim_end().lines().map(str::trim_end).collect::<Vec<_>>().join("\n"),
    };
    let (mut form, mut rest, mut depth) = (String::with_capacity(text.len()), text, 0i32);
    // What has been passed over since the last token.
    let (mut is_apart, mut margin, mut is_directive) = (false, Some(""), false);
    while let Some(first) = rest.chars().next() {
        let until = |end: &str, from: usize| rest[from..].find(end).map(|at| from + at);
        let (length, is_token) = match first {
            '\n' => {
                let indented = rest[1..].len() - rest[1..].trim_start_matches([' ', '\t']).len();
                margin = (depth <= 0 || !lexis.is_python).then(|| &rest[1..=indented]);
                (1, false)
            }
            _ if first.is_whitespace() => (first.len_utf8(), false),
            _ if rest.starts_with(lexis.line_comment) => {
                (until("\n", 0).unwrap_or(rest.len()), false)
            }
            '/' if !lexis.is_python && rest.starts_with("/*") => {
                (until("*/", 2).map_or(rest.len(), |end| end + 2), false)
            }
            '"' => (literal(rest, lexis.is_python), true),
            '\'' if lexis.is_python
                || rest.starts_with("'\"'")
                || rest.starts_with("'\\")
                || rest.starts_with("' '") =>
            {
                (literal(rest, lexis.is_python), true)
            }
            _ => (first.len_utf8(), true),
        };
        if is_token {
            let is_word = |c: char| c.is_alphanumeric() || c == '_';
            // A space can part two words, or two signs that would be one operator.
            let could_join = |last: char| {
                is_word(last) && is_word(first) || "+-*/&|<>".contains(last) && last == first
            };
            match margin.take() {
                Some(margin) if lexis.is_python || is_directive || first == '#' => {
                    form.extend(["\n", margin]);
                    is_directive = first == '#';
                }
                _ if is_apart && form.chars().next_back().is_some_and(could_join) => form.push(' '),
                _ => {}
            }
            depth += i32::from("([{".contains(first)) - i32::from(")]}".contains(first));
            form += &rest[..length];
        }
        (rest, is_apart) = (&rest[length..], !is_token);
    }
    form
}

/// The length of the string that `text` begins with.
fn literal(text: &str, has_triple_quotes: bool) -> usize {
    let is_triple = has_triple_quotes && (text.starts_with("\"\"\"") || text.starts_with("'''"));
    let (quote, bytes) = (&text.as_bytes()[..if is_triple { 3 } else { 1 }], text.as_bytes());
    let mut at = quote.len();
    while at < bytes.len() && !bytes[at..].starts_with(quote) {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    text.ceil_char_boundary((at + quote.len()).min(text.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_same(name: &str, a: &str, b: &str) -> bool {
        let path = RelPath::new(name).unwrap();
        form(&path, a) == form(&path, b)
    }

    #[test]
    fn comments_and_spacing_are_left_out_and_nothing_that_means_something() {
        assert!(is_same(
            "a.py",
            "if x:\r\n    f(1,2)  # why\n",
            "# new\nif x :\n\n  # more\n    f(\n1, 2\n)"
        ));
        assert!(is_same(
            "a.rs",
            "fn f<'a>(x: &'a str) { /* one */ g('\"') } // two",
            "fn f<'a>(x:&'a str){g('\"')}"
        ));
        for (name, a, b) in [
            ("a.py", "if x:\n    a\n    b", "if x:\n    a\nb"),
            ("a.py", "s = '# a'", "s = '# b'"),
            ("a.py", "s = \"\"\"é \\é\n# a\"\"\"", "s = \"\"\"é \\é\n# b\"\"\""),
            ("a.py", "x = a // 2", "x = a // 3"),
            ("a.py", "not x", "notx"),
            ("a.c", "a - -b", "a --b"),
            ("a.c", "#define A 1\n+ 2", "#define A 1 + 2"),
            ("a.txt", "a b", "a  b"),
        ] {
            assert!(!is_same(name, a, b), "{a}");
        }
    }
}
