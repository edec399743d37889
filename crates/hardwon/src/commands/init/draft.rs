//! A driver and a generator that a model drafts. Neither is run or used until the user approves it.

use std::fs;
use std::sync::Arc;

use hardwon::Project;
use hardwon_core::{Digest, Error, ErrorKind, Result};
use hardwon_propose::code_blocks;
use hardwon_speed::scaffold::{Files, Folder, Function, GENERATOR};
use serde_json::json;

use super::{Context, install, rest_of_task};
use crate::outcome::{Exit, Outcome};
use crate::progress::Progress;
use crate::summary;

pub fn ask(folder: &Folder, function: &Function, name: &str, context: &Context) -> Result<Outcome> {
    let project = Project { interrupt: context.console.interrupt(), ..context.project()? };
    rest_of_task(folder, context)?;
    let (harness, mut team) = (folder.wire(function)?, context.team(&project)?);
    let (reply, ledger) = project.ask_once(
        team.first(),
        &folder.draft_request(function, &harness),
        Arc::new(Progress::new(&context.console)),
    )?;
    let unusable = |cause: &str| {
        Error::new(
            ErrorKind::Refused,
            format!("the reply holds no draft: {cause}\n{}", summary::cost(&ledger)),
        )
        .remedy("Ask again, or write `run` and `generate` yourself.")
    };
    if let Some(rejection) = reply.unusable {
        return Err(unusable(&rejection.detail));
    }
    let blocks: [String; 2] = code_blocks(&reply.text)
        .try_into()
        .map_err(|_| unusable("it doesn't have exactly two whole code blocks"))?;
    let files: Files = [harness.driver, GENERATOR.into()].into_iter().zip(blocks).collect();
    let hash = Digest::of_value(&files);
    fs::create_dir_all(project.home.drafts())?;
    fs::write(project.home.drafts().join(hash.to_string()), json!(files).to_string())?;

    let approve = context.command_for(
        None,
        &format!("init --function {} --approve {hash}", shlex::try_quote(name).unwrap_or_default()),
    );
    let shown: String =
        files.iter().map(|(path, text)| format!("--- {path}\n{}\n\n", text.trim_end())).collect();
    let text = format!(
        "{shown}A model wrote these, and they will decide what counts as a gain. Nothing is written yet.\n{}\nOnce you have read them: {approve}",
        summary::cost(&ledger)
    );
    Ok(Outcome {
        json: json!({ "draft": files, "sha256": hash, "ledger": summary::ledger_json(&ledger) }),
        text,
        exit: Exit::Review,
    })
}

pub fn approve(
    folder: &Folder,
    function: &Function,
    hash: &str,
    context: &Context,
) -> Result<Vec<String>> {
    let (harness, drafts) = (folder.wire(function)?, hardwon::Home::from_environment()?.drafts());
    let stored = hash
        .parse::<Digest>()
        .ok()
        .and_then(|hash| Some((hash, fs::read(drafts.join(hash.to_string())).ok()?)));
    let files = stored.and_then(|(hash, bytes)| {
        serde_json::from_slice::<Files>(&bytes)
            .ok()
            .filter(|files| Digest::of_value(files) == hash && files[0].0 == harness.driver)
    });
    let files = files.ok_or_else(|| {
        Error::input(
            format!("{function} has no draft {hash}"),
            "Give the whole hash that --draft printed.",
        )
    })?;
    install(folder, &harness.table, &[harness.files, files].concat(), context)
}
