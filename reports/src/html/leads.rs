//! What to change in the whole run.

use boxscore_format::Site;
use boxscore_format::results::{Results, ScenarioResult};
use boxscore_format::savings::{self, Saving};
use boxscore_format::text::number;
use maud::{Markup, html};

use super::lines::{address, line_key};
use super::parts::prose;
use super::patches;

pub(super) fn section(results: &Results) -> Markup {
    let sites = Vec::from_iter(results.finished().flat_map(ScenarioResult::own_sites));
    html! {
        @if !sites.is_empty() { div.leads { (advice(results, &sites)) } }
    }
}

fn advice(results: &Results, sites: &[&Site<f64>]) -> Markup {
    let savings = savings::of(sites.iter().copied());
    html! {
        @if !savings.is_empty() {
            section #advice {
                h2 { "Avoidable allocations" }
                ol {
                    @for saving in savings.iter().take(savings::LEADING) {
                        li { (change(results, sites, saving)) }
                    }
                }
            }
        }
    }
}

fn change(results: &Results, sites: &[&Site<f64>], saving: &Saving<'_>) -> Markup {
    let Saving { advice, origin, .. } = saving;
    // The line to change may allocate nothing itself, and then has no row.
    let is_advised = |site: &&&Site<f64>| {
        let own = site.advice.as_deref();
        own.is_some_and(|own| std::ptr::eq(own, *advice))
    };
    let site = sites.iter().find(is_advised);
    let row = line_key(site.map_or(origin, |site| &site.origin));
    let mut choices = vec![("by", "avoidable"), ("row", &row)];
    if site.is_some_and(|site| site.in_test) {
        choices.push(("code", "tests"));
    }
    html! {
        a href=(address(None, &choices)) { (advice.kind.name()) " saves " (number(saving.saves)) }
        " " code { (origin.label()) } " at " (origin.place())
        @if let Some(patch) = patches::of(results, advice, origin.own_line().as_ref()) {
            details { summary.muted { (prose(&advice.text)) } (patch) }
        } @else {
            div.muted { (prose(&advice.text)) }
        }
    }
}
