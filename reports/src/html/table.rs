//! The table of all scenarios. `page.js` makes it sort and filter.

use std::collections::HashMap;

use boxscore_format::results::{Metric, Results};
use boxscore_format::text::remarks;
use maud::{Markup, html};

use super::parts::{data_table, link, number_cells};
use super::verdict;
use crate::gate::Comparison;

pub(super) fn section(results: &Results, comparison: Option<&Comparison>) -> Markup {
    let changes: HashMap<_, _> = comparison
        .iter()
        .flat_map(|comparison| &comparison.changes)
        .map(|change| (&change.name, change))
        .collect();
    let rows = html! {
        @for scenario in &results.scenarios {
            tr {
                td { (link(&scenario.name)) }
                td {
                    @if let Some(change) = changes.get(&scenario.name) { (verdict::badge(change)) " " }
                    @if let Some(top) = scenario.lines().first() { code { (top.origin().label()) } " " }
                    span.muted { (remarks(scenario).join("; ")) }
                }
                @if scenario.error.is_some() {
                    @for _ in Metric::STEADY { td.n { "failed" } }
                } @else {
                    (number_cells(Metric::STEADY.map(|metric| scenario.figure(metric))))
                }
            }
        }
    };
    html! {
        section #scenarios {
            h2 { @if results.is_of_program() { "Processes, in all" } @else { "Scenarios, per call" } }
            p #tools hidden { input #filter type="search" aria-label="Filter scenarios" placeholder="Filter by name, type or status"; " " output.muted {} }
            (data_table(&["Scenario", "Top type and notes", "Allocations", "Bytes", "Peak bytes", "Leaked bytes"], 2, rows))
        }
    }
}
