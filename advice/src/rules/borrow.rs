//! A copy that is only read, or whose original is never used again.

use boxscore_format::AdviceKind;
use syn::{Expr, Stmt};

use super::case::{Case, Rewrite, edit, quoted};
use super::claim::Claim;
use super::lending::{self, Loan, StandIn};
use crate::syntax::{
    Node, Use, call_among, method, place, range, template_around, text_literal, variable,
};

/// What the call copies, and what a reference to that is.
pub(super) fn copied<'a>(case: &Case<'a>) -> Option<(&'a Expr, StandIn)> {
    let expr = case.at.expr;
    let (source, name) = match (method(expr), call_among(expr, &["String::from"])) {
        (Some((call, name)), _) if call.args.is_empty() => (&*call.receiver, name),
        (_, Some(call)) => (call.args.first()?, "into".into()),
        _ => return None,
    };
    let makes = |start: &str| {
        let mut types = case
            .members
            .iter()
            .map(|member| member.site.origin.type_name.as_deref());
        types.all(|name| name.is_some_and(|name| name.starts_with(start)))
    };
    // Text is copied from a slice. Anything else is formatted or encoded.
    let is_copied = case
        .goes_through(|function| function.ends_with("::to_vec") || function.ends_with("::clone"));
    let is_encoded = case.goes_through(|function| super::inline::tiny_type(function).is_some());
    let stand_in = match name.as_str() {
        "clone" => StandIn::Same,
        "to_string" | "to_owned" | "into" if makes("String") && is_copied && !is_encoded => {
            StandIn::Text
        }
        "to_vec" => StandIn::Slice,
        _ => return None,
    };
    let is_plain = |member: &crate::spots::Member<'_>| {
        let mut owners = member
            .callees()
            .filter(|frame| frame.own)
            .map(|frame| frame.short_function());
        let is_plain = |name: &str| case.declarations.is_plain_data(name);
        owners.all(is_plain)
            && member
                .site
                .origin
                .type_name
                .as_deref()
                .is_some_and(is_plain)
    };
    (case.is_all_std() && case.members.iter().all(is_plain)).then_some((source, stand_in))
}

pub(super) fn rewrite(case: &Case<'_>) -> Option<Rewrite> {
    let (source, stand_in) = copied(case)?;
    let is_literal = text_literal(source).is_some();
    if place(source).is_none() && !is_literal {
        return None;
    }
    lent_directly(case, source, stand_in)
        .or_else(|| by_name(case, source, stand_in))
        .or_else(|| moved(case, source, stand_in))
}

/// `&source`, or `source` if that is known to be a reference.
fn reference(case: &Case<'_>, source: &Expr) -> String {
    let is_reference = case
        .function
        .type_of(source)
        .is_some_and(|declared| declared.is_reference && !declared.is_exclusive);
    let sign = if is_reference || text_literal(source).is_some() {
        ""
    } else {
        "&"
    };
    format!("{sign}{}", case.text(source))
}

fn can_lend(case: &Case<'_>, source: &Expr, bytes: &std::ops::Range<usize>) -> bool {
    text_literal(source).is_some() || case.function.can_lend(source, bytes)
}

fn lent_directly(case: &Case<'_>, source: &Expr, stand_in: StandIn) -> Option<Rewrite> {
    let at = case.at;
    let is_settled = |reference: &str| !reference.starts_with('&');
    let (replaced, text) = match lending::loan(case, at, stand_in)? {
        Loan::Bare => (at.expr, case.text(source).to_owned()),
        Loan::Whole(whole)
            if method(whole.expr).is_none() || is_settled(&reference(case, source)) =>
        {
            (whole.expr, reference(case, source))
        }
        // Slicing finds the text behind any number of references.
        Loan::Whole(whole) => (whole.expr, format!("(&{}[..])", case.text(source))),
        Loan::Compared if text_literal(source).is_some() => (at.expr, case.text(source).to_owned()),
        Loan::Compared => (at.expr, format!("&{}[..]", case.text(source))),
    };
    let wording = format!(
        "{} is only read. Write {}",
        case.quoted(replaced),
        quoted(&text)
    );
    let claim = Claim::All.if_sure(can_lend(case, source, &at.statement()));
    Some(Rewrite::new(
        AdviceKind::Borrow,
        wording,
        vec![edit(range(replaced), text)],
        claim,
    ))
}

fn by_name(case: &Case<'_>, source: &Expr, stand_in: StandIn) -> Option<Rewrite> {
    let (bound, scope) = case.at.bound()?;
    // The type is written out, so that any depth of reference comes to the same.
    let (declared, stand_in) = match (stand_in, case.callee()?) {
        (StandIn::Text, _) => ("str", stand_in),
        (StandIn::Slice, _) => ("[_]", stand_in),
        (_, "alloc::string::String::clone") => ("String", stand_in),
        (_, "alloc::vec::Vec::clone") => ("Vec<_>", stand_in),
        _ => return None,
    };
    let mut edits = lending::lend_name(case, &bound, &scope, stand_in)?;
    let text = format!(
        "let {}: &{declared} = {};",
        bound.name,
        reference(case, source)
    );
    let mut wording = format!(
        "The copy {} is only read. Write {}",
        case.quoted(case.at.expr),
        quoted(&text)
    );
    if !edits.is_empty() {
        wording += &format!(", and pass `{}` as it is", bound.name);
    }
    edits.push(edit(range(bound.whole), text));
    let claim = Claim::All.if_sure(can_lend(case, source, &scope));
    Some(Rewrite::new(AdviceKind::Borrow, wording, edits, claim))
}

