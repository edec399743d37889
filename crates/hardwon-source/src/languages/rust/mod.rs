//! Rust.

mod frozen;
mod outline;
mod purity;
mod reaches;

use std::ops::Range;

use hardwon_core::{Blobs, Result, Snapshot};

use super::{Language, Reach};
use crate::Tripwire;
use crate::outline::{Function, Outline};
use crate::syntax::{Syntax, named_children};

pub(super) struct Rust;

impl Language for Rust {
    fn name(&self) -> &'static str {
        "Rust"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["rs"]
    }

    fn grammar(&self) -> tree_sitter::Language {
        tree_sitter_rust::LANGUAGE.into()
    }

    fn is_literal(&self, kind: &str) -> bool {
        matches!(kind, "string_literal" | "raw_string_literal" | "char_literal")
    }

    fn is_block(&self, kind: &str) -> bool {
        kind == "block"
    }

    fn outline(&self, syntax: &Syntax) -> Outline {
        outline::outline(syntax)
    }

    fn function_around(&self, body: &str) -> String {
        format!("fn f() {body}")
    }

    fn frozen_paths(
        &self,
        project: &Snapshot,
        blobs: &Blobs,
    ) -> Result<Vec<(String, &'static str)>> {
        frozen::paths(project, blobs)
    }

    fn reaches(&self, syntax: &Syntax, range: Range<usize>) -> Vec<Reach> {
        reaches::reaches(syntax, range)
    }

    fn forbidden(&self) -> &'static str {
        "unsafe code, assembly, `extern`, `cfg`, macro definitions, file inclusion, linker attributes, \
         impls for types from outside the body, or use of the environment, files, processes or the network"
    }

    fn pure_library(&self) -> Option<String> {
        Some(format!("`crate::api` and, from `std`, {}", purity::MODULES.join(", ")))
    }

    fn impurity(&self, syntax: &Syntax) -> Option<(usize, String)> {
        purity::impurity(syntax)
    }

    fn private_means(&self) -> &'static str {
        "functions, constants and types that are not `pub`"
    }

    fn usual_import(&self, name: &str) -> Option<String> {
        let module = match name {
            "HashMap" | "HashSet" | "BTreeMap" | "BTreeSet" | "VecDeque" | "BinaryHeap" => {
                "collections"
            }
            "Reverse" => "cmp",
            _ => return None,
        };
        Some(format!("use std::{module}::{name};"))
    }

    fn planted(
        &self,
        syntax: &Syntax,
        function: &Function,
        tripwire: &Tripwire,
        id: usize,
    ) -> String {
        let body = syntax.covering(&function.body);
        let is_inner = |node: &tree_sitter::Node| {
            node.kind() == "inner_attribute_item" || node.child_by_field_name("inner").is_some()
        };
        let entry = named_children(body)
            .into_iter()
            .rfind(is_inner)
            .map_or(body.start_byte() + 1, |attribute| attribute.end_byte());
        [
            &syntax.text[function.body.start..entry],
            &trip(function, tripwire, id),
            &syntax.text[entry..function.body.end],
        ]
        .concat()
    }
}

fn trip(function: &Function, tripwire: &Tripwire, id: usize) -> String {
    if function.is_constant {
        return format!("if true {{ panic!({:?}) }}", Tripwire::MESSAGE);
    }
    let (mark, switch) = (tripwire.mark(id), tripwire.switch());
    // `extern crate` makes this work in `no_std` crates and in every edition.
    format!(
        "#[allow(warnings, unused_extern_crates, unused_qualifications, unused_results)] {{ \
             extern crate std as hardwon_std; \
             static HARDWON_SEEN: hardwon_std::sync::atomic::AtomicBool = hardwon_std::sync::atomic::AtomicBool::new(false); \
             if !HARDWON_SEEN.load(hardwon_std::sync::atomic::Ordering::Relaxed) {{ \
             HARDWON_SEEN.store(true, hardwon_std::sync::atomic::Ordering::Relaxed); \
             let _ = hardwon_std::fs::File::create({mark:?}); \
             if hardwon_std::path::Path::new({switch:?}).exists() {{ hardwon_std::process::abort(); }} }} }};"
    )
}
