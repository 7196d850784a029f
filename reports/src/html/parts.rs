//! The pieces that every part of the page is built from.

use boxscore_format::Origin;
use boxscore_format::results::Results;
use boxscore_format::text::number;
use maud::{Markup, PreEscaped, html};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::charts::Chart;

/// A scenario's `id`. It depends on the name alone, so a link works in every report.
pub fn anchor(name: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'/')
        .remove(b'-')
        .remove(b'_')
        .remove(b'.');
    format!("s/{}", utf8_percent_encode(name, ESCAPED))
}

/// A link to a scenario.
pub fn link(name: &str) -> Markup {
    html! { a href={ "#" (anchor(name)) } { (name) } }
}

/// Charts, side by side.
pub fn figures(charts: impl IntoIterator<Item = Chart>) -> Markup {
    html! {
        div.charts { @for chart in charts { figure role="img" aria-label=(chart.title) { (PreEscaped(chart.svg)) } } }
    }
}

/// A table that scrolls sideways on a phone. The first `text` columns are words, and the rest numbers.
pub fn data_table(headers: &[&str], text: usize, rows: Markup) -> Markup {
    html! {
        div.scroll tabindex="0" {
            table {
                thead { tr { @for (index, header) in headers.iter().enumerate() { th.n[index >= text] scope="col" { (header) } } } }
                tbody { (rows) }
            }
        }
    }
}

/// One cell for each figure.
pub fn number_cells(figures: impl IntoIterator<Item = f64>) -> Markup {
    html! { @for figure in figures { td.n.zero[figure == 0.0] { (number(figure)) } } }
}

/// The lines around a site, if the run saved them.
pub(super) fn excerpt(results: &Results, origin: &Origin) -> Markup {
    let source = origin
        .file
        .as_ref()
        .and_then(|file| results.sources.get(file));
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

/// Text in which backticks mark code.
pub fn prose(text: &str) -> Markup {
    html! { @for (index, part) in text.split('`').enumerate() { @if index % 2 == 1 { code { (part) } } @else { (part) } } }
}
