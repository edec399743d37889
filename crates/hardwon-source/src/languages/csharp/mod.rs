//! C#.

mod outline;

use std::ops::Range;

use super::{EXIT, Language, REFLECTION, Reach, UNDER_TEST, Uses, directives_and_uses};
use crate::Tripwire;
use crate::outline::{Function, Kind, Outline};
use crate::syntax::{Syntax, words};

pub(super) struct CSharp;

const USES: Uses = &[
    (
        &[
            "unsafe",
            "fixed",
            "Unsafe",
            "Marshal",
            "NativeMemory",
            "NativeLibrary",
            "CreateSpan",
            "CreateReadOnlySpan",
            "SkipLocalsInit",
        ],
        "unsafe code",
        false,
    ),
    (
        &[
            "extern",
            "DllImport",
            "LibraryImport",
            "ModuleInitializer",
            "UnmanagedCallersOnly",
            "UnsafeAccessor",
            "InterceptsLocation",
        ],
        "an `extern` item or an attribute that acts beyond the body",
        false,
    ),
    (
        &[
            "Reflection",
            "Assembly",
            "AppDomain",
            "BindingFlags",
            "GetMethod",
            "GetField",
            "DynamicMethod",
            "Type.GetType",
            "Console.SetOut",
            "Console.SetIn",
        ],
        REFLECTION,
        false,
    ),
    (
        &[
            "GetEnvironmentVariable",
            "GetEnvironmentVariables",
            "GetCommandLineArgs",
            "Environment.CommandLine",
            "ProcessPath",
            "StackTrace",
            "StackFrame",
            "Debugger",
            "AppContext",
            "Conditional",
            "CallerMemberName",
            "CallerFilePath",
        ],
        UNDER_TEST,
        false,
    ),
    (&["Environment.Exit", "Environment.ExitCode", "FailFast"], EXIT, false),
    (
        &[
            "File.",
            "Directory.",
            "FileStream",
            "FileInfo",
            "DirectoryInfo",
            "MemoryMappedFile",
            "GetTempPath",
        ],
        "file access",
        true,
    ),
    (&["Process.", "ProcessStartInfo"], "starting a process", true),
    (&["Socket", "TcpClient", "UdpClient", "HttpClient", "WebClient"], "network access", true),
];
/// What the SDK imports into every file.
const IMPLICIT: &[&str] = &[
    "System",
    "System.Collections.Generic",
    "System.IO",
    "System.Linq",
    "System.Threading",
    "System.Threading.Tasks",
];
const ACCESS: &[&str] = &["public", "private", "protected", "internal"];

impl Language for CSharp {
    fn name(&self) -> &'static str {
        "C#"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["cs"]
    }

    fn grammar(&self) -> tree_sitter::Language {
        tree_sitter_c_sharp::LANGUAGE.into()
    }

    fn is_literal(&self, kind: &str) -> bool {
        matches!(
            kind,
            "string_literal"
                | "verbatim_string_literal"
                | "raw_string_literal"
                | "character_literal"
                | "string_content"
        )
    }

    fn is_block(&self, kind: &str) -> bool {
        kind == "block"
    }

    fn outline(&self, syntax: &Syntax) -> Outline {
        outline::outline(syntax)
    }

    fn function_around(&self, body: &str) -> String {
        format!("class C {{ void F() {body} }}")
    }

    fn type_around(&self, members: &str) -> Option<String> {
        let is_head = |line: &&str| {
            line.trim().is_empty()
                || line.starts_with("//")
                || line.starts_with("using ") && !line.contains(['(', '='])
        };
        let (head, rest) =
            members.split_at(members.split_inclusive('\n').take_while(is_head).map(str::len).sum());
        Some(format!("{head}class {} {{\n{rest}\n}}", outline::NO_TYPE))
    }

    fn reaches(&self, syntax: &Syntax, range: Range<usize>) -> Vec<Reach> {
        directives_and_uses(syntax, range, USES)
    }

    fn forbidden(&self) -> &'static str {
        "directive, unsafe code, `Unsafe` or `Marshal`, `extern`, reflection, exit, or use of the environment, files, processes or the network"
    }

    fn private_means(&self) -> &'static str {
        "plain `using` directives, and private methods, constants, static readonly fields and nested types"
    }

    fn inside_body(&self, kind: Kind, text: &str) -> Option<String> {
        let bare = ACCESS
            .iter()
            .fold(text.to_owned(), |text, word| text.replacen(&format!("{word} "), "", 1));
        match kind {
            Kind::Import => {
                IMPLICIT.iter().any(|name| text == format!("using {name};")).then(String::new)
            }
            Kind::Function => Some(bare),
            Kind::Constant => bare.starts_with("const ").then_some(bare),
            _ => None,
        }
    }

    fn planted(&self, syntax: &Syntax, function: &Function, _: &Tripwire, id: usize) -> String {
        let (body, trip) =
            (&syntax.text[function.body.clone()], format!("HardwonTrip{id}.Enter();"));
        let Some(expression) = body.strip_prefix("=>") else {
            return format!("{{ {trip} {body} }}");
        };
        let owner = syntax.covering(&function.body);
        let returns =
            syntax.field(owner, "returns").or(syntax.field(owner, "type")).unwrap_or_default();
        let is_async = words(&syntax.text[function.whole.start..function.body.start])
            .any(|word| word == "async");
        let gives_nothing = match owner.kind() {
            "accessor_declaration" => !function.name.ends_with("::get"),
            "constructor_declaration" | "destructor_declaration" => true,
            _ => returns == "void" || is_async && !returns.contains('<'),
        };
        let keyword =
            if gives_nothing || words(expression).next() == Some("throw") { "" } else { "return" };
        match owner.kind() {
            "property_declaration" | "indexer_declaration" => {
                format!("{{ get {{ {trip} {keyword} {expression} }} }}")
            }
            _ => format!("{{ {trip} {keyword} {expression} }}"),
        }
    }

    fn around_planted(&self, tripwire: &Tripwire, ids: Range<usize>) -> [String; 2] {
        let class = |id| {
            format!(
                "\ninternal static class HardwonTrip{id} {{ static bool seen; internal static void Enter() {{ if (seen) return; seen = true; \
                 global::System.IO.File.WriteAllText({:?}, \"\"); if (global::System.IO.File.Exists({:?})) global::System.Environment.Exit(99); }} }}",
                tripwire.mark(id),
                tripwire.switch()
            )
        };
        ["#pragma warning disable\n".into(), ids.map(class).collect()]
    }
}
