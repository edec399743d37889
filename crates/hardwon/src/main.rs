//! The `hardwon` command.

mod cli;
mod commands;
mod console;
mod diff;
mod outcome;
mod progress;
mod report;
mod study;
mod summary;

use std::process::ExitCode;

use clap::Parser;
use hardwon_core::Error;

use crate::cli::Cli;
use crate::console::Console;
use crate::outcome::Outcome;

fn main() -> ExitCode {
    hardwon_jobs::serve_hidden_commands();
    hardwon_decoders::serve_hidden_commands();
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) if error.use_stderr() && std::env::args_os().any(|word| word == "--json") => {
            let text = error.render().to_string();
            let problem =
                text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
            return Console::new(true).finish(Err(Error::input(problem, "See `hardwon --help`.")));
        }
        Err(error) => error.exit(),
    };
    let console = Console::new(cli.global.json);
    let outcome: hardwon_core::Result<Outcome> = cli.run(&console);
    console.finish(outcome)
}
