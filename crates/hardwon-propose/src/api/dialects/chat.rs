//! OpenAI's chat completions, which OpenRouter and most local servers speak too.

use serde_json::{Value, json};

use super::{Dialect, Provider, count, items, text_of};
use crate::api::http::is_loopback;
use crate::model::{Answer, Ending, Usage};
use crate::{ApiSettings, Prompt};

pub(super) struct Chat;

pub(super) fn messages(prompt: &Prompt) -> Value {
    json!([{ "role": "system", "content": prompt.system }, { "role": "user", "content": prompt.user() }])
}

impl Dialect for Chat {
    fn url(&self, base: &str, _: &str) -> String {
        format!("{}/chat/completions", base.trim_end_matches("/chat/completions"))
    }

    fn body(&self, settings: &ApiSettings, prompt: &Prompt) -> Value {
        let (is_openai, cap) = (settings.provider == Provider::Openai, settings.max_output_tokens);
        let ceiling = settings
            .usd_per_million
            .map(|price| json!({ "prompt": price.input, "completion": price.output }));
        json!({
            "model": settings.model,
            "messages": messages(prompt),
            "temperature": settings.temperature,
            // OpenAI's reasoning models refuse the older name, and some local servers know no other.
            "max_completion_tokens": is_openai.then_some(cap),
            "max_tokens": (!is_openai || is_loopback(&settings.url())).then_some(cap),
            "provider": (settings.provider == Provider::Openrouter).then(|| json!({ "allow_fallbacks": false, "max_price": ceiling })),
        })
    }

    fn usage(&self, response: &Value) -> Option<Usage> {
        let usage = &response["usage"];
        // With the user's own key, OpenRouter's cost is only its fee.
        let upstream = usage["cost_details"]["upstream_inference_cost"]
            .as_f64()
            .filter(|_| usage["is_byok"] == true);
        Some(Usage {
            input: usage["prompt_tokens"].as_u64()?,
            output: usage["completion_tokens"].as_u64()?,
            cache_read: count(&usage["prompt_tokens_details"]["cached_tokens"]),
            cache_write: count(&usage["prompt_tokens_details"]["cache_write_tokens"]),
            usd: usage["cost"].as_f64().map(|cost| cost + upstream.unwrap_or(0.0)),
        })
    }

    fn answer(&self, response: &Value) -> Option<Answer> {
        let choice = &response["choices"][0];
        let message = Some(&choice["message"]).filter(|message| message.is_object())?;
        let ending = match choice["finish_reason"].as_str() {
            Some("length") => Ending::CutOff,
            Some("error") => return None,
            Some("content_filter") => Ending::Refused,
            Some("tool_calls" | "function_call") => Ending::ToolCall,
            _ if message["refusal"].as_str().is_some_and(|refusal| !refusal.is_empty()) => {
                Ending::Refused
            }
            _ if !items(&message["tool_calls"]).is_empty() => Ending::ToolCall,
            _ => Ending::Complete,
        };
        let content = &message["content"];
        Some(Answer {
            text: content.as_str().map_or_else(|| text_of(items(content), "text"), str::to_owned),
            ending,
        })
    }
}
