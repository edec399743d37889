//! What every transport that reaches a model shares: usage, its price, and how an answer ended.

use hardwon_core::{Cost, Error, Reason, Reply, Result, unit};
use serde::{Deserialize, Serialize};

use crate::reply::without_reasoning;

/// US dollars for a million tokens.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    /// For the prompt.
    pub input: f64,
    /// For the reply and any reasoning.
    pub output: f64,
    /// For the part of the prompt that is read from a cache. By default, as for the rest.
    pub cache_read: Option<f64>,
    /// For the part that is written to one. By default, as for the rest.
    pub cache_write: Option<f64>,
}

impl Price {
    pub(crate) fn validate(&self) -> Result<()> {
        let mut prices =
            [self.input, self.output].into_iter().chain(self.cache_read).chain(self.cache_write);
        match prices.all(|price| price.is_finite() && price >= 0.0) {
            true => Ok(()),
            false => Err(Error::input(
                "usd_per_million must not be negative",
                "Give the provider's prices, or 0 for a free model.",
            )),
        }
    }
}

/// The tokens of one call.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Usage {
    /// The whole prompt, cached parts included.
    pub input: u64,
    /// The reply and any reasoning.
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    /// What the provider says that it charged.
    pub usd: Option<f64>,
}

impl Usage {
    /// The most that a call with so many tokens can cost.
    pub fn maximum(input: usize, output: u64, price: Option<Price>) -> Cost {
        let (input, output) = (input as f64, output as f64);
        let tokens = Cost::of(unit::TOKENS, input + output);
        match price {
            Some(price) => {
                let dearest = price
                    .cache_read
                    .into_iter()
                    .chain(price.cache_write)
                    .fold(price.input, f64::max);
                tokens.and(unit::USD, (input * dearest + output * price.output) / 1e6)
            }
            None => tokens.and(unit::UNPRICED_CALLS, 1.0),
        }
    }

    /// No prompt is empty, so a count of zero stands for one that is missing.
    pub fn cost(self, price: Option<Price>) -> Option<Cost> {
        let [input, output, read, written] =
            [self.input, self.output, self.cache_read, self.cache_write].map(|count| count as f64);
        let priced = price.map(|price| {
            let cached = read * price.cache_read.unwrap_or(price.input)
                + written * price.cache_write.unwrap_or(price.input);
            ((input - read - written).max(0.0) * price.input + cached + output * price.output) / 1e6
        });
        let mut cost = Cost::of(unit::TOKENS, input + output)
            .and(unit::INPUT_TOKENS, input)
            .and(unit::OUTPUT_TOKENS, output);
        if price.is_none() {
            cost = cost.and(unit::UNPRICED_CALLS, f64::from(self.usd.is_none()));
        }
        (self.input > 0).then(|| {
            self.usd.or(priced).into_iter().fold(cost, |cost, usd| cost.and(unit::USD, usd))
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Ending {
    Complete,
    CutOff,
    Refused,
    ToolCall,
}

pub(crate) struct Answer {
    pub text: String,
    pub ending: Ending,
}

impl Answer {
    /// `key` is taken out, since a server may echo its request.
    pub fn into_reply(self, output_cap: u64, key: Option<&str>) -> Reply {
        let unusable = match self.ending {
            Ending::Complete => None,
            Ending::Refused => Some(
                Reason::Declined.because("the model refused, or its provider filtered the reply"),
            ),
            Ending::ToolCall => Some(
                Reason::Malformed
                    .because("the reply calls a tool, and there are none; answer in text"),
            ),
            Ending::CutOff => Some(Reason::Malformed.because(format!(
                "the reply was cut off (the cap is {output_cap} tokens); answer more briefly"
            ))),
        };
        // Keys as short as a word are placeholders, and no secret.
        let text = key
            .filter(|key| key.len() >= 12)
            .map_or(self.text.clone(), |key| self.text.replace(key, "[key]"));
        Reply { text: without_reasoning(&text), unusable, ..Reply::default() }
    }
}

/// Refuses what is not a variable's name, without quoting it: it may well be the key itself.
pub(crate) fn check_key_variable(name: &str) -> Result<()> {
    match name.len() <= 64 && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
        true => Ok(()),
        false => Err(Error::input(
            "api_key_env is not the name of an environment variable",
            "Give the variable's name, such as \"OPENAI_API_KEY\", and never the key.",
        )),
    }
}

pub(crate) fn read_key(name: &str) -> Result<String> {
    let key =
        std::env::var(name).ok().map(|key| key.trim().to_owned()).filter(|key| !key.is_empty());
    // Some keys pass for a name, but hardly any is all in capitals.
    let shown = if name.contains(|c: char| c.is_ascii_lowercase()) {
        "the variable that api_key_env names"
    } else {
        name
    };
    key.ok_or_else(|| Error::input(format!("{shown} is not set"), "Export the API key in it."))
}
