//! A `Vec` that gets one item in each turn of a loop whose length is known.

use boxscore_format::AdviceKind;
use syn::{Expr, RangeLimits, Stmt};

use super::case::{Case, Rewrite, edit, quoted};
use super::claim::Claim;
use crate::syntax::{
    Outer, call_among, is_container, method, method_among, place, range, shared, variable,
};

/// An iterator has as many items after these as before.
const KEEP_LENGTH: [&str; 11] = [
    "iter",
    "iter_mut",
    "into_iter",
    "enumerate",
    "rev",
    "map",
    "cloned",
    "copied",
    "keys",
    "values",
    "bytes",
];

pub(super) fn rewrite(case: &Case<'_>) -> Option<Rewrite> {
    let (function, at) = (case.function, case.at);
    let push = method_among(at.expr, &["push"]).filter(|_| at.is_statement())?;
    let name = variable(&push.receiver)?;
    let (value, bound, scope) = function.let_of(&name)?;
    let empty =
        call_among(bound.value, &["Vec::new", "vec!"]).filter(|call| call.args.is_empty())?;

    let mut statements = at.statements();
    let (body, _) = statements.next()?;
    let (block, statement @ Stmt::Expr(Expr::ForLoop(turns), _)) = statements.next()? else {
        return None;
    };
    let (own_block, _) = value.statements().next()?;
    let (start, end) = (range(statement).start, range(statement).end);
    let is_only_use = function.uses(&name, &(scope.start..end)).len() == 1;
    if !std::ptr::eq(body, &turns.body) || !std::ptr::eq(block, own_block) || !is_only_use {
        return None;
    }
    let (length, is_known) = length_of(case, &turns.expr)?;
    let before = scope.start..start;
    let is_ready = function
        .variables_in(&range(&turns.expr))
        .iter()
        .all(|name| function.uses(name, &before).is_empty());
    // A loop that ends early may be over a length that nobody has checked.
    let inside = range(body);
    let leaves = |at: &crate::syntax::At<'_>| {
        matches!(
            at.expr,
            Expr::Break(_) | Expr::Continue(_) | Expr::Return(_) | Expr::Try(_)
        ) && inside.contains(&range(at.expr).start)
    };
    let may_leave = function.exprs().iter().any(leaves) || function.has_unknown_macro(&inside);
    if !is_ready || (may_leave && matches!(*turns.expr, Expr::Range(_))) {
        return None;
    }
    let owner = case
        .text(&empty.func)
        .strip_suffix("new")
        .unwrap_or("Vec::");
    let text = format!("{owner}with_capacity({length})");
    let wording = format!(
        "`{name}` grows in the loop at line {}. At line {}, write {}",
        case.line_of(&turns.for_token),
        case.line_of(bound.whole),
        quoted(&text)
    );
    // With no room to spare, a later `push` would grow it once more.
    let grows_later = |member: &crate::spots::Member<'_>| {
        let here = member.site.origin.own_line();
        member
            .scenario
            .sites
            .iter()
            .any(|site| here.is_some() && site.made_at.as_deref() == here.as_ref())
    };
    let is_pushed_later = case.text(function.body)[end - range(function.body).start..]
        .contains(&format!("{name}.push"));
    let is_sure =
        is_known && !may_leave && !is_pushed_later && !case.members.iter().any(grows_later);
    Some(Rewrite::new(
        AdviceKind::Reserve,
        wording,
        vec![edit(range(bound.value), text)],
        Claim::Growth.if_sure(is_sure),
    ))
}

/// An expression for how many items there are, and whether it surely compiles.
fn length_of(case: &Case<'_>, items: &Expr) -> Option<(String, bool)> {
    if let Some(call) = method_among(items, &KEEP_LENGTH) {
        return length_of(case, &call.receiver);
    }
    match items {
        Expr::Paren(inner) => length_of(case, &inner.expr),
        Expr::Reference(inner) => length_of(case, &inner.expr),
        Expr::Range(ends)
            if case.text(ends.start.as_ref()?) == "0"
                && matches!(ends.limits, RangeLimits::HalfOpen(_)) =>
        {
            count(case, ends.end.as_ref()?)
        }
        _ => {
            place(items)?;
            let has_length = |declared: Outer| is_container(&declared.name);
            Some((
                format!("{}.len()", case.text(items)),
                case.function.type_of(items).is_some_and(has_length),
            ))
        }
    }
}

/// The end of a range that starts at 0, as a `usize`. One that could be negative has none.
fn count(case: &Case<'_>, end: &Expr) -> Option<(String, bool)> {
    let text = case.text(end);
    if let Expr::Lit(literal) = end
        && let syn::Lit::Int(number) = &literal.lit
    {
        return Some((number.base10_digits().into(), true));
    }
    if method(end).is_some_and(|(call, name)| {
        name == "len" && place(shared(&call.receiver).unwrap_or(&call.receiver)).is_some()
    }) {
        return Some((text.into(), true));
    }
    place(end)?;
    match case
        .function
        .type_of(end)
        .map(|declared| declared.name)
        .as_deref()
    {
        Some("usize") => Some((text.into(), true)),
        Some("u8" | "u16" | "u32" | "u64") => Some((format!("{text} as usize"), true)),
        Some(_) => None,
        None => Some((text.into(), false)),
    }
}
