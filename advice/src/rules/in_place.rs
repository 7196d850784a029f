//! Text that is copied in order to change it, where nobody else has the original.

use boxscore_format::AdviceKind;
use boxscore_format::results::Edit;
use syn::{Expr, ExprMethodCall};

use super::case::{Case, Rewrite, edit};
use super::claim::Claim;
use crate::syntax::{At, Outer, is_pure, method_among, place, range, text_literal};

/// Each of these gives a new `String`, when it is called on text.
const MAKE_TEXT: [&str; 6] = [
    "join",
    "replace",
    "repeat",
    "to_lowercase",
    "to_uppercase",
    "concat",
];

pub(super) fn rewrite(case: &Case<'_>) -> Option<Rewrite> {
    let is_of_text = case.callee()?.starts_with("str::");
    is_of_text.then(|| {
        change_case(case)
            .or_else(|| guard_assignment(case))
            .or_else(|| guard_chain(case))
    })?
}

pub(super) fn is_new_text(expr: &Expr) -> bool {
    method_among(expr, &MAKE_TEXT).is_some()
        || Outer::made_by(expr).is_some_and(|made| made.name == "String")
}

/// A block that takes the place of `whole`: it binds `first` as `text`, runs `lines`, and gives `text`.
fn block(case: &Case<'_>, whole: &At<'_>, first: &Expr, lines: &[String]) -> Vec<Edit> {
    let bytes = range(whole.expr);
    let new_line = case.function.file.new_line_at(bytes.start);
    // The last expression of a function needs no block of its own.
    let is_last =
        whole.is_statement() && whole.ancestors().count() == 2 && whole.statement() == bytes;
    let (open, inner, close) = if is_last {
        (String::new(), new_line, String::new())
    } else {
        (
            format!("({{{new_line}    "),
            format!("{new_line}    "),
            format!("{new_line}}})"),
        )
    };
    let needs_brackets = whole.parent().is_some_and(|parent| {
        matches!(parent.expr, Expr::MethodCall(call) if whole.is(&call.receiver))
            || matches!(parent.expr, Expr::Binary(_))
    });
    let (open, close) = if needs_brackets {
        (&open[..], &close[..])
    } else {
        (open.trim_start_matches('('), close.trim_end_matches(')'))
    };
    // What makes the first text is left as it is, for another change to edit.
    vec![
        edit(bytes.start..bytes.start, format!("{open}let mut text = ")),
        edit(
            range(first).end..bytes.end,
            format!(";{inner}{}{inner}text{close}", lines.join(&inner)),
        ),
    ]
}

fn change_case(case: &Case<'_>) -> Option<Rewrite> {
    let call = method_among(case.at.expr, &["to_ascii_uppercase", "to_ascii_lowercase"])?;
    let in_place = call.method.to_string().replace("to_", "make_");
    let wording = format!(
        "`{}` copies a text that nothing else has. Bind that text, and call `{in_place}` on it",
        call.method
    );
    let edits = block(
        case,
        case.at,
        &call.receiver,
        &[format!("text.{in_place}();")],
    );
    // The text that is kept may have more room than its copy had.
    is_new_text(&call.receiver)
        .then(|| Rewrite::new(AdviceKind::Borrow, wording, edits, Claim::Roughly))
}

/// `text = text.replace(from, to);` copies it even when `from` is not there.
fn guard_assignment(case: &Case<'_>) -> Option<Rewrite> {
    let call =
        method_among(case.at.expr, &["replace"]).filter(|call| call.args.iter().all(is_pure))?;
    let whole = case.at.parent().filter(At::is_statement)?;
    let Expr::Assign(assignment) = whole.expr else {
        return None;
    };
    let target = case.text(&assignment.left);
    if place(&assignment.left).is_none() || target != case.text(&call.receiver) {
        return None;
    }
    let bytes = whole.statement();
    let new_line = case.function.file.new_line_at(bytes.start);
    let guard = format!(
        "if {target}.contains({}) {{{new_line}    ",
        case.text(call.args.first()?)
    );
    let edits = vec![
        edit(bytes.start..bytes.start, guard),
        edit(bytes.end..bytes.end, format!("{new_line}}}")),
    ];
    let wording =
        format!("`replace` copies `{target}` even when it finds nothing. Ask `contains` first");
    Some(Rewrite::new(
        AdviceKind::Borrow,
        wording,
        edits,
        Claim::Untried,
    ))
}

/// Each `replace` in a chain copies what the one before has made.
fn guard_chain(case: &Case<'_>) -> Option<Rewrite> {
    fn of_literals(expr: &Expr) -> Option<&ExprMethodCall> {
        let call = method_among(expr, &["replace"])?;
        call.args
            .iter()
            .all(|argument| matches!(argument, Expr::Lit(_)))
            .then_some(call)
    }
    of_literals(case.at.expr)?;
    let mut whole = case.at.clone();
    while let Some(parent) = whole
        .parent()
        .filter(|parent| of_literals(parent.expr).is_some())
    {
        whole = parent;
    }
    let (mut first, mut calls) = (whole.expr, Vec::new());
    while let Some(call) = of_literals(first).filter(|call| is_new_text(&call.receiver)) {
        calls.insert(0, call);
        first = &call.receiver;
    }
    let guarded = |call: &&ExprMethodCall| {
        let from = call
            .args
            .first()
            .filter(|from| text_literal(from).is_none_or(|from| !from.is_empty()))?;
        let test = format!("if text.contains({}) {{", case.text(from));
        Some([
            test,
            format!("    text = text.replace({});", case.text(&call.args)),
            "}".into(),
        ])
    };
    let lines = calls
        .iter()
        .map(guarded)
        .collect::<Option<Vec<_>>>()?
        .concat();
    let wording = "Each `replace` in this chain copies the text, even when it finds nothing. Ask `contains` first".into();
    (!calls.is_empty()).then(|| {
        Rewrite::new(
            AdviceKind::Borrow,
            wording,
            block(case, &whole, first, &lines),
            Claim::Untried,
        )
    })
}
