//! Compares two profiles of one program: their totals, and the source lines that changed most.

use std::collections::{BTreeMap, VecDeque};

use boxscore_format::group::Totals;
use boxscore_format::results::{Measure, Results, ScenarioResult, Sum};
use boxscore_format::text::{count, number, one_line, share};

const MOST_LINES: usize = 6;
const EXACT: [(Measure, &str); 4] = [
    (Measure::Allocs, "allocations"),
    (Measure::Bytes, "bytes"),
    (Measure::Peak, "at the peak"),
    (Measure::Leak, "still live"),
];

/// One line of source, with its figures in each profile.
struct Pair<'a> {
    /// The line's sites in the later profile, or in the earlier one if the line has gone.
    line: Sum<'a>,
    /// `new: ` or `gone: `, if only one profile has the line.
    mark: &'static str,
    before: Totals,
    after: Totals,
}

/// What changed, as text for a terminal with no final newline. `since` names the earlier profile.
pub fn between(before: &Results, after: &Results, since: &str) -> String {
    let (was, is) = (whole(before), whole(after));
    let mut lines = vec![format!("Since {}:", one_line(since))];
    let programs = before.scenarios.first().zip(after.scenarios.first());
    lines.extend(programs.and_then(|(before, after)| time(before, after)));
    for (measure, name) in EXACT {
        let (was, is) = (measure.of(was), measure.of(is));
        lines.push(format!("  {name:12} {}", change(was, is)));
    }

    // Lines are ranked by weight: the line's largest change in any measure, as a fraction of the
    // program's total for that measure. A line that allocates several types is labelled with the
    // type that contributes most to that measure.
    let mut moved = Vec::new();
    for pair in pairs(before, after) {
        let weights = EXACT.into_iter().rev().map(|(measure, _)| {
            let whole = measure.of(was).max(measure.of(is)).max(1.0);
            (measure.of(pair.after - pair.before).abs() / whole, measure)
        });
        let largest = weights.max_by(|a, b| a.0.total_cmp(&b.0));
        if let Some((weight, measure)) = largest.filter(|&(weight, _)| weight > 0.0) {
            moved.push((weight, measure, pair));
        }
    }
    moved.sort_by(|a, b| b.0.total_cmp(&a.0));
    lines.extend((!moved.is_empty()).then(|| "Lines that moved most:".into()));
    for (_, measure, pair) in moved.iter().take(MOST_LINES) {
        lines.extend(pair.describe(*measure));
    }
    if moved.len() > MOST_LINES {
        let rest = count((moved.len() - MOST_LINES) as f64, "more line");
        lines.push(format!("  and {rest}"));
    }
    lines.join("\n")
}

/// Compares the allocator's sampled share of the CPU time, and says if the difference is within the
/// margin of error. `None` unless both profiles measured time.
fn time(before: &ScenarioResult, after: &ScenarioResult) -> Option<String> {
    let (was, is) = (before.time_share?, after.time_share?);
    let margin = before.time_margin?.hypot(after.time_margin?);
    let doubt = if (is - was).abs() <= margin {
        ", which is within the margin"
    } else {
        ""
    };
    Some(format!(
        "  {:12} {} of {:.2} s -> {} of {:.2} s{doubt}",
        "time",
        share(was),
        before.cpu_seconds?,
        share(is),
        after.cpu_seconds?
    ))
}

/// The totals over all processes. The peak is the highest of their peaks and not the sum, since the
/// processes need not have run at the same time.
fn whole(results: &Results) -> Totals {
    let processes = || results.finished().map(|it| Totals::from(it.per_call));
    Totals {
        peak_bytes: processes().map(|it| it.peak_bytes).fold(0.0, f64::max),
        ..processes().sum()
    }
}

fn change(was: f64, is: f64) -> String {
    let (from, to) = (number(was), number(is));
    let part = (is - was) / was;
    if was == is {
        format!("{to}, unchanged")
    } else if was == 0.0 || part.abs() < 0.001 {
        format!("{from} -> {to}")
    } else {
        let sign = if part < 0.0 { '-' } else { '+' };
        format!("{from} -> {to} ({sign}{})", share(part.abs()))
    }
}

impl Pair<'_> {
    fn describe(&self, measure: Measure) -> [String; 2] {
        let name = format!("{}{}", self.mark, self.line.as_line(measure));
        let figure = |(measure, name): (Measure, &str)| {
            let (was, is) = (measure.of(self.before), measure.of(self.after));
            let is_told = was != is || (measure != Measure::Leak && was > 0.0);
            is_told.then(|| format!("{name} {}", change(was, is)))
        };
        let figures = Vec::from_iter(EXACT.into_iter().filter_map(figure));
        [
            format!("  {}", one_line(&name)),
            format!("      {}", figures.join("; ")),
        ]
    }
}

