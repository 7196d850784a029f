//! Scenarios on one screen of a terminal. What matters most comes last.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::phrases::{count, one_line, remarks, time_spent};
use super::summary;
use crate::figure::number;
use crate::group::Totals;
use crate::results::{Ended, Metric, ScenarioResult, Shape};

/// The rows of scenarios may take this many lines of the screen.
const ROOM_FOR_ROWS: usize = 22;
/// Where they would take more, this many scenarios are shown.
const FEW_SCENARIOS: usize = 8;
const FEW_PROCESSES: usize = 3;
const LINES_OF_A_SCENARIO: usize = 5;
const SUMMED_LINES: usize = 7;
const LINES_OF_ONE: usize = 12;
const MOST_NOTES: usize = 3;

/// The scenarios, their lines and their boxes.
pub fn table(scenarios: &[ScenarioResult]) -> String {
    let is_program = scenarios
        .first()
        .is_some_and(|first| first.program().is_some());
    let mut lines = if is_program {
        processes(scenarios)
    } else {
        // The sum of one scenario already has its lines.
        let fitting = [scenarios.len() > 1, false]
            .into_iter()
            .map(|with_lines| rows(scenarios, with_lines));
        let mut fitting = fitting.filter(|rows| rows.len() <= ROOM_FOR_ROWS);
        fitting.next().unwrap_or_else(|| few_rows(scenarios))
    };
    lines.extend(findings(scenarios));
    as_text(lines)
}

/// Every scenario with its top lines, for where there is no report to turn to.
pub fn whole_table(scenarios: &[ScenarioResult]) -> String {
    as_text([rows(scenarios, true), notes(scenarios)].concat())
}

/// The first part of [`table`], before any lines are known.
pub fn counts(scenarios: &[ScenarioResult]) -> String {
    let all = rows(scenarios, false);
    as_text(if all.len() <= ROOM_FOR_ROWS {
        all
    } else {
        few_rows(scenarios)
    })
}

/// What [`counts`] leaves out.
pub fn lines(scenarios: &[ScenarioResult]) -> String {
    as_text(findings(scenarios))
}

fn as_text(lines: Vec<String>) -> String {
    String::from_iter(lines.into_iter().map(|line| line + "\n"))
}

fn findings(scenarios: &[ScenarioResult]) -> Vec<String> {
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
    let boxes = summary::boxes(scenarios);
    lines.extend((!boxes.is_empty()).then(String::new));
    lines.extend(boxes);
    lines
}

fn notes(scenarios: &[ScenarioResult]) -> Vec<String> {
    let hints = BTreeSet::from_iter(scenarios.iter().filter_map(|one| one.hint.as_deref()));
    let notes = hints
        .into_iter()
        .map(|hint| format!("note: {}", one_line(hint)));
    notes.take(MOST_NOTES).collect()
}

fn rows<'a>(
    scenarios: impl IntoIterator<Item = &'a ScenarioResult> + Clone,
    with_lines: bool,
) -> Vec<String> {
    let all = || scenarios.clone().into_iter();
    let longest = all().map(|scenario| scenario.name.chars().count()).max();
    let width = longest.unwrap_or(0).clamp(10, 60);
    let row = |name: &str, cells: [String; 5]| {
        let cells = String::from_iter(cells.map(|cell| format!(" {cell:>9}")));
        format!("{:width$}{cells}", one_line(name))
    };
    let is_first = all().any(|scenario| scenario.shape == Shape::Benchmark);
    let heading = if is_first { "first call" } else { "per call" };
    let mut lines = vec![row(
        heading,
        ["allocs", "min", "max", "bytes", "peak"].map(String::from),
    )];
    for scenario in all() {
        let ScenarioResult { name, per_call, .. } = scenario;
        if let Some(error) = &scenario.error {
            lines.push(row(name, ["FAILED", "-", "-", "-", "-"].map(String::from)));
            lines.extend(
                error
                    .lines()
                    .map(|line| format!("    | {}", one_line(line))),
            );
            continue;
        }
        let allocs = scenario.extremes().of(Metric::Allocs);
        let figures = [
            per_call.allocs,
            allocs.low,
            allocs.high,
            per_call.bytes,
            per_call.peak_bytes,
        ];
        lines.push(row(name, figures.map(number)));
        if with_lines {
            lines.extend(lines_of(scenario));
        }
        lines.extend(
            remarks(scenario)
                .iter()
                .map(|remark| format!("    {}", one_line(remark))),
        );
    }
    lines
}

