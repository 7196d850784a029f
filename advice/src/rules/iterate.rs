//! Items that are collected into a `Vec` only to be gone through once.

use boxscore_format::AdviceKind;
use boxscore_format::results::Edit;
use syn::{Expr, Pat};

use super::case::{Case, Rewrite, edit};
use super::claim::Claim;
use crate::syntax::{At, Use, is_pure, method, method_among, range, shared, text_literal};

/// They take any iterator by value, and allocate nothing.
const CONSUMERS: [&str; 7] = ["sum", "product", "count", "fold", "for_each", "max", "min"];

pub(super) fn rewrite(case: &Case<'_>) -> Option<Rewrite> {
    let (function, at) = (case.function, case.at);
    let collect = method_among(at.expr, &["collect"])?;
    let source = &*collect.receiver;
    let is_list = |member: &crate::spots::Member<'_>| {
        member
            .site
            .origin
            .type_name
            .as_deref()
            .is_some_and(|name| name.starts_with("Vec<"))
    };
    // Collecting into a `Result` or an `Option` stops early.
    let is_fallible = case.members.iter().any(|member| {
        member
            .callees()
            .any(|frame| frame.function.ends_with("try_process"))
    });
    if !case.members.iter().any(is_list) || is_fallible || !is_pure(source) {
        return None;
    }
    let mut edits = vec![edit(range(source).end..range(at.expr).end, "")];
    let user = match at.bound() {
        Some((bound, scope)) => {
            let [Use::Plain(user)] = function.uses(&bound.name, &scope)[..] else {
                return None;
            };
            if user
                .loops()?
                .iter()
                .filter(|outer| !is_head_of(outer, user))
                .count()
                != at.loops()?.len()
            {
                return None;
            }
            edits.push(edit(range(&bound.whole.pat), bound.name));
            user
        }
        None => at,
    };
    let (more, consumer, is_sure) = consume(case, user)?;
    edits.extend(more);
    let is_steady = function.is_steady(source, &(range(at.expr).end..range(consumer.expr).end));
    let place = match consumer.expr {
        Expr::ForLoop(_) => format!("the loop at line {}", case.line_of(consumer.expr)),
        _ => format!("line {}", function.file.line_of(range(consumer.expr).end)),
    };
    let wording = format!(
        "The `Vec` of {} is only gone through, by {place}. Drop the `collect`, and use the iterator",
        case.quoted(source)
    );
    Some(Rewrite {
        container: Some("Vec<".into()),
        ..Rewrite::new(
            AdviceKind::Iterate,
            wording,
            edits,
            Claim::All.if_sure(is_sure && is_steady),
        )
    })
}

/// Only a run can tell whether the text then grows more often than the `Vec` was made.
pub(super) fn attempt_to_join(case: &Case<'_>) -> Option<Rewrite> {
    let collect = method_among(case.at.expr, &["collect"])?;
    let whole = case.at.parent()?;
    let join = method_among(whole.expr, &["join"]).filter(|join| case.at.is(&join.receiver))?;
    let separator = join
        .args
        .first()
        .filter(|separator| text_literal(separator).is_some())?;
    let new_line = case.function.file.new_line_at(range(&collect.method).start);
    let lines = [
        "enumerate().fold(String::new(), |mut joined, (index, part)| {".to_owned(),
        format!(
            "    joined += if index == 0 {{ \"\" }} else {{ {} }};",
            case.text(separator)
        ),
        "    joined + &part[..]".into(),
        "})".into(),
    ];
    let edits = vec![edit(
        range(&collect.method).start..range(whole.expr).end,
        lines.join(&new_line),
    )];
    let wording = format!(
        "The `Vec` of {} is only joined. Append each part in turn",
        case.quoted(&collect.receiver)
    );
    Some(Rewrite::new(
        AdviceKind::Iterate,
        wording,
        edits,
        Claim::Untried,
    ))
}

/// A `for` works out what it goes through only once.
fn is_head_of(outer: &Expr, at: &At<'_>) -> bool {
    matches!(outer, Expr::ForLoop(own) if range(&own.expr).contains(&range(at.expr).start))
}

/// The edits that give `list`'s user an iterator, the whole of that user, and whether they surely compile.
fn consume<'a>(case: &Case<'_>, list: &At<'a>) -> Option<(Vec<Edit>, At<'a>, bool)> {
    let parent = list.parent()?;
    let after = range(list.expr).end..range(parent.expr).end;
    let (mut edits, is_by_reference) = match (method(parent.expr), parent.expr) {
        (_, Expr::ForLoop(_)) => return Some((Vec::new(), parent, true)),
        (Some((call, _)), _) if !list.is(&call.receiver) => return None,
        (Some((_, name)), _) if name == "len" => {
            return Some((vec![edit(after, ".count()")], parent, true));
        }
        (Some((_, name)), _) if name == "into_iter" || name == "iter" => {
            (vec![edit(after, "")], name == "iter")
        }
        _ if shared(parent.expr).is_some() => (
            vec![edit(range(parent.expr).start..range(list.expr).start, "")],
            true,
        ),
        _ => return None,
    };
    let mut user = parent.parent()?;
    if let Expr::ForLoop(own) = user.expr {
        let is_sure = match &*own.pat {
            _ if !is_by_reference => true,
            Pat::Reference(item) => {
                edits.push(edit(range(item), case.text(&item.pat)));
                true
            }
            Pat::Ident(item) => {
                edits.push(edit(range(item), format!("ref {}", item.ident)));
                // The reference now lasts for one turn, so the body must not keep it.
                !["push(", "insert(", "= "].iter().any(|keeps| {
                    case.text(&own.body)
                        .contains(&format!("{keeps}{}", item.ident))
                })
            }
            _ => return None,
        };
        return Some((edits, user, is_sure));
    }
    let (call, name) = method(user.expr).filter(|(call, _)| parent.is(&call.receiver))?;
    let is_sure = CONSUMERS.contains(&name.as_str())
        && (!is_by_reference || ["sum", "product", "count"].contains(&name.as_str()));
    if is_by_reference && ["copied", "cloned"].contains(&name.as_str()) {
        edits.push(edit(range(&call.receiver).end..range(user.expr).end, ""));
    }
    while let Some(next) = user
        .parent()
        .filter(|next| method(next.expr).is_some_and(|(call, _)| user.is(&call.receiver)))
    {
        user = next;
    }
    Some((edits, user, is_sure))
}
