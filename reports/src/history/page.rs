//! A history as a page. It needs no script.

use maud::{Markup, html};
use rayon::prelude::*;

use super::steps::{History, Step};
use crate::charts;
use crate::html::parts::{anchor, data_table, document, figures, number_cells};

/// The whole of its `index.html`.
pub fn page(history: &History) -> String {
    let [changed, level] = history.changed_and_level();
    let section = |(name, steps): &(String, &Vec<Step>)| section(history, name, steps);
    let sections: Vec<_> = changed.par_iter().map(section).collect();
    let level_rows = html! {
        @for (name, steps) in &level {
            tr {
                td { (name) }
                td { code { (history.commits[steps[0].commit].short()) } }
                (number_cells([steps[0].allocs, steps[0].bytes]))
            }
        }
    };
    let main = html! {
        h1 { (history.summary()) }
        @for section in sections { (section) }
        @if !level.is_empty() {
            h2 { "Never changed" }
            (data_table(&["Scenario", "Since", "Allocations", "Bytes"], 2, level_rows))
        }
    };
    document("boxscore history", html! {}, main, html! {})
}

fn section(history: &History, name: &str, steps: &[Step]) -> Markup {
    const OPEN_UP_TO: usize = 12;

    let chart = |title, figure: fn(&Step) -> f64| {
        let levels = steps.iter().map(|step| (step.commit + 1, figure(step)));
        charts::steps(title, levels, history.commits.len())
    };
    let charts = [
        chart("Allocations per call", |step| step.allocs),
        chart("Bytes per call", |step| step.bytes),
    ];
    html! {
        section.later id=(anchor(name)) {
            h2 { (name) }
            (figures(charts))
            details open[steps.len() <= OPEN_UP_TO] {
                summary { (steps.len()) " steps, latest first" }
                @for step in steps.iter().rev() { (describe(history, step)) }
            }
        }
    }
}

fn describe(history: &History, step: &Step) -> Markup {
    let commit = &history.commits[step.commit];
    html! {
        div.card.bad[step.has_risen] {
            p.muted {
                "Commit " (step.commit + 1) ": " code { (commit.short()) } " "
                (commit.date) " " (commit.subject)
            }
            p { b { (step.headline) } }
            @for site in &step.sites { p { code { (site) } } }
        }
    }
}
