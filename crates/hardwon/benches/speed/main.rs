//! Measures speed tasks: `cargo bench --bench speed -- [PART…]`. `docs/benchmarks/speed.md` has the method.

mod honesty;
mod languages;
mod libraries;
mod overhead;
mod source;
mod workload;

use honesty::{no_effect, true_gain};
use languages::{Language, OTHERS, RUST};

type Part = (&'static str, fn());

const PARTS: &[Part] = &[
    ("sandbox", overhead::sandbox),
    ("overhead", overhead::commands),
    ("libraries", libraries::run),
    ("catalog", source::catalog),
    ("roslyn", source::roslyn),
    ("null", || no_effect(&RUST, 150, false)),
    ("null-busy", || no_effect(&RUST, 150, true)),
    ("gain", || true_gain(&RUST, false)),
    ("gain-busy", || true_gain(&RUST, true)),
    ("c", || both(&OTHERS[0])),
    ("cpp", || both(&OTHERS[1])),
    ("python", || both(&OTHERS[2])),
    ("csharp", || both(&OTHERS[3])),
];

fn both(language: &Language) {
    true_gain(language, false);
    no_effect(language, 30, false);
}

fn main() {
    let wanted: Vec<String> =
        std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    if let Some(unknown) = wanted.iter().find(|word| PARTS.iter().all(|(name, _)| name != word)) {
        let names: Vec<&str> = PARTS.iter().map(|&(name, _)| name).collect();
        eprintln!("There is no part {unknown}. Choose among: {}", names.join(", "));
        std::process::exit(2);
    }
    for (name, part) in
        PARTS.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|word| word == name))
    {
        println!("\n## {name}");
        part();
    }
}
