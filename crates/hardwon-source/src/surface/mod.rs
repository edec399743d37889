//! The part of a project that proposals may change.

mod admit;
mod brief;
mod contract;
mod frozen;
mod helpers;
mod revision;
mod signature;
mod snippets;
mod tripwire;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, Mutex};

use hardwon_core::{
    Blobs, Digest, Edit, Error, FileKind, Judged, Reason, RelPath, Result, Snapshot,
};

pub(crate) use admit::WHOLE_FILE;
pub use frozen::{HARNESS_FOLDER, is_test};
pub use signature::Signature;
pub use tripwire::Tripwire;

use crate::catalog::Catalog;
use crate::languages::{Language, language_of};
use crate::syntax::Syntax;
use crate::{Body, Editable, Snippet};

const MAX_FILE_BYTES: u64 = 4 << 20;
const MAX_EDITABLE_BYTES: u64 = 32 << 20;
/// Catalogs of candidates' files that are kept beside the baseline's.
const SPARE_CATALOGS: usize = 256;

/// How much of the editable files may change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// Function bodies only.
    #[default]
    Bodies,
    /// Also imports, private helpers and constants, and inlining hints.
    Private,
    /// Any text file, but for tests, build scripts and the task's own.
    Any,
}

/// What the task says about editing.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    /// Patterns for the files that a proposer may see and change.
    pub edit: Vec<String>,
    /// The functions to show in full.
    pub focus: Vec<String>,
    /// How much may change.
    pub scope: Scope,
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
    scope: Scope,
    /// Paths, and folders ending in `/`, that the task or the project's build files freeze, each with why.
    frozen: Vec<(String, &'static str)>,
    /// Source files that can't be catalogued, each with why.
    unparsed: BTreeMap<RelPath, String>,
    catalogs: Mutex<Catalogs>,
}

