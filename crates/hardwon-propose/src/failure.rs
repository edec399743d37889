//! What a provider's error means for the run. Its own words are looked at and never passed on,
//! since they often quote the key or the prompt.

use std::time::Duration;

use hardwon_core::Failure;

/// Marks of an error which mean that waiting won't help.
const OUT_OF_CREDIT: &[&str] = &[
    "insufficient_quota",
    "billing_",
    "_billing",
    "spend_limit",
    "usage_limit",
    "usage limit",
    "credit balance",
    "perday",
];
const TOO_LONG: &[&str] =
    &["context_length", "context length", "context size", "prompt is too long"];
const PASSING: &[&str] = &["server_error", "rate_limit", "overloaded"];

/// A failure, in hardwon's words.
pub(crate) type Failed = (Failure, String);

/// `status` may be a success, since some providers send errors with one.
pub(crate) fn classify(status: u16, error: &str, retry_after: Option<Duration>) -> Failed {
    let (error, passing) = (error.to_lowercase(), Failure::Passing(retry_after));
    let mentions = |marks: &[&str]| marks.iter().any(|mark| error.contains(mark));
    let (failure, meaning) = match status {
        _ if status == 402 || mentions(OUT_OF_CREDIT) => {
            (Failure::Final, "the account's quota or credit is used up")
        }
        _ if status == 413 || mentions(TOO_LONG) => {
            (Failure::Final, "the prompt is too long for the model; narrow `edit` or set `focus`")
        }
        _ if matches!(status, 401 | 403) || mentions(&["api_key_invalid"]) => {
            (Failure::Final, "the key was refused; check api_key_env")
        }
        200..300 if mentions(PASSING) => (passing, "the provider is overloaded or failing"),
        200..300 => (Failure::Broken, "the provider reported an error in place of a reply"),
        300..400 => (
            Failure::Final,
            "a redirect, which is never followed; set base_url to the final address",
        ),
        404 => (Failure::Final, "no such model or endpoint; check model and base_url"),
        429 => (passing, "the rate limit was reached"),
        408 | 500 | 502..=504 | 529 => (passing, "the provider is overloaded or failing"),
        _ => (
            Failure::Final,
            "the request was refused; check model, max_output_tokens and temperature",
        ),
    };
    (failure, format!("HTTP {status}: {meaning}"))
}
