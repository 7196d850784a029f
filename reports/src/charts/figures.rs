//! Builds charts from the results of a run.

use std::collections::BTreeMap;

use boxscore_format::results::{Experiment, Results, Sample, ScenarioResult};
use boxscore_format::text::number;

use super::draw::{Chart, Line, Scale, line_chart};

/// Shortens a scenario's name for a legend.
pub type Label = fn(&str) -> &str;

/// Every chart of the run.
pub fn all(results: &Results) -> Vec<Chart> {
    let mut charts = experiment(&Vec::from_iter(&results.experiments), |name| name);
    charts.extend(of_scenarios(results));
    charts
}

/// The charts of allocations by input size and of memory over time. This is `all` without the
/// charts of `results.experiments`.
pub fn of_scenarios(results: &Results) -> Vec<Chart> {
    let mut charts = Vec::new();
    for members in series(results).values() {
        charts.push(growth(&[members], |name| name));
    }
    for scenario in &results.scenarios {
        charts.extend(timelines(&[scenario], |name| name));
    }
    charts
}

fn series_of(scenario: &ScenarioResult) -> Option<&boxscore_format::results::Series> {
    scenario.repeats()?.series.as_ref()
}

/// The scenarios of each series, by its name. A series runs the same code at several input sizes.
pub fn series(results: &Results) -> BTreeMap<&str, Vec<&ScenarioResult>> {
    let mut all = BTreeMap::<_, Vec<_>>::new();
    for scenario in results.finished() {
        if let Some(series) = series_of(scenario) {
            all.entry(series.name.as_str()).or_default().push(scenario);
        }
    }
    all
}

/// Allocations by input size, with one line for each series.
pub fn growth(all: &[&Vec<&ScenarioResult>], label: Label) -> Chart {
    let point = |one: &&ScenarioResult| Some((series_of(one)?.size as f64, one.per_call.allocs));
    let lines = all.iter().filter_map(|members| {
        let mut points = Vec::from_iter(members.iter().filter_map(point));
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        Some((label(&series_of(members.first()?)?.name).into(), points))
    });
    let axes = ["input size", "allocations per call"];
    line_chart("Allocations by input size", axes, Scale::Logarithmic, lines)
}

/// A line chart with linear axes. `axes` are the titles of x and y.
pub fn lines(title: &str, axes: [&str; 2], lines: impl IntoIterator<Item = Line>) -> Chart {
    line_chart(title, axes, Scale::Linear, lines)
}

/// A step chart of one figure over a history of commits. Each item of `levels` is a commit's
/// position in the history, and the figure's value from that commit on. The chart ends at position
/// `last`.
pub fn steps(
    title: &str,
    name: &str,
    levels: impl Iterator<Item = (usize, f64)>,
    last: usize,
) -> Chart {
    let mut points = Vec::<(f64, f64)>::new();
    for (commit, level) in levels {
        if let Some(&(_, earlier)) = points.last() {
            points.push((commit as f64, earlier));
        }
        points.push((commit as f64, level));
    }
    points.extend(points.last().map(|&(_, level)| (last as f64, level)));
    let axes = ["commits of the baseline", ""];
    line_chart(title, axes, Scale::Whole, [(name.into(), points)])
}

/// A chart of memory over time, for the `scenarios` that recorded it. `None` if none did.
pub fn timelines(scenarios: &[&ScenarioResult], label: Label) -> Option<Chart> {
    let first = scenarios.iter().find_map(|one| one.timeline.as_ref())?;
    let all = scenarios.iter().filter_map(|one| {
        let points = one.timeline.as_ref()?.points.clone();
        Some((label(&one.name).into(), points))
    });
    Some(lines("Memory over time", [&first.x, &first.y], all))
}

/// Two charts over time: garbage collections and allocations. The collections are real if the first
/// experiment recorded any count of them, and otherwise come from a model of a collector.
pub fn experiment(experiments: &[&Experiment], label: Label) -> Vec<Chart> {
    let Some(first) = experiments.first() else {
        return Vec::new();
    };
    let chart = |title: &str, y, figure: fn(&Sample) -> u64| {
        let point = |sample: &Sample| (sample.seconds, figure(sample) as f64);
        let all = experiments.iter().map(|one| {
            let points = one.samples.iter().map(point).collect();
            (label(&one.scenario).into(), points)
        });
        lines(title, ["seconds", y], all)
    };
    let collections = if first.samples.iter().any(|it| it.real_collections.is_some()) {
        let real = |sample: &Sample| sample.real_collections.unwrap_or(0);
        chart("Collections (measured)", "collections so far", real)
    } else {
        let nursery = number(first.nursery_bytes as f64 / 1024.0);
        let title = format!("Collections of a {nursery} KiB nursery (modelled)");
        let modelled = |sample: &Sample| sample.modelled_collections;
        chart(&title, "modelled collections so far", modelled)
    };
    let allocs = chart("Allocations (measured)", "allocations so far", |it| {
        it.allocs
    });
    vec![collections, allocs]
}
