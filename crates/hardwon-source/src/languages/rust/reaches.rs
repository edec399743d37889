//! What a Rust body can do beyond itself.
//!
//! This works on tokens, since the arguments of a macro have no structure in the tree.

use std::collections::HashSet;
use std::ops::Range;

use super::outline::name_of;
use crate::languages::{Reach, UNDER_TEST, construct};
use crate::syntax::{Syntax, Token, named_children, walk};

const LOCAL_ATTRIBUTES: &[&str] =
    &["inline", "cold", "allow", "expect", "derive", "default", "repr", "must_use", "rustfmt"];
const ENVIRONMENT: &[&str] = &[
    "var",
    "var_os",
    "vars",
    "vars_os",
    "args",
    "args_os",
    "current_exe",
    "current_dir",
    "{",
    "*",
];
const GLOBAL_IMPL: &str = "an impl for a type from outside the body";

pub(super) fn reaches(syntax: &Syntax, range: Range<usize>) -> Vec<Reach> {
    let tokens = syntax.tokens_in(&range);
    let words: Vec<&str> = tokens.iter().map(|token| token.text.trim_start_matches("r#")).collect();
    let mut reaches = global_impls(syntax, &range);
    let mut in_import = false;
    for (index, token) in tokens.iter().enumerate() {
        let ahead = &words[index..];
        in_import = ahead[0] == "use" || in_import && ahead[0] != ";";
        if let Some(what) = beyond_the_body(token, ahead, in_import) {
            reaches.push(Reach { what, form: construct(ahead).join(" "), at_run_time: false });
        } else if let Some(what) = beyond_the_process(ahead) {
            reaches.push(Reach { what, form: ahead[0].to_owned(), at_run_time: true });
        }
    }
    reaches
}

fn beyond_the_body(token: &Token, ahead: &[&str], in_import: bool) -> Option<&'static str> {
    // An import could give a macro another name.
    let is_macro = ahead.get(1) == Some(&"!") || in_import && ahead.get(1) != Some(&"::");
    Some(match *ahead {
        ["unsafe", ..] => "unsafe code",
        ["extern", ..] => "an `extern` item",
        ["process", "::", "exit", ..] => crate::languages::EXIT,
        ["macro_rules" | "macro_rules!", ..] => "a macro definition",
        ["impl", ..] if token.within == "token_tree" => GLOBAL_IMPL,
        ["#", "[", name, ..] | ["#", "!", "[", name, ..] if !LOCAL_ATTRIBUTES.contains(&name) => {
            "an attribute that acts beyond the body"
        }
        ["asm" | "global_asm" | "naked_asm", ..] if is_macro => "assembly",
        ["include" | "include_str" | "include_bytes", ..] if is_macro => "file inclusion",
        ["cfg" | "cfg_select" | "cfg_if" | "env" | "option_env", ..] if is_macro => UNDER_TEST,
        ["env", "::", member, ..] if ENVIRONMENT.contains(&member) => UNDER_TEST,
        ["env", "as", ..] if in_import => UNDER_TEST,
        ["thread", "::", "current", ..] | ["Backtrace", "::", ..] => UNDER_TEST,
        _ => return None,
    })
}

fn beyond_the_process(ahead: &[&str]) -> Option<&'static str> {
    match *ahead {
        ["fs", "::" | "as" | ";", ..]
        | ["File", "::", "open" | "create" | "create_new" | "options", ..] => Some("file access"),
        ["OpenOptions" | "temp_dir", ..] => Some("file access"),
        ["process", "::", "Command", ..] | ["Command", "::", "new", ..] => {
            Some("starting a process")
        }
        ["TcpStream" | "TcpListener" | "UdpSocket" | "UnixStream" | "UnixDatagram", ..] => {
            Some("network access")
        }
        _ => None,
    }
}

/// An impl is seen everywhere, unless its type is declared beside it and so seen nowhere else.
fn global_impls(syntax: &Syntax, range: &Range<usize>) -> Vec<Reach> {
    let mut reaches = Vec::new();
    walk(syntax.covering(range), |scope, _| {
        if !matches!(scope.kind(), "block" | "declaration_list")
            || !range.contains(&scope.start_byte())
        {
            return scope.start_byte() < range.end && range.start < scope.end_byte();
        }
        let items = named_children(scope);
        let types = items.iter().filter(|item| matches!(item.kind(), "struct_item" | "enum_item"));
        let local: HashSet<&str> = types.filter_map(|&item| name_of(syntax, item)).collect();
        for &item in items.iter().filter(|item| item.kind() == "impl_item") {
            let target = syntax.field(item, "type").and_then(|target| target.split('<').next());
            if !target.is_some_and(|target| local.contains(target.trim())) {
                reaches.push(Reach {
                    what: GLOBAL_IMPL,
                    form: syntax.normal_form(item),
                    at_run_time: false,
                });
            }
        }
        true
    });
    reaches
}
