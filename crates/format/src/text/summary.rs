//! The lines that matter most over all scenarios, with what is known about each.

use super::facts::facts;
use super::phrases::{count, one_line};
use super::rows::Columns;
use crate::figure::number;
use crate::group::Totals;
use crate::results::{Measure, ScenarioResult, Sum, is_box};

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
    let order = Measure::usual_for(scenarios);
    sums.sort_by(|a, b| order.largest_first(a.totals(), b.totals()));
    // A leak matters however few allocations it makes.
    sums.sort_by_key(|sum| !sum.group.is_growing());
    let brought_up = bring_up_largest(&mut sums, room);
    let columns = Columns::new(scenarios, order);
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
    let mut lines = vec![columns.headings() + &reach_of(unit.into())];
    let row = |cells: String, reach: String, what: &str| {
        format!("{cells}{}  {}", reach_of(reach), one_line(what))
    };
    for (index, sum) in top.iter().enumerate() {
        let measure = brought_up[index].unwrap_or(order);
        let verdict = if sum.group.is_growing() {
            "growing, as a leak does: "
        } else {
            ""
        };
        lines.push(row(
            columns.cells(sum.totals()),
            number(sum.reach() as f64),
            &format!("{verdict}{}", sum.as_line(measure)),
        ));
        let facts = facts(&sum.members, whole_peak);
        if !facts.is_empty() {
            lines.push(format!("{:12}{}", "", one_line(&facts.join("; "))));
        }
        let inner = columns.inner_rows(sum).into_iter();
        lines.extend(inner.map(|(cells, what)| row(cells, String::new(), &what)));
    }
    for (sums, what) in [(rest, "more line"), (&in_tests, "test line")] {
        if !sums.is_empty() {
            let totals = Totals::of(sums.iter().flat_map(|sum| sum.group.sites.iter().copied()));
            lines.push(row(
                columns.cells(totals),
                String::new(),
                &count(sums.len() as f64, what),
            ));
        }
    }
    lines
}

/// One large block matters as much as many small ones, and so does what holds the peak. This moves
/// the largest line by each of those measures into the first `room`. For each of those first lines,
/// it returns the measure that alone has brought it there, if one has.
fn bring_up_largest(sums: &mut Vec<Sum<'_>>, room: usize) -> Vec<Option<Measure>> {
    let mut reasons = vec![None; sums.len()];
    for measure in [Measure::Waste, Measure::Bytes, Measure::Peak] {
        let indexes = (0..sums.len()).filter(|&index| measure.of(sums[index].totals()) > 0.0);
        let largest =
            indexes.min_by(|&a, &b| measure.largest_first(sums[a].totals(), sums[b].totals()));
        if let Some(index) = largest {
            reasons[index] = Some(measure);
        }
    }
    let mut shown = Vec::from_iter(0..sums.len());
    shown.sort_by_key(|&index| index > 0 && reasons[index].is_none());
    shown.truncate(room);
    shown.sort_unstable();
    let mut numbered = Vec::from_iter(std::mem::take(sums).into_iter().enumerate());
    numbered.sort_by_key(|(index, _)| !shown.contains(index));
    sums.extend(numbered.into_iter().map(|(_, sum)| sum));
    let reason = |index: usize| reasons[index].filter(|_| index >= room);
    shown.into_iter().map(reason).collect()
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
