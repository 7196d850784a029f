//! Scenarios as a table for a terminal.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fmt::{self, Write};

use super::phrases::{advice, one_line, remarks};
use crate::figure::number;
use crate::results::{Ended, Metric, ScenarioResult, Shape};
use crate::site::group::{Group, Totals};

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
    /// In a long table, a scenario that allocates less is shown without its lines.
    least_with_lines: f64,
}

/// A table of more scenarios than this is long.
const MANY: usize = 20;
const WITH_LINES_OF_MANY: usize = 3;

impl Table {
    fn write(scenarios: &[ScenarioResult], parts: Parts) -> String {
        let longest = scenarios
            .iter()
            .map(|scenario| scenario.name.chars().count())
            .max();
        let mut counts = Vec::from_iter(scenarios.iter().map(|one| one.per_call.allocs));
        counts.sort_by(|a, b| b.total_cmp(a));
        let is_long = counts.len() > MANY;
        let mut table = Table {
            least_with_lines: if is_long {
                counts[WITH_LINES_OF_MANY - 1]
            } else {
                0.0
            },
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
        let counted = scenarios
            .iter()
            .filter(|scenario| scenario.program().is_none());
        self.advice(&Vec::from_iter(counted))?;
        let is_one_program = scenarios
            .iter()
            .all(|scenario| scenario.program().is_some());
        if parts != Parts::Lines && !is_one_program {
            let is_first = scenarios
                .iter()
                .any(|scenario| scenario.shape == Shape::Benchmark);
            self.row(
                if is_first { "first call" } else { "per call" },
                ["allocs", "min", "max", "bytes", "peak"],
            )?;
        }
        if is_one_program {
            self.processes(scenarios)?;
        }
        for scenario in scenarios.iter().filter(|_| !is_one_program) {
            if scenario.program().is_some() {
                self.program(scenario)?;
            } else if parts != Parts::Lines {
                self.scenario(scenario)?;
            } else if self.has_lines(scenario) {
                writeln!(self.text, "{}", one_line(&scenario.name))?;
                self.lines(scenario.lines())?;
            }
        }
        if parts != Parts::Counts {
            let hints: BTreeSet<_> = scenarios
                .iter()
                .filter_map(|scenario| scenario.hint.as_deref())
                .collect();
            if self.least_with_lines > 0.0 && !is_one_program {
                let others = "`cargo boxscore show NAME`, or a filter, gives those of any";
                writeln!(
                    self.text,
                    "note: Only the top scenarios have their lines here. {others}."
                )?;
            }
            for hint in hints {
                writeln!(self.text, "note: {}", one_line(hint))?;
            }
        }
        Ok(())
    }

    fn has_lines(&self, scenario: &ScenarioResult) -> bool {
        let matters =
            scenario.per_call.allocs >= self.least_with_lines || !scenario.over_budget().is_empty();
        matters && !scenario.sites.is_empty()
    }

    fn advice(&mut self, scenarios: &[&ScenarioResult]) -> fmt::Result {
        let lines = advice(scenarios);
        if lines.is_empty() {
            return Ok(());
        }
        writeln!(self.text, "{}\n", lines.join("\n"))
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
        let ScenarioResult { name, per_call, .. } = scenario;
        let allocs = scenario.extremes().of(Metric::Allocs);
        if let Some(error) = &scenario.error {
            self.row(name, ["FAILED", "-", "-", "-", "-"])?;
            for line in error.lines() {
                writeln!(self.text, "    | {}", one_line(line))?;
            }
            return Ok(());
        }
        let figures = [
            per_call.allocs,
            allocs.low,
            allocs.high,
            per_call.bytes,
            per_call.peak_bytes,
        ];
        self.row(name, figures.map(number))?;
        if self.has_lines(scenario) {
            self.lines(scenario.lines())?;
        }
        for remark in remarks(scenario) {
            writeln!(self.text, "    {}", one_line(&remark))?;
        }
        Ok(())
    }

    /// The first, and those that matter most. It stays one screen for any number of them.
    fn processes(&mut self, processes: &[ScenarioResult]) -> fmt::Result {
        const SHOWN: usize = 3;

        let Some((first, others)) = processes.split_first() else {
            return Ok(());
        };
        // What the command went on to run has the command's ending.
        let has_become = |process: &&ScenarioResult| {
            process
                .program()
                .is_some_and(|fate| fate.ended == Some(Ended::Exec))
        };
        let last_of_command = processes.iter().take_while(has_become).count();
        let mut others = Vec::from_iter((1..).zip(others));
        others.sort_by_cached_key(|(index, process)| {
            let is_partial = process.program().is_some_and(|fate| !fate.lacks.is_empty());
            Reverse((
                *index == last_of_command,
                is_partial,
                process.has_sites(),
                process.weight(),
            ))
        });
        let (shown, rest) = others.split_at(others.len().min(SHOWN - 1));
        self.program(first)?;
        for (_, process) in shown {
            writeln!(self.text)?;
            self.program(process)?;
        }
        if !rest.is_empty() {
            let allocs = rest
                .iter()
                .map(|(_, process)| process.per_call.allocs)
                .sum();
            writeln!(
                self.text,
                "\n{} more scenarios made {} allocations. The report has them, and so does `cargo boxscore show NAME`.",
                rest.len(),
                number(allocs)
            )?;
        }
        Ok(())
    }

    fn program(&mut self, program: &ScenarioResult) -> fmt::Result {
        writeln!(
            self.text,
            "{}",
            one_line(&program.fate().unwrap_or_default())
        )?;
        let [allocs, bytes, peak, live] =
            Metric::STEADY.map(|metric| number(program.figure(metric)));
        writeln!(
            self.text,
            "{allocs} allocations of {bytes} bytes in all, {peak} bytes at the peak, {live} still live"
        )?;
        self.advice(&[program])?;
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
        let [allocs, bytes, peak, live] =
            Metric::STEADY.map(|metric| number(metric.of_sites(totals)));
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
