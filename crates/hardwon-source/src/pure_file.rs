//! One file that is replaced whole, and has to stay a pure function of its arguments.

use std::collections::{BTreeSet, HashSet};

use hardwon_core::{
    Blobs, Brief, CatalogEntry, Digest, Edit, Error, Judged, Proposal, Reason, Rejection, RelPath,
    Result, Snapshot, SourceView,
};

use crate::catalog::{Catalog, position};
use crate::languages::{Language, language_of};
use crate::layout::{as_body, fitted};
use crate::outline::Declaration;
use crate::surface::{WHOLE_FILE, text};
use crate::syntax::{Syntax, walk, words};
use crate::{Editable, Snippet};

const MAX_BYTES: usize = 256 << 10;

/// A file that must define one function, and may use only the pure parts of its language.
pub struct PureFile {
    path: RelPath,
    function: &'static str,
    language: &'static dyn Language,
}

impl PureFile {
    /// The file at `path`, which defines `function`. Nothing, if its language has no such rules.
    pub fn new(path: RelPath, function: &'static str) -> Option<Self> {
        let language = language_of(&path).filter(|language| language.pure_library().is_some())?;
        Some(Self { path, function, language })
    }

    /// Its name in a snapshot.
    pub fn path(&self) -> &RelPath {
        &self.path
    }

    /// The modules that it may use, in words.
    pub fn library(&self) -> String {
        self.language.pure_library().unwrap_or_default()
    }

    /// Refuses a text that doesn't parse, lacks the function, or is not pure.
    pub fn check(&self, text: &str) -> Result<(), Rejection> {
        let syntax = self.parse(text)?;
        if !self.is_defined_in(&syntax) {
            return Err(Reason::Malformed.because(format!(
                "{} has no function `{}` at its top level",
                self.path, self.function
            )));
        }
        match self.language.impurity(&syntax) {
            None => Ok(()),
            Some((offset, fault)) => Err(Reason::Contract.because(format!(
                "{}, line {}: it {fault}. Files, the network, clocks, randomness, reflection and solvers are not allowed; \
                 the modules that are: {}",
                self.path,
                position(text, offset).0,
                self.library()
            ))),
        }
    }

    /// The hash of its tokens.
    pub fn fingerprint(&self, snapshot: &Snapshot, blobs: &Blobs) -> Result<Digest> {
        let text = text(snapshot, &self.path, blobs)?;
        Ok(self.parse(&text).map_or(Digest::of(&text), |syntax| Catalog::of(&syntax).fingerprint))
    }

    /// The file and its one node, as a proposer gets them.
    pub fn brief(&self, parent: &Snapshot, blobs: &Blobs) -> Result<Brief> {
        let (path, text) = (self.path.clone(), text(parent, &self.path, blobs)?);
        let (hash, end) = (Digest::of(&text).short(), position(&text, text.len()));
        Ok(Brief {
            how_to_reply: format!(
                "Reply with one or two sentences on why your change should help, then the whole new {path} in one \
                 fenced block, imports included. Give one version only."
            ),
            catalog: vec![CatalogEntry {
                path: path.clone(),
                node: WHOLE_FILE.into(),
                hash,
                start: (1, 1),
                end,
            }],
            files: vec![SourceView { path, text }],
            ..Brief::default()
        })
    }

    /// Replaces the file, and stores it.
    pub fn admit(&self, proposal: &Proposal, parent: &Snapshot, blobs: &Blobs) -> Judged<Snapshot> {
        let mut candidate = parent.clone();
        for Edit { path, node, hash, text } in &proposal.edits {
            let original = self.editable_text(parent, path, blobs)?;
            if node != WHOLE_FILE || !Digest::of(original).is_named_by(hash) {
                return Err(Reason::Stale
                    .because(format!("the parent's {path} has no node `{node}` with that hash"))
                    .into());
            }
            self.check(text)?;
            candidate = candidate.with(path.clone(), blobs.put(text.as_bytes())?);
        }
        Ok(candidate)
    }