/// By content and language.
type Catalogs = HashMap<(Digest, &'static str), Arc<Catalog>>;

impl Surface {
    /// Catalogs the files that `rules` make editable.
    pub fn new(rules: Rules, baseline: &Snapshot, blobs: &Blobs) -> Result<Self> {
        let patterns = crate::globs(&rules.edit)?;
        let is_covered = |path: &RelPath| rules.scope == Scope::Any || patterns.is_match(path);
        let sources = baseline
            .iter()
            .filter(|(path, entry)| is_covered(path) && entry.kind != FileKind::Link);
        let sources: Vec<_> = sources
            .filter_map(|(path, entry)| Some((path, entry.content, language_of(path)?)))
            .collect();
        let mut frozen: Vec<_> =
            rules.frozen.iter().map(|(path, why)| (path.to_string(), *why)).collect();
        let languages: BTreeMap<_, _> =
            sources.iter().map(|&(.., language)| (language.name(), language)).collect();
        for language in languages.values() {
            frozen.extend(language.frozen_paths(baseline, blobs)?);
        }
        let mut surface = Self {
            focus: rules.focus.clone(),
            scope: rules.scope,
            editable: BTreeMap::new(),
            frozen,
            unparsed: BTreeMap::new(),
            catalogs: Mutex::default(),
        };
        surface.editable = sources
            .iter()
            .filter(|(path, ..)| surface.why_always_frozen(path).is_none())
            .map(|&(path, _, language)| (path.clone(), language))
            .collect();

        let size = |content| blobs.size(content);
        let wanted: Vec<_> =
            sources.iter().filter(|(path, ..)| surface.editable.contains_key(path)).collect();
        if wanted.iter().map(|(_, content, _)| size(*content).min(MAX_FILE_BYTES)).sum::<u64>()
            > MAX_EDITABLE_BYTES
        {
            let message =
                format!("`edit` covers more than {} MiB of source", MAX_EDITABLE_BYTES >> 20);
            return Err(Error::input(
                message,
                "Narrow it to the files that are worth making faster.",
            ));
        }
        for &(path, content, _) in wanted {
            let catalog = match size(content) {
                0..=MAX_FILE_BYTES => surface.try_catalog(path, content, blobs)?,
                _ => Err(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20)),
            };
            match catalog {
                Ok(catalog) => surface.frozen.extend(
                    catalog
                        .test_modules
                        .iter()
                        .flat_map(|module| module_paths(path, module))
                        .map(|module| (module, "it is a test module")),
                ),
                Err(cause) => drop(surface.unparsed.insert(path.clone(), cause)),
            }
        }
        surface.editable = surface
            .editable
            .iter()
            .filter(|(path, _)| surface.why_frozen(path).is_none())
            .map(|(path, &language)| (path.clone(), language))
            .collect();
        surface.check_usable(&rules, sources.iter().map(|(path, ..)| *path), baseline, blobs)?;
        Ok(surface)
    }

    fn why_always_frozen(&self, path: &RelPath) -> Option<&str> {
        self.frozen
            .iter()
            .find(|(frozen, _)| covers(frozen, path))
            .map(|(_, why)| *why)
            .or(frozen::why(path))
    }

    fn why_frozen(&self, path: &RelPath) -> Option<&str> {
        let is_covered = self.scope == Scope::Any || self.editable.contains_key(path);
        let unparsed = self.unparsed.get(path).map(String::as_str);
        self.why_always_frozen(path)
            .or(unparsed)
            .or((!is_covered).then_some("it is not among the editable files"))
    }

    fn check_usable<'p>(
        &self,
        rules: &Rules,
        covered: impl Iterator<Item = &'p RelPath>,
        baseline: &Snapshot,
        blobs: &Blobs,
    ) -> Result<()> {
        let bodies = self.bodies(baseline, blobs)?;
        if bodies.is_empty() {
            let frozen = covered
                .filter_map(|path| {
                    Some(format!("; {path} is left out: {}", self.why_frozen(path)?))
                })
                .take(5);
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
                format!(
                    "focus names `{name}`, which is no editable function{}",
                    self.warnings()
                        .iter()
                        .take(3)
                        .map(|warning| format!("; {warning}"))
                        .collect::<String>()
                ),
                format!("Choose among {}.", some_names(&bodies)),
            )),
        }
    }

    /// The files that a proposal may change.
    pub fn files(&self) -> impl Iterator<Item = &RelPath> {
        self.editable.keys()
    }

    /// Says which files were left uneditable because they can't be parsed.
    pub fn warnings(&self) -> Vec<String> {
        self.unparsed
            .iter()
            .map(|(path, cause)| format!("{path} can't be edited: {cause}"))
            .collect()
    }

    /// Whether the task's `focus` names this body.
    pub fn is_in_focus(&self, body: &Body) -> bool {
        self.focus.iter().any(|name| body.is_called(name))
    }

    /// Every editable body.
    pub fn bodies(&self, snapshot: &Snapshot, blobs: &Blobs) -> Result<Vec<FileBody>> {
        self.listed(snapshot, blobs, |catalog| catalog.bodies.iter().collect())
    }

    fn listed(
        &self,
        snapshot: &Snapshot,
        blobs: &Blobs,
        list: fn(&Catalog) -> Vec<&Body>,
    ) -> Result<Vec<FileBody>> {
        let mut bodies = Vec::new();
        for path in self.files().filter(|path| snapshot.get(path).is_some()) {
            bodies.extend(
                list(&*self.catalog(snapshot, path, blobs)?)
                    .into_iter()
                    .map(|body| FileBody { path: path.clone(), body: body.clone() }),
            );
        }
        Ok(bodies)
    }

    /// The bodies of `after` that `before` lacks or has with other code.
    pub fn edited(
        &self,
        before: &Snapshot,
        after: &Snapshot,
        blobs: &Blobs,
    ) -> Result<Vec<FileBody>> {
        let mut edited = Vec::new();
        for (path, _) in after.differences(before).filter(|(path, _)| language_of(path).is_some()) {
            let old = before.get(path).map(|_| self.catalog(before, path, blobs)).transpose()?;
            let known: HashSet<_> = old
                .iter()
                .flat_map(|old| &old.bodies)
                .map(|body| (&body.function.name, &body.signature, body.fingerprint))
                .collect();
            let new = self.catalog(after, path, blobs)?;
            let changed = new.bodies.iter().filter(|body| {
                !known.contains(&(&body.function.name, &body.signature, body.fingerprint))
            });
            edited.extend(changed.map(|body| FileBody { path: path.clone(), body: body.clone() }));
        }
        Ok(edited)
    }

    /// The hash of all that the scope freezes, but for inline tests where it admits new ones.
    pub fn contract(&self, snapshot: &Snapshot, blobs: &Blobs) -> Result<Digest> {
        let mut parts = Vec::new();
        for (path, entry) in snapshot.iter() {
            parts.push((
                path,
                entry.kind,
                match self.scope {
                    Scope::Bodies if self.editable.contains_key(path) => {
                        self.catalog(snapshot, path, blobs)?.outside_bodies
                    }
                    Scope::Private if self.editable.contains_key(path) => {
                        self.catalog(snapshot, path, blobs)?.outside_private
                    }
                    Scope::Any if self.why_frozen(path).is_none() => continue,
                    _ => entry.content,
                },
            ));
        }
        Ok(Digest::of_value(&parts))
    }

    /// The hash of what may change, with the comments and spacing of source left out.
    pub fn fingerprint(&self, snapshot: &Snapshot, blobs: &Blobs) -> Result<Digest> {
        let is_free = |path: &RelPath| {
            self.editable.contains_key(path)
                || self.scope == Scope::Any && self.why_frozen(path).is_none()
        };
        let files =
            snapshot.iter().filter(|(path, entry)| is_free(path) && entry.kind != FileKind::Link);
        let files = files.map(|(path, entry)| {
            Ok(if language_of(path).is_some() {
                self.catalog(snapshot, path, blobs)?.fingerprint
            } else {
                entry.content
            })
        });
        Ok(Digest::of_value(&files.collect::<Result<Vec<_>>>()?))
    }

    fn catalog(&self, snapshot: &Snapshot, path: &RelPath, blobs: &Blobs) -> Result<Arc<Catalog>> {
        let lost = |cause| Error::infrastructure(format!("{path} is no longer editable: {cause}"));
        self.try_catalog(
            path,
            snapshot.get(path).ok_or_else(|| lost("it is gone".into()))?.content,
            blobs,
        )?
        .map_err(lost)
    }

    fn try_catalog(
        &self,
        path: &RelPath,
        content: Digest,
        blobs: &Blobs,
    ) -> Result<Result<Arc<Catalog>, String>> {
        let language = language_of(path).expect("only source is catalogued");
        if let Some(catalog) = self.catalogs().get(&(content, language.name())) {
            return Ok(Ok(catalog.clone()));
        }
        let text =
            String::from_utf8(blobs.read(content)?).map_err(|_| "it is not UTF-8".to_owned());
        Ok(text.and_then(|text| {
            Ok(self.remember(path, content, Catalog::of(&Syntax::parse(language, &text)?)))
        }))
    }

    fn remember(&self, path: &RelPath, content: Digest, catalog: Catalog) -> Arc<Catalog> {
        let mut catalogs = self.catalogs();
        if catalogs.len() > 2 * self.editable.len() + SPARE_CATALOGS {
            catalogs.clear();
        }
        catalogs
            .entry((content, language_of(path).map_or("", Language::name)))
            .insert_entry(Arc::new(catalog))
            .get()
            .clone()
    }

    fn catalogs(&self) -> std::sync::MutexGuard<'_, Catalogs> {
        self.catalogs.lock().expect("no thread panics while it holds the catalogs")
    }
}

impl Editable for Surface {
    fn paths(&self) -> Vec<RelPath> {
        self.files().cloned().collect()
    }

    fn editable_text(&self, snapshot: &Snapshot, path: &RelPath, blobs: &Blobs) -> Judged<String> {
        let refuse = |why| Reason::Contract.because(format!("{path} may not change: {why}"));
        match (self.why_frozen(path), snapshot.get(path)) {
            (Some(why), _) => Err(refuse(why).into()),
            (None, None) => Ok(String::new()),
            (None, Some(entry)) if entry.kind == FileKind::Link => {
                Err(refuse("it is a link").into())
            }
            (None, Some(entry)) => Ok(String::from_utf8(blobs.read(entry.content)?)
                .map_err(|_| refuse("it is not UTF-8 text"))?),
        }
    }

    fn edits_between(
        &self,
        parent: &Snapshot,
        path: &RelPath,
        changed: Option<&str>,
        blobs: &Blobs,
    ) -> Judged<Vec<Edit>> {
        self.changes(parent, path, changed, blobs)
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
