//! Why the sandbox itself can't go on. A job that fails is an [`Ending`](crate::Ending) instead.

/// A failure of the sandbox, as opposed to one of the job in it.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// No backend works on this machine.
    #[error("no sandbox works here: {0}")]
    Unavailable(String),
    /// Podman has no such image, or can't be used.
    #[error("the image can't be used: {0}")]
    Image(String),
    /// A limit didn't hold when it was tried, or was never tried.
    #[error("the sandbox is not qualified: {0}")]
    Unqualified(String),
    /// Something of an earlier job couldn't be removed, so no further job is run.
    #[error("the sandbox is disabled, because a clean-up failed: {0}")]
    Disabled(String),
    /// A job asked to see a path that is hidden from all jobs.
    #[error("{} is hidden from jobs", .0.display())]
    Hidden(std::path::PathBuf),
    /// The launcher ended without a receipt.
    #[error("the sandbox's launcher failed: {0}")]
    Launcher(String),
    /// The operating system refused something.
    #[error("the sandbox could not prepare a job: {0}")]
    Io(#[from] std::io::Error),
}
