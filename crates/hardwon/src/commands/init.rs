//! `hardwon init`

use hardwon::Example;
use hardwon_core::Result;
use serde_json::json;

use super::Context;
use crate::outcome::{Exit, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// Write a complete example: rust for a speed task; knapsack, scheduling, set-cover, tsp or gap
    /// for a Python decoder, or the same with -rust after it
    #[arg(long, value_name = "NAME")]
    example: String,
}

pub fn run(Args { example }: Args, context: &Context) -> Result<Outcome> {
    let example = Example::named(&example)?;
    example.write_to(&context.root)?;
    let mut tops: Vec<&str> =
        example.paths().map(|path| path.split_inclusive('/').next().unwrap_or(path)).collect();
    tops.dedup();
    let text = format!("Wrote {}\nNext: {}", tops.join(", "), context.command_for(None, "check"));
    Ok(Outcome {
        json: json!({ "written": example.paths().collect::<Vec<_>>() }),
        text,
        exit: Exit::Done,
    })
}
