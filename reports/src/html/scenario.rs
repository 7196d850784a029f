//! The overview of a scenario, which the page shows above the table of its allocation sites.

use boxscore_format::SIZE_CLASSES;
use boxscore_format::results::{Lesson, Metric, Results, ScenarioResult, Shape};
use boxscore_format::text::{number, range, remarks};
use maud::{Markup, html};

use super::measures::{self, CpuTime};
use super::parts::{badge, data_table, figure_table, figures, last_lines, number_cells, prose};
use crate::charts;
use crate::gate::Change;

pub(super) fn overview(
    results: &Results,
    scenario: &ScenarioResult,
    change: Option<&Change>,
    causes: &[String],
) -> Markup {
    if let Some(error) = &scenario.error {
        return html! { pre tabindex="0" { (error) } (last_lines(scenario)) };
    }
    // If a timeline records which sites held the bytes, the script draws it. Any other timeline is
    // drawn here, as a static chart.
    let timeline = scenario.timeline.as_ref().filter(|it| it.held.is_empty());
    let chart = timeline.and_then(|_| charts::timelines(&[scenario], |name| name));
    html! {
        @if let Some(change) = change { (what_changed(change, causes)) }
        @if let Some(lesson) = &scenario.lesson { (teach(lesson)) }
        (calls(scenario))
        // A lone process's time is already at the top of the page.
        @if results.scenarios.len() > 1 && let Some(time) = CpuTime::of([scenario]) {
            p { "In this process, " (time) "." }
        }
        @for note in remarks(scenario).iter().chain(&scenario.hint) { p.muted { (prose(note)) } }
        @if scenario.own_sites().any(|site| site.size_range.1 > 0) { (sizes(scenario)) }
        @if chart.is_some() { (figures(chart)) }
    }
}

fn what_changed(change: &Change, causes: &[String]) -> Markup {
    let rows = html! {
        @for moved in &change.movements {
            tr {
                td { (measures::title(moved.metric)) }
                td.n { (range(moved.before)) }
                td.n { (range(moved.after)) }
                td.n { b { (moved.difference()) } }
            }
        }
        @for growth in &change.growth {
            tr {
                td { "growth of " (growth.of) }
                td.n { (growth.before.name()) }
                td.n { (growth.after.name()) }
                td.n {}
            }
        }
    };
    html! {
        div.card.bad[change.fails] {
            p { (badge(change)) }
            @for cause in causes { p { code { (cause) } } }
            @if !rows.0.is_empty() { (data_table(&["Figure", "Before", "After", "Change"], 1, rows)) }
        }
    }
}

fn teach(lesson: &Lesson) -> Markup {
    html! {
        p { (prose(&lesson.about)) }
        @if let Some(real) = &lesson.reference { p { "On " (real.runtime) ", per call: objects " b { (real.objects) } ", bytes " b { (real.bytes) } "." } }
        pre tabindex="0" { (lesson.code) }
    }
}

/// A table of the figures for one call of the scenario. If it was called repeatedly, the rows are
/// the first call, the mean, the least and the most. Empty for a test or a process, whose figures
/// the script draws.
fn calls(scenario: &ScenarioResult) -> Markup {
    let mean = format!("Mean of {} calls", number(scenario.calls as f64));
    let rows = match &scenario.shape {
        Shape::Suite(repeats) if scenario.calls > 1 => vec![
            ("First call", repeats.first_call),
            (&mean, scenario.per_call),
            ("Least", repeats.min),
            ("Most", repeats.max),
        ],
        Shape::Benchmark => vec![("First call", scenario.per_call)],
        Shape::Suite(_) => vec![("One call", scenario.per_call)],
        Shape::Test | Shape::Program(_) => return html! {},
    };
    let rows = html! {
        @for (name, figures) in rows {
            tr { td { (name) } (number_cells(Metric::STEADY.map(|metric| metric.of(&figures)))) }
        }
    };
    figure_table("Call", rows)
}

fn sizes(scenario: &ScenarioResult) -> Markup {
    let headers = SIZE_CLASSES.map(|most| match most {
        u64::MAX => "larger".into(),
        _ => format!("≤ {} B", number(most as f64)),
    });
    let counts = (0..SIZE_CLASSES.len())
        .map(|class| scenario.own_sites().map(|site| site.by_size[class]).sum());
    let headers = headers.each_ref().map(String::as_str);
    html! {
        details {
            summary { "Allocations by size" }
            (data_table(&headers, 0, html! { tr { (number_cells(counts)) } }))
        }
    }
}
