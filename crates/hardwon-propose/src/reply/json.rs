//! Replies in JSON: edits that address the catalog, whole files, or code under a key.

use hardwon_core::{Edit, Reason, Rejection, RelPath};
use serde::Deserialize;

use super::markdown::Markdown;

#[derive(Deserialize)]
pub(super) struct JsonReply {
    pub hypothesis: Option<String>,
    pub parent: Option<String>,
    pub edits: Option<Vec<JsonEdit>>,
    /// Whole files by their paths, with null for one that is removed.
    pub files: Option<std::collections::BTreeMap<String, Option<String>>>,
    #[serde(alias = "body", alias = "source", alias = "patch", alias = "diff")]
    code: Option<String>,
    #[serde(alias = "name")]
    function: Option<String>,
    #[serde(alias = "file")]
    path: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct JsonEdit {
    path: String,
    node: String,
    hash: String,
    text: String,
}

impl JsonReply {
    /// The object that the reply is, or holds in its only block.
    pub fn find(text: &str) -> Result<Option<Self>, Rejection> {
        let markdown = Markdown::parse(text);
        let begins_object = |text: &str| {
            text.trim_start().strip_prefix('{').is_some_and(|rest| {
                let after_key =
                    rest.trim_start().strip_prefix('"').and_then(|rest| rest.split_once('"'));
                after_key.is_some_and(|(_, rest)| rest.trim_start().starts_with(':'))
            })
        };
        let object = match &markdown.blocks[..] {
            _ if begins_object(text) => text,
            [only] if begins_object(&only.snippet.code) => &only.snippet.code,
            [] if !super::patch::is_in(text) => {
                match text.find("\n{").map(|start| &text[start..]) {
                    Some(rest) if begins_object(rest) => rest,
                    _ => return Ok(None),
                }
            }
            _ => return Ok(None),
        };
        let parsed = serde_json::Deserializer::from_str(object).into_iter().next().transpose();
        parsed
            .map_err(|error| Reason::Malformed.because(format!("the JSON can't be read: {error}")))
    }

    /// Its code, as the text of a reply.
    pub fn code(self) -> Result<String, Rejection> {
        let code = self.code.ok_or_else(|| {
            Reason::Malformed.because("the JSON has no `edits`, `body`, `source` or `patch`")
        })?;
        // The string's own end shows that the code is whole, whatever fences are in it.
        let code: Vec<&str> = code.lines().filter(|line| !line.starts_with("```")).collect();
        let caption: Vec<String> = self.path.into_iter().chain(self.function).collect();
        Ok(format!("{}\n````````\n{}\n````````", caption.join(" "), code.join("\n")))
    }
}

pub(super) fn checked(JsonEdit { path, node, hash, text }: JsonEdit) -> Result<Edit, Rejection> {
    Ok(Edit {
        path: RelPath::new(&path).map_err(|cause| Reason::Contract.because(cause))?,
        node,
        hash,
        text,
    })
}
