//! Results as plain text, for a suite's own output and for `cargo boxscore`.

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use crate::results::{Metric, Range, ScenarioResult};
use crate::site::group::{Group, Totals};

/// A figure with thousands separators. A mean keeps its fraction, so that it
/// never reads as 0 or as its neighbour.
///
/// ```
/// use boxscore_format::text::number;
/// assert_eq!([164_434.0, 0.01, 2.0 / 3.0].map(number), ["164,434", "0.01", "0.666667"]);
/// ```
pub fn number(value: f64) -> String {
    // Whole numbers are far quicker to format.
    let is_whole = value.fract() == 0.0 && value.abs() < 1e18;
    let digits = if is_whole {
        (value.abs() as u64).to_string()
    } else {
        format!("{:.6}", value.abs())
    };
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
pub fn range(range: Range) -> String {
    if range.varies() {
        format!("{}..{}", number(range.low), number(range.high))
    } else {
        number(range.low)
    }
}

/// Escapes whatever could steer a terminal, start a new line, or be a command
/// to GitHub Actions.
pub fn one_line(text: &str) -> String {
    let mut line = String::new();
    if text.trim_start().starts_with("::") {
        line.push('\\');
    }
    for character in text.replace("##[", "##\\[").chars() {
        if character.is_control() {
            line.extend(character.escape_default());
        } else {
            line.push(character);
        }
    }
    line
}

/// What a reader should know about a scenario beside its means.
pub fn remarks(scenario: &ScenarioResult) -> Vec<String> {
    if scenario.is_program {
        return set_apart(scenario);
    }
    let mut remarks = Vec::new();
    let varying = Metric::STEADY
        .into_iter()
        .find(|&metric| scenario.range(metric).varies());
    if scenario.unstable.is_some()
        && let Some(metric) = varying
    {
        remarks.push(format!(
            "unstable: {} {}",
            range(scenario.range(metric)),
            metric.unit()
        ));
    }
    let first_allocs = scenario.first_call.allocs;
    if !(scenario.min.allocs..=scenario.max.allocs).contains(&first_allocs) {
        remarks.push(format!("first call: {} allocations", number(first_allocs)));
    }
    if scenario.per_call.leaked_bytes > 0.0 {
        remarks.push(format!(
            "leaks {} bytes per call",
            number(scenario.per_call.leaked_bytes)
        ));
    }
    if let Some(growth) = scenario.growth {
        remarks.push(format!("growth of allocations: {}", growth.name()));
    }
    if let Some(growth) = scenario.bytes_growth {
        remarks.push(format!("growth of bytes: {}", growth.name()));
    }
    for limit in &scenario.over_budget {
        remarks.push(format!("OVER BUDGET: {limit}"));
    }
    remarks
}

/// What a whole program's figures leave out.
fn set_apart(program: &ScenarioResult) -> Vec<String> {
    let mut remarks = Vec::new();
    let kept: u64 = program.own_sites().map(|site| site.kept_by_std).sum();
    if kept > 0 {
        remarks.push(format!(
            "Not counted as live: {} bytes that std keeps to the end",
            number(kept as f64)
        ));
    }
    let foreign = Totals::of(program.sites.iter().filter(|site| site.foreign));
    if foreign.allocs > 0.0 {
        let [allocs, bytes] = [foreign.allocs, foreign.bytes].map(number);
        remarks.push(format!("Not counted: {allocs} allocations of {bytes} bytes that went to `malloc` directly, as C code does"));
    }
    remarks
}

/// The `count` lines to show, and the rest.
fn split_top<'a, 'b>(
    lines: &'a mut [Group<'b>],
    count: usize,
) -> (&'a [Group<'b>], &'a [Group<'b>]) {
    let shown = count.min(lines.len());
    // One large block matters as much as many small ones.
    let bytes = |index: &usize| lines[*index].totals.bytes;
    let largest = (0..lines.len()).max_by(|a, b| bytes(a).total_cmp(&bytes(b)));
    if let Some(largest) = largest.filter(|&index| index >= shown) {
        lines.swap(shown - 1, largest);
    }
    lines.split_at(shown)
}

/// A table of scenarios, each with its top lines.
pub fn table(scenarios: &[ScenarioResult]) -> String {
    Table::write(scenarios, Parts::Both)
}

/// The same table, before any lines are known.
pub fn counts(scenarios: &[ScenarioResult]) -> String {
    Table::write(scenarios, Parts::Counts)
}

/// What [`counts`] leaves out.
pub fn lines(scenarios: &[ScenarioResult]) -> String {
    Table::write(scenarios, Parts::Lines)
}

#[derive(Clone, Copy, PartialEq)]
enum Parts {
    Counts,
    Lines,
    Both,
}

struct Table {
    text: String,
    name_width: usize,
    lines_each: usize,
}

impl Table {
    fn write(scenarios: &[ScenarioResult], parts: Parts) -> String {
        let longest = scenarios
            .iter()
            .map(|scenario| scenario.name.chars().count())
            .max();
        let mut table = Table {
            text: String::new(),
            name_width: longest.unwrap_or(0).clamp(8, 60),
            lines_each: if scenarios.len() == 1 { 15 } else { 5 },
        };
        table
            .all(scenarios, parts)
            .expect("writing to a string cannot fail");
        table.text
    }

