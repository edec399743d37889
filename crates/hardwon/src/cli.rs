//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use hardwon_core::{Error, Result};

use crate::commands::{self, Context};
use crate::console::Console;
use crate::outcome::Outcome;

const EXAMPLES: &str = "\
Examples:
  hardwon demo               See a whole run, with no set-up
  hardwon check              Try the task in hardwon.toml
  hardwon prove fast.patch   Put one change through every gate
  hardwon run                Search within the budget, then confirm the best
  hardwon apply              Put the promoted change into your files";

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
    Demo(commands::demo::Args),
    /// Write a task for this folder
    Init(commands::init::Args),
    /// Qualify the sandbox, build and test the baseline, and measure noise. Calls no model
    Check,
    /// Search within the budget, then confirm the finalist. Continues an interrupted search
    Run(commands::NewRun),
    /// Put one change from anywhere through every gate
    Prove(commands::prove::Args),
    /// Write the packet that a proposer would get
    Request(commands::request::Args),
    /// Take a patch, a reply or a whole decoder as one proposal
    Submit(commands::submit::Args),
    /// Ask the proposer once, and leave its proposal waiting for review
    Propose(commands::NewRun),
    /// Read, approve or reject a proposal that is waiting
    #[command(subcommand)]
    Review(commands::review::Action),
    /// Run an OpenEvolve project as it is, in the sandbox
    Openevolve(commands::openevolve::Args),
    /// Serve request, submit and status to a coding agent, on standard input and output
    Mcp(commands::mcp::Args),
    /// Write a private profile for the Pi coding agent, with settings and no credentials
    PiProfile(commands::pi_profile::Args),
    /// Freeze the finalist and compare it with the baseline on sealed cases, once
    Confirm,
    /// Say where the run stands
    Status,
    /// Recheck every hash, and recompute the verdict from raw samples
    Verify(commands::verify::Args),
    /// Put the promoted change into your files. No other command changes them
    Apply(commands::apply::Args),
    /// Show a decoder's sealed study, pooled over its replications
    Study(commands::study::Args),
    /// Write a decoder and its evidence to a folder that `replay` runs
    Export(commands::export::Args),
    /// Run an exported decoder on an instance, with no model or run folder
    Replay(commands::replay::Args),
    /// Solve a knapsack, scheduling, set-cover or TSP instance, or a linear model. Calls no model
    Solve(commands::solve::Args),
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
            Command::Verify(args) => commands::verify::run(args, context),
            Command::Apply(args) => commands::apply::run(args, context),
            Command::Solve(args) => commands::solve::run(args, context),
        }
    }
}
