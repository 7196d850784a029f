//! The summary under the verdict: which types are boxed, and any advice saved with the run.

use boxscore_format::Site;
use boxscore_format::group::{self, Group, Totals};
use boxscore_format::results::{Results, ScenarioResult, is_box};
use boxscore_format::text::{self, count, number};
use maud::{Markup, html};

use super::lines::{address, line_key};
use super::parts::prose;

const MOST_TYPES: usize = 5;

pub(super) fn section(results: &Results) -> Markup {
    let sites = Vec::from_iter(results.finished().flat_map(ScenarioResult::own_sites));
    // A whole program's page has no list of boxed types, since it leads with the cost of
    // allocating. The list is also left out if some scenario's sites were not recorded, since it
    // would mislead.
    let has_boxes = !results.is_of_program() && results.finished().all(ScenarioResult::has_sites);
    let advice = text::saved_advice(results.finished());
    html! {
        @if has_boxes && !sites.is_empty() { (boxes(&sites)) }
        @if !advice.is_empty() {
            details #advice {
                summary { (text::SAVED_ADVICE) }
                ul { @for line in &advice { li { (prose(line)) } } }
            }
        }
    }
}

fn boxes(sites: &[&Site<f64>]) -> Markup {
    let boxed = sites.iter().copied().filter(|site| is_box(site));
    let (in_tests, in_product): (Vec<_>, Vec<_>) = boxed.partition(|site| site.in_test);
    let types = most_first(group::by(in_product, |site| site.origin.label()));
    let made: f64 = types.iter().map(|one| one.totals.allocs).sum();
    // A type with less than 0.5% of the boxes is not worth listing.
    let notable = types.iter().filter(|one| one.totals.allocs >= made / 200.0);
    let in_tests = Totals::of(in_tests).allocs;
    let all = |code| address(None, &[("boxes", "1"), ("group", "type"), ("code", code)]);
    html! {
        section #boxed {
            h2 { "Boxed types" }
            ol { @for one in notable.take(MOST_TYPES) { li { (boxed_type(one)) } } }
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
