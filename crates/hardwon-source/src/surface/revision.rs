//! Takes from a pull request only what it may change, so that its tests and harness are the base's.

use hardwon_core::{Blobs, RelPath, Result, Snapshot};

use super::{Scope, Surface, reparse, text};
use crate::languages::language_of;
use crate::syntax::Syntax;

impl Surface {
    /// Whether a revision's change to `path` is left out: the file is frozen in every scope, or is prose.
    pub fn comes_from_base(&self, path: &RelPath) -> bool {
        let is_prose = [".md", ".rst", ".adoc"].iter().any(|end| path.as_str().ends_with(end))
            || path.as_str().starts_with(".github/");
        self.why_always_frozen(path).is_some() || is_prose && self.scope != Scope::Any
    }

    /// `changed` with the base's inline tests in place of its own.
    pub fn with_base_tests(
        &self,
        base: &Snapshot,
        path: &RelPath,
        changed: String,
        blobs: &Blobs,
    ) -> Result<String> {
        let Some(language) = language_of(path)
            .filter(|_| base.get(path).is_some() && self.why_frozen(path).is_none())
        else {
            return Ok(changed);
        };
        let original = text(base, path, blobs)?;
        let (before, Ok(after)) =
            (reparse(language, &original)?, Syntax::parse(language, &changed))
        else {
            return Ok(changed);
        };
        let header = |test: &str| {
            test.split(['{', ':']).next().unwrap_or_default().split_whitespace().collect::<String>()
        };
        let mut restored = changed.clone();
        for range in after.outline().hidden.iter().rev() {
            let mut earlier = before.outline().hidden.iter().map(|test| &original[test.clone()]);
            // Where only bodies may change, the lines around a new test have to go with it.
            match earlier.find(|test| header(test) == header(&changed[range.clone()])) {
                Some(test) => restored.replace_range(range.clone(), test),
                None => {
                    restored.replace_range(changed[..range.start].trim_end().len()..range.end, "")
                }
            }
        }
        Ok(restored)
    }
}
