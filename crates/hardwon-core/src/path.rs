//! The name of a file inside a snapshot.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

/// A relative path with `/` between its parts. It can't name anything outside its root.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct RelPath(String);

impl RelPath {
    /// Refuses absolute paths and `..`, and drops `.` and doubled slashes.
    pub fn new(text: &str) -> Result<Self, String> {
        let parts: Vec<&str> = text.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        if text.starts_with('/') || text.contains('\0') || parts.is_empty() || parts.contains(&"..")
        {
            return Err(format!("{text:?} is not a path inside the project"));
        }
        Ok(Self(parts.join("/")))
    }

    /// The path as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The part before the last slash, which is empty at the root.
    pub fn folder(&self) -> &str {
        self.0.rsplit_once('/').map_or("", |(folder, _)| folder)
    }

    /// The part after the last slash.
    pub fn file_name(&self) -> &str {
        self.0.rsplit_once('/').map_or(&self.0, |(_, name)| name)
    }
}

impl TryFrom<String> for RelPath {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Self::new(&text)
    }
}

impl AsRef<Path> for RelPath {
    fn as_ref(&self) -> &Path {
        Path::new(&self.0)
    }
}

impl fmt::Display for RelPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_that_leads_out_is_refused_even_when_it_is_loaded() {
        for text in ["/etc/passwd", "../x", "src/../../x", "", ".", "a\0b"] {
            assert!(RelPath::new(text).is_err(), "{text:?}");
            assert!(serde_json::from_value::<RelPath>(text.into()).is_err(), "{text:?}");
        }
        assert_eq!(RelPath::new("./src//lib.rs").unwrap().as_str(), "src/lib.rs");
    }
}
