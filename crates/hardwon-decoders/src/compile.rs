//! Makes a decoder or a problem file ready to load. Rust is compiled in the sandbox; Python stays as it is.

use std::fs;
use std::path::Path;

use hardwon_core::{Judged, Reason, Rejection, Work};
use hardwon_jobs::{Diagnostics, MIB, Runner, compiler_errors, failure, last_words};
use hardwon_problems::{API_SOURCE, Family};
use hardwon_sandbox::{Job, Limits};

use crate::Problem;
use crate::bench::Bench;
use crate::kit::Language;

pub(crate) const FLAGS: &[&str] = &[
    "--edition=2024",
    "--crate-type=cdylib",
    "-Copt-level=3",
    // They are optimised on several cores at once, and rustc still inlines across them.
    "-Ccodegen-units=4",
    "-Cstrip=symbols",
    "--cap-lints=forbid",
    "-Awarnings",
];
const LIMITS: Limits = Limits {
    wall_seconds: 120.0,
    cpu_seconds: 20.0,
    memory_bytes: 2048 * MIB,
    processes: 512,
    scratch_bytes: 64 * MIB,
    output_bytes: 4 * MIB,
};

impl Bench {
    pub fn build_maximum(&self) -> f64 {
        if self.kit.is_python() { 0.0 } else { Runner::maximum_seconds(&LIMITS) }
    }

    /// The bytes to load for `decoder` or, with none, for the user's own problem alone.
    pub fn build(&self, decoder: Option<&str>, work: &Work) -> Judged<Vec<u8>> {
        decoder.map_or(Ok(()), |text| self.kit.file.check(text))?;
        let rustc = match (&self.kit.language, &self.kit.problem) {
            (Language::Rust(rustc), _) => rustc,
            (Language::Python(_), Problem::Own { source, .. }) if decoder.is_none() => {
                return Ok(source.clone().into());
            }
            (Language::Python(_), _) => return Ok(decoder.unwrap_or_default().into()),
        };
        let (sources, out) = (self.empty_folder("sources")?, self.empty_folder("built")?);
        self.runner.sandbox().hand_over(&out)?;
        for (name, text) in crate_files(&self.kit.problem, decoder) {
            fs::write(sources.join(name), text)?;
        }
        let library = out.join("library.so");
        let command = [&*rustc.to_string_lossy(), "guest.rs", "-o", &library.to_string_lossy()]
            .into_iter()
            .chain(FLAGS.iter().copied())
            .map(str::to_owned)
            .collect();
        let job = Job {
            command,
            folder: Some(sources.clone()),
            write: vec![out],
            limits: LIMITS,
            ..self.job(sources)
        };
        let receipt = self.runner.run(job, work)?;
        let Some(Rejection { reason, detail, .. }) =
            failure("rustc", &receipt, &LIMITS, Reason::Build)?
        else {
            return Ok(read_regular(&library)?);
        };
        let own_file = if decoder.is_some() { "decoder.rs" } else { "problem.rs" };
        let mut errors = compiler_errors(&receipt, Diagnostics::Messages, |path| {
            path == own_file || decoder.is_none()
        })?;
        // Such as a linker's, which is about no line.
        if errors.is_empty() {
            errors.push(last_words(&receipt, 600)?);
        }
        let added_from = decoder.map_or(usize::MAX, |text| text.lines().count() + 1);
        let is_signature = errors.iter().any(|error| {
            error
                .split(':')
                .nth(1)
                .and_then(|line| line.parse().ok())
                .is_some_and(|line: usize| line >= added_from)
        });
        let hint = if is_signature {
            "\nThe lines after the file's end call `prepare` and `decode`, so check their signatures."
        } else {
            ""
        };
        Err(reason.because(format!("{detail}\n{}{hint}", errors.join("\n"))).into())
    }
}

fn read_regular(path: &Path) -> std::io::Result<Vec<u8>> {
    if path.symlink_metadata()?.is_file() {
        fs::read(path)
    } else {
        Err(std::io::Error::other("the compiler left no library"))
    }
}

/// The wrapper's calls go at the end of the user's own module, so that its line numbers stand, its
/// items need not be public, and those that it leaves out fall back on the defaults.
fn crate_files(problem: &Problem, decoder: Option<&str>) -> Vec<(&'static str, String)> {
    let mut files = vec![
        ("api.rs", API_SOURCE.to_owned()),
        ("interface.rs", include_str!("../guest/interface.rs").into()),
        ("exports.rs", include_str!("../guest/exports.rs").into()),
    ];
    let mut root = "mod api;\nmod exports;\nmod interface;\nmod kind;\n".to_owned();
    let evaluate = match problem {
        Problem::Family(family) => {
            let instance = match family {
                Family::Knapsack => "Knapsack",
                Family::Scheduling => "Scheduling",
                Family::SetCover => "SetCover",
                Family::Tsp => "Tsp",
                Family::LinearModel => "LinearModel",
            };
            let decision = if *family == Family::LinearModel { "f64" } else { "usize" };
            root += &format!("use api::{instance} as Instance;\ntype Decision = {decision};\n");
            files.push(("kind.rs", include_str!("../guest/family.rs").into()));
            ""
        }
        Problem::Own { source, .. } => {
            root += "mod problem;\nuse problem::Instance;\n";
            files.extend([
                ("kind.rs", include_str!("../guest/own.rs").into()),
                ("problem.rs", format!("{source}\npub use crate::kind::defaults::*;\n")),
            ]);
            ", move |out| crate::kind::accepted(crate::problem::evaluate(out, instance))"
        }
    };
    match decoder {
        None => {
            root += "fn prepare(_: &Instance) -> exports::Prepared {\n    panic!(\"there is no decoder\")\n}\n"
        }
        Some(decoder) => {
            root +=
                "#[forbid(unsafe_code)]\nmod decoder;\nuse decoder::hardwon_prepare as prepare;\n";
            files.push(("decoder.rs", format!(
                "{decoder}\nuse crate::exports::defaults::*;\n\
                 pub fn hardwon_prepare(instance: &'static crate::Instance) -> crate::exports::Prepared {{\n\
                 let mut state = prepare(instance);\n\
                 (WANTS_ORDER, crate::kind::session(move |keys, out| decode(keys, &mut state, out){evaluate}))\n}}\n"
            )));
        }
    }
    files.push(("guest.rs", root));
    files
}
