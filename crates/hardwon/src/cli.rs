//! The command line.

use std::path::PathBuf;

use clap::{Args, CommandFactory, Parser, Subcommand};
use hardwon_core::{Error, Result};

use crate::commands::{self, Context};
use crate::console::Console;
use crate::outcome::{Exit, Outcome};

const EXAMPLES: &str = "\
Examples:
  hardwon demo               See a whole run, with no set-up
  hardwon check              Try the task in hardwon.toml
  hardwon prove fast.patch   Put one change through every gate
  hardwon run                Search within the budget, then confirm the best
  hardwon report             Write a page about it
  hardwon apply              Put the promoted change into your files";

macro_rules! examples {
    ($($line:literal),+) => { concat!("Examples:", $("\n  hardwon ", $line),+) };
}

/// Lets a language model improve a program, and keeps only the gains that it can prove.
#[derive(Parser)]
#[command(name = "hardwon", version, after_help = EXAMPLES)]
pub struct Cli {
    #[command(flatten)]
    pub global: Global,
    #[command(subcommand)]
    command: Command,
}

#[derive(Args)]
#[command(next_help_heading = "Options for every command")]
pub struct Global {
    /// Work as if started in this folder
    #[arg(short = 'C', global = true, value_name = "DIR")]
    folder: Option<PathBuf>,
    /// Print one JSON object, also on failure; progress goes to standard error
    #[arg(long, global = true)]
    pub json: bool,
    /// Act on this run, given by number or folder, and not on the newest
    #[arg(long, global = true, value_name = "RUN")]
    run: Option<String>,
    /// Agree to what the task file asks: where source and the API key go, and what a cluster runs
    #[arg(long, global = true)]
    consent: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Make a whole run on a built-in example, with no key, network or set-up
    #[command(after_help = examples!("demo", "demo decoder"))]
    Demo(commands::demo::Args),
    /// Write a task for this folder
    #[command(after_help = examples!("init --function levenshtein", "init --example knapsack-rust"))]
    Init(commands::init::Args),
    /// Qualify the sandbox, build and test the baseline, and measure noise. Calls no model
    #[command(after_help = examples!("check", "-C ../project check --json"))]
    Check,
    /// Search within the budget, then confirm the finalist. Continues an interrupted search
    #[command(after_help = examples!("run --consent", "run --new"))]
    Run(commands::NewRun),
    /// Put one change from anywhere through every gate
    #[command(after_help = examples!("prove fast.patch", "prove --rev my-branch --base main"))]
    Prove(commands::prove::Args),
    /// Write the packet that a proposer would get
    #[command(after_help = examples!("request --out request.md", "request --out request.json --parent baseline"))]
    Request(commands::request::Args),
    /// Take a patch, a reply or a whole decoder as one proposal
    #[command(after_help = examples!("submit reply.md --parent best", "submit decoder.py --parent baseline --reviewed-local-work"))]
    Submit(commands::submit::Args),
    /// Ask the proposer once, and leave its proposal waiting for review
    #[command(after_help = examples!("propose --consent"))]
    Propose(commands::NewRun),
    /// Read, approve or reject a proposal that is waiting
    #[command(subcommand)]
    #[command(after_help = examples!("review show", "review reject 3 --reason 'It runs a search'"))]
    Review(commands::review::Action),
    /// Run an OpenEvolve project as it is, in the sandbox
    #[command(after_help = examples!("openevolve initial_program.py evaluator.py -c config.yaml -i 100"))]
    Openevolve(commands::openevolve::Args),
    /// Serve request, submit and status to a coding agent, on standard input and output
    #[command(after_help = examples!("-C ../project mcp --review"))]
    Mcp(commands::mcp::Args),
    /// Write a private profile for the Pi coding agent, with settings and no credentials
    #[command(after_help = examples!("pi-profile"))]
    PiProfile(commands::pi_profile::Args),
    /// Freeze the finalist and compare it with the baseline on sealed cases, once
    #[command(after_help = examples!("confirm"))]
    Confirm,
    /// Say where the run stands
    #[command(after_help = examples!("status", "status --run 2 --json"))]
    Status,
    /// Write one page about the run, which works offline
    #[command(after_help = examples!("report --out report.html --watch", "report --markdown"))]
    Report(commands::report::Args),
    /// Recheck every hash, and recompute the verdict from raw samples
    #[command(after_help = examples!("verify --export evidence.jsonl"))]
    Verify(commands::verify::Args),
    /// Put the promoted change into your files. No other command changes them
    #[command(after_help = examples!("apply --dry-run", "apply", "apply --undo"))]
    Apply(commands::apply::Args),
    /// Show a decoder's sealed study, pooled over its replications
    #[command(after_help = examples!("study --csv study.csv"))]
    Study(commands::study::Args),
    /// Write a decoder and its evidence to a folder that `replay` runs
    #[command(after_help = examples!("export best bundle"))]
    Export(commands::export::Args),
    /// Run an exported decoder on an instance, with no model or run folder
    #[command(after_help = examples!("replay bundle instance.txt --seconds 5"))]
    Replay(commands::replay::Args),
    /// Solve a knapsack, scheduling, set-cover or TSP instance, or a linear model. Calls no model
    #[command(after_help = examples!("solve tsp kroA100.tsp --report tour.html", "solve linear-model model.mps --seconds 5", "solve knapsack items.txt --decoder decoder.py"))]
    Solve(commands::solve::Args),
    /// Print the script that completes commands in your shell
    #[command(after_help = examples!("completions bash > ~/.local/share/bash-completion/completions/hardwon"))]
    Completions {
        /// Which shell
        shell: clap_complete::Shell,
    },
}

