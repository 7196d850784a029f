//! The report: one page that works offline. maud escapes all text that goes into it.

pub mod parts;
mod scenario;
mod table;
mod verdict;

use boxscore_format::results::Results;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::charts;
use crate::gate::Comparison;

/// The whole of `index.html`. A `story` takes the place of the summary at the top.
pub fn page(results: &Results, comparison: Option<&Comparison>, story: Option<Markup>) -> String {
    let experiments: Vec<_> = results.experiments.iter().collect();
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";
                link rel="icon" href="data:,";
                title { "boxscore report" }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                header {
                    b { "boxscore" }
                    @if !results.build.target.is_empty() { span.muted { (results.build.target) ", " (results.build.settings()) } }
                    button #theme hidden { "Light or dark" }
                }
                main {
                    @if let Some(story) = story {
                        (verdict::problems(results))
                        (story)
                    } @else {
                        (verdict::section(results, comparison))
                        (parts::figures(charts::experiment(&experiments, |name| name)))
                    }
                    (table::section(results, comparison))
                    h2 { "Details" }
                    @for section in scenario::sections(results, comparison) { (section) }
                }
                script { (PreEscaped(include_str!("page.js"))) }
            }
        }
    };
    page.into_string()
}
