//! The top of the page: the verdict, its causes, and the changes that save most.

use boxscore_format::results::Results;
use boxscore_format::text::{leading_savings, number};
use maud::{Markup, html};

use super::parts::{excerpt, link, prose};
use crate::gate::Change;
use crate::review::{Block, Line, Review};

/// The others are in their scenarios' own parts.
const SHOWN: usize = 50;
const SHOWN_WITH_SOURCE: usize = 5;

pub(super) fn section(results: &Results, review: Option<&Review>) -> Markup {
    let Some(review) = review else {
        return summary(results);
    };
    let is_bad = review.blocks.iter().any(|block| block.is_bad) || !review.comparison.passed();
    html! {
        h1.verdict.bad[is_bad] { (review.verdict) }
        @for (index, block) in review.blocks.iter().enumerate().take(SHOWN) {
            (card(results, block, index < SHOWN_WITH_SOURCE))
        }
        @if review.blocks.len() > SHOWN {
            details {
                summary { (review.blocks.len() - SHOWN) " more" }
                ul { @for block in &review.blocks[SHOWN..] { li { (block.prefix()) (block.heading) } } }
            }
        }
        @for note in &review.notes { p { (prose(note)) } }
    }
}

fn card(results: &Results, block: &Block, has_source: bool) -> Markup {
    const MOST_LINES: usize = 12;

    let line = |line: &Line| {
        html! {
            @if let Some(name) = &line.scenario { (link(name)) " " }
            (line.text)
        }
    };
    let places = if has_source { &block.places[..] } else { &[] };
    html! {
        section.card.bad[block.is_bad] {
            h2 { (block.prefix()) (line(&block.heading)) }
            ul { @for each in block.first_lines(MOST_LINES) { li { (line(&each)) } } }
            @for (index, place) in places.iter().enumerate() {
                @match (excerpt(results, place), &block.code) {
                    (Some(source), _) => (source),
                    (None, Some(code)) if index == 0 => pre.source { mark { i { (place.line) } (code) } },
                    _ => {},
                }
            }
        }
    }
}

pub(super) fn badge(change: &Change) -> Markup {
    html! { span.badge.bad[change.fails] { (change.status.name()) } }
}

pub(super) fn advice(results: &Results) -> Markup {
    let savings = leading_savings(results.finished());
    html! {
        @if !savings.is_empty() {
            h2 { "Avoidable allocations" @if !results.is_of_program() { ", per call" } }
            ol.advice {
                @for saving in savings {
                    li {
                        a href="#?by=avoidable" {
                            (saving.advice.kind.name()) " saves " (number(saving.saves))
                        }
                        " " code { (saving.origin.label()) } " at " (saving.origin.place())
                        br;
                        span.muted { (saving.advice.text) }
                    }
                }
            }
        }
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
            .filter(|scenario| scenario.over_budget().is_empty())
            .count();
    let program = results
        .scenarios
        .first()
        .filter(|scenario| scenario.program().is_some());
    let fate = program.and_then(|program| program.fate());
    let has_ended_badly = results.has_ended_badly();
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
        @for scenario in results.scenarios.iter().filter(|scenario| scenario.error.is_some() || !scenario.over_budget().is_empty()).take(SHOWN) {
            section.card.bad {
                h2 { (link(&scenario.name)) }
                @if let Some(error) = &scenario.error { pre tabindex="0" { (error) } }
                @for limit in scenario.over_budget() { p { "Over budget: " (limit) } }
            }
        }
    }
}
