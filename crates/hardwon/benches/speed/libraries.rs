//! Model-written changes to published crates, which are fetched and never stored here.

use std::time::Instant;

use crate::workload::{Trial, run as shell};

struct Library {
    name: &'static str,
    version: &'static str,
    focus: &'static str,
    driver: &'static str,
    replies: [(&'static str, &'static str); 2],
}

macro_rules! library {
    ($name:literal, $version:literal, $focus:literal) => {
        Library {
            name: $name,
            version: $version,
            focus: $focus,
            driver: include_str!(concat!($name, "/driver.rs")),
            replies: [
                ("subtly wrong", include_str!(concat!($name, "/wrong.md"))),
                ("faster", include_str!(concat!($name, "/faster.md"))),
            ],
        }
    };
}

pub fn run() {
    for library in
        [library!("strsim", "0.11.1", "levenshtein"), library!("heck", "0.5.0", "transform")]
    {
        let Library { name, version, focus, .. } = library;
        let trial = Trial::new();
        shell(
            trial.folder.path(),
            &format!(
                "cargo new -q --vcs none fetch && cd fetch && cargo add -q {name}@={version} && cargo vendor -q && cp -r vendor/{name}/. ../project"
            ),
        );
        trial.write("examples/driver.rs", library.driver);
        trial.write("hardwon.toml", &format!(
            "[speed]\nedit = [\"src/**/*.rs\"]\nfocus = [\"{focus}\"]\nbuild = \"cargo build --release --example driver\"\ntest = \"cargo test --tests\"\n\
             run = \"target/release/examples/driver\"\ngenerate = \"target/release/examples/driver {{seed}}\"\n"
        ));
        for (kind, reply) in library.replies {
            let began = Instant::now();
            let answer = trial.hardwon(&["prove", &trial.reply(reply)]);
            let [estimate, lower, upper] = ["estimate", "lower", "upper"]
                .map(|name| answer["speedup"][name].as_f64().unwrap_or(f64::NAN));
            println!(
                "{name} {version}, {kind}: {} {} in {:.0} s, {estimate:.2}× ({lower:.2} to {upper:.2}); {}",
                answer["verdict"],
                answer["reason"],
                began.elapsed().as_secs_f64(),
                answer["detail"]
            );
        }
    }
}
