//! Google's Gemini API.

use serde_json::{Value, json};

use super::{Dialect, count, items};
use crate::model::{Answer, Ending, Usage};
use crate::{ApiSettings, Prompt};

pub(super) struct Gemini;

impl Dialect for Gemini {
    fn url(&self, base: &str, model: &str) -> String {
        let version = if base.rsplit('/').next().is_some_and(|last| last.starts_with("v1")) {
            ""
        } else {
            "/v1beta"
        };
        let model =
            percent_encoding::utf8_percent_encode(model.trim_start_matches("models/"), IN_A_NAME);
        format!("{base}{version}/models/{model}:generateContent")
    }

    fn headers(&self, key: Option<&str>) -> Vec<(&'static str, String)> {
        Vec::from_iter(key.map(|key| ("x-goog-api-key", key.into())))
    }

    fn body(&self, settings: &ApiSettings, prompt: &Prompt) -> Value {
        json!({
            "systemInstruction": { "parts": [{ "text": prompt.system }] },
            "contents": [{ "role": "user", "parts": [{ "text": prompt.user() }] }],
            "generationConfig": { "maxOutputTokens": settings.max_output_tokens, "temperature": settings.temperature },
        })
    }

    fn usage(&self, response: &Value) -> Option<Usage> {
        let usage = &response["usageMetadata"];
        // It leaves out counts of zero, so only the total shows that the reply was counted.
        usage["totalTokenCount"].as_u64().or(usage["candidatesTokenCount"].as_u64())?;
        Some(Usage {
            input: usage["promptTokenCount"]
                .as_u64()?
                .saturating_add(count(&usage["toolUsePromptTokenCount"])),
            output: count(&usage["candidatesTokenCount"])
                .saturating_add(count(&usage["thoughtsTokenCount"])),
            cache_read: count(&usage["cachedContentTokenCount"]),
            ..Usage::default()
        })
    }

    fn answer(&self, response: &Value) -> Option<Answer> {
        let candidate = &response["candidates"][0];
        let parts = items(&candidate["content"]["parts"]);
        let ending = match candidate["finishReason"].as_str() {
            None if response["promptFeedback"]["blockReason"].is_string() => Ending::Refused,
            None => return None,
            Some("STOP") if parts.iter().any(|part| part["functionCall"].is_object()) => {
                Ending::ToolCall
            }
            Some("STOP") => Ending::Complete,
            Some("MAX_TOKENS" | "CONTINUATION" | "MALFORMED_RESPONSE" | "OTHER") => Ending::CutOff,
            Some("MALFORMED_FUNCTION_CALL" | "UNEXPECTED_TOOL_CALL" | "TOO_MANY_TOOL_CALLS") => {
                Ending::ToolCall
            }
            Some(_) => Ending::Refused,
        };
        Some(Answer {
            text: parts
                .iter()
                .filter(|part| part["thought"] != true)
                .filter_map(|part| part["text"].as_str())
                .collect(),
            ending,
        })
    }
}

const IN_A_NAME: &percent_encoding::AsciiSet =
    &percent_encoding::NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
