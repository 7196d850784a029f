//! Renders the baseline's history as an HTML page. All but its filter box works without JavaScript.

use std::collections::{BTreeMap, HashMap};

use boxscore_format::group::Totals;
use boxscore_format::results::Metric;
use boxscore_format::text::number;
use maud::{Markup, PreEscaped, html};

use super::impact::Impact;
use super::steps::{History, Step};
use crate::charts::{self, Chart};
use crate::html::parts::{document, figures};

/// How many scenarios are listed openly for each commit. The rest go in a collapsed `<details>`.
const OPEN: usize = 8;
/// The limit on scenarios in collapsed lists, over the whole page. The commits with the largest
/// changes are served first.
const MOST_FOLDED: usize = 5000;
/// How many causes are shown for each commit. The others are hidden until they match the filter.
const MOST_CAUSES: usize = 5;

/// The history's complete `index.html`.
pub fn page(history: &History) -> String {
    let mut room = MOST_FOLDED;
    let label = "Filter by scenario, cause or commit";
    let main = html! {
        h1 { (history.summary()) }
        (figures(totals(history)))
        h2 { "Commits, largest change first" }
        input #filter type="search" aria-label=(label) placeholder=(label) hidden;
        @for impact in Impact::all(history) { (card(&impact, &mut room)) }
    };
    let script = html! { script type="module" { (PreEscaped(include_str!("filter.js"))) } };
    let latest = history.commits.last().map_or("", |commit| commit.short());
    let title = format!("boxscore history, to {latest}");
    document(&title, html! {}, main, script)
}

/// Charts of total allocations and bytes, commit by commit, for each section of the baseline.
fn totals(history: &History) -> Vec<Chart> {
    let mut rises = BTreeMap::<&str, BTreeMap<usize, Totals>>::new();
    for (section, steps) in history.scenarios.values().flatten() {
        let by_commit = rises.entry(section).or_default();
        for step in steps {
            let rise = by_commit.entry(step.commit).or_default();
            *rise = *rise + step.change;
        }
    }
    let mut all = Vec::new();
    for (section, rises) in rises {
        let chart = |title, metric: Metric| {
            let levels = rises.iter().scan(0.0, |level, (commit, rise)| {
                *level += metric.of_sites(*rise);
                Some((commit + 1, level.max(0.0)))
            });
            charts::steps(title, section, levels, history.commits.len())
        };
        all.push(chart("Allocations, added up", Metric::Allocs));
        all.push(chart("Bytes, added up", Metric::Bytes));
    }
    all
}

fn card(impact: &Impact<'_>, room: &mut usize) -> Markup {
    let commit = impact.commit;
    let (open, rest) = impact.steps.split_at(impact.steps.len().min(OPEN));
    let (folded, left_out) = rest.split_at(rest.len().min(*room));
    *room -= folded.len();
    let causes = impact.causes();
    let numbers = HashMap::from_iter(causes.iter().map(|&(cause, _)| cause).zip(0..));
    html! {
        section.card.bad[impact.has_rise()] id=(commit.short()) {
            h2 { code { (commit.short()) } " " (commit.subject) }
            p { b { (impact.summary()) } span.muted { ". Commit " (impact.number) ", " (commit.date) } }
            @for (index, (_, phrase)) in causes.iter().enumerate() {
                p.cause.lesser[index >= MOST_CAUSES] hidden[index >= MOST_CAUSES] { code { (phrase) } }
            }
            (list(open, &numbers))
            @if !folded.is_empty() {
                details { summary { (number(folded.len() as f64)) " more" } (list(folded, &numbers)) }
            }
            @if !left_out.is_empty() {
                p.muted {
                    "No room for " (number(left_out.len() as f64)) " more. Ask for them with "
                    code { "cargo boxscore history FILTER" } "."
                }
            }
        }
    }
}

/// Lists scenarios, each with its first cause. The `data-causes` attribute holds the indexes of all
/// the scenario's causes in the commit's list of causes, so that `filter.js` can search them.
fn list(steps: &[(String, &Step)], numbers: &HashMap<&str, usize>) -> Markup {
    let causes = |step: &Step| {
        let own = step.causes.iter().filter_map(|it| numbers.get(&*it.0));
        Vec::from_iter(own.map(usize::to_string)).join(" ")
    };
    html! {
        ul {
            @for (name, step) in steps {
                li data-causes=(causes(step)) {
                    b { (name) } " " (step.headline)
                    @if let Some((cause, _)) = step.causes.first() { " " code { (cause) } }
                }
            }
        }
    }
}
