//! What a proposer answers, and the form that every answer is turned into.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{Digest, Reason, Rejection, RelPath};

/// The most edits, and so the most files, in one proposal.
pub const MAX_EDITS: usize = 16;

/// A proposer's answer as it arrived.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    /// A patch, a model's message, or a [`Proposal`] as JSON.
    pub text: String,
    /// Why it should help, where the text doesn't say.
    pub hypothesis: Option<String>,
    /// The parents that it may have been written against, likeliest first. By default, the request's.
    pub parents: Vec<String>,
    /// Whether someone has read it and vouches that it keeps the rules that no check can see.
    pub attested: bool,
    /// Why the text must not be read at all: it was cut off, say, or the model refused.
    pub unusable: Option<Rejection>,
}

impl From<&Proposal> for Reply {
    fn from(proposal: &Proposal) -> Self {
        let parents = vec![proposal.parent.to_string()];
        Self { text: crate::digest::to_json(proposal), parents, ..Self::default() }
    }
}

/// A hypothesis, and edits against a parent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Proposal {
    /// Why it should help.
    pub hypothesis: String,
    /// The snapshot that the edits address.
    pub parent: Digest,
    /// What to replace.
    pub edits: Vec<Edit>,
}

/// New text for one node of the parent's catalog.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    /// The file, as a name inside the parent.
    pub path: RelPath,
    /// The node's name in the catalog.
    pub node: String,
    /// The hash of the node's text in the parent, or at least its first 8 digits.
    pub hash: String,
    /// What replaces the node.
    pub text: String,
}

impl Proposal {
    /// The checks that need no knowledge of the language.
    pub(crate) fn check_form(&self, parent: Digest) -> Result<(), Rejection> {
        let nodes: BTreeSet<_> = self.edits.iter().map(|edit| (&edit.path, &edit.node)).collect();
        Err(if self.parent != parent {
            Reason::Stale.because(format!("it names the parent {}, not {parent}", self.parent))
        } else if self.edits.is_empty() {
            Reason::NoChange.because("it changes nothing")
        } else if self.hypothesis.trim().is_empty() {
            Reason::Malformed.because("it doesn't say why it should help")
        } else if self.edits.len() > MAX_EDITS {
            Reason::Malformed
                .because(format!("it has {} edits; the most is {MAX_EDITS}", self.edits.len()))
        } else if nodes.len() < self.edits.len() {
            Reason::Malformed.because("two edits overlap: they address the same node")
        } else {
            return Ok(());
        })
    }
}