/// Pairs the lines of two profiles within each function: first by equal type and figures, then by
/// source text, then by type alone. Edits move lines, so line numbers are not compared.
fn pairs<'a>(before: &'a Results, after: &'a Results) -> Vec<Pair<'a>> {
    type Key = fn(&Results, &Sum<'_>) -> Option<String>;
    let text: Key = |results, line| {
        let origin = line.group.origin();
        let file = results.sources.get(origin.file.as_ref()?)?;
        let text = file.get(&origin.line?)?;
        Some(text.trim().into())
    };
    // This key comes first, so that an unchanged line is not paired with another of the same text.
    let unchanged: Key = |_, line| {
        let (label, totals) = (line.group.origin().label(), line.totals());
        Some(format!("{label} {:?}", totals.without_samples()))
    };
    let label: Key = |_, line| Some(line.group.origin().label());

    let pair = |mark, before, after, line| Pair {
        line,
        mark,
        before,
        after,
    };
    let (mut earlier, mut later) = (lines_in_order(before), lines_in_order(after));
    let mut pairs = Vec::new();
    for key in [unchanged, text, label] {
        let key = |results: &Results, line: &Sum<'a>| {
            let origin = line.group.origin();
            (&origin.file, &origin.function, key(results, line))
        };
        let mut waiting = BTreeMap::<_, VecDeque<_>>::new();
        for line in earlier {
            let alike = waiting.entry(key(before, &line)).or_default();
            alike.push_back(line);
        }
        for line in std::mem::take(&mut later) {
            let key = key(after, &line);
            let same = waiting.get_mut(&key).filter(|_| key.2.is_some());
            match same.and_then(VecDeque::pop_front) {
                None => later.push(line),
                Some(old) => pairs.push(pair("", old.totals(), line.totals(), line)),
            }
        }
        earlier = waiting.into_values().flatten().collect();
        earlier.sort_by_key(|line| line.group.origin().line);
    }
    for line in earlier {
        pairs.push(pair("gone: ", line.totals(), Totals::default(), line));
    }
    for line in later {
        pairs.push(pair("new: ", Totals::default(), line.totals(), line));
    }
    pairs
}

fn lines_in_order(results: &Results) -> Vec<Sum<'_>> {
    let mut lines = Sum::by_line(&results.scenarios);
    lines.sort_by_key(|line| line.group.origin().line);
    lines
}

#[cfg(test)]
mod tests {
    /// Each line has its number, its text, its type and its allocations, of ten bytes each.
    fn profile(lines: &[(u32, &str, &str, u32)]) -> boxscore_format::results::Results {
        let sites = lines.iter().map(|(line, _, name, allocs)| {
            serde_json::json!({"kind": "box", "type": name, "file": "a.rs", "line": line,
                "function": "f", "allocs": allocs, "bytes": allocs * 10, "peak_bytes": 10})
        });
        let source = lines
            .iter()
            .map(|(line, text, ..)| (line.to_string(), text));
        let allocs = lines.iter().map(|line| line.3).sum::<u32>();
        let results = serde_json::json!({"format": 1,
            "sources": {"a.rs": std::collections::BTreeMap::from_iter(source)},
            "scenarios": [{"name": "app", "is_program": true, "sites": Vec::from_iter(sites),
                "per_call": {"allocs": allocs, "reallocs": 0, "frees": 0, "bytes": allocs * 10,
                    "peak_bytes": lines.len() * 10}}]});
        serde_json::from_value(results).unwrap()
    }

    #[test]
    fn totals_come_first_and_a_line_that_only_moved_is_not_listed() {
        let before = profile(&[
            (1, "x()", "A", 100),
            (2, "x()", "A", 50),
            (3, "z()", "B", 50),
        ]);
        let after = profile(&[
            (5, "x()", "A", 50),
            (6, "fewer()", "A", 10),
            (7, "w()", "C", 1),
        ]);
        assert_eq!(
            super::between(&before, &after, "then"),
            "Since then:
  allocations  200 -> 61 (-70%)
  bytes        2,000 -> 610 (-70%)
  at the peak  30, unchanged
  still live   0, unchanged
Lines that moved most:
  Box<A> at a.rs:6 in f
      allocations 100 -> 10 (-90%); bytes 1,000 -> 100 (-90%); at the peak 10, unchanged
  gone: Box<B> at a.rs:3 in f
      allocations 50 -> 0 (-100%); bytes 500 -> 0 (-100%); at the peak 10 -> 0 (-100%)
  new: Box<C> at a.rs:7 in f
      allocations 0 -> 1; bytes 0 -> 10; at the peak 0 -> 10"
        );
    }
}
