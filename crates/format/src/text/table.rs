//! Summarises scenarios in text that fits one screen of a terminal. What matters most comes last.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::figures::{count, number, sizes};
use super::phrases::{one_line, remarks, time_spent};
use super::summary;
use crate::group::Totals;
use crate::results::{Metric, Range, ScenarioResult, Shape};

/// The rows of scenarios may take this many lines of the screen.
const ROOM_FOR_ROWS: usize = 22;
/// If the rows would not fit in `ROOM_FOR_ROWS`, at most this many scenarios are shown.
const FEW_SCENARIOS: usize = 8;
const FEW_PROCESSES: usize = 3;
const LINES_OF_A_SCENARIO: usize = 5;
const SUMMED_LINES: usize = 7;
const LINES_OF_ONE: usize = 12;
const MOST_NOTES: usize = 3;

/// The whole summary: rows of scenarios, then the source lines and boxed types that allocate most.
pub fn table(scenarios: &[ScenarioResult]) -> String {
    let opening = match scenarios.first().and_then(ScenarioResult::program) {
        Some(_) => processes(scenarios),
        // A single scenario needs no source lines under its row, since `lines` lists them next.
        None => fitting_rows(scenarios, scenarios.len() > 1),
    };
    as_text(opening) + &lines(scenarios)
}

/// Every scenario with its top source lines, however long that is. For runs that write no report.
pub fn whole_table(scenarios: &[ScenarioResult]) -> String {
    as_text(rows(&Vec::from_iter(scenarios), true)) + &as_text(notes(scenarios))
}

/// Only the first part of a [`table`]: the rows of scenarios, with no source lines under them. It
/// can be printed before the sites are known.
pub fn counts(scenarios: &[ScenarioResult]) -> String {
    as_text(fitting_rows(scenarios, false))
}

/// The part of the summary that follows [`counts`]: the top source lines, notes and boxed types.
pub fn lines(scenarios: &[ScenarioResult]) -> String {
    let room = if scenarios.len() == 1 {
        LINES_OF_ONE
    } else {
        SUMMED_LINES
    };
    let mut lines = summary::lines(scenarios, room);
    match scenarios.first() {
        Some(first) if first.program().is_some() => lines.extend(remarks(first)),
        _ if lines.is_empty() => {}
        _ => lines.insert(0, String::new()),
    }
    lines.extend(notes(scenarios));
    lines.extend(summary::boxes(scenarios));
    as_text(lines)
}

fn as_text(lines: Vec<String>) -> String {
    String::from_iter(lines.into_iter().map(|line| line + "\n"))
}

fn notes(scenarios: &[ScenarioResult]) -> Vec<String> {
    let hints = BTreeSet::from_iter(scenarios.iter().filter_map(|one| one.hint.as_deref()));
    let note = |hint| format!("note: {}", one_line(hint));
    hints.into_iter().map(note).take(MOST_NOTES).collect()
}

/// The rows of every scenario. If they do not fit, the source lines under them are dropped, and
/// then most of the scenarios.
fn fitting_rows(scenarios: &[ScenarioResult], with_lines: bool) -> Vec<String> {
    match rows(&Vec::from_iter(scenarios), with_lines) {
        all if all.len() <= ROOM_FOR_ROWS => all,
        _ if with_lines => fitting_rows(scenarios, false),
        _ => few_rows(scenarios),
    }
}

fn rows(scenarios: &[&ScenarioResult], with_lines: bool) -> Vec<String> {
    let longest = scenarios.iter().map(|one| one.name.chars().count()).max();
    let width = longest.unwrap_or(0).clamp(10, 60);
    let row = |name: &str, cells: [String; 5]| {
        let cells = String::from_iter(cells.map(|cell| format!(" {cell:>9}")));
        format!("{:width$}{cells}", one_line(name))
    };
    let is_first = scenarios.iter().any(|one| one.shape == Shape::Benchmark);
    let heading = if is_first { "first call" } else { "per call" };
    let columns = ["allocs", "min", "max", "bytes", "peak"];
    let mut lines = vec![row(heading, columns.map(String::from))];
    for scenario in scenarios {
        let name = &scenario.name;
        if let Some(error) = &scenario.error {
            lines.push(row(name, ["FAILED", "-", "-", "-", "-"].map(String::from)));
            let quoted = |line| format!("    | {}", one_line(line));
            lines.extend(error.lines().map(quoted));
            continue;
        }
        let [allocs, bytes, peak, _] = Metric::STEADY.map(|metric| scenario.figure(metric));
        let Range { low, high } = scenario.extremes().of(Metric::Allocs);
        lines.push(row(name, [allocs, low, high, bytes, peak].map(number)));
        if with_lines {
            lines.extend(lines_of(scenario));
        }
        for remark in remarks(scenario) {
            lines.push(format!("    {}", one_line(&remark)));
        }
    }
    lines
}

