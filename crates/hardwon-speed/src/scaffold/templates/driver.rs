//! Reads a case from each line, makes its calls, and prints all their results on one line.
#![allow(warnings)]

use std::io::{BufRead, Write};
use std::panic;

fn call(input: &mut Input) -> Box<dyn FnOnce() -> String> {
    THE_CALL
}

fn main() {
    panic::set_hook(Box::new(|_| {}));
    let stdin = std::io::stdin();
    for line in stdin.lock().lines() {
        let line = line.unwrap();
        let (mut input, mut answers) = (Input(&line), Vec::new());
        input.open();
        while input.has_more() {
            input.open();
            let ready = panic::AssertUnwindSafe(call(&mut input));
            input.has_more();
            answers.push(panic::catch_unwind(ready).ok());
        }
        if answers.iter().filter(|answer| answer.is_none()).count() > answers.len() / 2 {
            eprintln!("most calls panic, so .hardwon/cases.py has to give other inputs");
            std::process::exit(1);
        }
        let answers: Vec<_> =
            answers.iter().map(|answer| answer.as_deref().unwrap_or("panic")).collect();
        writeln!(std::io::stdout(), "{}", answers.join("; ")).unwrap();
    }
}

/// What is left of a line of JSON.
struct Input<'a>(&'a str);

impl<'a> Input<'a> {
    fn skip(&mut self) {
        self.0 = self.0.trim_start_matches(|c| c == ',' || c == ' ');
    }

    fn open(&mut self) {
        self.skip();
        self.0 = &self.0[1..];
    }

    fn has_more(&mut self) -> bool {
        self.skip();
        let is_closed = self.0.starts_with(']');
        self.0 = &self.0[is_closed as usize..];
        !is_closed
    }

    fn word(&mut self) -> &'a str {
        self.skip();
        let end = self.0.bytes().position(|byte| byte == b',' || byte == b']').unwrap();
        let (word, rest) = self.0.split_at(end);
        self.0 = rest;
        word.trim()
    }
}

trait Argument {
    fn read(input: &mut Input) -> Self;
}

macro_rules! parsed {
    ($($kind:ty),*) => {$(
        impl Argument for $kind {
            fn read(input: &mut Input) -> Self {
                input.word().parse().unwrap()
            }
        }
    )*};
}
parsed!(bool, f32, f64, i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize);

impl Argument for String {
    fn read(input: &mut Input) -> Self {
        input.open();
        let mut text = String::new();
        loop {
            let (plain, rest) = input
                .0
                .split_at(input.0.bytes().position(|byte| byte == b'"' || byte == b'\\').unwrap());
            text += plain;
            if rest.starts_with('"') {
                input.0 = &rest[1..];
                return text;
            }
            let (escaped, length) = match rest.as_bytes()[1] {
                b'u' => {
                    (std::char::from_u32(u32::from_str_radix(&rest[2..6], 16).unwrap()).unwrap(), 6)
                }
                letter => (
                    "btnfr".find(letter as char).map_or(letter, |index| b"\x08\t\n\x0c\r"[index])
                        as char,
                    2,
                ),
            };
            text.push(escaped);
            input.0 = &rest[length..];
        }
    }
}

impl Argument for &'static str {
    fn read(input: &mut Input) -> Self {
        Box::leak(String::read(input).into_boxed_str())
    }
}

impl<T: Argument> Argument for Vec<T> {
    fn read(input: &mut Input) -> Self {
        let mut items = Vec::new();
        input.open();
        while input.has_more() {
            items.push(T::read(input));
        }
        items
    }
}
