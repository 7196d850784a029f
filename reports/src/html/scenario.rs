//! Each scenario's own part of the page.

use std::collections::{HashMap, HashSet};

use boxscore_format::SIZE_CLASSES;
use boxscore_format::group::{self, Group};
use boxscore_format::results::{Lesson, Metric, Results, ScenarioResult};
use boxscore_format::text::{number, remarks};
use maud::{Markup, PreEscaped, html};
use rayon::prelude::*;

use super::parts::{anchor, data_table, excerpt, figures, number_cells, prose};
use super::verdict;
use crate::charts;
use crate::gate::{Change, Comparison};

/// Past this many scenarios, only those that changed or allocate most are shown in full. The others
/// get fewer rows and excerpts, and no stacks or flame graph.
const MOST_IN_FULL: usize = 200;
const MOST_FRAMES: usize = 60;

pub(super) fn sections(results: &Results, comparison: Option<&Comparison>) -> Vec<Markup> {
    let changes: HashMap<_, _> = comparison
        .iter()
        .flat_map(|comparison| &comparison.changes)
        .map(|change| (&change.name, change))
        .collect();
    let mut ranked: Vec<_> = results.scenarios.iter().collect();
    let rank = |scenario: &ScenarioResult| {
        (
            changes.get(&scenario.name).map(|change| change.fails),
            scenario.per_call.allocs.to_bits(),
        )
    };
    ranked.sort_by_cached_key(|scenario| std::cmp::Reverse(rank(scenario)));
    let in_full: HashSet<_> = ranked
        .iter()
        .take(MOST_IN_FULL)
        .map(|scenario| &scenario.name)
        .collect();
    let series = charts::series(results);
    let section = |scenario: &ScenarioResult| {
        let is_full = in_full.contains(&scenario.name);
        let members = scenario
            .series
            .as_ref()
            .and_then(|own| series.get(own.name.as_str()));
        let members = members.filter(|_| is_full || scenario.growth.is_some());
        let body = body(
            results,
            scenario,
            changes.get(&scenario.name).copied(),
            members,
            is_full,
        );
        html! {
            details.scenario id=(anchor(&scenario.name)) open[results.scenarios.len() == 1 || scenario.ended.is_some()] {
                summary { (scenario.name) }
                // With scripts on, a browser skips over `noscript`, and `page.js` unpacks it when
                // it is opened. That keeps a large page quick, and whole without scripts.
                @if results.scenarios.len() > MOST_IN_FULL { noscript { (body) } } @else { (body) }
            }
        }
    };
    results.scenarios.par_iter().map(section).collect()
}

fn body(
    results: &Results,
    scenario: &ScenarioResult,
    change: Option<&Change>,
    series: Option<&Vec<&ScenarioResult>>,
    is_full: bool,
) -> Markup {
    if let Some(error) = &scenario.error {
        return html! { pre tabindex="0" { (error) } };
    }
    let lines = scenario.lines();
    let (rows, excerpts) = if is_full { (100, 10) } else { (10, 2) };
    let charts = series
        .map(|members| charts::growth(&[members], |name| name))
        .into_iter()
        .chain(charts::timelines(&[scenario], |name| name));
    html! {
        @if let Some(change) = change { h3 { "What changed" } (verdict::before_and_after(results, change)) }
        @if let Some(lesson) = &scenario.lesson { (teach(lesson)) }
        (calls(scenario))
        @for note in remarks(scenario).iter().chain(&scenario.hint) { p.muted { (note) } }
        (figures(charts))
        @if !lines.is_empty() {
            (by_type(scenario, rows))
            (by_line(&lines, rows))
            h3 { "Source" }
            @for line in lines.iter().take(excerpts) { (source(results, scenario, line, is_full)) }
            (sizes(scenario))
            h3 { "Flame graph" }
            @if let Some(graph) = is_full.then(|| charts::flame_graph(scenario)).flatten() {
                div.scroll tabindex="0" { (PreEscaped(graph)) }
            } @else {
                p.muted { "Left out of a report this large. Run with this scenario's name as the filter, or export folded stacks." }
            }
        }
    }
}

fn teach(
    Lesson {
        about,
        code,
        reference,
    }: &Lesson,
) -> Markup {
    html! {
        p { (prose(about)) }
        @if let Some(real) = reference { p { "On " (real.runtime) ", per call: objects " b { (real.objects) } ", bytes " b { (real.bytes) } "." } }
        pre tabindex="0" { (code) }
    }
}

