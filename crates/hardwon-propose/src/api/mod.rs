//! A model behind an HTTP API.

mod dialect;
mod http;

use hardwon_core::{
    Cost, Error, Failure, Generation, Proposer, Reason, Reply, Request, Result, Work, unit,
};
use serde::{Deserialize, Serialize};

pub use dialect::Provider;
use dialect::{Answer, Ending, Usage};

use crate::Prompt;
use crate::reply::without_reasoning;

/// A chat template's own tokens. Beyond those, no tokenizer makes more tokens than bytes.
const TEMPLATE_TOKENS: usize = 1024;

/// US dollars for a million tokens.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    /// For the prompt.
    pub input: f64,
    /// For the reply and any reasoning.
    pub output: f64,
}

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
}

fn default_max_output_tokens() -> u32 {
    8192
}

fn default_seconds() -> f64 {
    300.0
}

impl ApiSettings {
    /// The address that requests go to.
    pub fn url(&self) -> String {
        let base = self.base_url.as_deref().unwrap_or(self.provider.home());
        self.provider.url(base.trim_end_matches('/'), &self.model)
    }

    /// The environment variable whose value is sent as the key.
    pub fn key_variable(&self) -> Option<&str> {
        let at_home = self
            .base_url
            .as_deref()
            .is_none_or(|url| url.trim_end_matches('/') == self.provider.home());
        self.api_key_env
            .as_deref()
            .or(self.provider.usual_key_variable().filter(|_| at_home))
            .filter(|name| !name.is_empty())
    }

    /// Checks what can be checked without the key.
    pub fn validate(&self) -> Result<()> {
        let prices = self.usd_per_million.iter().flat_map(|price| [price.input, price.output]);
        if !prices.into_iter().all(|price| price.is_finite() && price >= 0.0) {
            return Err(Error::input(
                "usd_per_million must not be negative",
                "Give the provider's prices, or 0 for a free model.",
            ));
        }
        if !(self.seconds > 0.0 && self.seconds <= 3600.0) || self.max_output_tokens == 0 {
            return Err(Error::input(
                "the proposer's limits are out of range",
                "Give `seconds` up to 3600, and `max_output_tokens` of 1 or more.",
            ));
        }
        let is_name = |name: &str| {
            name.len() <= 64 && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        if !self.key_variable().is_none_or(is_name) {
            // Not quoted, since it may well be the key itself.
            return Err(Error::input(
                "api_key_env is not the name of an environment variable",
                "Give the variable's name, such as \"OPENAI_API_KEY\", and never the key.",
            ));
        }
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
        let read = |name: &str| {
            let key = std::env::var(name)
                .ok()
                .map(|key| key.trim().to_owned())
                .filter(|key| !key.is_empty());
            key.ok_or_else(|| {
                Error::input(
                    format!("{name} is not set"),
                    format!("Put the API key in it: export {name}=…"),
                )
            })
        };
        Ok(Self { key: settings.key_variable().map(read).transpose()?, settings })
    }

    fn cost(&self, Usage { input, output, usd }: Usage) -> Cost {
        let priced = self
            .settings
            .usd_per_million
            .map(|price| (input * price.input + output * price.output) / 1e6);
        let tokens = Cost::of(unit::TOKENS, input + output);
        match usd.or(priced) {
            Some(usd) => tokens.and(unit::USD, usd),
            None => tokens.and(unit::UNPRICED_CALLS, 1.0),
        }
    }

    fn reply(&self, Answer { text, ending, .. }: Answer) -> Reply {
        let unusable = match ending {
            Ending::Complete => None,
            Ending::Refused => Some(
                Reason::Declined.because("the model refused, or its provider filtered the reply"),
            ),
            Ending::ToolCall => Some(
                Reason::Malformed
                    .because("the reply calls a tool, and there are none; answer in text"),
            ),
            Ending::CutOff => Some(Reason::Malformed.because(format!(
                "the reply was cut off (max_output_tokens is {}); answer more briefly",
                self.settings.max_output_tokens
            ))),
        };
        // A server may echo its request. Keys as short as a word are placeholders, and no secret.
        let key = self.key.as_deref().filter(|key| key.len() >= 12);
        let text = key.map_or(text.clone(), |key| text.replace(key, "[key]"));
        Reply { text: without_reasoning(&text), unusable, ..Reply::default() }
    }
}

impl Proposer for Api {
    fn name(&self) -> String {
        format!("the model {}", self.settings.model)
    }

    fn maximum(&self, request: &Request) -> Cost {
        let input = (Prompt::new(request).bytes() + TEMPLATE_TOKENS) as f64;
        self.cost(Usage { input, output: self.settings.max_output_tokens.into(), usd: None })
    }

    fn propose(&mut self, request: &Request, _: usize, work: &Work) -> Result<Generation> {
        let (settings, provider) = (&self.settings, self.settings.provider);
        let exchange = http::Exchange {
            url: settings.url(),
            headers: provider.headers(self.key.as_deref()),
            body: provider.body(settings, &Prompt::new(request)).to_string(),
            seconds: settings.seconds,
        };
        let response = match exchange.send(work)? {
            Ok(response) => response,
            Err((failure, detail)) => return Ok(Generation::Failed(failure, detail)),
        };
        if let Some(usage) = provider.usage(&response.json) {
            let mut cost = self
                .cost(usage)
                .and(unit::INPUT_TOKENS, usage.input)
                .and(unit::OUTPUT_TOKENS, usage.output);
            if settings.usd_per_million.is_none() {
                cost = cost.and(unit::UNPRICED_CALLS, 0.0);
            }
            work.charge(&cost);
        }
        if let Some((failure, detail)) = response.failure() {
            return Ok(Generation::Failed(failure, detail));
        }
        Ok(match provider.answer(&response.json) {
            Some(answer) => Generation::Replied(self.reply(answer)),
            None => Generation::Failed(
                Failure::Broken,
                "the response is not in the provider's format".into(),
            ),
        })
    }
}
