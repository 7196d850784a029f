//! Two short answers about the whole run: what to change, and which types are boxed.

use boxscore_format::Site;
use boxscore_format::group::{self, Group, Totals};
use boxscore_format::results::{Results, ScenarioResult, is_box};
use boxscore_format::savings::{self, Saving};
use boxscore_format::text::{count, number};
use maud::{Markup, html};

use super::lines::{address, line_key};
use super::parts::prose;
use super::patches;

const MOST_TYPES: usize = 5;

pub(super) fn section(results: &Results) -> Markup {
    let sites = Vec::from_iter(results.finished().flat_map(ScenarioResult::own_sites));
    html! {
        @if !sites.is_empty() { div.leads { (boxes(&sites)) (advice(results, &sites)) } }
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
    if saving.in_test {
        choices.push(("code", "tests"));
    }
    html! {
        a href=(address(None, &choices)) { (advice.kind.name()) " saves " (number(saving.saves)) }
        " " code { (origin.label()) } " at " (origin.place())
        @if saving.in_test { " " span.badge { "test code" } }
        @if let Some(patch) = patches::of(results, advice, origin.own_line().as_ref()) {
            details { summary.muted { (prose(&advice.text)) } (patch) }
        } @else {
            div.muted { (prose(&advice.text)) }
        }
    }
}

fn boxes(sites: &[&Site<f64>]) -> Markup {
    let boxed = sites.iter().copied().filter(|site| is_box(site));
    let (in_tests, in_product): (Vec<_>, Vec<_>) = boxed.partition(|site| site.in_test);
    let types = most_first(group::by(in_product, |site| site.origin.label()));
    let made: f64 = types.iter().map(|one| one.totals.allocs).sum();
    let in_tests = Totals::of(in_tests).allocs;
    let all = |code| address(None, &[("boxes", "1"), ("group", "type"), ("code", code)]);
    html! {
        section #boxed {
            h2 { "Boxed types" }
            ol { @for one in types.iter().take(MOST_TYPES) { li { (boxed_type(one)) } } }
            p {
                @if types.is_empty() {
                    "Nothing is boxed" @if in_tests > 0.0 { " in the product" } "."
                } @else {
                    a href=(all("product")) {
                        "In all, " (count(types.len() as f64, "type")) " boxed " (count(made, "time"))
                    }
                    "."
                }
                @if in_tests > 0.0 {
                    " " a href=(all("tests")) { "Test code boxes " (count(in_tests, "time")) } "."
                }
            }
        }
    }
}

fn boxed_type(boxed: &Group<'_>) -> Markup {
    let label = boxed.origin().label();
    let sites = boxed.sites.iter().copied();
    let lines = most_first(group::by(sites, |site| line_key(&site.origin)));
    let choices = [("boxes", "1"), ("group", "type"), ("row", &label)];
    html! {
        a href=(address(None, &choices)) { code { (label) } }
        " " (count(boxed.totals.tidy().allocs, "time"))
        div.muted {
            @if lines.len() > 1 { (number(lines[0].totals.tidy().allocs)) " " }
            "at " (lines[0].origin().place())
            @if lines.len() > 1 { ", the rest on " (count(lines.len() as f64 - 1.0, "other line")) }
        }
    }
}

fn most_first(mut groups: Vec<Group<'_>>) -> Vec<Group<'_>> {
    groups.sort_by(|a, b| b.totals.allocs.total_cmp(&a.totals.allocs));
    groups
}
