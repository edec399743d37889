//! `hardwon init`

mod draft;

use std::fs;
use std::sync::Arc;

use hardwon::{Example, Project, TASK_FILE, write_new};
use hardwon_core::{Error, Result};
use hardwon_speed::scaffold::{Files, Folder, GENERATOR, Size, Table};
use serde_json::json;

use super::Context;
use crate::outcome::{Exit, Outcome};
use crate::progress::Progress;

const PROPOSER: &str = r#"
# To let a model search with `hardwon run`:
# [proposer]
# kind = "api"
# provider = "openai"
# model = "…"
# api_key_env = "OPENAI_API_KEY"
"#;

#[derive(clap::Args)]
pub struct Args {
    /// Also write a driver and a generator for this function
    #[arg(long, value_name = "NAME", conflicts_with = "example")]
    function: Option<String>,
    /// The types of a Python function that has no annotations, as in 'list[int], str'
    #[arg(long, value_name = "LIST", requires = "function")]
    types: Option<String>,
    /// Ask the task's proposer to draft the driver and the generator, for you to approve
    #[arg(long, requires = "function", conflicts_with = "types")]
    draft: bool,
    /// Put the draft with this hash in place
    #[arg(long, value_name = "SHA256", requires = "function", conflicts_with_all = ["draft", "types"])]
    approve: Option<String>,
    /// Write a complete example. For a speed task: rust, python, c, cpp or csharp. For a score task: circles. For a Python
    /// decoder: knapsack, scheduling, set-cover, tsp or gap, and with -rust after it for a Rust one
    #[arg(long, value_name = "NAME")]
    example: Option<String>,
}

pub fn run(args: Args, context: &Context) -> Result<Outcome> {
    let check = context.command_for(None, "check");
    if let Some(name) = &args.example {
        let example = Example::named(name)?;
        example.write_to(&context.root)?;
        return Ok(written(example.paths().collect(), &format!("Next: {check}")));
    }
    let folder = Folder::read(&context.root)?;
    let Some(name) = &args.function else {
        write_new(&context.root, &[(TASK_FILE.into(), folder.table()?.to_string() + PROPOSER)])?;
        let advice = format!(
            "It lacks only a workload. If the project has a program that reads standard input, set `run` and `generate`, then: {check}\nIf it is a library: {}",
            context.command_for(None, "init --function NAME")
        );
        return Ok(written(vec![TASK_FILE], &advice));
    };

    let overloads = folder.find(name, args.types.as_deref())?;
    if args.draft {
        return draft::ask(&folder, &overloads[0], name, context);
    } else if let Some(hash) = &args.approve {
        let paths = draft::approve(&folder, &overloads[0], hash, context)?;
        return Ok(written(paths.iter().map(String::as_str).collect(), &format!("Next: {check}")));
    }
    let harness = folder.harness(&overloads)?;
    let generator = context.root.join(GENERATOR);
    // An earlier try may have written the files and failed to build, which the user has mended since.
    let is_second_try = fs::read_to_string(&generator).is_ok_and(|text| Size::is_unset_in(&text));
    let paths = if is_second_try {
        vec![GENERATOR.into()]
    } else {
        install(&folder, &harness.table, &harness.files, context)?
    };
    let project = Project { interrupt: context.console.interrupt(), ..context.project()? };
    let size = project.choose_size(harness.longest, Arc::new(Progress::new(&context.console)));
    let size = size.map_err(|error| Error {
        message: format!(
            "wrote {}, but the driver doesn't run yet: {}",
            paths.join(", "),
            error.message
        ),
        ..error
    })?;
    fs::write(&generator, size.set_in(&fs::read_to_string(&generator)?))?;
    let advice = format!(
        "A case is up to {} calls of size {}. Make {GENERATOR} give the inputs that your callers pass.\nNext: {check}",
        size.calls, size.length
    );
    let is_cheap = size.length == harness.longest;
    let caveat = if is_cheap {
        "The function is so quick that reading and printing may take longer, and a speedup counts those too.\n"
    } else {
        ""
    };
    Ok(written(paths.iter().map(String::as_str).collect(), &format!("{caveat}{advice}")))
}

/// The rest of the task file, if its `[speed]` table is one that may be replaced: that of a plain `init`.
fn rest_of_task(folder: &Folder, context: &Context) -> Result<Option<String>> {
    let Ok(present) = fs::read_to_string(context.root.join(TASK_FILE)) else { return Ok(None) };
    let rest =
        present.replace("\r\n", "\n").strip_prefix(&folder.table()?.to_string()).map(str::to_owned);
    rest.map(Some).ok_or_else(|| {
        Error::input(
            format!("{TASK_FILE} has a task of its own, and nothing is overwritten"),
            "Move it away, with any driver that it has, and run this again.",
        )
    })
}

/// Returns the paths that were written.
fn install(
    folder: &Folder,
    table: &Table,
    files: &Files,
    context: &Context,
) -> Result<Vec<String>> {
    let rest = rest_of_task(folder, context)?;
    write_new(&context.root, files)?;
    fs::write(
        context.root.join(TASK_FILE),
        table.to_string() + rest.as_deref().unwrap_or(PROPOSER),
    )?;
    Ok([TASK_FILE.to_owned()]
        .into_iter()
        .chain(files.iter().map(|(path, _)| path.clone()))
        .collect())
}

fn written(paths: Vec<&str>, advice: &str) -> Outcome {
    let mut shown: Vec<&str> = paths
        .iter()
        .map(|path| path.split_inclusive('/').next().filter(|_| paths.len() > 5).unwrap_or(path))
        .collect();
    shown.dedup();
    Outcome {
        json: json!({ "written": paths }),
        text: format!("Wrote {}\n{advice}", shown.join(", ")),
        exit: Exit::Done,
    }
}
