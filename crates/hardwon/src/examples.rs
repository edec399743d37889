//! Complete projects that are built into the program.

use std::fs;
use std::path::Path;

use hardwon_core::{Context, Result};

/// The files of an example. A manifest is stored under another name, or Cargo would leave the
/// whole folder out of the package.
macro_rules! files {
    ($folder:literal: $($name:literal $(as $written:literal)?),* $(,)?) => {
        &[$(([$($written,)? $name][0], include_str!(concat!("../demos/", $folder, "/", $name)))),*]
    };
}

/// A project with its task file.
#[derive(Clone, Copy, Debug)]
pub struct Example {
    files: &'static [(&'static str, &'static str)],
}

impl Example {
    /// A Rust program that counts words slowly, with three scripted proposals.
    pub const SPEED: Self = Self {
        files: files!("speed":
            "manifest.toml" as "Cargo.toml",
            "hardwon.toml",
            "src/lib.rs",
            "src/main.rs",
            "src/rank.rs",
            "src/tally.rs",
            "src/bin/cases.rs",
            "tests/report.rs",
            "replies/1-hash-and-sort.md",
            "replies/2-repair.md",
            "replies/3-reserve.md",
        ),
    };

    /// Writes the files into `folder`. It overwrites none.
    pub fn write_to(&self, folder: &Path) -> Result<()> {
        for (name, text) in self.files {
            let path = folder.join(name);
            let write = || {
                fs::create_dir_all(path.parent().unwrap_or(folder))?;
                std::io::Write::write_all(&mut fs::File::create_new(&path)?, text.as_bytes())
            };
            write().context(|| format!("could not write {}", path.display()))?;
        }
        Ok(())
    }
}
