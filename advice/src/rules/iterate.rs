//! Items that are collected into a `Vec` only to be gone through once.

use boxscore_format::AdviceKind;
use boxscore_format::results::Edit;
use syn::{Expr, ExprMethodCall, Pat};

use super::case::{Case, Rewrite, edit};
use super::claim::Claim;
use crate::syntax::{
    At, Use, is_container, is_pure, method, method_among, range, shared, template_around,
    text_literal,
};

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
    if !case.members.iter().any(is_list) || is_fallible {
        return None;
    }
    if !is_pure(source) || !is_in_memory(case, source) {
        return None;
    }
    // Inference may rest on the type that the `Vec` was given.
    let typed = item_type(case, collect).map(|item| format!(".map(|item: {item}| item)"));
    let mut edits = vec![edit(
        range(source).end..range(at.expr).end,
        typed.unwrap_or_default(),
    )];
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

/// Whether the items are there already. Those of a file or a channel depend on when they are taken.
fn is_in_memory(case: &Case<'_>, source: &Expr) -> bool {
    const OF_CONTAINERS: [&str; 11] = [
        "as_bytes",
        "as_slice",
        "as_str",
        "char_indices",
        "chars",
        "chunks",
        "keys",
        "split_whitespace",
        "trim",
        "values",
        "windows",
    ];

    let Some((call, name)) = method(source) else {
        return match source {
            Expr::Paren(inner) => is_in_memory(case, &inner.expr),
            Expr::Reference(inner) => is_in_memory(case, &inner.expr),
            Expr::Range(_) | Expr::Lit(_) => true,
            _ => {
                let declared = case.function.type_of(source);
                declared.is_some_and(|declared| is_container(&declared.name))
            }
        };
    };
    let is_known = match name.as_str() {
        "chain" | "zip" if !call.args.iter().all(|other| is_in_memory(case, other)) => {
            return false;
        }
        "iter" => !["Receiver", "channel"]
            .iter()
            .any(|word| case.declarations.mentions(word)),
        // A reader is split at a byte.
        "split" => call
            .args
            .iter()
            .all(|pattern| case.text(pattern).starts_with(['"', '\''])),
        name => OF_CONTAINERS.contains(&name),
    };
    is_known || is_in_memory(case, &call.receiver)
}

/// The item's type, where the `collect` or its `let` gives one that is no reference.
fn item_type<'a>(case: &Case<'a>, collect: &ExprMethodCall) -> Option<&'a str> {
    let on_call = collect
        .turbofish
        .as_ref()
        .and_then(|given| given.args.first());
    let on_let = case.at.bound().and_then(|(bound, _)| bound.declared);
    let lists = [
        on_call.map(|list| case.text(list)),
        on_let.map(|list| case.text(list)),
    ];
    let item_of = |list: &'a str| list.split_once('<')?.1.strip_suffix('>');
    let mut items = lists.into_iter().flatten().filter_map(item_of);
    items.find(|item| *item != "_" && !item.starts_with('&'))
}

/// Whether a use of a reference cannot keep it.
fn is_brief(found: &Use<'_, '_>) -> bool {
    const READERS: [&str; 5] = ["clone", "is_empty", "len", "parse", "to_string"];

    let Use::Plain(at) = found else {
        return matches!(found, Use::Shown);
    };
    at.parent().is_some_and(|parent| {
        matches!(parent.expr, Expr::Unary(_) | Expr::Binary(_))
            || method_among(parent.expr, &READERS).is_some()
            || template_around(parent.expr, at.expr).is_some()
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
                let uses = case
                    .function
                    .uses(&item.ident.to_string(), &range(&own.body));
                uses.iter().all(is_brief)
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