fn lines_of(scenario: &ScenarioResult) -> Vec<String> {
    let line = |totals: Totals, what: String| {
        format!(
            "    {} per call: {} ({})",
            number(totals.allocs),
            one_line(&what),
            count(totals.bytes, "byte")
        )
    };
    let mut groups = scenario.lines();
    // One large block matters as much as many small ones.
    let largest = (0..groups.len())
        .max_by(|&a, &b| groups[a].totals.bytes.total_cmp(&groups[b].totals.bytes));
    if let Some(largest) = largest.filter(|&index| index >= LINES_OF_A_SCENARIO) {
        groups.swap(LINES_OF_A_SCENARIO - 1, largest);
    }
    let (top, rest) = groups.split_at(LINES_OF_A_SCENARIO.min(groups.len()));
    let mut lines = Vec::from_iter(
        top.iter()
            .map(|group| line(group.totals, group.origin().to_string())),
    );
    if !rest.is_empty() {
        let totals = Totals::of(rest.iter().flat_map(|group| group.sites.iter().copied()));
        lines.push(line(totals, count(rest.len() as f64, "more line")));
    }
    lines
}

/// Those that went wrong, then those that allocate most, and a count of the others.
fn few_rows(scenarios: &[ScenarioResult]) -> Vec<String> {
    let is_wrong =
        |scenario: &ScenarioResult| scenario.error.is_some() || !scenario.over_budget().is_empty();
    let mut shown = Vec::from_iter(scenarios);
    shown.sort_by_key(|scenario| Reverse((is_wrong(scenario), scenario.per_call.allocs as u64)));
    let mut count_shown = FEW_SCENARIOS.min(shown.len());
    while count_shown > 1
        && rows(shown[..count_shown].iter().copied(), false).len() > ROOM_FOR_ROWS / 2
    {
        count_shown -= 1;
    }
    // A failure is never left out for a passing scenario, or for room that it alone would need.
    count_shown = count_shown.max(
        shown
            .iter()
            .take(FEW_SCENARIOS)
            .filter(|one| is_wrong(one))
            .count(),
    );
    let (top, rest) = shown.split_at(count_shown);
    let mut lines = rows(top.iter().copied(), false);
    if !rest.is_empty() {
        let wrong = match rest.iter().filter(|scenario| is_wrong(scenario)).count() {
            0 => String::new(),
            wrong => format!(", and {wrong} of them failed"),
        };
        lines.push(rest_of(rest, &wrong));
    }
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

/// How the first process ended, and those that matter most.
fn processes(processes: &[ScenarioResult]) -> Vec<String> {
    // What the command went on to run has the command's ending.
    let has_become = |process: &&ScenarioResult| {
        process
            .program()
            .is_some_and(|fate| fate.ended == Some(Ended::Exec))
    };
    let last_of_command = processes.iter().take_while(has_become).count();
    let mut sorted = Vec::from_iter(processes.iter().enumerate());
    sorted.sort_by_cached_key(|&(index, process)| {
        let is_partial = process.program().is_some_and(|fate| !fate.lacks.is_empty());
        Reverse((
            index == 0,
            index == last_of_command,
            is_partial,
            process.has_sites(),
            process.weight(),
        ))
    });
    let sorted = Vec::from_iter(sorted.into_iter().map(|(_, process)| process));
    let (shown, rest) = sorted.split_at(sorted.len().min(FEW_PROCESSES));
    let mut lines = Vec::new();
    for process in shown {
        let [allocs, bytes, peak, live] = Metric::STEADY.map(|metric| process.figure(metric));
        let fate = one_line(&process.fate().unwrap_or_default());
        lines.push(match time_spent(process) {
            Some(time) => format!("{fate}. {time}"),
            None => fate,
        });
        lines.push(format!(
            "{} of {} in all, {} at the peak, {} still live",
            count(allocs, "allocation"),
            count(bytes, "byte"),
            count(peak, "byte"),
            number(live)
        ));
    }
    lines.extend((!rest.is_empty()).then(|| rest_of(rest, "")));
    lines
}
