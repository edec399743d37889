//! The Pi coding agent as a proposer, over its RPC mode and with all that makes it an agent off.

mod profile;

use std::path::{Path, PathBuf};
use std::process::Command;

use hardwon_core::{Cost, Error, Failure, Generation, Proposer, Reply, Request, Result, Work};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use profile::write_profile;

use crate::failure::classify;
use crate::model::{Answer, Ending, Usage, check_key_variable, read_key};
use crate::process::{Broken, CLEAN_UP, Process, generation};
use crate::reply::MAX_REPLY_BYTES;
use crate::{Price, Prompt};

const TESTED_VERSIONS: &[&str] = &["1.3.0", "1.11.0"];
/// The route that a subscription pays for.
const OAUTH_PROVIDER: &str = "openai-codex";
const FLAGS: &[&str] = &[
    "--mode",
    "rpc",
    "--no-session",
    "--no-tools",
    "--no-extensions",
    "--no-mcp",
    "--no-skills",
    "--no-prompt-templates",
    "--no-themes",
    "--no-context-files",
    "--no-approve",
    "--offline",
];
/// All else is left out, so that no ambient key can change who is billed.
const INHERITED: &[&str] = &[
    "LANG",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
    "http_proxy",
    "https_proxy",
    "no_proxy",
    "SSL_CERT_FILE",
    "NODE_EXTRA_CA_CERTS",
];
/// A chat template's tokens, and what Pi adds to the system prompt.
const ADDED_TOKENS: usize = 2048;
/// Each token of a reply is streamed in a record of its own.
const MAX_STREAM_BYTES: usize = 64 << 20;
const CHECK_SECONDS: f64 = 60.0;

/// Which Pi to run, and with which model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PiSettings {
    /// The absolute path of `pi`.
    pub executable: PathBuf,
    /// A folder that `hardwon pi-profile` wrote. By default, the one in hardwon's home.
    pub profile: Option<PathBuf>,
    /// Pi's exact name for the provider.
    pub provider: String,
    /// Pi's exact name for the model.
    pub model: String,
    /// A variable with an API key to pass on. By default Pi has only its profile's login.
    pub api_key_env: Option<String>,
    /// The price, if there is one for each token.
    pub usd_per_million: Option<Price>,
    /// The deadline for one whole exchange.
    #[serde(default = "default_seconds")]
    pub seconds: f64,
    /// Whether each proposal waits for review.
    #[serde(default = "default_review")]
    pub review: bool,
}

fn default_seconds() -> f64 {
    300.0
}

fn default_review() -> bool {
    true
}

impl PiSettings {
    /// Checks what can be checked without running Pi.
    pub fn validate(&self) -> Result<()> {
        self.usd_per_million.iter().try_for_each(Price::validate)?;
        self.api_key_env.as_deref().map(check_key_variable).transpose()?;
        let (problem, remedy) = if !self.executable.is_absolute() {
            ("Pi's `executable` must be an absolute path", "`command -v pi` prints it.")
        } else if !(1.0..=600.0).contains(&self.seconds) {
            ("Pi's `seconds` is out of range", "Give from 1 to 600.")
        } else if [&self.provider, &self.model]
            .iter()
            .any(|name| name.is_empty() || name.starts_with(['-', '@']))
        {
            ("Pi's `provider` and `model` must be names", "`pi --list-models` lists them.")
        } else if self.provider == OAUTH_PROVIDER && self.api_key_env.is_some() {
            (
                "the openai-codex route takes no API key",
                "Remove api_key_env, and log in through Pi.",
            )
        } else {
            return Ok(());
        };
        Err(Error::input(problem, remedy))
    }
}

/// The `pi` proposer.
pub struct Pi {
    settings: PiSettings,
    profile: PathBuf,
    key: Option<String>,
    /// The model's own cap, since Pi takes none.
    output_cap: u64,
}

impl Pi {
    /// Checks Pi's version, profile, kind of credential and model, and calls no model. The caller
    /// must have the user's consent.
    pub fn new(settings: PiSettings, profile: PathBuf) -> Result<Self> {
        settings.validate()?;
        profile::check(&profile)?;
        let mut pi = Self {
            key: settings.api_key_env.as_deref().map(read_key).transpose()?,
            settings,
            profile,
            output_cap: 0,
        };
        pi.output_cap = pi.check().map_err(|broken| match broken {
            Broken::Failed((_, detail)) => Error::input(format!("Pi can't be used: {detail}"), "Check `executable`, `provider` and `model` under [proposer]. Pi needs Node 22.19 or later on the PATH."),
            Broken::Stopped(error) => error,
        })?;
        Ok(pi)
    }

