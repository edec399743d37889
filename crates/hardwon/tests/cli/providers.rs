//! Each provider's wire format, against a local stand-in.

use serde_json::{Value, json};

use crate::fixture::{Project, holds, reply};
use crate::server::{Response, Server};

const KEY: &str = "sk-test-0123456789abcdef";

fn project(provider: &str, server: &Server, extra: &str, proposals: usize) -> Project {
    let mut project = Project::new();
    project.environment.push(("MY_KEY", KEY.into()));
    let table = format!(
        "kind = \"api\"\nprovider = \"{provider}\"\nmodel = \"m\"\nbase_url = \"{}\"\napi_key_env = \"MY_KEY\"\nmax_output_tokens = 777\n{extra}",
        server.url
    );
    project.with_proposer(&table).task("proposals = 30", &format!("proposals = {proposals}"));
    project
}

/// A response with 400 tokens in, 100 of them cached, and 50 out, 20 of them reasoning. `ending`
/// is 0 for a whole one, 1 for one that is cut off, 2 for a tool call and 3 for a refusal.
fn response(provider: &str, text: &str, ending: usize) -> Value {
    let pick = |names: [&'static str; 4]| names[ending];
    match provider {
        "openai-responses" => json!({
            "status": pick(["completed", "incomplete", "completed", "completed"]),
            "error": null,
            "output": [
                { "type": pick(["reasoning", "reasoning", "function_call", "reasoning"]), "content": [{ "type": "reasoning_text", "text": "THOUGHT" }] },
                { "type": "message", "content": [{ "type": pick(["output_text", "output_text", "output_text", "refusal"]), "text": text }] },
            ],
            "usage": { "input_tokens": 400, "input_tokens_details": { "cached_tokens": 100 }, "output_tokens": 50 },
        }),
        "anthropic" => json!({
            "stop_reason": pick(["end_turn", "max_tokens", "tool_use", "refusal"]),
            "content": [{ "type": "thinking", "thinking": "THOUGHT" }, { "type": "text", "text": text }],
            "usage": { "input_tokens": 250, "cache_creation_input_tokens": 50, "cache_read_input_tokens": 100, "output_tokens": 50 },
        }),
        "gemini" => json!({
            "candidates": [{ "finishReason": pick(["STOP", "MAX_TOKENS", "MALFORMED_FUNCTION_CALL", "SAFETY"]), "content": { "parts": [{ "text": "THOUGHT", "thought": true }, { "text": text }] } }],
            "usageMetadata": { "promptTokenCount": 400, "cachedContentTokenCount": 100, "candidatesTokenCount": 30, "thoughtsTokenCount": 20, "totalTokenCount": 450 },
        }),
        "ollama" => json!({
            "done": true,
            "done_reason": pick(["stop", "length", "stop", "stop"]),
            "message": { "content": if ending == 3 { "No." } else { text }, "thinking": "THOUGHT", "tool_calls": if ending == 2 { json!([{}]) } else { json!([]) } },
            "prompt_eval_count": 400,
            "eval_count": 50,
        }),
        _ => json!({
            "choices": [{ "finish_reason": pick(["stop", "length", "tool_calls", "content_filter"]), "message": { "content": text, "reasoning": "THOUGHT" } }],
            "usage": { "prompt_tokens": 400, "prompt_tokens_details": { "cached_tokens": 100 }, "completion_tokens": 50, "cost": (provider == "openrouter").then_some(0.0005) },
        }),
    }
}

#[test]
fn every_provider_gets_its_own_format_and_has_its_tokens_and_endings_read() {
    let cached = 300.0 * 2e-6 + 100.0 * 1e-6 + 50.0 * 1e-5;
    for (provider, path, header, cap, usd) in [
        ("openai", "/chat/completions", "authorization: bearer", "/max_completion_tokens", cached),
        ("openai-responses", "/responses", "authorization: bearer", "/max_output_tokens", cached),
        ("anthropic", "/v1/messages", "x-api-key:", "/max_tokens", cached + 50.0 * 1e-6),
        (
            "gemini",
            "/v1beta/models/m:generateContent",
            "x-goog-api-key:",
            "/generationConfig/maxOutputTokens",
            cached,
        ),
        (
            "ollama",
            "/api/chat",
            "authorization: bearer",
            "/options/num_predict",
            cached + 100.0 * 1e-6,
        ),
        ("openrouter", "/chat/completions", "authorization: bearer", "/max_tokens", 0.0005),
    ] {
        let server = Server::start(
            (0..4)
                .map(|ending| {
                    Response::json(200, response(provider, &reply("    missing"), ending))
                })
                .collect(),
        );
        let project = project(
            provider,
            &server,
            "usd_per_million = { input = 2.0, output = 10.0, cache_read = 1.0, cache_write = 3.0 }",
            4,
        );
        let ledger = project.hardwon(&["run", "--consent"]).exits(1).json["ledger"].clone();
        assert!(
            ledger["measured"]["tokens"] == 4.0 * 450.0
                && (ledger["measured"]["usd"].as_f64().unwrap() - 4.0 * usd).abs() < 1e-12
                && ledger["unknown"] == json!({}),
            "{provider}: {ledger}"
        );

        let attempts = project.hardwon(&["status"]).json["attempts"].clone();
        let refusal = if provider == "ollama" { "no code" } else { "refused" };
        for (index, sign) in ["E0425", "cut off", "calls a tool", refusal].into_iter().enumerate() {
            assert!(
                attempts[index]["detail"].as_str().unwrap().contains(sign),
                "{provider}: {}",
                attempts[index]
            );
        }
        let received = server.received();
        assert!(
            received[0].head.starts_with(&format!("POST {path} "))
                && received[0].head.to_lowercase().contains(&format!("{header} {KEY}")),
            "{}",
            received[0].head
        );
        assert_eq!(received[0].body.pointer(cap), Some(&json!(777)), "{provider}");
        let [first, last] = [0, 3].map(|index| received[index].body.to_string());
        let source_end = first.find("unused").unwrap();
        assert!(
            first[..source_end] == last[..source_end]
                && !first.contains("null")
                && !first.contains("temperature"),
            "{first}"
        );
        assert!(!holds(&project.home(), "THOUGHT") && !holds(&project.home(), KEY));
    }
}

#[test]
fn only_a_failure_that_will_pass_is_tried_again_and_each_try_is_charged() {
    let http = |status, headers, error: Value| Response::Http {
        status,
        headers,
        body: json!({ "error": error }).to_string(),
    };
    let past = "retry-after: Wed, 21 Oct 2015 07:28:00 GMT\r\n";
    let soon = json!({ "details": [{ "retryDelay": "0.1s" }] });
    let server = Server::start(vec![
        http(429, "", json!({})),
        http(500, past, json!({})),
        http(429, "", soon),
        Response::json(200, response("gemini", "No.", 0)),
        http(
            429,
            "",
            json!({ "details": [{ "violations": [{ "quotaId": "GenerateRequestsPerDayPerProjectPerModel" }] }] }),
        ),
        http(
            429,
            "",
            json!({ "type": "rate_limit_error", "details": { "error_code": "enforced_spend_limit_reached" } }),
        ),
        http(429, "retry-after: 9999\r\n", json!({})),
    ]);
    let project = project("gemini", &server, "", 9);
    for (requests, cause) in [(5, "quota"), (6, "quota"), (7, "rate limit")] {
        project.hardwon(&["run", "--consent"]).exits(4).says("error", cause);
        assert_eq!(server.received().len(), requests);
    }
    let status = project.hardwon(&["status"]).json;
    assert_eq!(
        (
            &status["proposals"],
            &status["ledger"]["unknown"]["unpriced_calls"],
            &status["ledger"]["measured"]["tokens"]
        ),
        (&json!(4), &json!(6.0), &json!(450.0))
    );
}

#[test]
fn a_price_in_the_reply_is_charged_where_the_task_gives_none() {
    let server = Server::start(vec![Response::json(200, response("openrouter", "No.", 0))]);
    let ledger = &project("openrouter", &server, "", 1)
        .hardwon(&["run", "--consent"])
        .exits(1)
        .json["ledger"];
    assert_eq!(
        (&ledger["measured"]["usd"], &ledger["charged"]["unpriced_calls"]),
        (&json!(0.0005), &json!(0.0))
    );
    assert_eq!(server.received()[0].body["provider"], json!({ "allow_fallbacks": false }));
}
