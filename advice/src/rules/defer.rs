//! A default or an error that is made before it is known to be needed.

use boxscore_format::AdviceKind;
use syn::{Expr, ExprMethodCall};

use super::case::{Case, Rewrite, edit};
use super::claim::Claim;
use crate::syntax::{At, call, is_pure, method, range, shared};

/// Each method, and its lazy form.
const LAZY: [(&str, &str); 7] = [
    ("unwrap_or", "unwrap_or_else"),
    ("ok_or", "ok_or_else"),
    ("or", "or_else"),
    ("map_or", "map_or_else"),
    ("or_insert", "or_insert_with"),
    ("get_or_insert", "get_or_insert_with"),
    ("then_some", "then"),
];

/// The nearest method whose first argument has the allocation in it, and has no effects.
fn eager_call<'a>(
    case: &Case<'a>,
    is_wanted: impl Fn(&str) -> bool,
) -> Option<(&'a ExprMethodCall, String, &'a Expr)> {
    let mut argument: At<'a> = case.at.clone();
    loop {
        let is_movable = is_pure(argument.expr) || (argument.is(case.at.expr) && is_pointer(case));
        let parent = argument
            .parent()
            .filter(|_| is_movable && !matches!(argument.expr, Expr::Closure(_)))?;
        if let Some((call, name)) = method(parent.expr)
            && is_wanted(&name)
            && call.args.first().is_some_and(|first| argument.is(first))
        {
            return Some((call, name, argument.expr));
        }
        argument = parent;
    }
}

/// Whether the call puts a value behind one of std's pointers, under whatever name.
fn is_pointer(case: &Case<'_>) -> bool {
    let is_stds = case
        .callee()
        .is_some_and(|callee| callee.starts_with("alloc::") && callee.ends_with("::new"));
    is_stds && call(case.at.expr).is_some_and(|(call, _)| call.args.iter().all(is_pure))
}

fn lazily(
    case: &Case<'_>,
    call: &ExprMethodCall,
    lazy: &str,
    closure: String,
    claim: Claim,
) -> Rewrite {
    let argument = &call.args[0];
    let wording = format!(
        "{} is made even when `{}` does not need it. Use `{lazy}`, with a closure",
        case.quoted(argument),
        call.method
    );
    let edits = vec![
        edit(range(&call.method), lazy),
        edit(range(argument), closure),
    ];
    Rewrite::new(AdviceKind::Defer, wording, edits, claim)
}

pub(super) fn rewrite(case: &Case<'_>) -> Option<Rewrite> {
    let lazy_form = |name: &str| LAZY.iter().find(|(eager, _)| *eager == name);
    let (call, name, argument) = eager_call(case, |name| lazy_form(name).is_some())?;
    let (_, lazy) = lazy_form(&name).filter(|_| shared(argument).is_none())?;

    // The run shows it: what is not needed is freed inside that very call.
    let (mut unneeded, mut all, mut is_of_result) = (0.0, 0.0, false);
    let has_growth = case.members.iter().any(|member| member.site.reallocs > 0.0);
    for site in case.members.iter().map(|member| member.site) {
        // Of a buffer that grows, only the last block is freed.
        if site.freed_at.is_some() || !has_growth {
            all += site.allocs;
        }
        let Some(freed) = &site.freed_at else {
            continue;
        };
        let Some(freer) = freed
            .call
            .as_deref()
            .filter(|freer| freer.ends_with(&format!("::{name}")))
        else {
            continue;
        };
        is_of_result |= freer.contains("Result");
        unneeded += site.allocs * if has_growth { 1.0 } else { freed.share };
    }
    if unneeded == 0.0 {
        return None;
    }
    let parameters = if is_of_result { "_" } else { "" };
    let claim = if unneeded == all {
        Claim::All
    } else {
        Claim::Share(unneeded / all)
    };
    Some(lazily(
        case,
        call,
        lazy,
        format!("|{parameters}| {}", case.text(argument)),
        claim,
    ))
}

/// Only the compiler can tell which type these methods are of.
pub(super) fn attempts(case: &Case<'_>) -> Vec<Rewrite> {
    let Some((call, name, argument)) = eager_call(case, |name| {
        ["context", "wrap_err", "expect"].contains(&name)
    }) else {
        return Vec::new();
    };
    let text = case.text(shared(argument).unwrap_or(argument));
    let forms = match name.as_str() {
        "context" => vec![("with_context", format!("|| {text}"))],
        "wrap_err" => vec![("wrap_err_with", format!("|| {text}"))],
        _ => vec![
            ("unwrap_or_else", format!("|| panic!(\"{{}}\", {text})")),
            (
                "unwrap_or_else",
                format!("|error| panic!(\"{{}}: {{error:?}}\", {text})"),
            ),
        ],
    };
    Vec::from_iter(
        forms
            .into_iter()
            .map(|(lazy, closure)| lazily(case, call, lazy, closure, Claim::Untried)),
    )
}
