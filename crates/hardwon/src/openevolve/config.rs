//! OpenEvolve's `config.yaml`. A setting is taken out as it is used, so what is left has no effect.

use std::path::{Path, PathBuf};

use hardwon_core::{Error, Result};
use hardwon_jobs::read_limited;
use hardwon_propose::{ApiSettings, Key, ProposerSettings};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

const MAX_BYTES: u64 = 1 << 20;
const USUAL_KEY: &str = "OPENAI_API_KEY";
/// That tool's settings of a model, and ours.
const MODEL_SETTINGS: [(&str, &str); 4] = [
    ("api_base", "base_url"),
    ("temperature", "temperature"),
    ("max_tokens", "max_output_tokens"),
    ("timeout", "seconds"),
];

/// The settings that have not been used yet.
#[derive(Default)]
pub struct Config {
    settings: Map<String, Value>,
    path: Option<PathBuf>,
}

impl Config {
    /// Reads the file at `path`.
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = read_limited(path, MAX_BYTES, "Give -c the project's config.yaml.")?;
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        // The parser's own words would quote the line, where a key may stand.
        let refuse = |error: serde_saphyr::Error| {
            let place = error
                .location()
                .map_or(String::new(), |place| format!(" at line {}", place.line()));
            Error::input(
                format!("{} is not a YAML mapping{place}", path.display()),
                "Check its indentation, which can't use tabs, and its quotes.",
            )
        };
        let settings =
            serde_saphyr::from_str::<Option<Map<String, Value>>>(&text).map_err(refuse)?;
        Ok(Self { settings: settings.unwrap_or_default(), path: path.canonicalize().ok() })
    }

    /// Overrides the setting at a dotted path, as a flag does.
    pub fn set(&mut self, path: &str, value: impl Into<Value>) {
        let (mut table, name) =
            (&mut self.settings, path.split_once('.').map_or(path, |(_, name)| name));
        if let Some((section, _)) = path.split_once('.') {
            let section = table.entry(section).and_modify(|section| {
                *section = Value::Object(section.as_object().cloned().unwrap_or_default())
            });
            table = section.or_insert(json!({})).as_object_mut().expect("it is a table");
        }
        table.insert(name.into(), value.into());
    }

    /// The dotted paths of all that was set and never taken.
    pub fn unused(&self) -> Vec<String> {
        let paths = |(name, value): (&String, &Value)| match value {
            Value::Object(section) => section
                .iter()
                .filter(|(_, value)| !value.is_null())
                .map(|(inner, _)| format!("{name}.{inner}"))
                .collect(),
            Value::Null => Vec::new(),
            _ => vec![name.clone()],
        };
        self.settings.iter().flat_map(paths).collect()
    }

    pub(super) fn take<T: DeserializeOwned>(&mut self, path: &str) -> Result<Option<T>> {
        let value = match path.split_once('.') {
            Some((section, name)) => self
                .settings
                .get_mut(section)
                .and_then(Value::as_object_mut)
                .and_then(|section| section.remove(name)),
            None => self.settings.remove(path),
        };
        serde_json::from_value(value.unwrap_or_default()).map_err(|_| {
            Error::input(
                format!("the setting {path} has the wrong type"),
                "Correct it in the configuration.",
            )
        })
    }

    pub(super) fn number(&mut self, path: &str) -> Result<Option<f64>> {
        self.take(path)
    }

    /// This file, and any other configuration beside the project's files that names a key.
    pub(super) fn files_with_keys(&self, root: &Path) -> Vec<PathBuf> {
        let files =
            std::fs::read_dir(root).into_iter().flatten().flatten().map(|entry| entry.path());
        let has_key = |path: &PathBuf| {
            path.extension().is_some_and(|end| end == "yaml" || end == "yml")
                && std::fs::read_to_string(path).is_ok_and(|text| text.contains("api_key"))
        };
        files.chain(self.path.clone()).filter(has_key).collect()
    }

    pub(super) fn proposers(&mut self) -> Result<Vec<ProposerSettings>> {
        let mut models: Vec<Map<String, Value>> = self.take("llm.models")?.unwrap_or_default();
        for role in ["primary", "secondary"] {
            let is_off = self
                .settings
                .get("llm")
                .is_some_and(|llm| llm[format!("{role}_model_weight")] == 0.0);
            models.extend(
                self.take::<String>(&format!("llm.{role}_model"))?
                    .filter(|_| !is_off)
                    .map(|name| Map::from_iter([("name".into(), name.into())])),
            );
        }
        models.retain(|model| model.get("weight").is_none_or(|weight| *weight != 0.0));
        if models.is_empty() {
            return Err(Error::input(
                "no model is named",
                "Give --primary-model, or a configuration with llm.models.",
            ));
        }
        let mut shared = Map::new();
        for name in MODEL_SETTINGS.map(|(theirs, _)| theirs).into_iter().chain(["api_key"]) {
            shared.extend(
                self.take::<Value>(&format!("llm.{name}"))?.map(|value| (name.to_owned(), value)),
            );
        }
        let mut proposers = Vec::new();
        for model in &models {
            let setting = |name: &str| {
                model.get(name).filter(|value| !value.is_null()).or(shared.get(name)).cloned()
            };
            let mut table: Map<String, Value> = MODEL_SETTINGS
                .iter()
                .filter_map(|&(theirs, ours)| Some((ours.to_owned(), setting(theirs)?)))
                .collect();
            table.insert("model".into(), setting("name").unwrap_or_default());
            let mut api: ApiSettings = serde_json::from_value(table.into()).map_err(|_| Error::input("a model in the configuration lacks its name, or has a setting of the wrong type", "Correct llm.models."))?;
            let key = setting("api_key").and_then(|key| key.as_str().map(str::to_owned));
            match key.as_deref().map(|key| {
                key.strip_prefix("${").and_then(|rest| rest.strip_suffix('}')).ok_or(key)
            }) {
                Some(Ok(variable)) => api.api_key_env = Some(variable.into()),
                Some(Err(key)) => api.key = Some(Key(key.into())),
                None => {
                    api.api_key_env = std::env::var_os(USUAL_KEY)
                        .filter(|key| !key.is_empty())
                        .map(|_| USUAL_KEY.into())
                }
            }
            let proposer = ProposerSettings::Api(api);
            proposers.extend((!proposers.contains(&proposer)).then_some(proposer));
            for name in model.keys().filter(|name| {
                !["name", "api_key"].contains(&name.as_str())
                    && MODEL_SETTINGS.iter().all(|(theirs, _)| theirs != name)
            }) {
                self.set(&format!("llm.models.{name}"), true);
            }
        }
        Ok(proposers)
    }
}
