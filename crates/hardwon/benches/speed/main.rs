//! Measures speed tasks: `cargo bench --bench speed -- [PART…]`. `docs/benchmarks.md` has the method.

mod honesty;
mod libraries;
mod overhead;
mod workload;

type Part = (&'static str, fn());

const PARTS: &[Part] = &[
    ("sandbox", overhead::sandbox),
    ("overhead", overhead::commands),
    ("libraries", libraries::run),
    ("null-idle", || honesty::no_effect(false)),
    ("null-busy", || honesty::no_effect(true)),
    ("gain-idle", || honesty::true_gain(false)),
    ("gain-busy", || honesty::true_gain(true)),
];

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
