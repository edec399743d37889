//! What a language finds in a file: its functions, its other declarations and its tests.

use std::ops::Range;

use tree_sitter::Node;

#[derive(Default)]
pub(crate) struct Outline {
    /// The editable functions, outermost only.
    pub functions: Vec<Function>,
    /// Named functions inside those, which an edit may address too.
    pub locals: Vec<Function>,
    /// At every level outside bodies.
    pub declarations: Vec<Declaration>,
    /// Inlining hints.
    pub hints: Vec<Range<usize>>,
    /// Tests and the like, which a proposer neither sees nor changes.
    pub hidden: Vec<Range<usize>>,
    /// Tests inside documentation, which a proposer sees and doesn't change.
    pub doctests: Vec<Range<usize>>,
    /// The files of modules that exist only under test.
    pub test_modules: Vec<String>,
}

impl Outline {
    /// Puts everything in the order of the text, with a declaration before those inside it.
    pub fn sorted(mut self) -> Self {
        self.functions.sort_by_key(|function| function.body.start);
        self.declarations.sort_by_key(|declaration| {
            (declaration.range.start, usize::MAX - declaration.range.end)
        });
        self.hidden.sort_by_key(|range| range.start);
        self
    }

    /// The declarations that `wanted` takes, without those inside one that it took.
    pub fn outermost(
        &self,
        mut wanted: impl FnMut(&Declaration) -> bool,
    ) -> impl Iterator<Item = &Declaration> {
        let mut end = 0;
        self.declarations.iter().filter(move |declaration| {
            let is_taken = declaration.range.start >= end && wanted(declaration);
            end = if is_taken { declaration.range.end } else { end };
            is_taken
        })
    }

    /// The declarations that are inside no other.
    pub fn top(&self) -> impl Iterator<Item = &Declaration> {
        self.outermost(|_| true)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Function {
    /// With the types and modules around it, joined by `::`.
    pub name: String,
    pub whole: Range<usize>,
    /// What a reply has to repeat exactly. Visibility is left out, since replies often drop it.
    pub signature: Range<usize>,
    pub body: Range<usize>,
    /// It can run in the compiler, so it can't leave a mark on disk.
    pub is_constant: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Import,
    Function,
    Constant,
    /// Or a block of members for one.
    Type,
    /// A module or namespace.
    Space,
    Other,
}

#[derive(Clone, Debug)]
pub(crate) struct Declaration {
    pub kind: Kind,
    /// What it defines, imports or extends.
    pub names: Vec<String>,
    /// With its attributes.
    pub range: Range<usize>,
    /// Where the comments right above it begin.
    pub lead: usize,
    /// Whether nothing outside the project's own code can depend on it.
    pub is_private: bool,
    /// Whether it belongs inside a type.
    pub is_member: bool,
}

impl Declaration {
    /// A declaration that is neither private nor a member.
    pub fn of<'n>(kind: Kind, node: Node, names: impl IntoIterator<Item = &'n str>) -> Self {
        let is_attached = |above: Node, below: Node| {
            let is_own_line = above.prev_sibling().is_none_or(|before| {
                before.end_position().row < above.start_position().row
                    || before.end_position().column == 0
            });
            let is_inner = above.child_by_field_name("inner").is_some();
            above.kind() == "attribute_item"
                || above.kind().ends_with("comment")
                    && is_own_line
                    && !is_inner
                    && above.end_position().row + usize::from(above.end_position().column > 0)
                        >= below.start_position().row
        };
        let (mut first, mut start) = (node, node.start_byte());
        while let Some(above) =
            first.prev_named_sibling().filter(|&above| is_attached(above, first))
        {
            first = above;
            start = if above.kind() == "attribute_item" { above.start_byte() } else { start };
        }
        Self {
            kind,
            names: names.into_iter().map(str::to_owned).collect(),
            range: start..node.end_byte(),
            lead: first.start_byte(),
            is_private: false,
            is_member: false,
        }
    }

    pub fn is_import(&self) -> bool {
        self.kind == Kind::Import
    }
}
