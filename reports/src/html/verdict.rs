//! The top of the page: the verdict, and what changed.

use boxscore_format::results::{Ended, Results};
use boxscore_format::text::{number, range};
use maud::{Markup, html};

use super::parts::{data_table, excerpt, link};
use crate::gate::{Change, Comparison, Status};

const SHOWN: usize = 50;

pub(super) fn section(results: &Results, comparison: Option<&Comparison>) -> Markup {
    let Some(comparison) = comparison else {
        return summary(results);
    };
    html! {
        h1.verdict.bad[!comparison.passed()] { (comparison.verdict()) }
        @for caveat in comparison.caveats() { p { (caveat) } }
        @for change in comparison.changes.iter().take(SHOWN) {
            section.card.bad[change.fails] {
                h2 { @if change.status == Status::Gone { (change.name) } @else { (link(&change.name)) } " " (badge(change)) }
                (before_and_after(results, change))
            }
        }
        @if comparison.changes.len() > SHOWN {
            details {
                summary { (comparison.changes.len() - SHOWN) " more changes" }
                ul { @for change in &comparison.changes[SHOWN..] { li { (link(&change.name)) " " (change.headline()) } } }
            }
        }
    }
}

pub(super) fn badge(change: &Change) -> Markup {
    html! { span.badge.bad[change.fails] { (change.status.name()) } }
}

pub(super) fn before_and_after(results: &Results, change: &Change) -> Markup {
    let rows = html! {
        @for moved in &change.movements {
            tr { td { (moved.metric.unit()) } td.n { (range(moved.before)) } td.n { (range(moved.after)) } td.n { b { (moved.difference()) } } }
        }
        @for growth in &change.growth {
            tr { td { "growth of " (growth.of) } td.n { (growth.before.name()) } td.n { (growth.after.name()) } td {} }
        }
    };
    html! {
        @for (index, site) in change.sites.iter().take(10).enumerate() {
            p { code.cause { (site) } }
            @if index < 3 && site.origin.file.is_some() {
                (excerpt(results, &site.origin))
            }
        }
        @if !rows.0.is_empty() { div.narrow { (data_table(&["Figure", "Before", "After", "Change"], 1, rows)) } }
        @if matches!(change.status, Status::New | Status::Gone) {
            p { "It " (change.headline()) ". If that is intended, run " code { "cargo boxscore check --update" } "." }
        }
        @if !change.notes.is_empty() { pre tabindex="0" { (change.notes.join("\n")) } }
    }
}

fn summary(results: &Results) -> Markup {
    let allocating = results
        .finished()
        .filter(|scenario| scenario.per_call.allocs > 0.0)
        .count();
    let troubled = results.scenarios.len()
        - results
            .finished()
            .filter(|scenario| scenario.over_budget.is_empty())
            .count();
    let program = results
        .scenarios
        .first()
        .filter(|scenario| scenario.is_program);
    let fate = program.and_then(|program| program.fate());
    let has_ended_badly =
        program.is_some_and(|program| program.ended.is_some_and(|ended| ended != Ended::Code(0)));
    html! {
        h1.verdict.bad[troubled > 0 || has_ended_badly] {
            @if troubled > 0 {
                (troubled) " of " (results.scenarios.len()) " scenarios failed or broke a budget"
            } @else if let Some(fate) = fate {
                (fate)
            } @else if let [only] = &results.scenarios[..] {
                (only.name) ": " (number(only.per_call.allocs)) " allocations, " (number(only.per_call.bytes)) " bytes"
            } @else {
                (number(allocating as f64)) " of " (number(results.scenarios.len() as f64)) " scenarios allocate"
            }
        }
        (problems(results))
    }
}

pub(super) fn problems(results: &Results) -> Markup {
    html! {
        @for scenario in results.scenarios.iter().filter(|scenario| scenario.error.is_some() || !scenario.over_budget.is_empty()).take(SHOWN) {
            section.card.bad {
                h2 { (link(&scenario.name)) }
                @if let Some(error) = &scenario.error { pre tabindex="0" { (error) } }
                @for limit in &scenario.over_budget { p { "Over budget: " (limit) } }
            }
        }
    }
}
