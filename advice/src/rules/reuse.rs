//! A buffer that a loop makes anew in each turn, and never gives away.

use boxscore_format::AdviceKind;
use syn::Expr;

use super::case::{Case, Rewrite, edit, quoted};
use super::claim::Claim;
use crate::syntax::{
    At, Outer, Use, call, call_among, method, only_reads, range, template_around, variable,
};

/// They take `&mut self`, on a `String` or a `Vec`.
const CHANGERS: [&str; 20] = [
    "clear",
    "dedup",
    "drain",
    "extend",
    "extend_from_slice",
    "insert",
    "insert_str",
    "iter_mut",
    "pop",
    "push",
    "push_str",
    "remove",
    "reserve",
    "resize",
    "retain",
    "reverse",
    "sort",
    "sort_unstable",
    "swap",
    "truncate",
];
/// Nothing can tell when these are dropped, and they borrow nothing from one turn.
const PLAIN_ITEMS: [&str; 17] = [
    "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize", "f32",
    "f64", "bool", "char", "String",
];

pub(super) fn rewrite(case: &Case<'_>) -> Option<Rewrite> {
    let function = case.function;
    let name = buffer_of(case.at)?;
    let (value, bound, scope) = function.let_of(&name)?;
    let empty = call_among(
        bound.value,
        &[
            "Vec::new",
            "String::new",
            "vec!",
            "Vec::with_capacity",
            "String::with_capacity",
        ],
    )?;
    let container = Outer::made_by(bound.value)?.name;
    let is_sized = case.text(&empty.func).ends_with("with_capacity");
    let is_constant = empty
        .args
        .iter()
        .all(|argument| is_sized && matches!(argument, Expr::Lit(_)));
    let outermost = *value.loops()?.last()?;
    let stays = |found: &Use<'_, '_>| match found {
        Use::Plain(at) => is_lent(at),
        other => matches!(other, Use::Shown),
    };
    let uses = function.uses(&name, &scope);
    // Outside the loop, its name must hide nothing.
    let is_alone = function.uses(&name, &range(function.body)).len() == uses.len() + 1;
    if !bound.is_mut || !is_constant || !is_alone || !uses.iter().all(stays) {
        return None;
    }
    let has_plain_items = |type_name: &str| {
        let items = type_name
            .strip_prefix("Vec<")
            .and_then(|rest| rest.strip_suffix('>'));
        let mut words = items
            .unwrap_or("u8")
            .split(|c: char| !c.is_alphanumeric() && c != '&');
        words.all(|word| word.is_empty() || PLAIN_ITEMS.contains(&word))
    };
    let mut types = case
        .members
        .iter()
        .filter_map(|member| member.site.origin.type_name.as_deref());
    let own_type = types.find(|type_name| type_name.starts_with(&container))?;
    let is_plain = has_plain_items(own_type);
    if !is_plain && !case.declarations.is_plain_data(own_type) {
        return None;
    }

    let is_loop =
        |(_, statement): &(_, &syn::Stmt)| range(*statement).contains(&range(outermost).start);
    let start = range(value.statements().find(is_loop)?.1).start;
    let declaration = case.text(bound.whole);
    let edits = vec![
        edit(
            start..start,
            format!("{declaration}{}", function.file.new_line_at(start)),
        ),
        edit(range(bound.whole), format!("{name}.clear();")),
    ];
    let wording = format!(
        "`{name}` is made anew in each turn of the loop at line {}. Move {} above that loop, and clear it at line {}",
        case.line_of(outermost),
        quoted(declaration.trim_end_matches(';')),
        case.line_of(bound.whole)
    );
    Some(Rewrite {
        container: Some(container),
        ..Rewrite::new(
            AdviceKind::Reuse,
            wording,
            edits,
            Claim::AllButOne.if_sure(is_plain && case.is_all_std()),
        )
    })
}

/// The variable that a call makes or fills.
fn buffer_of(at: &At<'_>) -> Option<String> {
    let lent = |argument: &Expr| match argument {
        Expr::Reference(reference) if reference.mutability.is_some() => variable(&reference.expr),
        _ => None,
    };
    if let Some((call, name)) = method(at.expr) {
        let filled = variable(&call.receiver).filter(|_| CHANGERS.contains(&name.as_str()));
        return filled.or_else(|| call.args.iter().find_map(lent));
    }
    match (call(at.expr), at.expr) {
        (Some((call, name)), _) if name.starts_with("write") && name.ends_with('!') => call
            .args
            .first()
            .and_then(|first| variable(first).or(lent(first))),
        (Some((_, name)), _) if name.ends_with("with_capacity") => {
            at.bound().map(|(bound, _)| bound.name)
        }
        (_, Expr::Binary(pair)) => variable(&pair.left),
        _ => None,
    }
}

/// Whether a use surely leaves the buffer where it is.
fn is_lent(at: &At<'_>) -> bool {
    let Some(parent) = at.parent().filter(|_| !at.is_captured()) else {
        return false;
    };
    if let Some((call, name)) = method(parent.expr) {
        return at.is(&call.receiver)
            && (only_reads(&name) || name == "clone" || CHANGERS.contains(&name.as_str()));
    }
    let is_written = call_among(parent.expr, &["write!", "writeln!"]).is_some();
    match parent.expr {
        // `mem::take` and its kin give the buffer away.
        Expr::Reference(_) => parent
            .parent()
            .is_none_or(|outer| call_among(outer.expr, &["take", "replace", "swap"]).is_none()),
        Expr::Index(_) => true,
        Expr::Binary(pair) => !matches!(pair.op, syn::BinOp::Add(_)),
        _ => is_written || template_around(parent.expr, at.expr).is_some(),
    }
}