    fn check(&self) -> Result<u64, Broken> {
        let ask = |arguments: &[&str]| {
            Process::start(self.command().args(arguments), CHECK_SECONDS, 1 << 20, None)?
                .finish()
                .map(|(_, output)| output)
        };
        let version = ask(&["--version"])?;
        if !TESTED_VERSIONS.iter().any(|tested| tested.as_bytes() == version.trim_ascii()) {
            let message = format!(
                "{} doesn't run as a tested version of Pi: {}",
                self.settings.executable.display(),
                TESTED_VERSIONS.join(" or ")
            );
            return Err(Error::input(
                message,
                "With Node 22.19 or later: npm install -g @earendil-works/pi-coding-agent@1.3.0",
            )
            .into());
        }
        // Pi itself says what kind the credential is, so that its value never comes here.
        let provider = &self.settings.provider;
        let credential: Value = serde_json::from_slice(&ask(&[
            "auth",
            "check",
            "--provider",
            provider,
            "--json",
            "--no-refresh",
        ])?)
        .unwrap_or_default();
        if credential["status"] != "ready"
            || provider == OAUTH_PROVIDER && credential["authType"] != "oauth"
        {
            let wanted = if provider == OAUTH_PROVIDER {
                "OAuth login (an API key is refused there)"
            } else {
                "credential"
            };
            let remedy = format!(
                "Run `PI_CODING_AGENT_DIR={} pi`, use /login, and then `hardwon pi-profile {0}`.",
                self.profile.display()
            );
            return Err(Error::input(
                format!("Pi's profile has no {wanted} for {provider}"),
                remedy,
            )
            .into());
        }
        self.confirm_model(&mut Process::start(
            &mut self.rpc(),
            CHECK_SECONDS,
            MAX_STREAM_BYTES,
            None,
        )?)
    }

