//! Finds which of a reply's imports and helper items belong inside which body.

use std::collections::HashSet;

use hardwon_core::{Reason, Rejection, RelPath};

use crate::languages::{Declaration, Language};
use crate::syntax::{Syntax, words};

/// An import or item that came beside the functions.
pub(super) struct Helper {
    names: Vec<String>,
    text: String,
    form: String,
    is_import: bool,
    /// The files that its block of code was about. With none, it may serve any.
    files: Vec<RelPath>,
}

impl Helper {
    pub fn new(declaration: Declaration, syntax: &Syntax, files: Vec<RelPath>) -> Self {
        let form = form_of(&declaration, syntax);
        let Declaration { names, range, is_import } = declaration;
        Self { names, text: syntax.text[range].to_owned(), form, is_import, files }
    }
}

/// The helpers that one file lacks.
pub(super) struct Helpers<'h> {
    language: &'static dyn Language,
    declared: HashSet<String>,
    new: Vec<&'h Helper>,
}

impl<'h> Helpers<'h> {
    /// Refuses a helper that is really a change to one of the file's own items.
    pub fn new_to(file: &Syntax, path: &RelPath, helpers: &'h [Helper]) -> Result<Self, Rejection> {
        let declarations = file.language.declarations(file);
        let mut forms: HashSet<String> =
            declarations.iter().map(|declaration| form_of(declaration, file)).collect();
        let declared: HashSet<String> =
            declarations.into_iter().flat_map(|declaration| declaration.names).collect();
        let mut new = Vec::new();
        for helper in
            helpers.iter().filter(|helper| helper.files.is_empty() || helper.files.contains(path))
        {
            let is_known = helper.names.iter().all(|name| name != "*" && declared.contains(name));
            match (forms.insert(helper.form.clone()), is_known, helper.is_import) {
                (true, false, _) => new.push(helper),
                (true, true, false) => {
                    let detail = format!(
                        "it changes `{}` in {path}, which is not an editable body",
                        helper.names[0]
                    );
                    return Err(Reason::Contract.because(detail));
                }
                _ => {}
            }
        }
        Ok(Self { language: file.language, declared, new })
    }

    /// What has to go at the top of `body`, imports first. `in_any_body` has the words of all new bodies.
    pub fn needed_by(&self, body: &str, in_any_body: &HashSet<&str>) -> Vec<String> {
        let in_items: HashSet<&str> = self
            .new
            .iter()
            .filter(|helper| !helper.is_import)
            .flat_map(|helper| words(&helper.text))
            .collect();
        let is_named =
            |name: &String| in_any_body.contains(name.as_str()) || in_items.contains(name.as_str());
        // Nothing names an imported trait, so such an import goes into every body.
        let is_wanted = |helper: &Helper, used: &HashSet<&str>| {
            helper.names.iter().any(|name| used.contains(name.as_str()))
                || helper.is_import && !helper.names.iter().any(is_named)
        };
        let (mut used, mut needed, mut waiting) =
            (words(body).collect(), Vec::new(), self.new.clone());
        waiting.retain(|helper| !body.contains(&helper.text));
        while let Some(index) = waiting.iter().position(|helper| is_wanted(helper, &used)) {
            let helper = waiting.remove(index);
            used.extend(words(&helper.text));
            needed.push(helper);
        }
        needed.sort_by_key(|helper| !helper.is_import);
        let texts: Vec<String> = needed.iter().map(|helper| helper.text.clone()).collect();
        [self.forgotten_imports(&(texts.concat() + body), &used), texts].concat()
    }

    fn forgotten_imports(&self, code: &str, used: &HashSet<&str>) -> Vec<String> {
        if self.declared.contains("*") || code.contains("::*") {
            return Vec::new();
        }
        let imports =
            code.match_indices("use ").flat_map(|(start, _)| code[start..].split(';').next());
        let imported: HashSet<&str> = imports.flat_map(words).collect();
        let is_provided = |name: &str| {
            self.declared.contains(name)
                || imported.contains(name)
                || code.contains(&format!("::{name}"))
        };
        let usual = used
            .iter()
            .filter_map(|name| self.language.usual_import(name).filter(|_| !is_provided(name)));
        let mut forgotten: Vec<String> = usual.collect();
        forgotten.sort();
        forgotten
    }
}

/// The declaration's tokens, without its attributes.
fn form_of(declaration: &Declaration, syntax: &Syntax) -> String {
    let node = syntax.root().first_named_child_for_byte(declaration.range.end - 1);
    node.map_or(String::new(), |node| syntax.normal_form(node))
}
