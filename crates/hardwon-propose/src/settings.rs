//! The `[proposer]` table, and the proposer that it stands for.

use std::path::{Path, PathBuf};

use hardwon_core::{Digest, Proposer, Result};
use serde::{Deserialize, Serialize};

use crate::{Api, ApiSettings, CommandSettings, Pi, PiSettings, Program, Saved, Tune, reply_files};

/// Where proposals come from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum ProposerSettings {
    /// A model behind an HTTP API.
    Api(ApiSettings),
    /// A model behind the Pi coding agent.
    Pi(PiSettings),
    /// A program that reads a prompt and prints a reply.
    Command(CommandSettings),
    /// The engine, on the numbers in the source.
    Tune {},
    /// Saved replies or patches, in name order.
    Files {
        /// Their folder.
        dir: PathBuf,
        /// Whether each waits for review.
        #[serde(default)]
        review: bool,
    },
}

/// The folders that a proposer's paths start from.
#[derive(Clone, Debug)]
pub struct Places {
    /// The project's folder.
    pub root: PathBuf,
    /// Pi's profile, unless the task names another.
    pub pi_profile: PathBuf,
}

impl Places {
    fn profile(&self, pi: &PiSettings) -> PathBuf {
        self.root.join(pi.profile.as_ref().unwrap_or(&self.pi_profile))
    }
}

impl ProposerSettings {
    /// Checks what can be checked without a key, and without running anything.
    pub fn validate(&self) -> Result<()> {
        match self {
            Self::Api(api) => api.validate(),
            Self::Pi(pi) => pi.validate(),
            Self::Command(command) => command.words(Path::new("/")).map(drop),
            Self::Files { .. } | Self::Tune {} => Ok(()),
        }
    }

    /// Whether each proposal waits for review.
    pub fn review(&self) -> bool {
        match *self {
            Self::Api(ApiSettings { review, .. })
            | Self::Pi(PiSettings { review, .. })
            | Self::Command(CommandSettings { review, .. })
            | Self::Files { review, .. } => review,
            Self::Tune {} => false,
        }
    }

    /// Whether the dollars of a call can be bounded beforehand.
    pub fn bounds_usd(&self) -> bool {
        match self {
            Self::Api(ApiSettings { usd_per_million, .. })
            | Self::Pi(PiSettings { usd_per_million, .. }) => usd_per_million.is_some(),
            Self::Command(_) => false,
            Self::Files { .. } | Self::Tune {} => true,
        }
    }

    /// Whether its tokens can.
    pub fn bounds_tokens(&self) -> bool {
        !matches!(self, Self::Command(_))
    }

    /// Whether it may be asked while candidates are evaluated. If those are timed, it must leave this machine's cores alone.
    pub fn can_overlap(&self, is_timed: bool) -> bool {
        !self.review()
            && match self {
                Self::Api(api) => !(is_timed && api.is_local()),
                Self::Pi(_) | Self::Command(_) => !is_timed,
                Self::Files { .. } | Self::Tune {} => false,
            }
    }

    /// Its own folder, which is no part of the project's source.
    pub fn folder(&self, places: &Places) -> Option<PathBuf> {
        match self {
            Self::Files { dir, .. } => Some(places.root.join(dir)),
            Self::Pi(pi) => Some(places.profile(pi)),
            Self::Api(_) | Self::Command(_) | Self::Tune {} => None,
        }
    }

    /// Where source and which key will go, in words that follow "will go to". A file that decides
    /// that is named by its hash. Nothing, if nothing is sent or run.
    pub fn destination(&self, places: &Places) -> Option<String> {
        let key = |name: Option<&str>, otherwise: &str| {
            name.map_or(otherwise.into(), |name| format!("The key in ${name} will go with it."))
        };
        let pinned = |file: &Path| {
            Some(format!(
                "\n{} has the hash {}.",
                file.display(),
                Digest::of_reader(std::fs::File::open(file).ok()?).ok()?.short()
            ))
        };
        Some(match self {
            Self::Files { .. } | Self::Tune {} => return None,
            Self::Api(api) => format!(
                "{} for the model {}.\n{}",
                api.url(),
                api.model,
                key(
                    api.key_variable(),
                    if api.key.is_some() {
                        "The key in the configuration file will go with it."
                    } else {
                        "No key will be sent."
                    }
                )
            ),
            Self::Pi(pi) => format!(
                "{}'s model {} through {}, with the profile {}.\n{}{}",
                pi.provider,
                pi.model,
                pi.executable.display(),
                places.profile(pi).display(),
                key(pi.api_key_env.as_deref(), "Pi will use that profile's own login."),
                pinned(&places.profile(pi).join("models.json")).unwrap_or_default()
            ),
            Self::Command(command) => {
                let words = command.words(&places.root).unwrap_or_default();
                let scripts: String = words
                    .iter()
                    .map(Path::new)
                    .filter(|file| file.starts_with(&places.root))
                    .filter_map(pinned)
                    .collect();
                format!(
                    "this command, which runs outside the sandbox with your environment and logins:\n  {}{scripts}",
                    command.command.replace('\n', "\n  ")
                )
            }
        })
    }

    /// The proposer. If it has a [`ProposerSettings::destination`], the user must have agreed to that.
    pub fn proposer(&self, places: &Places) -> Result<Box<dyn Proposer + Send>> {
        Ok(match self.clone() {
            Self::Api(api) => Box::new(Api::new(api)?),
            Self::Tune {} => Box::new(Tune::default()),
            Self::Pi(pi) => Box::new(Pi::new(pi.clone(), places.profile(&pi))?),
            Self::Command(command) => Box::new(Program::new(command, &places.root)?),
            Self::Files { dir, review } => Box::new(
                Saved::files(
                    &format!("the files in {}", dir.display()),
                    reply_files(&places.root.join(dir))?,
                )
                .under_review(review),
            ),
        })
    }
}
