//! OpenAI's responses.

use serde_json::{Value, json};

use super::{Dialect, count, items, text_of};
use crate::model::{Answer, Ending, Usage};
use crate::{ApiSettings, Prompt};

pub(super) struct Responses;

impl Dialect for Responses {
    fn url(&self, base: &str, _: &str) -> String {
        format!("{}/responses", base.trim_end_matches("/responses"))
    }

    fn body(&self, settings: &ApiSettings, prompt: &Prompt) -> Value {
        json!({
            "model": settings.model,
            "instructions": prompt.system,
            "input": prompt.user(),
            "max_output_tokens": settings.max_output_tokens,
            "temperature": settings.temperature,
            // By default the provider would keep the source.
            "store": false,
        })
    }

    fn usage(&self, response: &Value) -> Option<Usage> {
        let usage = &response["usage"];
        Some(Usage {
            input: usage["input_tokens"].as_u64()?,
            output: usage["output_tokens"].as_u64()?,
            cache_read: count(&usage["input_tokens_details"]["cached_tokens"]),
            cache_write: count(&usage["input_tokens_details"]["cache_write_tokens"]),
            usd: None,
        })
    }

    fn answer(&self, response: &Value) -> Option<Answer> {
        let output = response["output"].as_array()?;
        let parts = || {
            output
                .iter()
                .filter(|item| item["type"] == "message")
                .flat_map(|message| items(&message["content"]))
        };
        let ending = match response["status"].as_str()? {
            "incomplete" if response["incomplete_details"]["reason"] == "content_filter" => {
                Ending::Refused
            }
            "incomplete" => Ending::CutOff,
            "completed" if parts().any(|part| part["type"] == "refusal") => Ending::Refused,
            "completed"
                if output.iter().any(|item| {
                    item["type"].as_str().is_some_and(|kind| kind.ends_with("_call"))
                }) =>
            {
                Ending::ToolCall
            }
            "completed" => Ending::Complete,
            _ => return None,
        };
        Some(Answer { text: text_of(parts(), "output_text"), ending })
    }
}
