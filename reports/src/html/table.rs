//! The table of all scenarios. `page.js` makes it sort and filter.

use std::collections::HashMap;

use boxscore::results::text::remarks;
use boxscore::results::{Metric, Results};
use maud::{Markup, html};

use super::{data_table, link, number_cells, verdict};
use crate::gate::Comparison;

pub(super) fn section(results: &Results, comparison: Option<&Comparison>) -> Markup {
    let changes: HashMap<_, _> =
        comparison.iter().flat_map(|comparison| &comparison.changes).map(|change| (&change.name, change)).collect();
    let rows = html! {
        @for scenario in &results.scenarios {
            tr {
                td { (link(&scenario.name)) }
                td {
                    @if let Some(change) = changes.get(&scenario.name) { (verdict::badge(change)) " " }
                    @if let Some(top) = scenario.lines().first() { code { (top.origin.label()) } " " }
                    span.muted { (remarks(scenario).join("; ")) }
                }
                @if scenario.error.is_some() {
                    @for _ in Metric::ALL { td.n { "failed" } }
                } @else {
                    (number_cells(Metric::ALL.map(|metric| scenario.per_call.get(metric))))
                }
            }
        }
    };
    html! {
        section #scenarios {
            h2 { "Scenarios, per call" }
            p #tools hidden { input #filter type="search" aria-label="Filter scenarios" placeholder="Filter by name, type or status"; " " output.muted {} }
            (data_table(&["Scenario", "Top type and notes", "Allocations", "Bytes", "Peak bytes", "Leaked bytes"], 2, rows))
        }
    }
}
