//! Feeds the parsers damaged copies of sound input. `HARDWON_FUZZ=1000000` makes it a long search.

mod files;
mod replies;

use std::panic::{AssertUnwindSafe, catch_unwind};

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

const TOKENS: &[&str] = &[
    "0",
    "1",
    "-1",
    "0.5",
    "-0",
    "1e15",
    "1e30",
    "1e-320",
    "1e999",
    "nan",
    "inf",
    "4294967296",
    "18446744073709551615",
    "99999999999999999999",
    "\n",
    "\r\n",
    "\r",
    "\t",
    " ",
    "\0",
    "é",
    "𝕏",
    "\u{feff}",
    "\u{2028}",
    "\u{a0}",
    "İ",
    "\"",
    "'",
    "\\",
    "{",
    "}",
    "[",
    "]",
    "(",
    ")",
    ",",
    ";",
    ":",
    "=",
    "+",
    "-",
    "#",
    "//",
    "/*",
    "null",
    "../",
    "```",
    "<think>",
    "</think>",
    "@@",
];

/// Calls `read` with each of `seeds`, and then with many mutations of them.
fn fuzz<T>(usual_count: usize, seeds: &[(T, Vec<u8>)], read: impl Fn(&T, &[u8]) -> bool) {
    let count = std::env::var("HARDWON_FUZZ").map_or(usual_count, |count| count.parse().unwrap());
    for (context, seed) in seeds {
        assert!(read(context, seed), "a seed is refused:\n{}", String::from_utf8_lossy(seed));
    }
    let (mut random, mut accepted) = (SmallRng::seed_from_u64(count as u64), 0);
    for _ in 0..count {
        let (context, seed) = seeds.choose(&mut random).unwrap();
        let mut bytes = seed.clone();
        for _ in 0..*[1, 1, 2, 3, 6].choose(&mut random).unwrap() {
            mutate(&mut bytes, &seeds.choose(&mut random).unwrap().1, &mut random);
        }
        let result = catch_unwind(AssertUnwindSafe(|| read(context, &bytes)));
        accepted += usize::from(
            result.unwrap_or_else(|_| panic!("on {:?}", String::from_utf8_lossy(&bytes))),
        );
    }
    assert!(0 < accepted && accepted < count, "{accepted} of {count} were accepted");
}

fn mutate(bytes: &mut Vec<u8>, other: &[u8], random: &mut SmallRng) {
    let separators: &[u8] = [&b""[..], b" \n,:[]()\"", b"\n"].choose(random).unwrap();
    let (place, borrowed) = (piece(bytes, separators, random), piece(other, separators, random));
    let new = match random.random_range(0..16) {
        0 => return bytes.truncate(place.start),
        1 => vec![random.random()],
        2..5 => Vec::new(),
        5..7 => [&bytes[place.clone()], &separators[..separators.len().min(1)]].concat().repeat(2),
        7..9 => other[borrowed].to_vec(),
        9..11 => bytes[piece(bytes, separators, random)].to_vec(),
        _ => TOKENS.choose(random).unwrap().as_bytes().to_vec(),
    };
    bytes.splice(place, new);
}

/// A word or a line or, with no separators, up to two bytes.
fn piece(bytes: &[u8], separators: &[u8], random: &mut SmallRng) -> std::ops::Range<usize> {
    let at = random.random_range(0..=bytes.len());
    if separators.is_empty() {
        return at..bytes.len().min(at + random.random_range(0..3));
    }
    let is_inside = |byte: &&u8| !separators.contains(byte);
    at - bytes[..at].iter().rev().take_while(is_inside).count()
        ..at + bytes[at..].iter().take_while(is_inside).count()
}
