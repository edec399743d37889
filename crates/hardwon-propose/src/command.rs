//! Any program as a proposer: the prompt on its standard input, the reply on its standard output.

use std::path::Path;

use hardwon_core::{
    Cost, Error, Failure, Generation, Proposer, Reply, Request, Result, Work, unit,
};
use serde::{Deserialize, Serialize};

use crate::Prompt;
use crate::process::{Broken, Process, generation};
use crate::reply::{MAX_REPLY_BYTES, without_reasoning};

/// Which program to run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CommandSettings {
    /// The program and its arguments, split into words as a shell would.
    #[serde(alias = "run")]
    pub command: String,
    /// The deadline for one reply.
    #[serde(default = "default_seconds")]
    pub seconds: f64,
    /// Whether each proposal waits for review.
    #[serde(default)]
    pub review: bool,
}

fn default_seconds() -> f64 {
    600.0
}

impl CommandSettings {
    /// The command's words. It runs in an empty folder, so those that name a file in `root` are made absolute.
    pub fn words(&self, root: &Path) -> Result<Vec<String>> {
        if !(self.seconds > 0.0 && self.seconds <= 3600.0) {
            return Err(Error::input(
                "the proposer's `seconds` is out of range",
                "Give up to 3600.",
            ));
        }
        let words = shlex::split(&self.command).filter(|words| !words.is_empty());
        let words = words.ok_or_else(|| {
            Error::input(
                "the proposer's `command` is empty, or has a quote that is never closed",
                "Give a program and its arguments.",
            )
        })?;
        let absolute = |(place, word): (usize, String)| {
            let is_path = word.contains('/') || place > 0 && word.contains('.');
            Some(root.join(&word))
                .filter(|file| is_path && file.is_file())
                .map_or(word, |file| file.display().to_string())
        };
        Ok(words.into_iter().enumerate().map(absolute).collect())
    }
}

/// The `command` proposer.
pub struct Program {
    words: Vec<String>,
    settings: CommandSettings,
}

impl Program {
    /// The caller must have the user's consent: it runs outside the sandbox, with the user's environment.
    pub fn new(settings: CommandSettings, root: &Path) -> Result<Self> {
        let words = settings.words(root)?;
        let path = std::env::var_os("PATH").unwrap_or_default();
        if !std::env::split_paths(&path).any(|folder| folder.join(&words[0]).is_file()) {
            let remedy = "Install it. For a script in the project write ./NAME, and to set a variable begin with `env`.";
            return Err(Error::input(
                format!("the proposer's program {} was not found", words[0]),
                remedy,
            ));
        }
        Ok(Self { words, settings })
    }

    fn exchange(&self, request: &Request, work: &Work) -> Result<Reply, Broken> {
        let mut command = std::process::Command::new(&self.words[0]);
        let process = Process::start(
            command.args(&self.words[1..]),
            self.settings.seconds,
            MAX_REPLY_BYTES as usize,
            Some((work, request.attempt)),
        )?;
        process.write(Prompt::new(request).to_string());
        match process.finish()? {
            (status, output) if status.success() => Ok(Reply {
                text: without_reasoning(&String::from_utf8_lossy(&output)),
                ..Reply::default()
            }),
            (status, _) => Err(Broken::Failed((
                Failure::Final,
                format!("the command ended with {status}; run it yourself to see why"),
            ))),
        }
    }
}

impl Proposer for Program {
    fn name(&self) -> String {
        format!("the command {}", self.words[0].rsplit('/').next().unwrap_or_default())
    }

    fn needs_review(&self) -> bool {
        self.settings.review
    }

    fn maximum(&self, _: &Request) -> Cost {
        Cost::of(unit::UNCOUNTED_CALLS, 1.0).and(unit::UNPRICED_CALLS, 1.0)
    }

    fn propose(&mut self, request: &Request, _: usize, work: &Work) -> Result<Generation> {
        generation(self.exchange(request, work))
    }
}
