//! The patterns that name files in a task.

use globset::{GlobBuilder, GlobSet};
use hardwon_core::{Error, Result};

/// Patterns as people write them: `*` stays in one folder, and a folder means all below it.
pub fn globs(patterns: &[String]) -> Result<GlobSet> {
    let mut set = GlobSet::builder();
    for pattern in patterns {
        let plain = pattern.replace('\\', "/");
        let plain = plain.trim_start_matches("./").trim_end_matches('/');
        for form in [if plain == "." { "**" } else { plain }, &format!("{plain}/**")] {
            let glob = GlobBuilder::new(form).literal_separator(true).build();
            set.add(
                glob.map_err(|error| {
                    Error::input(error, "Write patterns such as \"src/**/*.rs\".")
                })?,
            );
        }
    }
    set.build().map_err(|error| Error::input(error, "Use fewer patterns."))
}
