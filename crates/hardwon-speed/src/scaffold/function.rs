//! Finds the function that the user named.

use std::fmt;

use hardwon_core::{Blobs, Entry, Error, RelPath, Result, Snapshot};
use hardwon_source::{Rules, Scope, Signature, Surface, language_name};

use super::{Folder, STARTERS, Starter};

/// A function in the project.
#[derive(Clone, Debug)]
pub struct Function {
    pub(super) path: RelPath,
    pub(super) signature: Signature,
    /// The types that the user gave for its parameters, in Python's spelling.
    pub(super) types: Option<String>,
}

impl Function {
    pub(super) fn name(&self) -> &str {
        self.signature.path.last().map_or("", String::as_str)
    }

    pub(super) fn language(&self) -> &'static str {
        language_name(&self.path).unwrap_or_default()
    }

    pub(super) fn starter(&self) -> &'static Starter {
        STARTERS
            .iter()
            .find(|starter| starter.languages.contains(&self.language()))
            .expect("every language has a starter")
    }

    /// Whether `word` stands before its parameters.
    pub(super) fn is(&self, word: &str) -> bool {
        self.signature
            .before
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"))
            .flat_map(str::split_whitespace)
            .any(|other| other == word)
    }

    fn qualified(&self) -> String {
        let file = self.path.as_str().rsplit_once('.').map_or("", |(stem, _)| stem);
        format!("{}::{}", file.replace('/', "::"), self.signature.path.join("::"))
    }
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` in {}", self.name(), self.path)
    }
}

impl Folder {
    /// The overloads of the one function that `name` means. Types, modules and files may qualify it.
    pub fn find(&self, name: &str, types: Option<&str>) -> Result<Vec<Function>> {
        let parts: Vec<&str> = name
            .trim_end_matches("()")
            .split([':', '.', '/'])
            .filter(|part| !part.is_empty())
            .collect();
        let missing = |more: &str| {
            Error::input(
                format!("the project has no function `{name}` outside its tests{more}"),
                "Give its name as the source spells it.",
            )
        };
        let (own, qualifiers) = parts.split_last().ok_or_else(|| missing(""))?;
        let (temporary, languages) = (
            tempfile::tempdir()?,
            STARTERS.iter().flat_map(|starter| starter.languages).copied().collect::<Vec<_>>(),
        );
        let blobs = Blobs::create(&temporary.path().join("blobs"))?;
        let mentions = self.sources(&languages, "").filter(|path| self.text(path).contains(own));
        let snapshot: Snapshot = mentions
            .map(|path| Ok((path.clone(), Entry::of_file(&self.root.join(path), &blobs)?)))
            .collect::<Result<_>>()?;
        if snapshot.iter().next().is_none() {
            return Err(missing(""));
        }
        let rules = Rules {
            edit: vec!["**".into()],
            focus: Vec::new(),
            scope: Scope::Bodies,
            frozen: Default::default(),
        };
        let surface = Surface::new(rules, &snapshot, &blobs)
            .map_err(|error| missing(&format!(": {}", error.message)))?;

        let mut found = Vec::new();
        for body in
            surface.bodies(&snapshot, &blobs)?.iter().filter(|found| found.body.name.contains(own))
        {
            let function = Function {
                path: body.path.clone(),
                signature: surface.signature(&snapshot, body, &blobs)?,
                types: types.map(str::to_owned),
            };
            if function.name() == *own
                && qualifiers
                    .iter()
                    .all(|part| function.qualified().split("::").any(|other| other == *part))
            {
                found.push(function);
            }
        }
        let mut names: Vec<String> = found.iter().map(Function::qualified).collect();
        names.dedup();
        match names.len() {
            0 => Err(missing(
                &surface
                    .warnings()
                    .iter()
                    .take(3)
                    .map(|warning| format!("; {warning}"))
                    .collect::<String>(),
            )),
            1 => Ok(found),
            _ => Err(Error::input(
                format!("several functions are called `{name}`"),
                format!("Choose one: {}", names[..names.len().min(8)].join(", ")),
            )),
        }
    }
}
