//! Each scenario's own part of the page.

use std::collections::{BTreeMap, HashMap, HashSet};

use boxscore::SIZE_CLASSES;
use boxscore::results::text::{number, remarks};
use boxscore::results::{Lesson, Line, Metric, Results, ScenarioResult};
use maud::{Markup, PreEscaped, html};
use rayon::prelude::*;

use super::{anchor, data_table, excerpt, figures, number_cells, verdict};
use crate::charts;
use crate::gate::{Change, Comparison};

/// Past this many scenarios, only those that changed or allocate most are shown in full. The others
/// get fewer rows and excerpts, and no stacks or flame graph.
const MOST_IN_FULL: usize = 200;
const MOST_FRAMES: usize = 60;

pub(super) fn sections(results: &Results, comparison: Option<&Comparison>) -> Vec<Markup> {
    let changes: HashMap<_, _> =
        comparison.iter().flat_map(|comparison| &comparison.changes).map(|change| (&change.name, change)).collect();
    let mut ranked: Vec<_> = results.scenarios.iter().collect();
    let rank = |scenario: &ScenarioResult| {
        (changes.get(&scenario.name).map(|change| change.fails), scenario.per_call.allocs.to_bits())
    };
    ranked.sort_by_cached_key(|scenario| std::cmp::Reverse(rank(scenario)));
    let in_full: HashSet<_> = ranked.iter().take(MOST_IN_FULL).map(|scenario| &scenario.name).collect();
    let series = charts::series(results);
    let section = |scenario: &ScenarioResult| {
        let is_full = in_full.contains(&scenario.name);
        let members = scenario.series.as_ref().and_then(|own| series.get(own.name.as_str()));
        let members = members.filter(|_| is_full || scenario.growth.is_some());
        let body = body(results, scenario, changes.get(&scenario.name).copied(), members, is_full);
        html! {
            details.scenario id=(anchor(&scenario.name)) open[results.scenarios.len() == 1] {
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
            (by_type(&lines, rows))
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

/// Text in which backticks mark code.
pub(super) fn prose(text: &str) -> Markup {
    html! { @for (index, part) in text.split('`').enumerate() { @if index % 2 == 1 { code { (part) } } @else { (part) } } }
}

fn teach(Lesson { about, code, reference }: &Lesson) -> Markup {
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
    let rows = html! { @for (name, figures) in rows { tr { td { (name) } (number_cells(Metric::ALL.map(|metric| figures.get(metric)))) } } };
    data_table(&["Call", "Allocations", "Bytes", "Peak bytes", "Leaked bytes"], 1, rows)
}

/// The first rows, and one for all the rest, so that a table still adds up to the total.
fn rows_with_rest<T>(
    items: &[T],
    most: usize,
    text_columns: usize,
    cells: impl Fn(&T) -> Markup,
    figures: impl Fn(&T) -> [f64; 4],
) -> Markup {
    let (shown, rest) = items.split_at(items.len().min(most));
    html! {
        @for item in shown { tr { (cells(item)) (number_cells(figures(item))) } }
        @if !rest.is_empty() {
            tr { td colspan=(text_columns) { (rest.len()) " more" } (number_cells((0..4).map(|column| rest.iter().map(|item| figures(item)[column]).sum()))) }
        }
    }
}

fn line_figures(line: &Line<'_>) -> [f64; 4] {
    [line.allocs, line.bytes, line.peak_bytes, line.leaked_bytes]
}

fn by_type(lines: &[Line<'_>], most: usize) -> Markup {
    let mut types = BTreeMap::<_, [f64; 4]>::new();
    for line in lines {
        let sums = types.entry((line.origin.label(), line.origin.type_path.as_deref())).or_default();
        sums.iter_mut().zip(line_figures(line)).for_each(|(sum, figure)| *sum += figure);
    }
    let mut types = Vec::from_iter(types);
    types.sort_by(|a, b| b.1[0].total_cmp(&a.1[0]));
    let rows = rows_with_rest(
        &types,
        most,
        1,
        |((label, path), _)| html! { td { code title=[path] { (label) } } },
        |(_, sums)| *sums,
    );
    html! { h3 { "By type" } (data_table(&["Type", "Allocations", "Bytes", "Held at the peak", "Leaked bytes"], 1, rows)) }
}

fn by_line(lines: &[Line<'_>], most: usize) -> Markup {
    let cells = |Line { origin, .. }: &Line<'_>| html! { td { (origin.place()) } td { code { (origin.label()) } } td.kind { (origin.kind.name()) } };
    let headers = ["Line", "Type", "Kind", "Allocations", "Bytes", "Held at the peak", "Leaked bytes"];
    html! { h3 { "By line" } (data_table(&headers, 3, rows_with_rest(lines, most, 3, cells, line_figures))) }
}

fn source(results: &Results, scenario: &ScenarioResult, line: &Line<'_>, is_full: bool) -> Markup {
    let (smallest, largest) = line.size_range;
    html! {
        p { code.cause { (line.origin) } }
        (excerpt(results, line.origin))
        p.muted {
            (smallest) @if largest > smallest { " to " (largest) } " bytes each, "
            @if line.leaked_bytes > 0.0 { "and not all freed. " } @else { "freed within the call or with its result. " }
            (line.origin.kind.advice())
        }
        @if let Some(site) = scenario.sites.iter().find(|site| is_full && site.origin == *line.origin) {
            details {
                summary { "Full type and commonest stack" }
                pre tabindex="0" {
                    (line.origin.type_path.as_deref().unwrap_or("unknown type")) "\n\n"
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
    let headers = SIZE_CLASSES
        .map(|most| if most == u64::MAX { "larger".into() } else { format!("≤ {} B", number(most as f64)) });
    let counts = (0..SIZE_CLASSES.len()).map(|class| scenario.sites.iter().map(|site| site.by_size[class]).sum());
    html! { h3 { "Allocations by size" } (data_table(&headers.each_ref().map(String::as_str), 0, html! { tr { (number_cells(counts)) } })) }
}
