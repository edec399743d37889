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
    for (a, b) in case.lines().filter_map(|line| line.split_once('\t')) {
        writeln!(out, "{}", strsim::levenshtein(a, b)).unwrap();
    }
}

/// Pairs of lines of up to 60 letters. A few are longer, and a few not ASCII.
fn generate(mut state: u64, out: &mut String) {
    let mut below = |bound: u64| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) % bound
    };
    for index in 0..8000 {
        let longest = if below(200) == 0 { 150 } else { 60 };
        for _ in 0..below(longest + 1) {
            out.push(if below(5000) == 0 { 'é' } else { char::from(b'a' + below(12) as u8) });
        }
        out.push(['\t', '\n'][index % 2]);
    }
}
