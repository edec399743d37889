//! `hardwon pi-profile`

use std::path::PathBuf;

use hardwon::Home;
use hardwon_core::Result;
use serde_json::json;

use super::quoted;
use crate::outcome::{Exit, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// The profile's folder [default: pi-profile in hardwon's home]
    dir: Option<PathBuf>,
}

pub fn run(Args { dir }: Args) -> Result<Outcome> {
    let folder = match dir {
        Some(dir) => std::path::absolute(dir)?,
        None => Home::from_environment()?.pi_profile(),
    };
    hardwon_propose::write_profile(&folder)?;
    let text = format!(
        "Wrote Pi's settings, and no credentials, to {0}\nTo log in, run `PI_CODING_AGENT_DIR={0} pi` and use /login. That changes the settings, so then run this command again.",
        quoted(&folder)
    );
    Ok(Outcome { json: json!({ "profile": folder.display().to_string() }), text, exit: Exit::Done })
}
