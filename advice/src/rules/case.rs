//! What a rule is given, and what it gives back.

use std::ops::Range;

use boxscore_format::results::Edit;
use boxscore_format::{AdviceKind, Site};
use syn::Expr;
use syn::spanned::Spanned;

use super::claim::Claim;
use crate::spots::Member;
use crate::syntax::{At, Declarations, Function, method_among, range};

/// One call that allocates.
pub(crate) struct Case<'a> {
    pub(super) function: &'a Function<'a>,
    pub(super) declarations: &'a Declarations,
    pub(super) at: &'a At<'a>,
    /// Its sites, in all scenarios. There is at least one.
    pub(super) members: &'a [Member<'a>],
}

pub(crate) struct Rewrite {
    pub(crate) kind: AdviceKind,
    /// What to do, without a full stop.
    pub(crate) wording: String,
    pub(crate) edits: Vec<Edit>,
    pub(crate) claim: Claim,
    /// If this is given, the change is only about the sites whose type starts so.
    pub(super) container: Option<String>,
}

impl Rewrite {
    pub(super) fn new(
        kind: AdviceKind,
        wording: String,
        edits: Vec<Edit>,
        claim: Claim,
    ) -> Rewrite {
        Rewrite {
            kind,
            wording,
            edits,
            claim,
            container: None,
        }
    }

    pub(crate) fn covers(&self, site: &Site<f64>) -> bool {
        let name = site.origin.type_name.as_deref().unwrap_or_default();
        self.container
            .as_ref()
            .is_none_or(|start| name.starts_with(start))
    }
}

pub(super) fn edit(bytes: Range<usize>, text: impl Into<String>) -> Edit {
    Edit {
        bytes,
        text: text.into(),
    }
}

/// Code, as a sentence can hold it.
pub(super) fn quoted(code: &str) -> String {
    const LONGEST: usize = 56;

    let code = Vec::from_iter(code.split_whitespace())
        .join(" ")
        .replace(" .", ".");
    match code.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("`{}…`", &code[..end]),
        None => format!("`{code}`"),
    }
}

impl<'a> Case<'a> {
    /// Without a column, the line must have exactly one `clone`.
    pub(crate) fn at(
        function: &'a Function<'a>,
        declarations: &'a Declarations,
        members: &'a [Member<'a>],
        line: u32,
        column: Option<u32>,
    ) -> Option<Case<'a>> {
        let line = function.file.line(line)?;
        let is_it = |at: &&At<'_>| match (column, at.expr) {
            (None, _) => method_among(at.expr, &["clone"])
                .is_some_and(|call| line.contains(&range(&call.method).start)),
            // Debug information points at a method's name, and at the start of anything else.
            (Some(column), Expr::MethodCall(call)) => {
                range(&call.method).start + 1 == line.start + column as usize
            }
            (Some(column), Expr::Call(call)) => {
                range(&call.func).start + 1 == line.start + column as usize
            }
            (Some(column), Expr::Binary(pair)) => {
                matches!(pair.op, syn::BinOp::AddAssign(_))
                    && range(&pair.left).start + 1 == line.start + column as usize
            }
            _ => false,
        };
        let [at] = Vec::from_iter(function.exprs().iter().filter(is_it))[..] else {
            return None;
        };
        Some(Case {
            function,
            declarations,
            at,
            members,
        })
    }

    pub(super) fn text(&self, piece: &impl Spanned) -> &'a str {
        self.function.file.text_of(piece)
    }

    pub(super) fn quoted(&self, piece: &impl Spanned) -> String {
        quoted(self.text(piece))
    }

    pub(super) fn line_of(&self, piece: &impl Spanned) -> u32 {
        self.function.file.line_of(range(piece).start)
    }

    /// The one function that the call led to, in every site.
    pub(super) fn callee(&self) -> Option<&'a str> {
        let mut callees = self
            .members
            .iter()
            .map(|member| member.callees().last().map(|frame| frame.function.as_str()));
        let first = callees.next()??;
        callees.all(|other| other == Some(first)).then_some(first)
    }

    /// Whether every site has a frame inside the call whose function passes `test`.
    pub(super) fn goes_through(&self, test: impl Fn(&str) -> bool) -> bool {
        self.members
            .iter()
            .all(|member| member.callees().any(|frame| test(&frame.function)))
    }

    /// Whether only std and derived code run inside the call.
    pub(super) fn is_all_std(&self) -> bool {
        let mut frames = self.members.iter().flat_map(|member| member.callees());
        frames.all(|frame| frame.is_std() || frame.own)
    }

    /// `std`, or `core` for a project that may be built without it.
    pub(super) fn core(&self) -> &'static str {
        if self.declarations.mentions("no_std") {
            "core"
        } else {
            "std"
        }
    }
}
