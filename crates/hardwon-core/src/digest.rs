//! SHA-256, the name of everything that is identified by its content.

use std::fmt;
use std::io::{self, Read, Write};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

/// A SHA-256 hash, written as 64 hexadecimal digits.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Digest([u8; 32]);

impl Digest {
    /// The hash of `bytes`.
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    /// The hash of a value's JSON form.
    pub fn of_value(value: &impl Serialize) -> Self {
        Self::of(to_json(value))
    }

    /// The hash of all that `reader` gives.
    pub fn of_reader(reader: impl Read) -> io::Result<Self> {
        Self::of_copy(reader, io::sink())
    }

    /// Copies `reader` to `writer`, and returns the hash of what passed.
    pub fn of_copy(mut reader: impl Read, mut writer: impl Write) -> io::Result<Self> {
        let (mut hasher, mut buffer) = (Sha256::new(), [0; 1 << 16]);
        loop {
            match reader.read(&mut buffer)? {
                0 => return Ok(Self(hasher.finalize().into())),
                length => {
                    hasher.update(&buffer[..length]);
                    writer.write_all(&buffer[..length])?;
                }
            }
        }
    }

    /// A value that nobody can predict, for nonces and secret seeds.
    pub fn random() -> Self {
        let mut bytes = [0; 32];
        getrandom::fill(&mut bytes).expect("the operating system has a random source");
        Self(bytes)
    }

    /// The `index`-th number of the stream named `purpose`. It is the same in every release.
    pub fn draw(&self, purpose: &str, index: u64) -> u64 {
        let Self(bytes) = Self::of_value(&(self, purpose, index));
        u64::from_le_bytes(*bytes.first_chunk().expect("a digest is longer than a number"))
    }

    pub(crate) fn bytes(&self) -> &[u8; 32] {
        &self.0
    }

    /// The first 12 digits, for people to read.
    pub fn short(&self) -> String {
        hex::encode(&self.0[..6])
    }

    /// Whether `text` is this digest, or at least its first 8 digits.
    pub fn is_named_by(&self, text: &str) -> bool {
        text.len() >= 8 && self.to_string().starts_with(&text.to_ascii_lowercase())
    }
}

pub(crate) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("recorded types have a JSON form")
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.short())
    }
}

impl FromStr for Digest {
    type Err = hex::FromHexError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        hex::FromHex::from_hex(text).map(Self)
    }
}

impl TryFrom<String> for Digest {
    type Error = hex::FromHexError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Digest> for String {
    fn from(digest: Digest) -> Self {
        digest.to_string()
    }
}