fn moved(case: &Case<'_>, source: &Expr, stand_in: StandIn) -> Option<Rewrite> {
    let (function, at) = (case.function, case.at);
    let name = variable(source)?;
    let declared = function
        .type_of(source)
        .filter(|declared| !declared.is_reference)?;
    let is_same_type =
        stand_in == StandIn::Same || (stand_in == StandIn::Text && declared.name == "String");
    let owns_it = ["String", "Vec"].contains(&declared.name.as_str());
    // In a loop that it is declared outside of, the next turn needs it.
    let loops_at_birth = function
        .let_of(&name)
        .map_or(Some(Vec::new()), |(value, ..)| value.loops())?;
    let is_used_once_more = at.loops()?.len() > loops_at_birth.len();
    let body = range(function.body);
    let is_last = function
        .uses(&name, &(at.statement().start..body.end))
        .len()
        == 1;
    // An earlier statement may have kept a borrow of it.
    let is_kept = |found: &Use<'_, '_>| match found {
        Use::Plain(earlier) => {
            let is_own_method = earlier.parent().is_some_and(|call| {
                call.is_statement()
                    && method(call.expr).is_some_and(|(call, _)| earlier.is(&call.receiver))
            });
            let is_shown = earlier
                .parent()
                .is_some_and(|outer| template_around(outer.expr, earlier.expr).is_some());
            !is_own_method && !is_shown
        }
        other => !matches!(other, Use::Shown),
    };
    let start = function
        .let_of(&name)
        .map_or(body.start, |(_, _, scope)| scope.start);
    let may_be_borrowed = function
        .uses(&name, &(start..at.statement().start))
        .iter()
        .any(is_kept);
    if !is_same_type || !owns_it || is_used_once_more || !is_last {
        return None;
    }
    let wording = format!(
        "`{name}` is not used after {}. Move it: write `{name}`",
        case.quoted(at.expr)
    );
    Some(Rewrite::new(
        AdviceKind::Borrow,
        wording,
        vec![edit(range(at.expr), name)],
        Claim::All.if_sure(!may_be_borrowed),
    ))
}

/// The compiler can tell whether the original does. If it does, nothing else changes.
pub(super) fn attempts(case: &Case<'_>) -> Vec<Rewrite> {
    let Some((source, stand_in)) = copied(case) else {
        return Vec::new();
    };
    let at = case.at;
    let parent = at.parent();
    let text = case.text(source);
    // A change to the copy must never reach the original.
    let is_receiver = parent
        .as_ref()
        .and_then(|parent| method(parent.expr))
        .is_some_and(|(call, _)| at.is(&call.receiver));
    let is_changed = match (
        at.ancestors().next(),
        parent.as_ref().map(|parent| parent.expr),
    ) {
        (Some(Node::Statement(Stmt::Local(local))), _) => case.text(&local.pat).contains("mut"),
        (_, Some(Expr::Reference(reference))) => reference.mutability.is_some(),
        _ => {
            is_receiver
                && parent
                    .as_ref()
                    .is_some_and(|parent| !leaves_alone(case, parent.expr, stand_in))
        }
    };
    let is_owned = match case.function.type_of(source) {
        Some(declared) => !declared.is_reference,
        None => super::in_place::is_new_text(source),
    };
    // What is stored or returned must be owned, so a reference is not worth a build there.
    let may_be_lent = match (
        at.ancestors().next(),
        parent.as_ref().map(|parent| parent.expr),
    ) {
        (Some(Node::Statement(statement)), _) => matches!(statement, Stmt::Local(_)),
        (
            _,
            Some(
                Expr::Match(_)
                | Expr::ForLoop(_)
                | Expr::Let(_)
                | Expr::Reference(_)
                | Expr::Binary(_),
            ),
        ) => true,
        _ => is_receiver,
    };
    let mut texts = Vec::new();
    // A `let` takes the original away. A receiver, or what is behind `&mut`, stays where it is.
    let is_moved = is_owned && (!is_changed || parent.is_none());
    if is_moved || (!is_changed && (may_be_lent || stand_in == StandIn::Same)) {
        texts.push(text.to_owned());
    }
    if !is_changed && !is_receiver && may_be_lent {
        texts.push(format!("&{text}"));
    }
    let attempt = |text: String| {
        let wording = format!(
            "In place of {}, write {}",
            case.quoted(at.expr),
            quoted(&text)
        );
        Rewrite::new(
            AdviceKind::Borrow,
            wording,
            vec![edit(range(at.expr), text)],
            Claim::Untried,
        )
    };
    texts.into_iter().map(attempt).collect()
}

/// Whether a method surely leaves its receiver's contents as they are.
fn leaves_alone(case: &Case<'_>, call: &Expr, stand_in: StandIn) -> bool {
    const CONSUMERS: [&str; 4] = ["into", "unwrap", "expect", "unwrap_or_default"];

    method(call).is_some_and(|(_, name)| {
        lending::reads_only(case, &name, stand_in) || CONSUMERS.contains(&name.as_str())
    })
}
