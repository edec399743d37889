//! What it takes to call a function, as its source writes it.

use hardwon_core::{Blobs, Result, Snapshot};

use super::{Surface, reparse, text};
use crate::FileBody;
use crate::languages::language_of;
use crate::syntax::{named_children, walk};

/// A function's header, in parts.
#[derive(Clone, Debug, Default)]
pub struct Signature {
    /// The types and modules around it, and last its own name.
    pub path: Vec<String>,
    /// All before its parameters.
    pub before: String,
    /// Each parameter.
    pub parameters: Vec<String>,
    /// All after them.
    pub after: String,
    /// The whole function.
    pub source: String,
}

impl Surface {
    /// The header of the function that `found` is the body of.
    pub fn signature(
        &self,
        snapshot: &Snapshot,
        found: &FileBody,
        blobs: &Blobs,
    ) -> Result<Signature> {
        let (source, function) = (text(snapshot, &found.path, blobs)?, &found.body.function);
        let syntax = reparse(language_of(&found.path).expect("it is source"), &source)?;
        let mut list = None;
        walk(syntax.covering(&function.whole), |node, _| {
            let is_list = matches!(node.kind(), "parameters" | "parameter_list")
                && function.signature.contains(&node.start_byte());
            list = list.or(is_list.then_some(node));
            list.is_none()
        });
        let range =
            list.map_or(function.signature.end..function.signature.end, |list| list.byte_range());
        let parameters = list
            .map(named_children)
            .unwrap_or_default()
            .into_iter()
            .filter(|parameter| !parameter.kind().ends_with("comment"));
        Ok(Signature {
            path: function.name.split("::").map(str::to_owned).collect(),
            before: source[function.whole.start..range.start].trim().to_owned(),
            parameters: parameters.map(|parameter| syntax.text_of(parameter).to_owned()).collect(),
            after: source[range.end..function.signature.end].trim().to_owned(),
            source: source[function.whole.clone()].to_owned(),
        })
    }
}
