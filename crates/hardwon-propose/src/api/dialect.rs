//! What each provider's API wants, and what its answers mean.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::ApiSettings;
use crate::Prompt;

/// An API's dialect.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Provider {
    /// OpenAI's chat completions, and any endpoint compatible with them.
    #[default]
    Openai,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Usage {
    pub input: f64,
    pub output: f64,
    pub usd: Option<f64>,
}

#[derive(Debug, PartialEq)]
pub(super) enum Ending {
    Complete,
    CutOff,
    Refused,
    ToolCall,
}

pub(super) struct Answer {
    pub text: String,
    pub ending: Ending,
}

impl Provider {
    pub(super) fn home(self) -> &'static str {
        "https://api.openai.com/v1"
    }

    pub(super) fn usual_key_variable(self) -> Option<&'static str> {
        Some("OPENAI_API_KEY")
    }

    pub(super) fn url(self, base: &str, _model: &str) -> String {
        format!("{}/chat/completions", base.trim_end_matches("/chat/completions"))
    }

    pub(super) fn headers(self, key: Option<&str>) -> Vec<(&'static str, String)> {
        key.map(|key| ("authorization", format!("Bearer {key}"))).into_iter().collect()
    }

    pub(super) fn body(self, settings: &ApiSettings, prompt: &Prompt) -> Value {
        let mut body = json!({
            "model": settings.model,
            "messages": [
                { "role": "system", "content": prompt.system },
                { "role": "user", "content": prompt.user },
            ],
            "max_completion_tokens": settings.max_output_tokens,
        });
        if let Some(temperature) = settings.temperature {
            body["temperature"] = temperature.into();
        }
        body
    }

    /// No prompt is empty, so a count of zero stands for one that is missing.
    pub(super) fn usage(self, response: &Value) -> Option<Usage> {
        let count = |name: &str| response["usage"][name].as_u64().map(|count| count as f64);
        Some(Usage {
            input: count("prompt_tokens").filter(|&input| input > 0.0)?,
            output: count("completion_tokens")?,
            usd: None,
        })
    }

    pub(super) fn answer(self, response: &Value) -> Option<Answer> {
        let choice = &response["choices"][0];
        let message = choice["message"].as_object()?;
        let has = |name: &str| {
            message.get(name).is_some_and(|value| {
                value.as_array().map_or(value.is_string(), |list| !list.is_empty())
            })
        };
        let ending = match choice["finish_reason"].as_str() {
            Some("length") => Ending::CutOff,
            Some("error") => return None,
            Some("content_filter") => Ending::Refused,
            _ if has("refusal") => Ending::Refused,
            _ if has("tool_calls") => Ending::ToolCall,
            _ => Ending::Complete,
        };
        Some(Answer {
            text: choice["message"]["content"].as_str().unwrap_or_default().to_owned(),
            ending,
        })
    }
}
