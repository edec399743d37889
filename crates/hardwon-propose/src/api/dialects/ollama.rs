//! Ollama's own API, the only one of its two that can be told not to cut a long prompt silently.

use serde_json::{Value, json};

use super::{Dialect, chat, items};
use crate::model::{Answer, Ending, Usage};
use crate::{ApiSettings, Prompt};

pub(super) struct Ollama;

impl Dialect for Ollama {
    fn url(&self, base: &str, _: &str) -> String {
        format!("{}/api/chat", base.trim_end_matches("/chat").trim_end_matches("/api"))
    }

    fn body(&self, settings: &ApiSettings, prompt: &Prompt) -> Value {
        // Code has more than two bytes to a token. Each new size reloads the model, so sizes are few.
        let context =
            (prompt.bytes() / 2 + settings.max_output_tokens as usize).next_multiple_of(4096);
        json!({
            "model": settings.model,
            "messages": chat::messages(prompt),
            "stream": false,
            "truncate": false,
            "shift": false,
            "options": { "num_predict": settings.max_output_tokens, "num_ctx": context, "temperature": settings.temperature },
        })
    }

    fn usage(&self, response: &Value) -> Option<Usage> {
        Some(Usage {
            input: response["prompt_eval_count"].as_u64()?,
            output: response["eval_count"].as_u64()?,
            ..Usage::default()
        })
    }

    fn answer(&self, response: &Value) -> Option<Answer> {
        let message = &response["message"];
        let ending = match response["done_reason"].as_str() {
            _ if response["done"] == false => return None,
            _ if !items(&message["tool_calls"]).is_empty() => Ending::ToolCall,
            Some("stop") | None => Ending::Complete,
            Some(_) => Ending::CutOff,
        };
        Some(Answer { text: message["content"].as_str()?.to_owned(), ending })
    }
}