impl Cli {
    pub fn run(self, console: &Console) -> Result<Outcome> {
        let Global { folder, run, consent, .. } = self.global;
        let started_in = std::env::current_dir()?;
        if let Some(folder) = &folder {
            let refuse = |error| {
                Error::input(
                    format!("{}: {error}", folder.display()),
                    "Give -C the project's folder.",
                )
            };
            std::env::set_current_dir(folder).map_err(refuse)?;
        }
        let context = &Context {
            root: std::env::current_dir()?,
            started_in,
            run,
            consents: consent,
            console: console.clone(),
        };
        match self.command {
            Command::Demo(args) => commands::demo::run(args, context),
            Command::Init(args) => commands::init::run(args, context),
            Command::Study(args) => commands::study::run(args, context),
            Command::Export(args) => commands::export::run(args, context),
            Command::Replay(args) => commands::replay::run(args, context),
            Command::Check => commands::check::run(context),
            Command::Run(args) => commands::run::run(args, context),
            Command::Prove(args) => commands::prove::run(args, context),
            Command::Request(args) => commands::request::run(args, context),
            Command::Submit(args) => commands::submit::run(args, context),
            Command::Propose(args) => commands::propose::run(args, context),
            Command::Review(action) => commands::review::run(action, context),
            Command::Openevolve(args) => commands::openevolve::run(args, context),
            Command::Mcp(args) => commands::mcp::run(args, context),
            Command::PiProfile(args) => commands::pi_profile::run(args),
            Command::Confirm => commands::confirm::run(context),
            Command::Status => commands::status::run(context),
            Command::Report(args) => commands::report::run(args, context),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "hardwon", &mut script);
                let text = String::from_utf8_lossy(&script).into_owned();
                Ok(Outcome { json: serde_json::json!({ "script": text }), text, exit: Exit::Done })
            }
            Command::Verify(args) => commands::verify::run(args, context),
            Command::Apply(args) => commands::apply::run(args, context),
            Command::Solve(args) => commands::solve::run(args, context),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_commands_help_has_examples_that_parse() {
        for command in Cli::command().get_subcommands() {
            let help = command
                .get_after_help()
                .unwrap_or_else(|| panic!("{command} has no example"))
                .to_string();
            for line in help.lines().skip(1) {
                let words = shlex::split(line.split(" > ").next().unwrap()).unwrap();
                assert!(
                    words.contains(&command.to_string()) && Cli::try_parse_from(&words).is_ok(),
                    "{line}"
                );
            }
        }
    }
}
