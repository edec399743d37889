//! Finds what keeps a Rust file from being a pure function of its arguments.

use crate::syntax::Syntax;

pub(super) const MODULES: &[&str] = &[
    "array",
    "borrow",
    "boxed",
    "cell",
    "clone",
    "cmp",
    "collections",
    "convert",
    "default",
    "f32",
    "f64",
    "fmt",
    "hash",
    "hint",
    "i32",
    "i64",
    "iter",
    "marker",
    "mem",
    "num",
    "ops",
    "option",
    "rc",
    "result",
    "slice",
    "str",
    "string",
    "u32",
    "u64",
    "usize",
    "vec",
];
const OWN_MODULES: &[&str] = &["api", "problem"];
const ATTRIBUTES: &[&str] = &[
    "inline", "cold", "allow", "expect", "warn", "derive", "default", "repr", "must_use",
    "rustfmt", "doc", "test",
];
const IMPURE_NAMES: &[&str] = &[
    "include",
    "include_str",
    "include_bytes",
    "env",
    "option_env",
    "asm",
    "global_asm",
    "thread_local",
];

pub(super) fn impurity(syntax: &Syntax) -> Option<(usize, String)> {
    let tokens = syntax.tokens(syntax.root());
    let words: Vec<&str> = tokens.iter().map(|token| token.text.trim_start_matches("r#")).collect();
    let (mut in_import, mut in_tests) = (false, false);
    (0..words.len()).find_map(|index| {
        let ahead = &words[index..];
        in_import = ahead[0] == "use" || in_import && ahead[0] != ";";
        in_tests |= ahead.starts_with(&["#", "[", "cfg", "(", "test", ")"]);
        let outside = |allowed: &[&str]| {
            heads(&ahead[1..])
                .into_iter()
                .find(|head| !allowed.contains(head))
                .map(|head| format!("uses `{}::{head}`", ahead[0]))
        };
        let fault = match *ahead {
            [word @ ("unsafe" | "extern"), ..] => Some(format!("uses `{word}`")),
            ["mod", name, ";", ..] => Some(format!("declares the module `{name}` in another file")),
            ["#", "[", "cfg", "(", "test", ")", ..] | ["crate" | "super", ")", ..] => None,
            ["#", "[", name, ..] | ["#", "!", "[", name, ..] => {
                (!ATTRIBUTES.contains(&name)).then(|| format!("uses the attribute `{name}`"))
            }
            [name, next, ..] if IMPURE_NAMES.contains(&name) && (next == "!" || in_import) => {
                Some(format!("uses `{name}`"))
            }
            ["RandomState", ..] => Some("uses `RandomState`".into()),
            ["std" | "core" | "alloc", "::", ..] => outside(MODULES),
            ["std" | "core" | "alloc", ..] if in_import => {
                Some(format!("gives `{}` another name", ahead[0]))
            }
            ["super", "::", "*", ..] if in_tests => None,
            ["crate" | "super", ..] => outside(OWN_MODULES),
            _ => None,
        };
        Some((tokens[index].start, fault?))
    })
}

/// The first segments of the paths that follow `::`, which may open a group in braces.
fn heads<'w>(words: &[&'w str]) -> Vec<&'w str> {
    let ["::", "{", group @ ..] = words else {
        return vec![if let ["::", head, ..] = words { head } else { "self" }];
    };
    let (mut depth, mut heads, mut previous) = (1, Vec::new(), "{");
    for &word in group {
        if depth == 1 && matches!(previous, "{" | ",") && word != "}" {
            heads.push(word);
        }
        depth += i32::from(word == "{") - i32::from(word == "}");
        if depth == 0 {
            break;
        }
        previous = word;
    }
    heads
}
