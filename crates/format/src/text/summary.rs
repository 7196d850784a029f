//! The lines that matter most over all scenarios, with what is known about each.

use std::collections::BTreeMap;

use super::facts::facts;
use super::figures::{count, number};
use super::phrases::one_line;
use super::rows::Columns;
use crate::results::{Measure, ScenarioResult, Sum, is_box};
use crate::{Site, group};

const BOXED_TYPES: usize = 3;

/// The rows of the summary: a heading, then at most `room` source lines with their facts, then the
/// totals of the remaining lines.
pub(super) fn lines(scenarios: &[ScenarioResult], room: usize) -> Vec<String> {
    let sums = Sum::by_line(scenarios);
    if sums.is_empty() {
        return Vec::new();
    }
    // If any known line outside tests allocates, the lines in test code are not listed, and are
    // summed into one row at the end.
    let is_product = |sum: &Sum<'_>| !sum.in_test() && sum.group.origin().file.is_some();
    let has_product = sums.iter().any(is_product);
    let (in_tests, mut sums): (Vec<_>, Vec<_>) =
        sums.iter().partition(|sum| has_product && sum.in_test());
    let order = Measure::usual_for(scenarios);
    sums.sort_by(|a, b| order.largest_first(a.totals(), b.totals()));
    // Lines that seem to leak go first, since a leak matters however few allocations it makes.
    sums.sort_by_key(|sum| !sum.group.is_growing());
    let top = take_top(&mut sums, room, order);

    let columns = Columns::new(scenarios, order);
    let whole_peak = scenarios.iter().map(|one| one.per_call.peak_bytes).sum();
    let with_reach = |cells: String, reach: &str| match scenarios.len() {
        1 => cells,
        _ => format!("{cells}{reach:>10}"),
    };
    let row = |cells, reach: &str, what: &str| with_reach(cells, reach) + "  " + &one_line(what);
    let is_program = scenarios[0].program().is_some();
    let unit = if is_program { "processes" } else { "scenarios" };
    let mut lines = vec![with_reach(columns.headings(), unit)];
    for (sum, measure) in top {
        let mut what = sum.as_line(measure);
        if sum.group.is_growing() {
            what.insert_str(0, "growing, as a leak does: ");
        }
        let reach = number(sum.reach() as f64);
        lines.push(row(columns.cells(sum.totals()), &reach, &what));
        let facts = facts(&sum.members, whole_peak);
        if !facts.is_empty() {
            lines.push(format!("{:12}{}", "", one_line(&facts.join("; "))));
        }
        let inner = columns.inner_rows(sum).into_iter();
        lines.extend(inner.map(|(cells, what)| row(cells, "", &what)));
    }
    for (sums, what) in [(sums, "more line"), (in_tests, "test line")] {
        if !sums.is_empty() {
            let totals = group::Totals::of(sums.iter().flat_map(|sum| &sum.group.sites).copied());
            let what = count(sums.len() as f64, what);
            lines.push(row(columns.cells(totals), "", &what));
        }
    }
    lines
}

/// Removes from `sums` the lines to show, at most `room` of them. Each is returned with the measure
/// to pass to `Sum::as_line`, which decides which of the line's types is named.
///
/// One large block matters as much as many small ones. So the lines with most waste, most bytes and
/// most of the peak are shown even if they rank too low by `order`. Such a line is returned with
/// the measure in which it leads.
fn take_top<'a, 'b>(
    sums: &mut Vec<&'b Sum<'a>>,
    room: usize,
    order: Measure,
) -> Vec<(&'b Sum<'a>, Measure)> {
    let mut largest = BTreeMap::new();
    for measure in [Measure::Waste, Measure::Bytes, Measure::Peak] {
        let totals = sums.iter().map(|sum| sum.totals()).enumerate();
        let having = totals.filter(|&(_, totals)| measure.of(totals) > 0.0);
        let first = having.min_by(|a, b| measure.largest_first(a.1, b.1));
        largest.extend(first.map(|(rank, _)| (rank, measure)));
    }
    let mut top = Vec::from_iter(sums.drain(..).enumerate());
    top.sort_by_key(|(rank, _)| *rank > 0 && !largest.contains_key(rank));
    sums.extend(top.drain(room.min(top.len())..).map(|(_, sum)| sum));
    top.sort_by_key(|&(rank, _)| rank);
    let measure = |rank| {
        *largest
            .get(&rank)
            .filter(|_| rank >= room)
            .unwrap_or(&order)
    };
    Vec::from_iter(top.into_iter().map(|(rank, sum)| (sum, measure(rank))))
}

/// A paragraph on which types are boxed most, how often, and where.
pub(super) fn boxes(scenarios: &[ScenarioResult]) -> Vec<String> {
    let is_wanted = |site: &Site<f64>| is_box(site) && !site.in_test && site.origin.file.is_some();
    let label = |site| is_wanted(site).then(|| site.origin.label());
    let types = Sum::by(scenarios, label);
    if types.is_empty() {
        return Vec::new();
    }
    let all = count(types.len() as f64, "type");
    let heading = format!("Boxed most, of {all} (`cargo boxscore show --boxes` has all):");
    let mut lines = vec![String::new(), heading];
    for sum in types.iter().take(BOXED_TYPES) {
        let places = group::by_line(sum.group.sites.iter().copied());
        let (allocs, origin) = (number(sum.totals().allocs), places[0].origin());
        let mut line = format!("{allocs:>11}  {} at {}", origin.label(), origin.place());
        if let more @ 1.. = places.len() - 1 {
            line += &format!(" and {}", count(more as f64, "more line"));
        }
        lines.push(one_line(&line));
    }
    lines
}
