//! The part of a project that proposals may change.

mod admit;
mod brief;
mod helpers;
mod snippets;
mod tripwire;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};

use globset::{GlobBuilder, GlobSet};
use hardwon_core::{
    Blobs, Digest, Edit, Error, FileKind, Judged, Reason, Rejection, RelPath, Result, Snapshot,
};

pub use tripwire::Tripwire;

use crate::catalog::Catalog;
use crate::languages::{Language, language_of};
use crate::syntax::Syntax;
use crate::{Body, Editable, Snippet};

const MAX_FILE_BYTES: u64 = 4 << 20;
const MAX_EDITABLE_BYTES: u64 = 32 << 20;
/// Catalogs of candidates' files that are kept beside the baseline's.
const SPARE_CATALOGS: usize = 256;

/// What the task says about editing.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    /// Patterns for the files that a proposer may see and change.
    pub edit: Vec<String>,
    /// The functions to show in full.
    pub focus: Vec<String>,
    /// Files that stay frozen even if `edit` covers them, each with why.
    pub frozen: BTreeMap<RelPath, &'static str>,
}

/// A body, and the file that it is in.
#[derive(Clone, Debug)]
pub struct FileBody {
    /// Its file.
    pub path: RelPath,
    /// The body.
    pub body: Body,
}

impl std::fmt::Display for FileBody {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} in {}", self.body.name, self.path)
    }
}

/// The editable files of a baseline. It serves every snapshot that descends from that baseline.
pub struct Surface {
    focus: Vec<String>,
    editable: BTreeMap<RelPath, &'static dyn Language>,
    /// Files that `edit` covers and that can't be edited all the same, each with why.
    frozen: BTreeMap<RelPath, String>,
    unparsed: Vec<String>,
    catalogs: Mutex<HashMap<Digest, Arc<Catalog>>>,
}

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

