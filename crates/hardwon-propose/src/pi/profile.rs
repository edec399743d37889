//! Pi's private folder. hardwon writes its settings, and never reads or writes its credentials.

use std::fs::{self, DirBuilder};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::Path;

use hardwon_core::{Context, Error, Result};
use serde_json::{Value, json};

const SETTINGS: &str = "settings.json";
/// Tells a profile of hardwon's from the user's everyday one.
const MARK: &str = "hardwon-profile";
/// These would add to the prompt, or to what Pi can do.
const FOREIGN: &[&str] = &[
    "SYSTEM.md",
    "APPEND_SYSTEM.md",
    "AGENTS.md",
    "CLAUDE.md",
    "mcp.json",
    "extensions",
    "skills",
    "prompts",
];

/// Each of these keeps Pi from making a request that hardwon hasn't reserved.
fn settings() -> Value {
    json!({
        "retry": { "enabled": false, "provider": { "maxRetries": 0 } },
        "compaction": { "enabled": false },
        "cacheWarming": "off",
        "transport": "sse",
    })
}

/// Writes a profile in `folder`, or puts its settings back.
pub fn write_profile(folder: &Path) -> Result<()> {
    if fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some())
        && !folder.join(MARK).is_file()
    {
        return Err(Error::input(
            format!("{} holds other files, and nothing is overwritten", folder.display()),
            "Name a new folder.",
        ));
    }
    let mut settings = settings();
    if let Some(id) = saved_settings(folder).get("deviceId").filter(|id| is_device_id(id)) {
        settings["deviceId"] = id.clone();
    }
    let write = |name: &str, text: String| {
        fs::File::options()
            .write(true)
            .create(true)
            .truncate(true)
            .mode(0o600)
            .open(folder.join(name))?
            .write_all(text.as_bytes())
    };
    let written = DirBuilder::new().recursive(true).mode(0o700).create(folder).and_then(|()| {
        fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
        write(MARK, String::new())?;
        write(SETTINGS, format!("{settings:#}\n"))
    });
    written.context(|| format!("could not write the profile {}", folder.display()))
}

pub(super) fn check(folder: &Path) -> Result<()> {
    let (mut saved, expected) = (saved_settings(folder), settings());
    saved.retain(|key, value| key != "deviceId" || !is_device_id(value));
    let drifted = saved
        .keys()
        .chain(expected.as_object().into_iter().flat_map(|keys| keys.keys()))
        .find(|&key| saved.get(key) != expected.get(key));
    let problem = if !folder.join(SETTINGS).is_file() {
        "has no settings".into()
    } else if folder.metadata()?.mode() & 0o077 != 0 {
        "can be read by others".into()
    } else if let Some(key) = drifted {
        format!("has drifted: its setting `{}` is not hardwon's", hardwon_core::clip(key, 40))
    } else if let Some(name) = FOREIGN.iter().find(|name| folder.join(name).exists()) {
        format!("has drifted: remove its {name}")
    } else {
        return Ok(());
    };
    Err(Error::input(
        format!("the Pi profile {} {problem}", folder.display()),
        format!(
            "`hardwon pi-profile {}` writes its settings, and leaves a login alone.",
            folder.display()
        ),
    ))
}

fn saved_settings(folder: &Path) -> serde_json::Map<String, Value> {
    fs::read(folder.join(SETTINGS))
        .ok()
        .and_then(|bytes| serde_json::from_slice(&bytes).ok())
        .unwrap_or_default()
}

/// Whether it is a UUID of version 4, which Pi makes up for itself.
fn is_device_id(value: &Value) -> bool {
    value
        .as_str()
        .filter(|id| id.len() == 36)
        .and_then(|id| uuid::Uuid::try_parse(id).ok())
        .is_some_and(|id| id.get_version_num() == 4 && id.get_variant() == uuid::Variant::RFC4122)
}
