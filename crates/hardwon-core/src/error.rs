//! Why hardwon itself can't go on. What goes wrong with a candidate is a [`Rejection`](crate::Rejection).

use std::fmt::{self, Display};

use serde::Serialize;

const DISK_FAULTS: [&str; 3] = ["No space left", "quota exceeded", "Read-only file system"];
const DISK_REMEDY: &str = "Check that HARDWON_HOME and the temporary folder are writable and have room. The same command then goes on from what was recorded.";

/// A result whose error is an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Whose move it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ErrorKind {
    /// Bad arguments, configuration or input.
    Input,
    /// The user's original program doesn't build or pass.
    Baseline,
    /// The work doesn't fit what is left of the budget.
    Budget,
    /// The machine, the sandbox or a lock is in the way.
    Infrastructure,
    /// A model provider failed.
    Provider,
    /// The evidence is not as it was recorded.
    Evidence,
    /// What was asked for has not been earned, such as applying a candidate that lost.
    Refused,
    /// A proposal is waiting for review.
    Review,
    /// The user asked to stop.
    Interrupted,
}

/// What went wrong, and what to do about it.
#[derive(Clone, Debug)]
pub struct Error {
    /// Whose move it is.
    pub kind: ErrorKind,
    /// What went wrong.
    pub message: String,
    /// What to do about it.
    pub remedy: Option<String>,
}

impl Error {
    /// An error with no remedy yet.
    pub fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { kind, message: message.to_string(), remedy: None }
    }

    /// Bad arguments, configuration or input, which always have a remedy.
    pub fn input(message: impl Display, remedy: impl Display) -> Self {
        Self::new(ErrorKind::Input, message).remedy(remedy)
    }

    /// A failure of the machine.
    pub fn infrastructure(message: impl Display) -> Self {
        let error = Self::new(ErrorKind::Infrastructure, message);
        match DISK_FAULTS.iter().any(|words| error.message.contains(words)) {
            true => error.remedy(DISK_REMEDY),
            false => error,
        }
    }

    /// A proposer gave no reply. `detail` must hold nothing secret.
    pub fn provider(detail: &str) -> Self {
        Self::new(ErrorKind::Provider, format!("the proposer failed: {detail}"))
            .remedy("Nothing was promoted. Once that is mended, `hardwon run` goes on from here. If you change [proposer] for it, add --new, or `hardwon confirm` first to keep what is shortlisted.")
    }

    /// The user asked to stop.
    pub fn interrupted() -> Self {
        Self::new(ErrorKind::Interrupted, "interrupted")
            .remedy("Everything so far is recorded. `hardwon status` says how to go on.")
    }

    pub(crate) fn evidence(message: impl Display) -> Self {
        Self::new(ErrorKind::Evidence, format!("the evidence was altered or damaged: {message}"))
            .remedy("Don't rely on this run. Restore its folder from a copy, or start a new one with --new.")
    }

    /// Adds what to do about it.
    pub fn remedy(self, remedy: impl Display) -> Self {
        Self { remedy: Some(remedy.to_string()), ..self }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::infrastructure(error)
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        use rusqlite::ErrorCode::{DatabaseCorrupt, NotADatabase};
        match error.sqlite_error_code() {
            Some(DatabaseCorrupt | NotADatabase) | None => Self::evidence(error),
            Some(_) => {
                Self::infrastructure(format!("the database failed: {error}")).remedy(DISK_REMEDY)
            }
        }
    }
}

/// Says what was being done when the machine refused.
pub trait Context<T> {
    /// Turns the error into an infrastructure [`Error`] that begins with `doing`.
    fn context(self, doing: impl FnOnce() -> String) -> Result<T>;
}

impl<T, E: Display> Context<T> for Result<T, E> {
    fn context(self, doing: impl FnOnce() -> String) -> Result<T> {
        self.map_err(|error| Error::infrastructure(format!("{}: {error}", doing())))
    }
}
