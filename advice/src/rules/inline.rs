//! The text of one character or one integer, which is only read.

use boxscore_format::AdviceKind;

use super::case::{Case, Rewrite, edit, quoted};
use super::claim::Claim;
use super::lending::{self, Loan, StandIn};
use crate::syntax::{method_among, place, range, variable};

const TINY: [&str; 13] = [
    "char", "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize",
];

/// The type whose text a function of std makes, if that text is never long.
pub(super) fn tiny_type(function: &str) -> Option<&'static str> {
    let owner = function.strip_suffix("::spec_to_string")?;
    TINY.into_iter().find(|&name| name == owner)
}

pub(super) fn rewrite(case: &Case<'_>) -> Option<Rewrite> {
    let call = method_among(case.at.expr, &["to_string"])?;
    let is = |name: &&str| case.goes_through(|function| tiny_type(function) == Some(name));
    // A field is only known by its name, which another struct may have too.
    let declared = variable(&call.receiver)
        .and_then(|_| case.function.type_of(&call.receiver))
        .map(|declared| declared.name);
    let name = TINY
        .into_iter()
        .find(|name| is(name) || declared.as_deref() == Some(name))?;
    let source = case.text(&call.receiver);
    let own = case.quoted(case.at.expr);
    let advise =
        |wording, edits| Some(Rewrite::new(AdviceKind::Inline, wording, edits, Claim::All));

    if let Some((bound, scope)) = case.at.bound() {
        let mut edits = lending::lend_name(case, &bound, &scope, StandIn::Text)?;
        let buffer = format!("{}_bytes", bound.name);
        let new_line = case.function.file.new_line_at(range(bound.whole).start);
        let (lines, how) = if name == "char" {
            (
                of_character(&bound.name, &buffer, source),
                "`encode_utf8` into a `[u8; 4]`",
            )
        } else {
            (
                of_integer(&bound.name, &buffer, source),
                "`write!` into a `[u8; 40]`",
            )
        };
        if case.text(case.function.body).contains(&buffer)
            || (name != "char" && case.core() != "std")
        {
            return None;
        }
        edits.push(edit(range(bound.whole), lines.join(&new_line)));
        return advise(
            format!("{own} is tiny, and only read. Keep it on the stack, with {how}"),
            edits,
        );
    }
    if name != "char" || lending::is_only_shown(case.at) || place(&call.receiver).is_none() {
        return None;
    }
    let encoded = format!("{source}.encode_utf8(&mut [0; 4])");
    let (replaced, text) = match lending::loan(case, case.at, StandIn::Text)? {
        Loan::Bare | Loan::Compared => (case.at.expr, encoded),
        Loan::Whole(whole) => (whole.expr, format!("&*{encoded}")),
    };
    let wording = format!(
        "{own} is one character, and only read. Write {}",
        quoted(&text)
    );
    advise(wording, vec![edit(range(replaced), text)])
}

fn of_character(name: &str, buffer: &str, source: &str) -> Vec<String> {
    vec![
        format!("let mut {buffer} = [0_u8; 4];"),
        format!("let {name}: &str = {source}.encode_utf8(&mut {buffer});"),
    ]
}

/// No integer has more than 40 characters.
fn of_integer(name: &str, buffer: &str, source: &str) -> Vec<String> {
    vec![
        format!("let mut {buffer} = std::io::Cursor::new([0_u8; 40]);"),
        format!(
            "std::io::Write::write_fmt(&mut {buffer}, format_args!(\"{{}}\", {source})).unwrap();"
        ),
        format!("let {name} = &{buffer}.get_ref()[..{buffer}.position() as usize];"),
        format!("let {name} = std::str::from_utf8({name}).unwrap();"),
    ]
}
