//! With a seed, prints a case. Without one, answers the case on standard input.

use std::fmt::Write;

fn main() {
    let mut out = String::new();
    match std::env::args().nth(1) {
        Some(seed) => generate(seed.parse().unwrap(), &mut out),
        None => answer(&std::io::read_to_string(std::io::stdin()).unwrap(), &mut out),
    }
    print!("{out}");
}

fn answer(case: &str, out: &mut String) {
    for name in case.lines() {
        writeln!(out, "{} {}", heck::AsSnakeCase(name), heck::AsUpperCamelCase(name)).unwrap();
    }
}

/// Identifiers in every style, with acronyms, digits and now and then a letter that isn't ASCII.
fn generate(state: u64, out: &mut String) {
    let mut state = state << 1 | 1;
    let mut pick = |words: &[&'static str]| {
        state = state.wrapping_mul(0xda94_2042_e4dd_58b5);
        words[(state >> 40) as usize % words.len()]
    };
    let words = ["get", "Parse", "HTTP", "request", "XMLNode", "utf8", "Id", "B2", "buffer", "x"];
    for index in 0..60_000 {
        out.push_str(if index % 500 == 0 {
            pick(&["Größe", "ΟΔΟΣ", "ǅ"])
        } else {
            pick(&words)
        });
        out.push_str(pick(&["", "", "_", "-", "\n"]));
    }
}