    fn parse<'a>(&self, text: &'a str) -> Result<Syntax<'a>, Rejection> {
        let parsed = match text.len() {
            0..=MAX_BYTES => Syntax::parse(self.language, text),
            _ => Err(format!("there are more than {} KiB", MAX_BYTES >> 10)),
        };
        parsed.map_err(|cause| Reason::Malformed.because(format!("in {}, {cause}", self.path)))
    }

    fn is_defined_in(&self, syntax: &Syntax) -> bool {
        top(syntax)
            .iter()
            .any(|declaration| !declaration.is_import() && declaration.names == [self.function])
    }

    /// What `code` uses and lacks: the parent's imports and helpers, and then the usual imports.
    fn forgotten(&self, code: &Syntax, parent: &Syntax) -> Vec<String> {
        let (mut used, mut qualifiers) = (HashSet::new(), Vec::new());
        walk(code.root(), |node, above| {
            if node.kind().ends_with("identifier") {
                used.insert(code.text_of(node));
                let is_qualifier = above.is_some_and(|above| {
                    above.child(0) == Some(node)
                        && matches!(
                            above.kind(),
                            "attribute"
                                | "call"
                                | "scoped_identifier"
                                | "generic_type"
                                | "call_expression"
                        )
                });
                qualifiers.extend(is_qualifier.then(|| code.text_of(node)));
            }
            true
        });
        let mut declared: HashSet<String> =
            top(code).into_iter().flat_map(|declaration| declaration.names).collect();
        let (mut waiting, mut taken) = (top(parent), Vec::new());
        waiting.retain(|declaration| !declaration.names.iter().any(|name| declared.contains(name)));
        while let Some(index) = waiting.iter().position(|declaration| {
            declaration.names.iter().any(|name| used.contains(name.as_str()))
        }) {
            let declaration = waiting.remove(index);
            used.extend(words(&parent.text[declaration.range.clone()]));
            declared.extend(declaration.names);
            taken.push(declaration.range);
        }
        taken.sort_by_key(|range| range.start);
        let is_imported = |name: &str| {
            declared.contains(name)
                || code.text.lines().any(|line| {
                    (line.contains("use ") || line.contains("import "))
                        && words(line).any(|word| word == name)
                })
        };
        let usual: BTreeSet<String> = qualifiers
            .into_iter()
            .filter(|name| !is_imported(name))
            .filter_map(|name| self.language.usual_import(name))
            .collect();
        usual
            .into_iter()
            .chain(taken.into_iter().map(|range| parent.text[range].to_owned()))
            .collect()
    }

    /// The parent with `code` as the function's body, if `code` is a bare body.
    fn with_bare_body(&self, code: &str, parent: &Syntax) -> Option<String> {
        let catalog = Catalog::of(parent);
        let (body, text) = (
            catalog.body(self.function)?,
            as_body(self.language, code).filter(|_| code.contains("keys"))?,
        );
        let mut changed = parent.text.to_owned();
        changed.replace_range(body.range(), &fitted(self.language, &text, &[], body, parent.text));
        Some(changed)
    }
}

impl Editable for PureFile {
    fn paths(&self) -> Vec<RelPath> {
        vec![self.path.clone()]
    }

    fn editable_text(&self, snapshot: &Snapshot, path: &RelPath, blobs: &Blobs) -> Judged<String> {
        match *path == self.path {
            true => Ok(text(snapshot, path, blobs)?),
            false => Err(Reason::Contract
                .because(format!("{path} may not change: only {} may", self.path))
                .into()),
        }
    }

    fn edits_between(
        &self,
        parent: &Snapshot,
        path: &RelPath,
        changed: Option<&str>,
        blobs: &Blobs,
    ) -> Judged<Vec<Edit>> {
        let hash = Digest::of(self.editable_text(parent, path, blobs)?).to_string();
        Ok(vec![Edit {
            path: path.clone(),
            node: WHOLE_FILE.into(),
            hash,
            text: changed.unwrap_or_default().to_owned(),
        }])
    }

    fn edits_from_snippets(
        &self,
        parent: &Snapshot,
        snippets: &[Snippet],
        blobs: &Blobs,
    ) -> Judged<Vec<Edit>> {
        let (mut parts, mut definitions, mut first_error) = (Vec::new(), 0, None);
        for Snippet { code, .. } in snippets {
            match self.parse(code) {
                _ if parts.contains(&code.as_str()) => {}
                Ok(syntax) if self.is_defined_in(&syntax) => {
                    definitions += 1;
                    parts.push(code.as_str());
                }
                Ok(syntax)
                    if syntax.is_declarations() && !syntax.outline().functions.is_empty() =>
                {
                    parts.push(code)
                }
                // An example of its use.
                Ok(_) => {}
                Err(rejection)
                    if code.contains(self.function)
                        || code.contains("def ")
                        || code.contains("fn ") =>
                {
                    return Err(rejection.into());
                }
                Err(rejection) => first_error = first_error.or(Some(rejection)),
            }
        }
        let original = text(parent, &self.path, blobs)?;
        let before =
            self.parse(&original).map_err(|rejection| Error::infrastructure(rejection.detail))?;
        if let ([only], []) = (snippets, &parts[..])
            && let Some(changed) = self.with_bare_body(&only.code, &before)
        {
            return self.edits_between(parent, &self.path, Some(&changed), blobs);
        }
        if definitions != 1 {
            let problem =
                if definitions == 0 { "doesn't define" } else { "gives several versions of" };
            let wrong = Reason::Malformed.because(format!(
                "it {problem} `{}`; give the whole of {} once",
                self.function, self.path
            ));
            return Err(first_error.filter(|_| definitions == 0).unwrap_or(wrong).into());
        }
        let mut code = parts.join("\n");
        let after = self.parse(&code)?;
        let imports: String =
            self.forgotten(&after, &before).iter().map(|import| format!("{import}\n")).collect();
        // After its own imports, which a helper may need.
        let declarations = top(&after);
        let first = declarations
            .iter()
            .find(|first| !first.is_import())
            .map_or(0, |first| first.range.start);
        code.insert_str(first, &imports);
        self.edits_between(parent, &self.path, Some(&code), blobs)
    }

    fn replaced_by(&self, text: &str) -> Option<RelPath> {
        self.parse(text).is_ok_and(|syntax| self.is_defined_in(&syntax)).then(|| self.path.clone())
    }
}

fn top(syntax: &Syntax) -> Vec<Declaration> {
    syntax.outline().top().cloned().collect()
}
