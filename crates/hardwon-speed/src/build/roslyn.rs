//! Compiles C# in a resident host, which is built on first use from the installed SDK.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hardwon_core::{Error, Result, Snapshot, Work};
use hardwon_jobs::{Command, Resident, last_words};
use hardwon_sandbox::{Captured, Ending, Limits, Receipt, remove_tree};
use hardwon_source::globs;
use serde::Deserialize;

use crate::Lab;
use crate::ecosystems::dotnet::Sdk;

pub(crate) const HOST_SOURCE: &str = include_str!("Host.cs");
/// Where the program is put, in the project's copy.
const OUTPUT_FOLDER: &str = "out";

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Compiled {
    Assembly(String),
    Errors(String),
}

/// Compiles `source` into `root`. The receipt is as a compiler's own would be.
pub(super) fn compile(
    lab: &Lab,
    sdk: &Sdk,
    source: &Snapshot,
    root: &Path,
    limits: Limits,
    work: &Work,
) -> Result<Receipt> {
    let mut host = lab.roslyn.lock().expect("no thread panics while it compiles");
    let host = match &mut *host {
        Some(host) => host,
        none => none.insert(start(lab, sdk, limits, work)?),
    };
    let (sources, mut files) = (&lab.project.settings.sources, BTreeMap::new());
    let patterns = globs(sources)?;
    for (path, entry) in source.iter().filter(|(path, _)| {
        path.as_str().ends_with(".cs") && (sources.is_empty() || patterns.is_match(path))
    }) {
        files.insert(path, BASE64_STANDARD.encode(work.blobs().read(entry.content)?));
    }
    host.job().limits = limits;
    let receipt =
        lab.runner.here().ask(host, serde_json::json!(files).to_string().as_bytes(), work)?;
    if !receipt.ending.is_success() {
        return Ok(receipt);
    }
    let garbled = |error: &dyn std::fmt::Display| {
        Error::infrastructure(format!("the Roslyn host's answer can't be read: {error}"))
    };
    match serde_json::from_str(&receipt.stdout.head(u64::MAX)?).map_err(|error| garbled(&error))? {
        Compiled::Errors(errors) => Ok(Receipt {
            ending: Ending::Exited(1),
            stdout: Captured::of(errors.as_bytes())?,
            ..receipt
        }),
        Compiled::Assembly(assembly) => {
            let folder = root.join(OUTPUT_FOLDER);
            remove_tree(&folder)?;
            fs::create_dir(&folder)?;
            fs::write(
                folder.join("program.dll"),
                BASE64_STANDARD.decode(assembly).map_err(|error| garbled(&error))?,
            )?;
            fs::write(folder.join("program.runtimeconfig.json"), sdk.target.runtime_config())?;
            Ok(receipt)
        }
    }
}

fn start(lab: &Lab, sdk: &Sdk, limits: Limits, work: &Work) -> Result<Resident> {
    let folder = lab.runner.workspace().folder("roslyn")?;
    let text = |path: &Path| path.display().to_string();
    let kept = lab.home.join("roslyn").join(format!("{}.dll", sdk.identity.short()));
    if kept.exists() {
        fs::copy(&kept, folder.join("host.dll"))?;
    } else {
        fs::write(folder.join("Host.cs"), HOST_SOURCE)?;
        lab.runner.sandbox().hand_over(&folder)?;
        let references = Sdk::assemblies_in(&sdk.compiler)
            .into_iter()
            .chain(sdk.newest.references.clone())
            .map(|file| format!("-r:{}", text(&file)));
        let words = [
            &*text(&sdk.dotnet),
            &text(&sdk.compiler.join("csc.dll")),
            "-nologo",
            "-noconfig",
            "-optimize",
            "-warn:0",
            "-out:host.dll",
            "Host.cs",
        ]
        .map(String::from);
        let mut job =
            lab.job(&Command::of(words.into_iter().chain(references)), &[], &folder, limits);
        job.write = Vec::from_iter(job.read.pop());
        let receipt = lab.runner.run(job, work)?;
        if !receipt.ending.is_success() {
            return Err(Error::infrastructure(format!(
                "the Roslyn host doesn't build: csc {}\n{}",
                receipt.ending,
                last_words(&receipt, 1500)?
            ))
            .remedy("Check that the .NET SDK is whole, with `dotnet --info`."));
        }
        let shelf = kept.parent().expect("it is in a folder");
        fs::create_dir_all(shelf)?;
        let draft = tempfile::NamedTempFile::new_in(shelf)?;
        fs::copy(folder.join("host.dll"), draft.path())?;
        draft.persist(&kept).map_err(|error| error.error)?;
    }
    fs::write(folder.join("host.runtimeconfig.json"), sdk.newest.runtime_config())?;
    let words = [text(&sdk.dotnet), "host.dll".into(), text(&sdk.compiler)]
        .into_iter()
        .chain(sdk.target.references.iter().map(|file| text(file)));
    let mut job = lab.job(&Command::of(words), &[], &folder, limits);
    // Roslyn comes precompiled, and compiling it again would cost more than a run's builds.
    job.environment.insert("DOTNET_TieredPGO".into(), "0".into());
    job.environment.remove("DOTNET_TC_CallCountingDelayMs");
    Ok(Resident::new(job))
}
