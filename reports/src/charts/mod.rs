//! Which charts a run has. Each is one SVG, for the page or for a file.

pub(crate) mod catalogue;
mod draw;
mod flame;

use std::collections::BTreeMap;

use boxscore::results::text::number;
use boxscore::results::{Experiment, Results, Sample, ScenarioResult};
use draw::{Lines, Series};

pub(crate) use flame::flame_graph;

/// A drawn chart.
pub struct Chart {
    /// What it shows.
    pub title: String,
    /// A whole SVG document.
    pub svg: String,
}

/// Every chart of the run, apart from flame graphs.
pub fn all(results: &Results) -> Vec<Chart> {
    let experiments: Vec<_> = results.experiments.iter().collect();
    let mut charts =
        if catalogue::is_catalogue(results) { catalogue::all(results) } else { experiment(&experiments, |name| name) };
    charts.extend(series(results).values().map(|members| growth(&[members], |name| name)));
    charts.extend(results.scenarios.iter().filter_map(|scenario| timelines(&[scenario], |name| name)));
    charts
}

/// Shortens a scenario's name for a legend.
pub(crate) type Label = fn(&str) -> &str;

/// The scenarios of each series of sizes.
pub(crate) fn series(results: &Results) -> BTreeMap<&str, Vec<&ScenarioResult>> {
    let mut all = BTreeMap::<_, Vec<_>>::new();
    for scenario in results.scenarios.iter().filter(|scenario| scenario.error.is_none()) {
        scenario.series.iter().for_each(|series| all.entry(series.name.as_str()).or_default().push(scenario));
    }
    all
}

pub(crate) fn growth(all: &[&Vec<&ScenarioResult>], label: Label) -> Chart {
    let series = all.iter().map(|members| {
        let sized = || members.iter().filter_map(|member| Some((member.series.as_ref()?, member.per_call.allocs)));
        let mut points: Vec<_> = sized().map(|(series, allocs)| (series.size as f64, allocs)).collect();
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        Series { name: sized().next().map_or("", |(series, _)| label(&series.name)).into(), points }
    });
    Lines { title: "Allocations by input size", x: "input size", y: "allocations per call", logarithmic: true }
        .draw(series.collect())
}

pub(crate) fn timelines(scenarios: &[&ScenarioResult], label: Label) -> Option<Chart> {
    let recorded =
        || scenarios.iter().filter_map(|scenario| Some((label(&scenario.name), scenario.timeline.as_ref()?)));
    let (_, first) = recorded().next()?;
    let series = recorded().map(|(name, timeline)| Series { name: name.into(), points: timeline.points.clone() });
    Some(Lines { title: "Memory over time", x: &first.x, y: &first.y, logarithmic: false }.draw(series.collect()))
}

/// Collections, real where there is a collector and otherwise modelled, and then allocations.
pub(crate) fn experiment(experiments: &[&Experiment], label: Label) -> Vec<Chart> {
    let Some(first) = experiments.first() else { return Vec::new() };
    let chart = |title, y, figure: fn(&Sample) -> u64| {
        let series = experiments.iter().map(|experiment| Series {
            name: label(&experiment.scenario).into(),
            points: experiment.samples.iter().map(|sample| (sample.seconds, figure(sample) as f64)).collect(),
        });
        Lines { title, x: "seconds", y, logarithmic: false }.draw(series.collect())
    };
    let modelled = format!("Collections of a {} KiB nursery (modelled)", number(first.nursery_bytes as f64 / 1024.0));
    let collections = match first.samples.iter().any(|sample| sample.real_collections.is_some()) {
        true => chart("Collections (measured)", "collections so far", |sample| sample.real_collections.unwrap_or(0)),
        false => chart(&modelled, "modelled collections so far", |sample| sample.modelled_collections),
    };
    vec![collections, chart("Allocations (measured)", "allocations so far", |sample| sample.allocs)]
}
