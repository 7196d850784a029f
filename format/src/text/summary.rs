//! The lines that matter most over all scenarios, with what is known about each.

use super::facts::facts;
use super::phrases::{count, one_line};
use crate::figure::number;
use crate::group::Totals;
use crate::results::{Metric, ScenarioResult, Sum, is_box};

const BOXED_TYPES: usize = 3;

/// A heading, the top `room` lines with their facts, and the sum of the rest.
pub(super) fn lines(scenarios: &[ScenarioResult], room: usize) -> Vec<String> {
    let sums = Sum::by_line(scenarios);
    if sums.is_empty() {
        return Vec::new();
    }
    // Test code is set apart, unless there is nothing else.
    let has_product = sums
        .iter()
        .any(|sum| !sum.in_test() && sum.group.origin().file.is_some());
    let (in_tests, mut sums): (Vec<_>, Vec<_>) = sums
        .into_iter()
        .partition(|sum| has_product && sum.in_test());
    let is_program = scenarios[0].program().is_some();
    if is_program {
        // A leak matters however few allocations it makes.
        sums.sort_by_key(|sum| !sum.group.is_growing());
    }
    bring_up_largest(&mut sums, room);
    let (top, rest) = sums.split_at(room.min(sums.len()));

    let whole_peak = scenarios.iter().map(|one| one.per_call.peak_bytes).sum();
    let reach_of = |text: String| {
        if scenarios.len() > 1 {
            format!("{text:>10}")
        } else {
            String::new()
        }
    };
    let unit = if is_program { "processes" } else { "scenarios" };
    let mut lines = vec![columns(
        ["allocs", "bytes", "at the peak", "still live"].map(String::from),
        &reach_of(unit.into()),
        "",
    )];
    for sum in top {
        let verdict = if sum.group.is_growing() {
            "growing  "
        } else {
            ""
        };
        lines.push(row(
            sum.totals(),
            &reach_of(number(sum.reach() as f64)),
            &format!("{verdict}{}", sum.as_line()),
        ));
        let facts = facts(&sum.members, whole_peak);
        if !facts.is_empty() {
            lines.push(format!("{:12}{}", "", one_line(&facts.join("; "))));
        }
    }
    for (sums, what) in [(rest, "more line"), (&in_tests, "test line")] {
        if !sums.is_empty() {
            let totals = Totals::of(sums.iter().flat_map(|sum| sum.group.sites.iter().copied()));
            lines.push(row(
                totals.tidy(),
                &reach_of(String::new()),
                &count(sums.len() as f64, what),
            ));
        }
    }
    lines
}

/// One large block matters as much as many small ones, and so does what holds the peak.
fn bring_up_largest(sums: &mut Vec<Sum<'_>>, room: usize) {
    let spare = |sum: &Sum<'_>| {
        sum.group
            .sites
            .iter()
            .filter_map(|site| site.spare_bytes)
            .sum()
    };
    let figures: [&dyn Fn(&Sum<'_>) -> f64; 3] = [
        &|sum| sum.totals().bytes,
        &|sum| sum.totals().peak_bytes,
        &spare,
    ];
    let mut wanted = Vec::new();
    for figure in figures {
        let largest = (0..sums.len())
            .rev()
            .max_by(|&a, &b| figure(&sums[a]).total_cmp(&figure(&sums[b])));
        wanted.extend(largest.filter(|&index| figure(&sums[index]) > 0.0));
    }
    let mut order = Vec::from_iter(0..sums.len());
    order.sort_by_key(|index| *index > 0 && !wanted.contains(index));
    order.truncate(room);
    let mut numbered = Vec::from_iter(std::mem::take(sums).into_iter().enumerate());
    numbered.sort_by_key(|(index, _)| !order.contains(index));
    sums.extend(numbered.into_iter().map(|(_, sum)| sum));
}

fn row(totals: Totals, reach: &str, what: &str) -> String {
    columns(
        Metric::STEADY.map(|metric| number(metric.of_sites(totals))),
        reach,
        &one_line(what),
    )
}

fn columns([allocs, bytes, peak, live]: [String; 4], reach: &str, what: &str) -> String {
    let line = format!("{allocs:>11} {bytes:>13} {peak:>13} {live:>13}{reach}  {what}");
    line.trim_end().into()
}

/// Which types are boxed most, how often, and where.
pub(super) fn boxes(scenarios: &[ScenarioResult]) -> Vec<String> {
    let is_wanted =
        |site: &crate::Site<f64>| is_box(site) && !site.in_test && site.origin.file.is_some();
    let types = Sum::by(scenarios, |site| {
        is_wanted(site).then(|| site.origin.label())
    });
    let mut lines = Vec::new();
    for sum in types.iter().take(BOXED_TYPES) {
        let places = crate::group::by_line(sum.group.sites.iter().copied());
        let origin = places[0].origin();
        let others = match places.len() - 1 {
            0 => String::new(),
            more => format!(" and {}", count(more as f64, "more line")),
        };
        let line = format!(
            "{:>11}  {} at {}{others}",
            number(sum.totals().allocs),
            origin.label(),
            origin.place()
        );
        lines.push(one_line(&line));
    }
    if !lines.is_empty() {
        let all = count(types.len() as f64, "type");
        lines.insert(
            0,
            format!("Boxed most, of {all} (`cargo boxscore show --boxes` has all):"),
        );
    }
    lines
}
