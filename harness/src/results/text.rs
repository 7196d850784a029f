//! Results as plain text, for a suite's own output and for `cargo boxscore`.

use std::fmt::Write;

use super::{Metric, Range, ScenarioResult};

/// A figure with thousands separators. A mean keeps its fraction, so that it never reads as 0 or
/// as its neighbour.
///
/// ```
/// use boxscore::results::text::number;
/// assert_eq!([164_434.0, 0.01, 2.0 / 3.0].map(number), ["164,434", "0.01", "0.666667"]);
/// ```
pub fn number(value: f64) -> String {
    // Whole numbers are far quicker to format.
    let is_whole = value.fract() == 0.0 && value.abs() < 1e18;
    let digits = if is_whole { (value.abs() as u64).to_string() } else { format!("{:.6}", value.abs()) };
    let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
    let mut text = String::from(if value < 0.0 { "-" } else { "" });
    for (index, digit) in whole.chars().enumerate() {
        if index > 0 && (whole.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    match fraction.trim_end_matches('0') {
        "" => text,
        fraction => format!("{text}.{fraction}"),
    }
}

/// One number, or `low..high`.
pub fn range(Range { low, high }: Range) -> String {
    if low == high { number(low) } else { format!("{}..{}", number(low), number(high)) }
}

/// Escapes whatever could steer a terminal, start a new line, or be a command to GitHub Actions.
pub fn one_line(text: &str) -> String {
    let mut line = String::from(if text.trim_start().starts_with("::") { "\\" } else { "" });
    for character in text.replace("##[", "##\\[").chars() {
        if character.is_control() { line.extend(character.escape_default()) } else { line.push(character) }
    }
    line
}

/// What a reader should know about a scenario beside its means.
pub fn remarks(scenario: &ScenarioResult) -> Vec<String> {
    let ScenarioResult { per_call, first_call, min, max, .. } = scenario;
    let mut remarks = Vec::new();
    if scenario.unstable.is_some() {
        let moving = Metric::ALL
            .into_iter()
            .map(|metric| (scenario.range(metric), metric))
            .find(|(range, _)| range.low < range.high);
        remarks.extend(moving.map(|(moving, metric)| format!("unstable: {} {}", range(moving), metric.unit())));
    }
    if first_call.allocs > max.allocs || first_call.allocs < min.allocs {
        remarks.push(format!("first call: {} allocations", number(first_call.allocs)));
    }
    if per_call.leaked_bytes > 0.0 {
        remarks.push(format!("leaks {} bytes per call", number(per_call.leaked_bytes)));
    }
    remarks.extend(scenario.growth.map(|growth| format!("growth: {}", growth.name())));
    remarks.extend(scenario.over_budget.iter().map(|limit| format!("OVER BUDGET: {limit}")));
    remarks
}

/// A table of scenarios, each with its top lines.
pub fn table(scenarios: &[ScenarioResult]) -> String {
    let shown = if scenarios.len() == 1 { 15 } else { 5 };
    let width = scenarios.iter().map(|scenario| scenario.name.chars().count()).max().unwrap_or(0).clamp(8, 60);
    let row = |name: &str, cells: [&str; 5]| {
        cells.iter().fold(format!("{:width$}", one_line(name)), |row, cell| format!("{row} {cell:>9}")) + "\n"
    };
    let mut table = row("per call", ["allocs", "min", "max", "bytes", "peak"]);
    for scenario in scenarios {
        let ScenarioResult { name, per_call, min, max, .. } = scenario;
        if let Some(error) = &scenario.error {
            table += &row(name, ["FAILED", "-", "-", "-", "-"]);
            error.lines().for_each(|line| _ = writeln!(table, "    | {}", one_line(line)));
            continue;
        }
        let cells = [per_call.allocs, min.allocs, max.allocs, per_call.bytes, per_call.peak_bytes].map(number);
        table += &row(name, cells.each_ref().map(String::as_str));
        let mut lines = scenario.lines();
        if lines.iter().all(|line| line.origin.file.is_none() && line.origin.type_path.is_none()) {
            lines.clear();
        }
        // One large block matters as much as many small ones.
        let largest = (0..lines.len()).max_by(|&a, &b| lines[a].bytes.total_cmp(&lines[b].bytes));
        largest.filter(|&index| index >= shown).into_iter().for_each(|index| lines.swap(shown - 1, index));
        for line in lines.iter().take(shown) {
            _ = writeln!(table, "    {} per call: {}", number(line.allocs), one_line(&line.origin.to_string()));
        }
        if let Some(rest) = lines.get(shown..).filter(|rest| !rest.is_empty()) {
            let allocs = rest.iter().map(|line| line.allocs).sum();
            _ = writeln!(table, "    {} per call: {} more lines", number(allocs), rest.len());
        }
        remarks(scenario).iter().for_each(|remark| _ = writeln!(table, "    {}", one_line(remark)));
    }
    let mut hints: Vec<_> = scenarios.iter().filter_map(|scenario| scenario.hint.as_deref()).collect();
    hints.sort_unstable();
    hints.dedup();
    hints.iter().fold(table, |table, hint| format!("{table}note: {}\n", one_line(hint)))
}
