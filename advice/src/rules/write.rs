//! Text that is formatted only to be appended to other text.

use boxscore_format::AdviceKind;
use boxscore_format::results::Edit;
use syn::{BinOp, Expr};

use super::case::{Case, Rewrite, edit, quoted};
use super::claim::Claim;
use super::lending::is_only_shown;
use crate::syntax::{At, call_among, method, method_among, place, range, shared, text_literal};

/// The arguments of a `write!` that gives the same text.
fn arguments(case: &Case<'_>) -> Option<String> {
    if let Some(call) = call_among(case.at.expr, &["format!"]) {
        return Some(case.text(&call.args).trim_end_matches(',').into());
    }
    let call = method_among(case.at.expr, &["to_string"])
        .filter(|_| super::borrow::copied(case).is_none())?;
    // A type may have a `to_string` of its own, and no `Display`.
    let is_stds = case.goes_through(|function| function.ends_with("spec_to_string"));
    is_stds.then(|| format!("\"{{}}\", {}", case.text(&call.receiver)))
}

pub(super) fn rewrite(case: &Case<'_>) -> Option<Rewrite> {
    let arguments = arguments(case)?;
    if is_only_shown(case.at) {
        return Some(nested(case, &arguments));
    }
    let borrowed = case.at.parent().filter(|parent| {
        shared(parent.expr).is_some() || method_among(parent.expr, &["as_str"]).is_some()
    })?;
    let whole = borrowed.parent()?;
    let (target, is_formatter) = match (method(whole.expr), whole.expr) {
        (Some((call, name)), _)
            if !borrowed.is(&call.receiver) && (name == "push_str" || name == "write_str") =>
        {
            (&*call.receiver, name == "write_str")
        }
        (_, Expr::Binary(pair)) if matches!(pair.op, BinOp::AddAssign(_)) => (&*pair.left, false),
        _ => return None,
    };
    let steps = place(target)?;
    let text = format!(
        "write!({}, {arguments})",
        case.text(target).trim_start_matches('*')
    );
    let mut wording = format!(
        "{} is only appended. Write {}",
        case.quoted(case.at.expr),
        quoted(&text)
    );
    let mut edits = Vec::new();
    if is_formatter {
        edits.push(edit(range(whole.expr), text));
    } else {
        edits.push(edit(range(whole.expr), format!("{text}.unwrap()")));
        edits.extend(import(case));
        wording += ", with `fmt::Write` in scope";
    }
    // Formatting into the target must not need the target itself, or leave it half written.
    let inside = range(case.at.expr);
    let reads_target = |at: &At<'_>| {
        let is_whole = at
            .parent()
            .is_none_or(|parent| place(parent.expr).is_none());
        let overlaps = |own: Vec<String>| own.iter().zip(&steps).all(|(a, b)| a == b);
        is_whole
            && inside.contains(&range(at.expr).start)
            && (place(at.expr).is_some_and(overlaps)
                || text_literal(at.expr)
                    .is_some_and(|template| template.contains(&format!("{{{}", steps[0]))))
    };
    if case.function.exprs().iter().any(reads_target) {
        return None;
    }
    let is_string = case
        .function
        .type_of(target)
        .is_some_and(|declared| declared.name == "String");
    let is_sure = is_formatter || is_string || !case.declarations.mentions("fn push_str");
    Some(Rewrite::new(
        AdviceKind::Write,
        wording,
        edits,
        Claim::Roughly.if_sure(is_sure && is_only_text(case)),
    ))
}

/// What a `Display` allocates for itself would stay.
fn is_only_text(case: &Case<'_>) -> bool {
    case.members
        .iter()
        .all(|member| member.site.origin.type_name.as_deref() == Some("String"))
}

/// It is an argument of another macro that formats.
fn nested(case: &Case<'_>, arguments: &str) -> Rewrite {
    let text = match method(case.at.expr) {
        Some((call, _)) => case.text(&call.receiver).into(),
        None => format!("format_args!({arguments})"),
    };
    let wording = format!(
        "{} is only formatted again. Write {}",
        case.quoted(case.at.expr),
        quoted(&text)
    );
    // The outer macro borrows its target while it formats.
    let is_apart = case
        .at
        .parent()
        .and_then(|outer| call_among(outer.expr, &["write!", "writeln!"]))
        .is_none_or(|call| {
            let root = call
                .args
                .first()
                .and_then(place)
                .map(|steps| steps[0].clone());
            root.is_some_and(|root| case.function.uses(&root, &range(case.at.expr)).is_empty())
        });
    let is_sure = is_apart && is_only_text(case) && case.function.signature.asyncness.is_none();
    Rewrite::new(
        AdviceKind::Write,
        wording,
        vec![edit(range(case.at.expr), text)],
        Claim::Roughly.if_sure(is_sure),
    )
}

/// Brings `write!` on a `String` into scope, unless the file has.
fn import(case: &Case<'_>) -> Option<Edit> {
    let file = case.function.file;
    let is_import = |line: &str| {
        let path = line
            .strip_prefix("use std::")
            .or(line.strip_prefix("use core::"));
        path.is_some_and(|path| path.starts_with("fmt::") && path.contains("Write"))
    };
    let is_near = |line: &str| is_import(line.trim_start());
    let is_in_scope = case.text(case.function.body).lines().any(is_near)
        || (!file.is_in_module(range(case.at.expr).start) && file.text.lines().any(is_import));
    if is_in_scope {
        return None;
    }
    let start = range(case.function.body.stmts.first()?).start;
    Some(edit(
        start..start,
        format!(
            "use {}::fmt::Write as _;{}",
            case.core(),
            file.new_line_at(start)
        ),
    ))
}
