//! Tells whether a value is only borrowed, and what could stand in for it.

use boxscore_format::results::Edit;
use syn::{BinOp, Expr};

use super::case::{Case, edit};
use crate::syntax::{
    At, Let, Use, call, is_container, is_plain, method, only_reads, range, shared, template_around,
    text_literal,
};

/// std's methods whose only argument is a `&str` or a pattern.
const TAKE_TEXT: [&str; 7] = [
    "push_str",
    "write_str",
    "starts_with",
    "ends_with",
    "strip_prefix",
    "strip_suffix",
    "eq_ignore_ascii_case",
];

/// What takes the place of an owned value.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum StandIn {
    /// A reference to the same type.
    Same,
    /// A `&str`, for a `String`.
    Text,
    /// A slice, for a `Vec`.
    Slice,
}

/// How an expression is borrowed.
pub(super) enum Loan<'a> {
    /// This larger expression is a reference to it, where the stand-in does too.
    Whole(At<'a>),
    /// It is a receiver or is formatted, which takes any depth of reference.
    Bare,
    /// It is compared with a literal.
    Compared,
}

pub(super) fn loan<'a>(case: &Case<'_>, at: &At<'a>, stand_in: StandIn) -> Option<Loan<'a>> {
    let parent = at.parent()?;
    if shared(parent.expr).is_some() {
        return accepts(case, &parent, stand_in).then_some(Loan::Whole(parent));
    }
    if let Some((call, name)) = method(parent.expr) {
        return match (name.as_str(), stand_in) {
            _ if !at.is(&call.receiver) => None,
            ("as_str", StandIn::Text) | ("as_slice", StandIn::Slice) => Some(Loan::Whole(parent)),
            (name, _) => reads_only(case, name, stand_in).then_some(Loan::Bare),
        };
    }
    match parent.expr {
        Expr::Binary(pair) if matches!(pair.op, BinOp::Eq(_) | BinOp::Ne(_)) => {
            let has_literal = text_literal(&pair.left)
                .or(text_literal(&pair.right))
                .is_some();
            (has_literal && stand_in == StandIn::Text).then_some(Loan::Compared)
        }
        _ => template_around(parent.expr, at.expr).map(|_| Loan::Bare),
    }
}

/// An iterator's `find` and an `Option`'s `replace` change their receiver, so the type matters too.
pub(super) fn reads_only(case: &Case<'_>, method: &str, stand_in: StandIn) -> bool {
    let owner = case
        .callee()
        .and_then(|callee| callee.strip_suffix("::clone")?.rsplit("::").next());
    let is_known = stand_in != StandIn::Same || owner.is_some_and(is_container);
    is_known && only_reads(method)
}

/// Whether the stand-in does where `reference` is.
fn accepts(case: &Case<'_>, reference: &At<'_>, stand_in: StandIn) -> bool {
    let Some(outer) = reference.parent() else {
        return false;
    };
    let (arguments, name, is_method) = match (method(outer.expr), call(outer.expr), outer.expr) {
        (Some((call, name)), ..) => (&call.args, name, true),
        (_, Some((call, name)), _) => (&call.args, name, false),
        (.., Expr::ForLoop(_)) => return stand_in != StandIn::Text,
        (.., Expr::Binary(pair)) => {
            return matches!(pair.op, BinOp::Add(_) | BinOp::AddAssign(_))
                && reference.is(&pair.right);
        }
        _ => return false,
    };
    let Some(position) = arguments.iter().position(|argument| reference.is(argument)) else {
        return false;
    };
    let name = name.rsplit("::").next().unwrap_or_default();
    let wanted = match stand_in {
        StandIn::Same => return true,
        StandIn::Text => "str",
        StandIn::Slice => "[]",
    };
    let is_stds = is_method && (TAKE_TEXT.contains(&name) || name == "extend_from_slice");
    is_stds
        || name == "black_box"
        || case.declarations.all_named(name, |parameters| {
            let declared = parameters.others.get(position);
            parameters.receiver.is_some() == is_method
                && declared.is_some_and(|declared| declared.is_reference && declared.name == wanted)
        })
}

/// If every use of `bound` only borrows it: the edits that suit them to a name that is a reference.
pub(super) fn lend_name(
    case: &Case<'_>,
    bound: &Let<'_>,
    scope: &std::ops::Range<usize>,
    stand_in: StandIn,
) -> Option<Vec<Edit>> {
    let mut edits = Vec::new();
    for found in case.function.uses(&bound.name, scope) {
        match found {
            Use::Plain(at) => {
                // What captures it may outlive the original.
                if at.is_captured() {
                    return None;
                }
                if let Loan::Whole(whole) = loan(case, at, stand_in)? {
                    edits.push(edit(range(whole.expr), &bound.name));
                }
            }
            Use::Shown => {}
            Use::Unknown => return None,
        }
    }
    (!bound.is_mut).then_some(edits)
}

/// Whether `at` is formatted as it is, so that anything which displays alike can stand in.
pub(super) fn is_only_shown(at: &At<'_>) -> bool {
    let template = at
        .parent()
        .and_then(|parent| template_around(parent.expr, at.expr));
    template.is_some_and(|template| is_plain(&template))
}
