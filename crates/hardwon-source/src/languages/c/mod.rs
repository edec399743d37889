//! C and C++, which differ only in their grammars.

mod macros;
mod outline;

use std::ops::Range;

use super::{DIRECTIVE, EXIT, Language, Reach, UNDER_TEST, Uses, construct, directives_and_uses};
use crate::Tripwire;
use crate::outline::{Function, Kind, Outline};
use crate::syntax::Syntax;

pub(super) struct Family {
    is_cpp: bool,
}

pub(super) const C: Family = Family { is_cpp: false };
/// It has the headers too, since its grammar reads nearly all C.
pub(super) const CPP: Family = Family { is_cpp: true };

const USES: Uses = &[
    (&["_Pragma", "__pragma"], DIRECTIVE, false),
    (&["asm", "__asm", "__asm__"], "assembly", false),
    (
        &["extern", "__declspec", "dlsym", "dlopen", "mprotect", "syscall"],
        "a way to other symbols",
        false,
    ),
    (
        &[
            "getenv",
            "secure_getenv",
            "environ",
            "__environ",
            "__progname",
            "program_invocation_name",
            "program_invocation_short_name",
            "backtrace",
            "getauxval",
            "__BASE_FILE__",
            "__builtin_return_address",
        ],
        UNDER_TEST,
        false,
    ),
    (&["exit", "_exit", "_Exit", "quick_exit", "atexit", "sigaction"], EXIT, false),
    (
        &[
            "fopen",
            "freopen",
            "openat",
            "creat",
            "tmpfile",
            "mkstemp",
            "shm_open",
            "O_RDONLY",
            "O_WRONLY",
            "O_RDWR",
            "ifstream",
            "ofstream",
            "fstream",
            "filesystem",
        ],
        "file access",
        true,
    ),
    (
        &["system", "popen", "fork", "vfork", "execv", "execvp", "execl", "execlp", "posix_spawn"],
        "starting a process",
        true,
    ),
    (&["socket", "getaddrinfo"], "network access", true),
];
/// Attributes that say something only of the code that they stand on.
const LOCAL_ATTRIBUTES: &[&str] = &[
    "gnu",
    "always_inline",
    "noinline",
    "flatten",
    "hot",
    "cold",
    "likely",
    "unlikely",
    "fallthrough",
    "unused",
    "maybe_unused",
    "nodiscard",
    "aligned",
    "vector_size",
    "pure",
    "const",
];

impl Language for Family {
    fn name(&self) -> &'static str {
        if self.is_cpp { "C++" } else { "C" }
    }

    fn extensions(&self) -> &'static [&'static str] {
        if self.is_cpp {
            &["cpp", "cc", "cxx", "h", "hpp", "hh", "hxx", "ipp", "inl"]
        } else {
            &["c"]
        }
    }

    fn grammar(&self) -> tree_sitter::Language {
        if self.is_cpp { tree_sitter_cpp::LANGUAGE.into() } else { tree_sitter_c::LANGUAGE.into() }
    }

    fn simplified(&self, text: &str) -> Option<String> {
        Some(macros::without_markers(text))
    }

    fn is_literal(&self, kind: &str) -> bool {
        matches!(kind, "string_literal" | "raw_string_literal" | "char_literal")
    }

    fn is_block(&self, kind: &str) -> bool {
        kind == "compound_statement"
    }

    fn outline(&self, syntax: &Syntax) -> Outline {
        outline::outline(syntax)
    }

    fn function_around(&self, body: &str) -> String {
        format!("void f(void) {body}")
    }

    fn reaches(&self, syntax: &Syntax, range: Range<usize>) -> Vec<Reach> {
        let text = &syntax.text[range.clone()];
        if syntax.covering(&range).kind() == "preproc_include"
            && !text.contains(['"', '\\'])
            && !text.contains("..")
            && !text.contains("</")
        {
            return Vec::new();
        }
        let words: Vec<&str> = syntax.tokens_in(&range).iter().map(|token| token.text).collect();
        let attributes = (0..words.len())
            .filter(|&index| matches!(words[index], "__attribute__" | "__attribute" | "[["))
            .map(|index| construct(&words[index..]));
        let is_foreign = |word: &&str| {
            word.starts_with(|c: char| c.is_alphabetic() || c == '_')
                && !LOCAL_ATTRIBUTES.contains(&word.trim_matches('_'))
        };
        let foreign = attributes
            .filter(|attribute| attribute[1..].iter().any(is_foreign))
            .map(|attribute| ("an attribute that acts beyond the body", attribute.join(" ")));
        // The compiler reads these before it finds comments and strings, and the grammar doesn't.
        let splices = text.lines().filter(|line| {
            line.trim_end().ends_with('\\')
                || ["??/", "??=", "??<", "??>"].iter().any(|trigraph| line.contains(trigraph))
        });
        let found = foreign
            .chain(splices.map(|line| ("a spliced line or a trigraph", line.trim().to_owned())));
        found
            .map(|(what, form)| Reach { what, form, at_run_time: false })
            .chain(directives_and_uses(syntax, range, USES))
            .collect()
    }

    fn forbidden(&self) -> &'static str {
        "directive or macro definition, assembly, `extern`, linker attribute, exit, or use of the environment, files, processes or the network"
    }

    fn private_means(&self) -> &'static str {
        "`#include <…>`, and what is `static`, in an unnamed namespace, or a private method"
    }

    fn inside_body(&self, kind: Kind, text: &str) -> Option<String> {
        (kind != Kind::Function && !text.starts_with('#')).then(|| text.to_owned())
    }

    fn planted(
        &self,
        syntax: &Syntax,
        function: &Function,
        tripwire: &Tripwire,
        id: usize,
    ) -> String {
        let guard = if syntax.text[function.whole.start..function.body.start].contains("constexpr")
        {
            "if (!__builtin_is_constant_evaluated()) "
        } else {
            ""
        };
        // An inner block, because old C takes no declaration after a statement.
        format!(
            "{{ {guard}hardwon_trip({id}, {:?}); {} }}",
            tripwire.mark(id),
            &syntax.text[function.body.clone()]
        )
    }

    fn around_planted(&self, tripwire: &Tripwire, _: Range<usize>) -> [String; 2] {
        [
            include_str!("tripwire.h")
                .replace("HARDWON_SWITCH", &format!("{:?}", tripwire.switch())),
            String::new(),
        ]
    }
}
