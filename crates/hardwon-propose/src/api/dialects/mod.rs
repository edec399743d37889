//! What each provider's API wants, and what its answers mean.

mod anthropic;
mod chat;
mod gemini;
mod ollama;
mod responses;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::ApiSettings;
use crate::Prompt;
use crate::model::{Answer, Usage};

/// Whose API it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Provider {
    /// OpenAI's chat completions, and any endpoint compatible with them.
    #[default]
    Openai,
    /// OpenAI's responses.
    OpenaiResponses,
    /// Anthropic's messages.
    Anthropic,
    /// Google's Gemini API.
    Gemini,
    /// Ollama's own API or, at an address that ends in `/v1`, its compatible one.
    Ollama,
    /// OpenRouter.
    Openrouter,
}

impl Provider {
    /// Its own address, and the variable that usually holds the key for it.
    pub(super) fn home(self) -> (&'static str, Option<&'static str>) {
        match self {
            Self::Openai | Self::OpenaiResponses => {
                ("https://api.openai.com/v1", Some("OPENAI_API_KEY"))
            }
            Self::Anthropic => ("https://api.anthropic.com", Some("ANTHROPIC_API_KEY")),
            Self::Gemini => ("https://generativelanguage.googleapis.com", Some("GEMINI_API_KEY")),
            Self::Ollama => ("http://127.0.0.1:11434", None),
            Self::Openrouter => ("https://openrouter.ai/api/v1", Some("OPENROUTER_API_KEY")),
        }
    }

    pub(super) fn dialect(self, base: &str) -> &'static dyn Dialect {
        match self {
            Self::Ollama if !base.ends_with("/v1") => &ollama::Ollama,
            Self::Openai | Self::Openrouter | Self::Ollama => &chat::Chat,
            Self::OpenaiResponses => &responses::Responses,
            Self::Anthropic => &anthropic::Anthropic,
            Self::Gemini => &gemini::Gemini,
        }
    }
}

pub(super) trait Dialect {
    fn url(&self, base: &str, model: &str) -> String;

    fn headers(&self, key: Option<&str>) -> Vec<(&'static str, String)> {
        Vec::from_iter(key.map(|key| ("authorization", format!("Bearer {key}"))))
    }

    /// A field that is null is left out before this is sent.
    fn body(&self, settings: &ApiSettings, prompt: &Prompt) -> Value;

    /// Nothing, unless the response counts both the prompt and the reply.
    fn usage(&self, response: &Value) -> Option<Usage>;

    /// Nothing, if the response is no finished answer in this dialect.
    fn answer(&self, response: &Value) -> Option<Answer>;
}

/// A count that a response leaves out when it is zero.
fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// The text of the parts of one type.
fn text_of<'v>(parts: impl IntoIterator<Item = &'v Value>, kind: &str) -> String {
    parts
        .into_iter()
        .filter(|part| part["type"] == kind)
        .filter_map(|part| part["text"].as_str())
        .collect()
}
