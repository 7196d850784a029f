//! Finds the changed lines that no compared test ran. A verdict says nothing about those lines.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use boxscore_reports::gate::{Unseen, Why};
use boxscore_source::Statement;

use crate::gauge::Lines;
use crate::question::Change;

/// Two functions count as neighbours if at most this many lines lie between them. That leaves room
/// for comments and attributes.
const NEAR: u32 = 20;

/// Each changed line that can run, with its file and its statement, in order.
fn changed_statements(change: &Change) -> impl Iterator<Item = (&str, u32, &Statement)> {
    change.diff.changed_lines().flat_map(|(file, lines)| {
        let statements = change.statements.get(file);
        lines
            .into_iter()
            .filter_map(move |line| Some((file, line, statements?.around(line)?)))
    })
}

pub(crate) fn has_changed_statements(change: &Change) -> bool {
    changed_statements(change).next().is_some()
}

/// The changed lines that no compared test ran, as ranges, longest first. Consecutive such lines of
/// one function form one range if they went unseen for the same reason (`Why`). A range also
/// extends over newly added functions that closely follow it. `lines` is the tests' coverage, or
/// `None` if that is unknown.
pub(crate) fn find(change: &Change, lines: Option<&Lines>) -> Vec<Unseen> {
    let mut all = Vec::<Unseen>::new();
    let mut open_function = None;
    for (file, line, statement) in changed_statements(change) {
        let Some(why) = why_unseen(file, line, statement, lines) else {
            // A line that ran ends the current range of unseen lines. A statement with no call
            // leaves the range open, since it may have no machine code and only count as run.
            open_function = open_function.filter(|_| !statement.does_work);
            continue;
        };
        let starts_function =
            line == *statement.function.start() || statement.lines == statement.function;
        let follows =
            open_function.is_some_and(|(last_file, last): (&str, &RangeInclusive<u32>)| {
                let is_next = starts_function && line <= last.end() + NEAR;
                last_file == file && (*last == statement.function || is_next)
            });
        match all.last_mut() {
            Some(last) if last.why == why && follows => {
                last.lines = *last.lines.start()..=line;
                last.count += 1;
            }
            _ => all.push(Unseen {
                file: file.into(),
                lines: line..=line,
                count: 1,
                why,
            }),
        }
        open_function = Some((file, &statement.function));
    }
    all.sort_by_key(|unseen| std::cmp::Reverse(unseen.count));
    all
}

fn why_unseen(file: &str, line: u32, statement: &Statement, lines: Option<&Lines>) -> Option<Why> {
    let Some(lines) = lines else {
        return Some(Why::Unknown);
    };
    if statement.is_in_macro {
        return Some(Why::InMacro);
    }
    let no_code = BTreeMap::new();
    let code = lines.has_run.get(file).unwrap_or(&no_code);
    // Whether any line in a range has run. `None` if none of the lines has machine code.
    let has_run = |range: RangeInclusive<u32>| code.range(range).map(|(_, &has_run)| has_run).max();
    let of_statement = has_run(line..=line).or_else(|| has_run(statement.lines.clone()));
    match (of_statement, has_run(statement.function.clone())) {
        (Some(true), _) => None,
        (Some(false), _) | (None, Some(false)) => Some(Why::NotRun),
        (None, Some(true)) if lines.is_optimised || !statement.does_work => None,
        (None, _) => Some(Why::NotCompiled),
    }
}
