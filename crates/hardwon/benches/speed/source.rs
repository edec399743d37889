//! How long it takes to catalog source, to admit a proposal, and to compile C#.

use std::sync::Arc;
use std::time::Instant;

use hardwon_core::*;
use hardwon_propose::ReplyReader;
use hardwon_source::{Rules, Scope, Surface};

use crate::workload::{Trial, quantile};

const FILES: usize = 200;
const FUNCTIONS: usize = 50;
/// An extension, what opens and closes a file, and a function of ten lines whose name ends in `@`.
const SOURCES: [(&str, [&str; 2], &str); 5] = [
    (
        "rs",
        ["", ""],
        "pub fn f@(values: &[u64], limit: u64) -> u64 {\n    let mut total = 17;\n    for value in values {\n        if *value < limit {\n            total += value * (limit - 1);\n        }\n    }\n    total\n}\n\n",
    ),
    (
        "py",
        ["", ""],
        "def f@(values, limit):\n    total = 17\n    for value in values:\n        if value < limit:\n            total += value * (limit - 1)\n        else:\n            total -= 1\n    return total\n\n\n",
    ),
    ("c", ["", ""], C_LIKE),
    ("cpp", ["namespace n {\n", "}\n"], C_LIKE),
    (
        "cs",
        ["partial class C {\n", "}\n"],
        "long f@(int[] values, int limit) {\n    long total = 17;\n    foreach (var value in values) {\n        if (value < limit) {\n            total += value * (limit - 1);\n        }\n    }\n    return total;\n}\n\n",
    ),
];
const C_LIKE: &str = "long f@(const int *values, int limit) {\n    long total = 17;\n    for (int i = 0; values[i]; i++) {\n        if (values[i] < limit) {\n            total += values[i] * (limit - 1);\n        }\n    }\n    return total;\n}\n\n";

fn median_ms(count: usize, mut work: impl FnMut(usize)) -> f64 {
    let time = |index| {
        let began = Instant::now();
        work(index);
        began.elapsed().as_secs_f64() * 1e3
    };
    quantile(&(0..count).map(time).collect::<Vec<_>>(), 0.5)
}

pub fn catalog() {
    for (extension, [opening, closing], function) in SOURCES {
        let folder = tempfile::tempdir().unwrap();
        let (blobs, numbered) = (Blobs::create(folder.path()).unwrap(), |number: usize| {
            function.replace('@', &number.to_string())
        });
        let baseline = (0..FILES).fold(Snapshot::default(), |snapshot, file| {
            let text = [
                opening,
                &(0..FUNCTIONS).map(|index| numbered(file * FUNCTIONS + index)).collect::<String>(),
                closing,
            ]
            .concat();
            snapshot.with(
                RelPath::new(&format!("src/m{file}.{extension}")).unwrap(),
                blobs.put(text.as_bytes()).unwrap(),
            )
        });
        let new = || {
            Arc::new(
                Surface::new(
                    Rules { edit: vec!["src/*".into()], scope: Scope::Private, ..Rules::default() },
                    &baseline,
                    &blobs,
                )
                .unwrap(),
            )
        };
        let (cataloguing, surface) = (median_ms(3, |_| drop(new())), new());
        let admitting = median_ms(21, |index| {
            let reply = Reply {
                text: format!("```\n{}```", numbered(index * 431).replace("17", "18")),
                ..Reply::default()
            };
            let proposal =
                ReplyReader::new(surface.clone()).read(&reply, &baseline, &blobs).unwrap();
            let candidate = surface.admit(&proposal, &baseline, &blobs).unwrap();
            surface
                .contract(&candidate, &blobs)
                .and(surface.fingerprint(&candidate, &blobs))
                .unwrap();
        });
        println!(
            ".{extension}: {} lines catalogued in {cataloguing:.0} ms; a reply read and admitted in {admitting:.1} ms",
            FILES * FUNCTIONS * 10
        );
    }
}

/// The whole step: resetting the bench, the request to the host, and storing the program.
pub fn roslyn() {
    let trial = Trial::new();
    trial.hardwon(&["init", "--example", "csharp"]);
    let (journal, mut task, baseline) = trial.open().unwrap();
    let compiled =
        journal.spend(Purpose::SetUp, "the benchmark", Cost::cpu(3600.0), |work| -> Judged<()> {
            task.compiler.qualify(work)?;
            let began = Instant::now();
            let first = task.compiler.compile(&baseline, work)?;
            println!(
                "The first compile, which builds and starts the host: {:.0} ms",
                began.elapsed().as_secs_f64() * 1e3
            );
            let (path, text) = (
                RelPath::new("Sums.cs").unwrap(),
                std::fs::read_to_string(trial.root.join("Sums.cs"))?,
            );
            let warm = median_ms(41, |index| {
                let edited = work
                    .blobs()
                    .put(text.replace("total = 0", &format!("total = {index} + 1")).as_bytes())
                    .unwrap();
                assert_ne!(
                    task.compiler
                        .compile(&baseline.clone().with(path.clone(), edited), work)
                        .unwrap(),
                    first
                );
            });
            println!("The next 41, each of another edit: {warm:.1} ms at the median");
            println!(
                "The first source again gives the same bytes: {}",
                task.compiler.compile(&baseline, work)? == first
            );
            Ok(())
        });
    compiled.unwrap();
}
