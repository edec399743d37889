//! Anthropic's messages.

use serde_json::{Value, json};

use super::{Dialect, count, text_of};
use crate::model::{Answer, Ending, Usage};
use crate::{ApiSettings, Prompt};

pub(super) struct Anthropic;

impl Dialect for Anthropic {
    fn url(&self, base: &str, _: &str) -> String {
        format!("{}/v1/messages", base.trim_end_matches("/messages").trim_end_matches("/v1"))
    }

    fn headers(&self, key: Option<&str>) -> Vec<(&'static str, String)> {
        [("anthropic-version", "2023-06-01".into())]
            .into_iter()
            .chain(key.map(|key| ("x-api-key", key.into())))
            .collect()
    }

    fn body(&self, settings: &ApiSettings, prompt: &Prompt) -> Value {
        // Writing to the cache costs more than plain input, so a price has to cover it.
        let cache = settings
            .usd_per_million
            .is_none_or(|price| price.cache_write.is_some())
            .then(|| json!({ "type": "ephemeral" }));
        let content = json!([{ "type": "text", "text": prompt.source, "cache_control": cache }, { "type": "text", "text": prompt.history }]);
        json!({
            "model": settings.model,
            "system": prompt.system,
            "messages": [{ "role": "user", "content": content }],
            "max_tokens": settings.max_output_tokens,
            "temperature": settings.temperature,
        })
    }

    fn usage(&self, response: &Value) -> Option<Usage> {
        let usage = &response["usage"];
        let (cache_read, cache_write) = (
            count(&usage["cache_read_input_tokens"]),
            count(&usage["cache_creation_input_tokens"]),
        );
        let input =
            usage["input_tokens"].as_u64()?.saturating_add(cache_read).saturating_add(cache_write);
        Some(Usage {
            input,
            output: usage["output_tokens"].as_u64()?,
            cache_read,
            cache_write,
            usd: None,
        })
    }

    fn answer(&self, response: &Value) -> Option<Answer> {
        let ending = match response["stop_reason"].as_str()? {
            "end_turn" | "stop_sequence" => Ending::Complete,
            "tool_use" => Ending::ToolCall,
            "refusal" => Ending::Refused,
            _ => Ending::CutOff,
        };
        Some(Answer { text: text_of(response["content"].as_array()?, "text"), ending })
    }
}
