//! The report: one page that works offline. maud escapes all text that goes into it.

mod catalogue;
mod scenario;
mod table;
mod verdict;

use boxscore::results::Results;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::charts::{self, Chart};
use crate::gate::Comparison;

/// The whole of `index.html`.
pub fn page(results: &Results, comparison: Option<&Comparison>) -> String {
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
                    @if charts::catalogue::is_catalogue(results) && comparison.is_none() {
                        (verdict::problems(results))
                        (catalogue::sections(results))
                    } @else {
                        (verdict::section(results, comparison))
                        (figures(charts::experiment(&experiments, |name| name)))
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

/// A scenario's `id`. It depends on the name alone, so a link works in every report.
fn anchor(name: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.');
    format!("s/{}", utf8_percent_encode(name, ESCAPED))
}

fn link(name: &str) -> Markup {
    html! { a href={ "#" (anchor(name)) } { (name) } }
}

fn figures(charts: impl IntoIterator<Item = Chart>) -> Markup {
    html! {
        div.charts { @for chart in charts { figure role="img" aria-label=(chart.title) { (PreEscaped(chart.svg)) } } }
    }
}

/// A table that scrolls sideways on a phone. The first `text` columns are words, and the rest numbers.
fn data_table(headers: &[&str], text: usize, rows: Markup) -> Markup {
    html! {
        div.scroll tabindex="0" {
            table {
                thead { tr { @for (index, header) in headers.iter().enumerate() { th.n[index >= text] scope="col" { (header) } } } }
                tbody { (rows) }
            }
        }
    }
}

fn number_cells(figures: impl IntoIterator<Item = f64>) -> Markup {
    html! { @for figure in figures { td.n.zero[figure == 0.0] { (boxscore::results::text::number(figure)) } } }
}

/// The lines around a site, if the run saved them.
fn excerpt(results: &Results, origin: &boxscore::Origin) -> Markup {
    let source = origin.file.as_ref().and_then(|file| results.sources.get(file));
    html! {
        @if let (Some(source), Some(at)) = (source, origin.line) {
            pre.source tabindex="0" {
                @for (line, text) in source.range(at.saturating_sub(2)..=at.saturating_add(2)) {
                    @if *line == at { mark { i { (line) } (text) } } @else { i { (line) } (text) }
                    "\n"
                }
            }
        }
    }
}