impl Surface {
    /// Catalogs the files that `rules` make editable.
    pub fn new(rules: Rules, baseline: &Snapshot, blobs: &Blobs) -> Result<Self> {
        let mut surface = Self {
            focus: rules.focus.clone(),
            editable: BTreeMap::new(),
            frozen: BTreeMap::new(),
            unparsed: Vec::new(),
            catalogs: Mutex::default(),
        };
        let (patterns, mut bytes) = (globs(&rules.edit)?, 0);
        let mut by_language: HashMap<&str, Vec<(String, &str)>> = HashMap::new();
        let mut test_modules = Vec::new();
        for (path, entry) in baseline
            .iter()
            .filter(|(path, entry)| patterns.is_match(path) && entry.kind != FileKind::Link)
        {
            let Some(language) = language_of(path) else { continue };
            if !by_language.contains_key(language.name()) {
                by_language.insert(language.name(), language.frozen_paths(baseline, blobs)?);
            }
            let mut frozen_paths = by_language[language.name()].iter();
            let frozen = frozen_paths.find(|(frozen, _)| covers(frozen, path)).map(|(_, why)| why);
            if let Some(why) = rules.frozen.get(path).or(frozen) {
                surface.frozen.insert(path.clone(), (*why).to_owned());
                continue;
            }
            let size = blobs.path(entry.content).metadata()?.len();
            bytes += size.min(MAX_FILE_BYTES);
            if bytes > MAX_EDITABLE_BYTES {
                let message =
                    format!("`edit` covers more than {} MiB of source", MAX_EDITABLE_BYTES >> 20);
                return Err(Error::input(
                    message,
                    "Narrow it to the files that are worth making faster.",
                ));
            }
            let catalog = match size {
                0..=MAX_FILE_BYTES => surface.try_catalog(language, entry.content, blobs)?,
                _ => Err(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20)),
            };
            match catalog {
                Ok(catalog) => {
                    test_modules.extend(
                        catalog.test_modules.iter().flat_map(|module| module_paths(path, module)),
                    );
                    surface.editable.insert(path.clone(), language);
                }
                Err(cause) => {
                    surface.unparsed.push(format!("{path} can't be edited: {cause}"));
                    surface.frozen.insert(path.clone(), cause);
                }
            }
        }
        for (path, _) in surface
            .editable
            .extract_if(.., |path, _| test_modules.iter().any(|module| covers(module, path)))
        {
            surface.frozen.insert(path, "it is a test module".into());
        }
        surface.check_usable(&rules, baseline, blobs)?;
        Ok(surface)
    }

    fn check_usable(&self, rules: &Rules, baseline: &Snapshot, blobs: &Blobs) -> Result<()> {
        let bodies = self.bodies(baseline, blobs)?;
        if bodies.is_empty() {
            let frozen = self
                .frozen
                .iter()
                .take(5)
                .map(|(path, why)| format!("; {path} is left out: {why}"));
            let message = format!(
                "edit = {:?} covers no editable function{}",
                rules.edit,
                frozen.collect::<String>()
            );
            return Err(Error::input(
                message,
                "Name source files from the project's folder, such as edit = [\"src/**/*.rs\"].",
            ));
        }
        match self.focus.iter().find(|name| !bodies.iter().any(|found| found.body.is_called(name)))
        {
            None => Ok(()),
            Some(name) => Err(Error::input(
                format!("focus names `{name}`, which is no editable function"),
                format!("Choose among {}.", some_names(&bodies)),
            )),
        }
    }

    /// The files that a proposal may change.
    pub fn files(&self) -> impl Iterator<Item = &RelPath> {
        self.editable.keys()
    }

    /// Says which files were left uneditable because they can't be parsed.
    pub fn warnings(&self) -> &[String] {
        &self.unparsed
    }

    /// Whether the task's `focus` names this body.
    pub fn is_in_focus(&self, body: &Body) -> bool {
        self.focus.iter().any(|name| body.is_called(name))
    }

    /// Every editable body.
    pub fn bodies(&self, snapshot: &Snapshot, blobs: &Blobs) -> Result<Vec<FileBody>> {
        let mut bodies = Vec::new();
        for path in self.files() {
            let catalog = self.catalog(snapshot, path, blobs)?;
            bodies.extend(
                catalog
                    .bodies
                    .iter()
                    .map(|body| FileBody { path: path.clone(), body: body.clone() }),
            );
        }
        Ok(bodies)
    }

    /// The bodies whose code differs between two snapshots with the same contract.
    pub fn edited(
        &self,
        before: &Snapshot,
        after: &Snapshot,
        blobs: &Blobs,
    ) -> Result<Vec<FileBody>> {
        let mut edited = Vec::new();
        for (path, _) in after.differences(before) {
            let (old, new) =
                (self.catalog(before, path, blobs)?, self.catalog(after, path, blobs)?);
            let changed = new
                .bodies
                .iter()
                .zip(&old.bodies)
                .filter(|(new, old)| new.fingerprint != old.fingerprint);
            edited.extend(
                changed.map(|(body, _)| FileBody { path: path.clone(), body: body.clone() }),
            );
        }
        Ok(edited)
    }

    /// The hash of the set of files and of every byte outside editable bodies.
    pub fn contract(&self, snapshot: &Snapshot, blobs: &Blobs) -> Result<Digest> {
        let mut parts = Vec::new();
        for (path, entry) in snapshot.iter() {
            let is_editable = self.editable.contains_key(path);
            parts.push((
                path,
                entry.kind,
                if is_editable {
                    self.catalog(snapshot, path, blobs)?.contract
                } else {
                    entry.content
                },
            ));
        }
        Ok(Digest::of_value(&parts))
    }

    /// The hash of the editable files' tokens.
    pub fn fingerprint(&self, snapshot: &Snapshot, blobs: &Blobs) -> Result<Digest> {
        let files = self.files().map(|path| Ok(self.catalog(snapshot, path, blobs)?.fingerprint));
        Ok(Digest::of_value(&files.collect::<Result<Vec<_>>>()?))
    }

    fn language(&self, path: &RelPath) -> Result<&'static dyn Language, Rejection> {
        self.editable.get(path).copied().ok_or_else(|| {
            let why =
                self.frozen.get(path).map_or("it is not among the editable files", String::as_str);
            Reason::Contract.because(format!("{path} may not change: {why}"))
        })
    }

    fn catalog(&self, snapshot: &Snapshot, path: &RelPath, blobs: &Blobs) -> Result<Arc<Catalog>> {
        let lost = |cause| Error::infrastructure(format!("{path} is no longer editable: {cause}"));
        let (language, entry) = self
            .editable
            .get(path)
            .zip(snapshot.get(path))
            .ok_or_else(|| lost("it is gone".into()))?;
        self.try_catalog(*language, entry.content, blobs)?.map_err(lost)
    }

    fn try_catalog(
        &self,
        language: &'static dyn Language,
        content: Digest,
        blobs: &Blobs,
    ) -> Result<Result<Arc<Catalog>, String>> {
        if let Some(catalog) = self.catalogs().get(&content) {
            return Ok(Ok(catalog.clone()));
        }
        let text =
            String::from_utf8(blobs.read(content)?).map_err(|_| "it is not UTF-8".to_owned());
        Ok(text.and_then(|text| {
            Ok(self.remember(content, Catalog::of(&Syntax::parse(language, &text)?)))
        }))
    }

    fn remember(&self, content: Digest, catalog: Catalog) -> Arc<Catalog> {
        let mut catalogs = self.catalogs();
        if catalogs.len() > 2 * self.editable.len() + SPARE_CATALOGS {
            catalogs.clear();
        }
        catalogs.entry(content).insert_entry(Arc::new(catalog)).get().clone()
    }

    fn catalogs(&self) -> std::sync::MutexGuard<'_, HashMap<Digest, Arc<Catalog>>> {
        self.catalogs.lock().expect("no thread panics while it holds the catalogs")
    }
}

