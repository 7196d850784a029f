//! A box that is only borrowed.

use boxscore_format::AdviceKind;
use boxscore_format::results::Edit;
use syn::{Expr, UnOp};

use super::case::{Case, Rewrite, edit, quoted};
use super::claim::Claim;
use crate::syntax::{At, Use, call, call_among, method, only_reads, place, range, template_around};

/// A larger value may be boxed on purpose, to keep it off the stack.
const LARGEST: u64 = 1024;

pub(super) fn rewrite(case: &Case<'_>) -> Option<Rewrite> {
    let (function, at) = (case.function, case.at);
    let value = call_among(at.expr, &["Box::new"])?.args.first()?;
    let is_small = case
        .members
        .iter()
        .all(|member| member.site.size_range.1 <= LARGEST);
    // Each level of a recursion would keep its own on the stack.
    let is_own_name = |at: &At<'_>| {
        let name = method(at.expr)
            .map(|(_, name)| name)
            .or(call(at.expr).map(|(_, name)| name));
        name.is_some_and(|name| {
            function.signature.ident == name.rsplit("::").next().unwrap_or_default()
        })
    };
    if !is_small || function.exprs().iter().any(is_own_name) {
        return None;
    }
    let text = match value {
        Expr::Binary(_) | Expr::Cast(_) | Expr::Range(_) => format!("({})", case.text(value)),
        _ => case.text(value).into(),
    };
    let own = case.quoted(at.expr);
    let Some((bound, scope)) = at.bound() else {
        let (whole, sign, is_sure) = reference_to(case, at)?;
        let text = format!("{sign}{}", moved(value, &text));
        let wording = format!("{own} is only borrowed. Write {}", quoted(&text));
        return Some(Rewrite::new(
            AdviceKind::Unbox,
            wording,
            vec![edit(range(whole.expr), text)],
            Claim::All.if_sure(is_sure),
        ));
    };

    let mut edits = Vec::new();
    let mut is_sure = true;
    for found in function.uses(&bound.name, &scope) {
        match found {
            Use::Plain(at) => is_sure &= adapt(case, at, &bound.name, &mut edits)?,
            Use::Shown => {}
            Use::Unknown => return None,
        }
    }
    let sign = if bound.is_mut { "&mut " } else { "&" };
    let declared = match bound.declared.map(|declared| case.text(declared)) {
        Some(declared) => {
            let inside = declared.strip_prefix("Box<")?.strip_suffix('>')?;
            if inside.contains('+') {
                format!(": {sign}({inside})")
            } else {
                format!(": {sign}{inside}")
            }
        }
        None => String::new(),
    };
    let text = format!(
        "let {}{declared} = {sign}{};",
        bound.name,
        moved(value, &text)
    );
    let wording = format!(
        "{own} is only borrowed. Keep the value on the stack: write {}",
        quoted(&text)
    );
    edits.push(edit(range(bound.whole), text));
    Some(Rewrite::new(
        AdviceKind::Unbox,
        wording,
        edits,
        Claim::All.if_sure(is_sure),
    ))
}

/// The box took the value, so the reference must be to a new one, and not to a variable.
fn moved(value: &Expr, text: &str) -> String {
    if place(value).is_some() {
        format!("{{ {text} }}")
    } else {
        text.into()
    }
}

/// If `&at`, `&*at` or `at.as_ref()` is around it: that, its sign, and whether it surely wants no `&Box`.
fn reference_to<'a>(case: &Case<'_>, at: &At<'a>) -> Option<(At<'a>, &'static str, bool)> {
    let mut whole = at.parent()?;
    match method(whole.expr) {
        Some((call, name)) if at.is(&call.receiver) && name == "as_ref" => {
            return Some((whole, "&", true));
        }
        Some((call, name)) if at.is(&call.receiver) && name == "as_mut" => {
            return Some((whole, "&mut ", true));
        }
        _ => {}
    }
    let is_inside = matches!(whole.expr, Expr::Unary(inner) if matches!(inner.op, UnOp::Deref(_)));
    if is_inside {
        whole = whole.parent()?;
    }
    let Expr::Reference(reference) = whole.expr else {
        return None;
    };
    let callee = whole.parent().and_then(|outer| {
        method(outer.expr)
            .map(|(_, name)| name)
            .or(call(outer.expr).map(|(_, name)| name))
    });
    let takes_no_box = callee.is_some_and(|name| {
        let name = name.rsplit("::").next().unwrap_or_default();
        name == "black_box"
            || case.declarations.all_named(name, |parameters| {
                parameters
                    .others
                    .iter()
                    .all(|declared| declared.name != "Box")
            })
    });
    let sign = if reference.mutability.is_some() {
        "&mut "
    } else {
        "&"
    };
    Some((whole, sign, is_inside || takes_no_box))
}

/// Suits one use to a name that is a reference. Returns whether it surely compiles, or `None` if
/// the box may be given away.
fn adapt(case: &Case<'_>, at: &At<'_>, name: &str, edits: &mut Vec<Edit>) -> Option<bool> {
    let parent = at.parent().filter(|_| !at.is_captured())?;
    if let Some((whole, sign, is_sure)) = reference_to(case, at) {
        let is_receiver = whole.parent().is_some_and(|outer| {
            matches!(outer.expr, Expr::Field(_))
                || method(outer.expr).is_some_and(|(call, _)| whole.is(&call.receiver))
        });
        edits.push(edit(
            range(whole.expr),
            if is_receiver {
                format!("({sign}*{name})")
            } else {
                format!("{sign}*{name}")
            },
        ));
        return Some(is_sure);
    }
    if let Some((call, name)) = method(parent.expr) {
        // Cloning a box makes a box, and cloning a reference may not.
        let is_kept =
            at.is(&call.receiver) && !["clone", "into", "to_owned"].contains(&name.as_str());
        let borrows = only_reads(&name)
            || case.declarations.all_named(&name, |parameters| {
                parameters
                    .receiver
                    .as_ref()
                    .is_some_and(|own| own.is_reference)
            });
        return is_kept.then_some(borrows);
    }
    let is_copy = case.members.iter().all(|member| {
        let held = member.site.origin.type_name.as_deref().unwrap_or_default();
        held.starts_with(['[', 'u', 'i', 'f']) && !held.contains(char::is_uppercase)
    });
    match parent.expr {
        // An `FnOnce` cannot be called through a reference.
        Expr::Call(call) if at.is(&call.func) => {
            let birth = &case.function.file.text[case.at.statement()];
            Some(birth.contains("dyn Fn(") || birth.contains("dyn FnMut("))
        }
        Expr::Index(item) if at.is(&item.expr) => Some(true),
        // A field that is an operand is read. Any other may be moved out of the box.
        Expr::Field(_) | Expr::Unary(_) => Some(
            is_copy
                || parent.parent().is_some_and(|outer| {
                    matches!(
                        outer.expr,
                        Expr::Binary(_) | Expr::Cast(_) | Expr::Reference(_) | Expr::Index(_)
                    )
                }),
        ),
        _ => template_around(parent.expr, at.expr).map(|_| true),
    }
}