fn calls(scenario: &ScenarioResult) -> Markup {
    let mean = format!("Mean of {} calls", number(scenario.calls as f64));
    let mut rows = vec![
        ("First call", scenario.first_call),
        (&mean, scenario.per_call),
        ("Least", scenario.min),
        ("Most", scenario.max),
    ];
    if scenario.calls <= 1 {
        rows = vec![("Total", scenario.per_call)];
    }
    let rows = html! { @for (name, figures) in rows { tr { td { (name) } (number_cells(Metric::STEADY.map(|metric| metric.of(&figures)))) } } };
    data_table(
        &["Call", "Allocations", "Bytes", "Peak bytes", "Leaked bytes"],
        1,
        rows,
    )
}

/// The first rows, and one for all the rest, so that a table still adds up to the total.
fn rows_with_rest(
    groups: &[Group<'_>],
    most: usize,
    text_columns: usize,
    cells: impl Fn(&Group<'_>) -> Markup,
) -> Markup {
    let figure_cells = |totals: group::Totals| {
        number_cells([
            totals.allocs,
            totals.bytes,
            totals.peak_bytes,
            totals.leaked_bytes,
        ])
    };
    let (shown, rest) = groups.split_at(groups.len().min(most));
    let rest_sites = rest.iter().flat_map(|group| group.sites.iter().copied());
    html! {
        @for group in shown { tr { (cells(group)) (figure_cells(group.totals)) } }
        @if !rest.is_empty() {
            tr { td colspan=(text_columns) { (rest.len()) " more" } (figure_cells(group::Totals::of(rest_sites))) }
        }
    }
}

fn by_type(scenario: &ScenarioResult, most: usize) -> Markup {
    let rows = rows_with_rest(&group::by_type(scenario.own_sites()), most, 1, |group| {
        html! { td { code title=[&group.origin().type_path] { (group.origin().label()) } } }
    });
    let headers = [
        "Type",
        "Allocations",
        "Bytes",
        "Held at the peak",
        "Leaked bytes",
    ];
    html! { h3 { "By type" } (data_table(&headers, 1, rows)) }
}

fn by_line(lines: &[Group<'_>], most: usize) -> Markup {
    let rows = rows_with_rest(lines, most, 3, |line| {
        let origin = line.origin();
        html! { td { (origin.place()) } td { code { (origin.label()) } } td.kind { (origin.kind.name()) } }
    });
    let headers = [
        "Line",
        "Type",
        "Kind",
        "Allocations",
        "Bytes",
        "Held at the peak",
        "Leaked bytes",
    ];
    html! { h3 { "By line" } (data_table(&headers, 3, rows)) }
}

fn source(results: &Results, scenario: &ScenarioResult, line: &Group<'_>, is_full: bool) -> Markup {
    let (smallest, largest) = line.size_range();
    html! {
        p { code.cause { (line.origin()) } }
        (excerpt(results, line.origin()))
        p.muted {
            (smallest) @if largest > smallest { " to " (largest) } " bytes each, "
            @if line.totals.leaked_bytes > 0.0 { "and not all freed. " } @else { "freed within the call or with its result. " }
        }
        @if let Some(site) = line.sites.first().filter(|_| is_full) {
            details {
                summary { "Full type and commonest stack" }
                pre tabindex="0" {
                    (line.origin().type_path.as_deref().unwrap_or("unknown type")) "\n\n"
                    @for frame in scenario.stack(site).take(MOST_FRAMES) {
                        (frame.function) @if let (Some(file), Some(line)) = (&frame.file, frame.line) { "  " (file) ":" (line) } "\n"
                    }
                    @if site.cut || site.stack.len() > MOST_FRAMES { "(the outer frames are cut)" }
                }
            }
        }
    }
}

fn sizes(scenario: &ScenarioResult) -> Markup {
    let headers = SIZE_CLASSES.map(|most| {
        if most == u64::MAX {
            "larger".into()
        } else {
            format!("≤ {} B", number(most as f64))
        }
    });
    let counts = (0..SIZE_CLASSES.len())
        .map(|class| scenario.own_sites().map(|site| site.by_size[class]).sum());
    html! { h3 { "Allocations by size" } (data_table(&headers.each_ref().map(String::as_str), 0, html! { tr { (number_cells(counts)) } })) }
}
