//! The main tables, for a browser whose scripts are off.

use std::collections::BTreeSet;

use boxscore_format::group::{self, Group, Totals};
use boxscore_format::results::{Metric, Results, ScenarioResult};
use boxscore_format::text::remarks;
use maud::{Markup, html};

use super::entry::Entry;
use super::nouns::{counted, list_title, sum_ending};
use super::parts::{anchor, badge, figure_table, link, number_cells};

/// Only this many scenarios get a table of source lines, to keep a large report quick to open.
const MOST_WITH_LINES: usize = 200;
/// A table shows this many of the top source lines for each metric, such as allocations or bytes.
const TOP_LINES: usize = 15;

pub(super) fn tables(results: &Results, entries: &[Entry<'_>]) -> Markup {
    let rows = html! {
        @for (index, entry) in entries.iter().enumerate() { (row(entry, index < MOST_WITH_LINES)) }
    };
    html! {
        p.muted { "With JavaScript, this page also has every row, its callers and a flame graph." }
        @if entries.len() > 1 {
            h2 { "The sum of " (counted(results, results.finished().count())) (sum_ending(results)) }
            (lines(&group::by_line(results.finished().flat_map(ScenarioResult::own_sites))))
        }
        h2 { (list_title(results)) }
        (figure_table("Name", rows))
        @for entry in entries.iter().take(MOST_WITH_LINES) {
            section.later id=(anchor(&entry.scenario.name)) {
                h2 { (entry.scenario.name) }
                (entry.overview)
                @if !entry.lines.is_empty() { (lines(&entry.lines)) }
            }
        }
    }
}

fn row(entry: &Entry<'_>, has_section: bool) -> Markup {
    let scenario = entry.scenario;
    html! {
        tr {
            td {
                @if has_section { (link(&scenario.name)) } @else { (scenario.name) }
                @if let Some(change) = entry.change { " " (badge(change)) }
                @if let Some(top) = entry.top_type() { " " code { (top) } }
                " " span.muted { (remarks(scenario).join("; ")) }
            }
            @if scenario.error.is_some() {
                @for _ in Metric::STEADY { td.n { "failed" } }
            } @else {
                (number_cells(Metric::STEADY.map(|metric| scenario.figure(metric))))
            }
        }
    }
}

/// A table of the top source lines. A last row adds up the rest, so that the total is still right.
fn lines(lines: &[Group<'_>]) -> Markup {
    let mut shown = BTreeSet::new();
    for metric in Metric::STEADY {
        let figure = |index: &usize| metric.of_sites(lines[*index].totals);
        let mut ranked = Vec::from_iter(0..lines.len());
        ranked.sort_by(|a, b| figure(b).total_cmp(&figure(a)));
        shown.extend(ranked.into_iter().take(TOP_LINES));
    }
    let hidden = (0..lines.len()).filter(|index| !shown.contains(index));
    let rest = Totals::of(hidden.flat_map(|index| lines[index].sites.iter().copied()));
    let cells = |totals: Totals| number_cells(Metric::STEADY.map(|it| it.of_sites(totals.tidy())));
    let rows = html! {
        @for &index in &shown {
            tr { td { code { (lines[index].origin()) } } (cells(lines[index].totals)) }
        }
        @if shown.len() < lines.len() {
            tr { td { (lines.len() - shown.len()) " more" } (cells(rest)) }
        }
    };
    figure_table("Line", rows)
}