    fn all(&mut self, scenarios: &[ScenarioResult], parts: Parts) -> fmt::Result {
        if parts != Parts::Lines && !scenarios.iter().all(|scenario| scenario.is_program) {
            self.row("per call", ["allocs", "min", "max", "bytes", "peak"])?;
        }
        for scenario in scenarios {
            if scenario.is_program {
                self.program(scenario)?;
            } else if parts != Parts::Lines {
                self.scenario(scenario)?;
            } else if !scenario.sites.is_empty() {
                writeln!(self.text, "{}", one_line(&scenario.name))?;
                self.lines(scenario.lines())?;
            }
        }
        if parts != Parts::Counts {
            let hints: BTreeSet<_> = scenarios
                .iter()
                .filter_map(|scenario| scenario.hint.as_deref())
                .collect();
            for hint in hints {
                writeln!(self.text, "note: {}", one_line(hint))?;
            }
        }
        Ok(())
    }

    fn row(&mut self, name: &str, cells: [impl fmt::Display; 5]) -> fmt::Result {
        write!(
            self.text,
            "{:width$}",
            one_line(name),
            width = self.name_width
        )?;
        for cell in cells {
            write!(self.text, " {cell:>9}")?;
        }
        writeln!(self.text)
    }

    fn scenario(&mut self, scenario: &ScenarioResult) -> fmt::Result {
        let ScenarioResult {
            name,
            per_call,
            min,
            max,
            ..
        } = scenario;
        if let Some(error) = &scenario.error {
            self.row(name, ["FAILED", "-", "-", "-", "-"])?;
            for line in error.lines() {
                writeln!(self.text, "    | {}", one_line(line))?;
            }
            return Ok(());
        }
        let figures = [
            per_call.allocs,
            min.allocs,
            max.allocs,
            per_call.bytes,
            per_call.peak_bytes,
        ];
        self.row(name, figures.map(number))?;
        self.lines(scenario.lines())?;
        for remark in remarks(scenario) {
            writeln!(self.text, "    {}", one_line(&remark))?;
        }
        Ok(())
    }

    fn program(&mut self, program: &ScenarioResult) -> fmt::Result {
        let totals = program.per_call;
        writeln!(
            self.text,
            "{}",
            one_line(&program.fate().unwrap_or_default())
        )?;
        let [allocs, bytes, peak, live] = [
            totals.allocs,
            totals.bytes,
            totals.peak_bytes,
            totals.leaked_bytes,
        ]
        .map(number);
        writeln!(
            self.text,
            "{allocs} allocations of {bytes} bytes in all, {peak} bytes at the peak, {live} still live"
        )?;
        let mut lines = program.lines();
        // A leak matters however few allocations it makes.
        lines.sort_by_key(|line| line.verdict() != "growing");
        let (top, rest) = split_top(&mut lines, self.lines_each);
        if !top.is_empty() {
            writeln!(
                self.text,
                "{:>11} {:>13} {:>13} {:>13}",
                "allocs", "bytes", "at the peak", "still live"
            )?;
        }
        for line in top {
            self.program_row(
                line.totals,
                format_args!(
                    "{:8}  {}",
                    line.verdict(),
                    one_line(&line.origin().to_string())
                ),
            )?;
        }
        if !rest.is_empty() {
            let totals = Totals::of(rest.iter().flat_map(|line| line.sites.iter().copied()));
            self.program_row(totals, format_args!("{} more lines", rest.len()))?;
        }
        for remark in remarks(program) {
            writeln!(self.text, "{remark}")?;
        }
        Ok(())
    }

    fn program_row(&mut self, totals: Totals, what: fmt::Arguments<'_>) -> fmt::Result {
        let [allocs, bytes, peak, live] = [
            totals.allocs,
            totals.bytes,
            totals.peak_bytes,
            totals.leaked_bytes,
        ]
        .map(number);
        writeln!(
            self.text,
            "{allocs:>11} {bytes:>13} {peak:>13} {live:>13}  {what}"
        )
    }

    fn lines(&mut self, mut lines: Vec<Group<'_>>) -> fmt::Result {
        let says_nothing =
            |line: &Group<'_>| line.origin().file.is_none() && line.origin().type_path.is_none();
        if lines.iter().all(says_nothing) {
            return Ok(());
        }
        let (top, rest) = split_top(&mut lines, self.lines_each);
        for line in top {
            let origin = one_line(&line.origin().to_string());
            writeln!(
                self.text,
                "    {} per call: {origin} ({} bytes)",
                number(line.totals.allocs),
                number(line.totals.bytes)
            )?;
        }
        if !rest.is_empty() {
            let totals = Totals::of(rest.iter().flat_map(|line| line.sites.iter().copied()));
            writeln!(
                self.text,
                "    {} per call: {} more lines ({} bytes)",
                number(totals.allocs),
                rest.len(),
                number(totals.bytes)
            )?;
        }
        Ok(())
    }
}