impl Editable for Surface {
    fn paths(&self) -> Vec<RelPath> {
        self.files().cloned().collect()
    }

    fn editable_text(&self, snapshot: &Snapshot, path: &RelPath, blobs: &Blobs) -> Judged<String> {
        self.language(path)?;
        Ok(text(snapshot, path, blobs)?)
    }

    fn edits_between(
        &self,
        parent: &Snapshot,
        path: &RelPath,
        changed: &str,
        blobs: &Blobs,
    ) -> Judged<Vec<Edit>> {
        self.changed_bodies(parent, path, changed, blobs)
    }

    fn edits_from_snippets(
        &self,
        parent: &Snapshot,
        snippets: &[Snippet],
        blobs: &Blobs,
    ) -> Judged<Vec<Edit>> {
        self.rewrites(parent, snippets, blobs)
    }
}

pub(crate) fn text(snapshot: &Snapshot, path: &RelPath, blobs: &Blobs) -> Result<String> {
    let entry =
        snapshot.get(path).ok_or_else(|| Error::infrastructure(format!("{path} is gone")))?;
    String::from_utf8(blobs.read(entry.content)?).map_err(Error::infrastructure)
}

/// Parses a text that has been parsed before.
fn reparse<'a>(language: &'static dyn Language, text: &'a str) -> Result<Syntax<'a>> {
    Syntax::parse(language, text).map_err(Error::infrastructure)
}

fn covers(frozen: &str, path: &RelPath) -> bool {
    path.as_str() == frozen || frozen.ends_with('/') && path.as_str().starts_with(frozen)
}

/// Where the module that `owner` declares may be: beside it, or in a folder named after it.
fn module_paths(owner: &RelPath, module: &str) -> Vec<String> {
    let (stem, extension) = owner.as_str().rsplit_once('.').unwrap_or_default();
    let folders = [owner.folder(), stem]
        .map(|folder| format!("{folder}/{module}").trim_start_matches('/').to_owned());
    folders.iter().flat_map(|path| [format!("{path}.{extension}"), format!("{path}/")]).collect()
}

fn some_names(bodies: &[FileBody]) -> String {
    let names: Vec<String> =
        bodies.iter().take(12).map(|found| format!("`{}`", found.body.name)).collect();
    names.join(", ") + if bodies.len() > names.len() { " and others" } else { "" }
}