fn lines_of(scenario: &ScenarioResult) -> Vec<String> {
    let line = |totals: Totals, what: String| {
        let (allocs, bytes) = (number(totals.allocs), count(totals.bytes, "byte"));
        format!("    {allocs} per call: {} ({bytes})", one_line(&what))
    };
    let mut groups = scenario.lines();
    // The line with most bytes is always shown: one large block matters as much as many small ones.
    let largest = (0..groups.len())
        .max_by(|&a, &b| groups[a].totals.bytes.total_cmp(&groups[b].totals.bytes));
    if let Some(largest) = largest.filter(|&index| index >= LINES_OF_A_SCENARIO) {
        groups.swap(LINES_OF_A_SCENARIO - 1, largest);
    }
    let (top, rest) = groups.split_at(LINES_OF_A_SCENARIO.min(groups.len()));
    let mut lines = Vec::new();
    for group in top {
        lines.push(line(group.totals, group.origin().to_string()));
    }
    if !rest.is_empty() {
        let totals = rest.iter().map(|group| group.totals).sum();
        lines.push(line(totals, count(rest.len() as f64, "more line")));
    }
    lines
}

/// The rows of the scenarios that went wrong, then of those that allocate most, and a count of the others.
fn few_rows(scenarios: &[ScenarioResult]) -> Vec<String> {
    let is_wrong = |one: &ScenarioResult| one.error.is_some() || !one.over_budget().is_empty();
    let mut sorted = Vec::from_iter(scenarios);
    sorted.sort_by_key(|scenario| Reverse((is_wrong(scenario), scenario.per_call.allocs as u64)));
    let wrong = sorted.partition_point(|scenario| is_wrong(scenario));
    let mut shown = FEW_SCENARIOS.min(sorted.len());
    // Only passing scenarios are dropped to make room.
    while shown > wrong.max(1) && rows(&sorted[..shown], false).len() > ROOM_FOR_ROWS / 2 {
        shown -= 1;
    }
    let (top, rest) = sorted.split_at(shown);
    let mut lines = rows(top, false);
    let failures = match wrong.saturating_sub(shown) {
        0 => String::new(),
        hidden => format!(", and {hidden} of them failed"),
    };
    lines.extend((!rest.is_empty()).then(|| rest_of(rest, &failures)));
    lines
}

fn rest_of(rest: &[&ScenarioResult], more: &str) -> String {
    let allocs = rest.iter().map(|one| one.per_call.allocs).sum::<f64>();
    format!(
        "{} made {}{more}. The report has each, and so does `cargo boxscore show NAME`.",
        count(rest.len() as f64, "more scenario"),
        count(allocs.round(), "allocation")
    )
}

/// How the first process ended and what it allocated, followed by the same for the other processes
/// that matter most.
fn processes(processes: &[ScenarioResult]) -> Vec<String> {
    // If the command called `exec`, the program that took over decides how the command ended.
    let last_of_command = processes.iter().position(|one| !one.has_called_exec());
    let mut sorted = Vec::from_iter(processes.iter().enumerate());
    sorted.sort_by_cached_key(|&(index, process)| {
        let is_partial = process.program().is_some_and(|fate| !fate.lacks.is_empty());
        let of_command = (index == 0, Some(index) == last_of_command);
        Reverse((
            of_command,
            is_partial,
            process.has_sites(),
            process.weight(),
        ))
    });
    let sorted = Vec::from_iter(sorted.into_iter().map(|(_, process)| process));
    let (shown, rest) = sorted.split_at(sorted.len().min(FEW_PROCESSES));
    let mut lines = Vec::new();
    for process in shown {
        let fate = one_line(&process.fate().unwrap_or_default());
        lines.push(match time_spent(process) {
            Some(time) => format!("{fate}. {time}"),
            None => fate,
        });
        lines.push(format!(
            "{} in all, {} at the peak, {} still live",
            sizes(process.per_call.into()),
            count(process.per_call.peak_bytes, "byte"),
            number(process.per_call.leaked_bytes)
        ));
    }
    lines.extend((!rest.is_empty()).then(|| rest_of(rest, "")));
    lines
}
