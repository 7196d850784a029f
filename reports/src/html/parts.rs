//! The pieces that every part of the page is built from.

use boxscore_format::Place;
use boxscore_format::results::{Metric, Results, ScenarioResult};
use boxscore_format::text::number;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::measures;
use crate::charts::Chart;
use crate::gate::Change;

/// A whole HTML page. Its content security policy forbids loading anything from outside it.
pub(crate) fn document(title: &str, facts: Markup, main: Markup, scripts: Markup) -> String {
    const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; \
        script-src 'unsafe-inline' data:; img-src data:";

    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                link rel="icon" href="data:,";
                title { (title) }
                style {
                    (PreEscaped(include_str!("page.css")))
                    (PreEscaped(include_str!("explorer.css")))
                    (PreEscaped(include_str!("heap.css")))
                    // Gives each cell its column's header as `--label`. The phone layout shows that
                    // label above the cell's figure.
                    @for column in 1..=9 { (format!("td:nth-child({column}){{--label:var(--label{column})}}")) }
                }
            }
            body {
                header { b { "boxscore" } (facts) }
                main { (main) }
                (scripts)
            }
        }
    };
    page.into_string()
}

/// A scenario's HTML `id`. It depends on the name alone, so a link works in every report.
pub fn anchor(name: &str) -> String {
    format!("s/{}", escaped(name))
}

/// Percent-encodes text for use in a URL.
pub(crate) fn escaped(text: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'/')
        .remove(b'-')
        .remove(b'_')
        .remove(b'.');
    utf8_percent_encode(text, ESCAPED).to_string()
}

/// A link to a scenario.
pub fn link(name: &str) -> Markup {
    html! { a href={ "#" (anchor(name)) } { (name) } }
}

/// A badge with a scenario's status, such as `worse`.
pub(super) fn badge(change: &Change) -> Markup {
    html! { span.badge.bad[change.fails] { (change.status.name()) } }
}

/// Charts, side by side.
pub fn figures(charts: impl IntoIterator<Item = Chart>) -> Markup {
    html! {
        div.charts { @for chart in charts { figure role="img" aria-label=(chart.title) { (PreEscaped(chart.svg)) } } }
    }
}

/// A table whose first `text` columns are words, and the rest numbers. On a phone, each number gets
/// its column's header as a label.
pub fn data_table(headers: &[&str], text: usize, rows: Markup) -> Markup {
    let mut labels = String::new();
    for (column, header) in (1..).zip(headers).skip(text) {
        labels += &format!("--label{column}:{header:?};");
    }
    html! {
        table style=(labels) {
            thead {
                tr {
                    @for (index, header) in headers.iter().enumerate() {
                        th.n[index >= text] scope="col" { (header) }
                    }
                }
            }
            tbody { (rows) }
        }
    }
}

/// A table with one column of words, and then a column for each of [`Metric::STEADY`].
pub(super) fn figure_table(first: &str, rows: Markup) -> Markup {
    let titles = Metric::STEADY.map(measures::title);
    data_table(&[&[first], &titles[..]].concat(), 1, rows)
}

/// One cell for each figure.
pub fn number_cells(figures: impl IntoIterator<Item = f64>) -> Markup {
    html! { @for figure in figures { td.n.zero[figure == 0.0] { (number(figure)) } } }
}

/// The source lines around `place`. `None` if the run did not save that line.
pub(super) fn excerpt(results: &Results, place: &Place) -> Option<Markup> {
    let source = results.sources.get(&place.file)?;
    source.get(&place.line)?;
    let around = place.line.saturating_sub(2)..=place.line.saturating_add(2);
    Some(html! {
        pre.source tabindex="0" aria-label=(place) {
            @for (line, text) in source.range(around) {
                @if *line == place.line { mark { i { (line) } (text) } } @else { i { (line) } (text) }
                "\n"
            }
        }
    })
}

/// The last lines of a failed test's output. Empty if the run did not save them.
pub(super) fn last_lines(scenario: &ScenarioResult) -> Markup {
    html! { @if let Some(text) = &scenario.last_lines { pre.printed tabindex="0" aria-label="Its last lines" { (text) } } }
}

/// Turns text into HTML, with the parts between backticks as code.
pub fn prose(text: &str) -> Markup {
    html! { @for (index, part) in text.split('`').enumerate() { @if index % 2 == 1 { code { (part) } } @else { (part) } } }
}
