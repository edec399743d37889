//! A model behind an HTTP API.

mod dialects;
mod http;

use hardwon_core::{Cost, Error, Failure, Generation, Proposer, Request, Result, Work};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use dialects::Dialect;
pub use dialects::Provider;

use crate::model::{Usage, check_key_variable, read_key};
use crate::{Price, Prompt};

/// A chat template's own tokens. Beyond those, no tokenizer makes more tokens than bytes.
const TEMPLATE_TOKENS: usize = 1024;

/// Which model to call, and how.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ApiSettings {
    /// The API's dialect.
    #[serde(default)]
    pub provider: Provider,
    /// The model's name.
    pub model: String,
    /// Where the API is. By default, at the provider's own address.
    pub base_url: Option<String>,
    /// The environment variable that holds the key. The provider's usual one is assumed only for
    /// the provider's own address.
    pub api_key_env: Option<String>,
    /// The price. Without it the cost in dollars is unknown, unless the provider reports it.
    pub usd_per_million: Option<Price>,
    /// The cap on one reply, reasoning included.
    #[serde(default = "default_max_output_tokens")]
    pub max_output_tokens: u32,
    /// Sent only if set, since reasoning models refuse it.
    pub temperature: Option<f64>,
    /// The deadline for one whole exchange.
    #[serde(default = "default_seconds")]
    pub seconds: f64,
    /// Whether each proposal waits for review.
    #[serde(default)]
    pub review: bool,
    /// The key itself, from a file of another tool. No task file can set it, and it is never recorded.
    #[serde(skip)]
    pub key: Option<Key>,
}

/// An API key, which doesn't show in debugging output.
#[derive(Clone, PartialEq)]
pub struct Key(pub String);

impl std::fmt::Debug for Key {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Key")
    }
}

fn default_max_output_tokens() -> u32 {
    8192
}

fn default_seconds() -> f64 {
    300.0
}

impl ApiSettings {
    fn base(&self) -> &str {
        self.base_url.as_deref().unwrap_or(self.provider.home().0).trim_end_matches('/')
    }

    fn dialect(&self) -> &'static dyn Dialect {
        self.provider.dialect(self.base())
    }

    /// The address that requests go to.
    pub fn url(&self) -> String {
        self.dialect().url(self.base(), &self.model)
    }

    /// Whether the model runs on this machine.
    pub fn is_local(&self) -> bool {
        http::is_loopback(&self.url())
    }

    /// The environment variable whose value is sent as the key.
    pub fn key_variable(&self) -> Option<&str> {
        let (home, usual) = self.provider.home();
        let is_at_home = self
            .base()
            .strip_prefix(home)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
        self.api_key_env
            .as_deref()
            .or(usual.filter(|_| is_at_home))
            .filter(|name| !name.is_empty() && self.key.is_none())
    }

    /// Checks what can be checked without the key.
    pub fn validate(&self) -> Result<()> {
        self.usd_per_million.iter().try_for_each(Price::validate)?;
        if !(self.seconds > 0.0 && self.seconds <= 3600.0) || self.max_output_tokens == 0 {
            return Err(Error::input(
                "the proposer's limits are out of range",
                "Give `seconds` up to 3600, and `max_output_tokens` of 1 or more.",
            ));
        }
        self.key_variable().map(check_key_variable).transpose()?;
        http::check_url(&self.url())
    }
}

/// The `api` proposer.
pub struct Api {
    settings: ApiSettings,
    key: Option<String>,
}

impl Api {
    /// Reads the key from the environment. The caller must have the user's consent.
    pub fn new(settings: ApiSettings) -> Result<Self> {
        settings.validate()?;
        Ok(Self {
            key: settings
                .key_variable()
                .map(read_key)
                .transpose()?
                .or(settings.key.clone().map(|key| key.0)),
            settings,
        })
    }
}

impl Proposer for Api {
    fn name(&self) -> String {
        format!("the model {}", self.settings.model)
    }

    fn needs_review(&self) -> bool {
        self.settings.review
    }

    fn maximum(&self, request: &Request) -> Cost {
        Usage::maximum(
            Prompt::new(request).bytes() + TEMPLATE_TOKENS,
            self.settings.max_output_tokens.into(),
            self.settings.usd_per_million,
        )
    }

    fn propose(&mut self, request: &Request, _: usize, work: &Work) -> Result<Generation> {
        let (settings, dialect, key) =
            (&self.settings, self.settings.dialect(), self.key.as_deref());
        let mut body = dialect.body(settings, &Prompt::new(request));
        drop_nulls(&mut body);
        let exchange = http::Exchange {
            url: settings.url(),
            headers: dialect.headers(key),
            body: body.to_string(),
            seconds: settings.seconds,
        };
        let response = match exchange.send(work)? {
            Ok(response) => response,
            Err((failure, detail)) => return Ok(Generation::Failed(failure, detail)),
        };
        dialect
            .usage(&response.json)
            .and_then(|usage| usage.cost(settings.usd_per_million))
            .inspect(|cost| work.charge(cost));
        Ok(match (response.failure(), dialect.answer(&response.json)) {
            (Some((failure, detail)), _) => Generation::Failed(failure, detail),
            (None, Some(answer)) => {
                Generation::Replied(answer.into_reply(settings.max_output_tokens.into(), key))
            }
            (None, None) => Generation::Failed(
                Failure::Broken,
                "the response is not in the provider's format".into(),
            ),
        })
    }
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        _ => {}
    }
}
