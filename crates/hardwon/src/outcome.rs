//! What a command has to say, and the exit codes that scripts rely on.

use hardwon_core::{Error, ErrorKind};
use serde_json::{Value, json};

/// A command's result, for a script and for a person.
pub struct Outcome {
    pub json: Value,
    pub text: String,
    pub exit: Exit,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    Done = 0,
    /// It worked, and the answer is no.
    No = 1,
    Input = 2,
    Baseline = 3,
    Infrastructure = 4,
    /// A proposal is waiting for review.
    Review = 5,
    Interrupted = 130,
}

impl Exit {
    pub fn done_if(yes: bool) -> Self {
        if yes { Self::Done } else { Self::No }
    }
}

impl From<Error> for Outcome {
    fn from(Error { kind, message, remedy }: Error) -> Self {
        let exit = match kind {
            ErrorKind::Evidence | ErrorKind::Refused => Exit::No,
            ErrorKind::Input | ErrorKind::Budget => Exit::Input,
            ErrorKind::Baseline => Exit::Baseline,
            ErrorKind::Infrastructure | ErrorKind::Provider => Exit::Infrastructure,
            ErrorKind::Review => Exit::Review,
            ErrorKind::Interrupted => Exit::Interrupted,
        };
        let text = format!(
            "error: {message}{}",
            remedy.as_ref().map_or(String::new(), |remedy| format!("\n{remedy}"))
        );
        let mut json = json!({ "error": message, "kind": kind, "remedy": remedy });
        if kind == ErrorKind::Budget {
            json["reason"] = "budget".into();
        }
        Self { json, text, exit }
    }
}
