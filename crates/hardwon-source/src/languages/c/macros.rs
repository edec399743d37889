//! Hides from the grammar the macros with which libraries mark their declarations.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

/// A directive, which stays as it is; or a marker, with the type that it wraps if it wraps one.
static MARKER: LazyLock<Regex> = LazyLock::new(|| {
    let ends = "API|EXPORTS?|IMPORT|PUBLIC|LIB|DECL|DLL|EXTERN|VISIBILITY|NOEXCEPT|INLINE|CONSTEXPR|NODISCARD|NORETURN|CALL|OVERRIDE|RESTRICT|UNUSED";
    let alone =
        r"(?:[A-Z_]*(?:BEGIN|END)_(?:C_)?(?:DECLS|NAMESPACE)|[A-Z_]*NAMESPACE_(?:BEGIN|END))";
    Regex::new(&format!(r"(?m)^[ \t]*#.*|\b({alone})\b|(^[ \t]*)?\b([A-Z][A-Z0-9_]*(?:{ends})\d*)\b(?:\(([\w \t*:<>]+)\))?")).expect("valid")
});

/// Every byte keeps its place, so the tree of the result describes `text`.
pub(super) fn without_markers(text: &str) -> String {
    let hidden = MARKER.replace_all(text, |found: &Captures| {
        let Some(marker) = found.get(3).map(|marker| marker.as_str()) else {
            return found.get(1).map_or(found[0].to_owned(), |alone| " ".repeat(alone.len()));
        };
        // A qualifier in its place keeps the declaration's start where it is.
        let margin = found.get(2).map(|margin| margin.as_str());
        let filler = if margin.is_some() && marker.len() >= 5 { "const" } else { "" };
        let wrapped =
            found.get(4).map_or(String::new(), |wrapped| format!(" {} ", wrapped.as_str()));
        format!("{}{filler:<width$}{wrapped}", margin.unwrap_or_default(), width = marker.len())
    });
    hidden.into_owned()
}
