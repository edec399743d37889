//! Reading what the user wrote.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use hardwon_core::{Error, Result};
use serde::{Deserialize, Deserializer};

/// The bytes of a file that may have `limit` of them. `remedy` is for one that can't be read.
pub fn read_limited(path: &Path, limit: u64, remedy: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    // A pipe has no size to go by, so the reading is bounded too.
    let mut read = |file: File| {
        Ok(file.metadata()?.len() <= limit
            && file.take(limit + 1).read_to_end(&mut bytes)? as u64 <= limit)
    };
    match File::open(path).and_then(|file| -> std::io::Result<bool> { read(file) }) {
        Ok(true) => Ok(bytes),
        Ok(false) => Err(Error::input(
            format!("{} is larger than {} MiB", path.display(), limit >> 20),
            remedy,
        )),
        Err(error) => Err(Error::input(format!("{}: {error}", path.display()), remedy)),
    }
}

/// Deserializes a list of strings, which may be written as one string.
pub fn one_or_more<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a string or a list of strings")]
    enum Texts {
        One(String),
        More(Vec<String>),
    }
    Ok(match Texts::deserialize(deserializer)? {
        Texts::One(text) => vec![text],
        Texts::More(texts) => texts,
    })
}
