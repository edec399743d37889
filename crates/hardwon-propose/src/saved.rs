//! Replies that exist already: files in a folder, or one that the user hands in.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use hardwon_core::{Error, Generation, Proposer, Reply, Request, Result, Work};

use crate::reply::{MAX_REPLY_BYTES, without_reasoning};

/// Gives its replies in order. It calls nothing, and so needs no consent.
pub struct Saved {
    name: String,
    replies: Replies,
    review: bool,
}

enum Replies {
    Files(Vec<PathBuf>),
    Given(Reply),
}

impl Saved {
    /// One reply from each file.
    pub fn files(name: &str, files: Vec<PathBuf>) -> Self {
        Self { name: name.to_owned(), replies: Replies::Files(files), review: false }
    }

    /// The same reply to every request.
    pub fn given(name: &str, reply: Reply) -> Self {
        Self { name: name.to_owned(), replies: Replies::Given(reply), review: false }
    }

    /// Has each proposal wait for review, or not.
    pub fn under_review(self, review: bool) -> Self {
        Self { review, ..self }
    }
}

impl Proposer for Saved {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn needs_review(&self) -> bool {
        self.review
    }

    fn has_reply(&self, turn: usize) -> bool {
        !matches!(&self.replies, Replies::Files(files) if turn >= files.len())
    }

    fn propose(&mut self, request: &Request, turn: usize, _: &Work) -> Result<Generation> {
        Ok(Generation::Replied(match &self.replies {
            Replies::Given(reply) => reply.clone(),
            Replies::Files(files) => {
                let unreadable = |error| Reply {
                    unusable: Some(hardwon_core::Reason::Malformed.because(error)),
                    ..Reply::default()
                };
                // A saved reply has not seen this run, so the baseline is its likelier parent.
                let parents = vec!["baseline".into(), request.parent.to_string()];
                Reply { parents, ..read_reply(&files[turn]).unwrap_or_else(unreadable) }
            }
        }))
    }
}

/// The files of `folder` in name order, without hidden ones.
pub fn reply_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let remedy = "Set `dir` under [proposer] to a folder of saved replies or patches.";
    let entries = fs::read_dir(folder)
        .map_err(|error| Error::input(format!("{}: {error}", folder.display()), remedy))?;
    let visible =
        entries.flatten().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut files: Vec<PathBuf> =
        visible.map(|entry| entry.path()).filter(|path| path.is_file()).collect();
    if files.is_empty() {
        return Err(Error::input(format!("{} holds no replies", folder.display()), remedy));
    }
    files.sort();
    Ok(files)
}

/// Reads a patch or a reply. Unless it says why it should help, its file's name stands for that.
pub fn read_reply(path: &Path) -> Result<Reply> {
    let refuse = |cause: &dyn std::fmt::Display, remedy| {
        Error::input(format!("{}: {cause}", path.display()), remedy)
    };
    let mut bytes = Vec::new();
    let read =
        File::open(path).and_then(|file| file.take(MAX_REPLY_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(|error| refuse(&error, "Name a file that holds a patch or a reply."))? as u64
        > MAX_REPLY_BYTES
    {
        return Err(refuse(
            &format!("it is larger than {} MiB", MAX_REPLY_BYTES >> 20),
            "Send only the change.",
        ));
    }
    let text = String::from_utf8(bytes)
        .map_err(|_| refuse(&"it is not UTF-8 text", "Save it as UTF-8."))?;
    let reply = given_reply(&text)?;
    let name = || format!("the change in {}", path.file_name().unwrap_or_default().display());
    Ok(Reply {
        hypothesis: crate::reply::stated_hypothesis(&reply.text).is_none().then(name),
        ..reply
    })
}

/// A patch or a reply that was handed in as text.
pub fn given_reply(text: &str) -> Result<Reply> {
    match text.len() as u64 <= MAX_REPLY_BYTES {
        true => Ok(Reply { text: without_reasoning(text), ..Reply::default() }),
        false => Err(Error::input(
            format!("the reply is larger than {} MiB", MAX_REPLY_BYTES >> 20),
            "Send only the change.",
        )),
    }
}