    fn command(&self) -> Command {
        let executable = &self.settings.executable;
        let path = std::env::var_os("PATH").unwrap_or_default();
        // An installation often keeps its Node beside it.
        let folders =
            executable.parent().map(Path::to_owned).into_iter().chain(std::env::split_paths(&path));
        let mut command = Command::new(executable);
        command
            .env_clear()
            .envs(INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        command
            .env("PATH", std::env::join_paths(folders).unwrap_or(path.clone()))
            .env("HOME", &self.profile)
            .env("PI_CODING_AGENT_DIR", &self.profile);
        command
            .envs([("PI_OFFLINE", "1"), ("PI_SKIP_VERSION_CHECK", "1"), ("PI_TELEMETRY", "0")])
            .envs(self.settings.api_key_env.iter().zip(&self.key));
        command
    }

    fn rpc(&self) -> Command {
        let mut command = self.command();
        command.args(FLAGS).args([
            "--provider",
            &self.settings.provider,
            "--model",
            &self.settings.model,
        ]);
        command
    }

    /// `--model` matches loosely. Returns the model's cap on a reply.
    fn confirm_model(&self, process: &mut Process) -> Result<u64, Broken> {
        process.write(format!("{}\n", json!({ "type": "get_state" })));
        let state = std::iter::repeat_with(|| next_record(process))
            .find(|record| !record.as_ref().is_ok_and(|record| record["command"] != "get_state"))
            .expect("it is endless")?;
        let (model, PiSettings { provider, model: name, .. }) =
            (&state["data"]["model"], &self.settings);
        let is_exact = model["provider"] == **provider && model["id"] == **name;
        model["maxTokens"].as_u64().filter(|_| is_exact).ok_or_else(|| {
            Broken::Failed((
                Failure::Final,
                format!("it has no model that is called exactly {provider}/{name}"),
            ))
        })
    }

    fn exchange(&self, request: &Request, work: &Work) -> Result<Reply, Broken> {
        profile::check(&self.profile)
            .map_err(|drift| Broken::Failed((Failure::Final, drift.message)))?;
        let prompt = Prompt::new(request);
        let mut process = Process::start(
            self.rpc().args(["--system-prompt", &prompt.system]),
            self.settings.seconds,
            MAX_STREAM_BYTES,
            Some((work, request.attempt)),
        )?;
        self.confirm_model(&mut process)?;
        // A message that began with a slash would be a command.
        process.write(format!(
            "{}\n",
            json!({ "type": "prompt", "message": format!("The request:\n\n{}", prompt.user()) })
        ));
        let (mut turns, mut answer) =
            (0, Err((Failure::Broken, "Pi ended with no reply".to_owned())));
        loop {
            let record = next_record(&mut process).inspect_err(|_| work.lose_receipt())?;
            match record["type"].as_str() {
                Some("response") if record["success"] == false => {
                    return Err(Broken::Failed((Failure::Final, "Pi refused the prompt".into())));
                }
                Some("turn_start") => turns += 1,
                Some("message_end") if record["message"]["role"] == "assistant" => {
                    usage(&record["message"])
                        .and_then(|usage| usage.cost(self.settings.usd_per_million))
                        .inspect(|cost| work.charge(cost));
                    answer = read_answer(&record["message"]);
                }
                Some("agent_settled") => break,
                _ => {}
            }
            // Even with no tools, Pi would answer a tool call with another request, and may have begun to.
            if turns > 1
                || answer.as_ref().is_ok_and(|answer: &Answer| answer.ending == Ending::ToolCall)
            {
                work.lose_receipt();
                answer = Ok(Answer { text: String::new(), ending: Ending::ToolCall });
                break;
            }
        }
        Ok(answer.map_err(Broken::Failed)?.into_reply(self.output_cap, self.key.as_deref()))
    }
}

fn next_record(process: &mut Process) -> Result<Value, Broken> {
    let line = process
        .line()?
        .ok_or(Broken::Failed((Failure::Broken, "Pi ended before it had answered".into())))?;
    serde_json::from_slice(&line).map_err(|_| {
        Broken::Failed((Failure::Broken, "Pi printed what is no record of its protocol".into()))
    })
}

fn usage(message: &Value) -> Option<Usage> {
    let [input, output, cache_read, cache_write] =
        ["input", "output", "cacheRead", "cacheWrite"].map(|name| message["usage"][name].as_u64());
    // A stream that broke off may have counted the prompt alone.
    let is_whole = !matches!(message["stopReason"].as_str()?, "error" | "aborted");
    is_whole.then_some(Usage {
        input: input?.saturating_add(cache_read?).saturating_add(cache_write?),
        output: output?,
        cache_read: cache_read?,
        cache_write: cache_write?,
        usd: None,
    })
}

/// A provider's error still counts as a success of Pi's, so only the message's own reason tells.
fn read_answer(message: &Value) -> Result<Answer, crate::failure::Failed> {
    let parts = || message["content"].as_array().into_iter().flatten();
    let ending = match message["stopReason"].as_str() {
        _ if parts().any(|part| part["type"] == "toolCall") => Ending::ToolCall,
        Some("stop") => Ending::Complete,
        Some("length") => Ending::CutOff,
        _ => {
            let error = message["errorMessage"].as_str().unwrap_or_default();
            let status = error
                .get(..3)
                .and_then(|digits| digits.parse().ok())
                .filter(|status| (300..600).contains(status));
            return Err(classify(status.unwrap_or(200), error, None));
        }
    };
    let text: String = parts()
        .filter(|part| part["type"] == "text")
        .filter_map(|part| part["text"].as_str())
        .collect();
    match text.len() as u64 <= MAX_REPLY_BYTES {
        true => Ok(Answer { text, ending }),
        false => Err((
            Failure::Broken,
            format!("the reply is larger than {} MiB", MAX_REPLY_BYTES >> 20),
        )),
    }
}

impl Proposer for Pi {
    fn name(&self) -> String {
        format!("the model {} through Pi", self.settings.model)
    }

    fn needs_review(&self) -> bool {
        self.settings.review
    }

    fn reserved_seconds(&self) -> f64 {
        self.settings.seconds + CLEAN_UP.as_secs_f64()
    }

    fn maximum(&self, request: &Request) -> Cost {
        Usage::maximum(
            Prompt::new(request).bytes() + ADDED_TOKENS,
            self.output_cap,
            self.settings.usd_per_million,
        )
    }

    fn propose(&mut self, request: &Request, _: usize, work: &Work) -> Result<Generation> {
        generation(self.exchange(request, work))
    }
}
