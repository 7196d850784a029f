//! The charts of a run's own figures.

use std::collections::BTreeMap;

use boxscore_format::results::{Experiment, Results, Sample, ScenarioResult};
use boxscore_format::text::number;

use super::draw::{Chart, Lines, Scale, Series};

/// Shortens a scenario's name for a legend.
pub type Label = fn(&str) -> &str;

/// Every chart of the run.
pub fn all(results: &Results) -> Vec<Chart> {
    let mut charts = experiment(&Vec::from_iter(&results.experiments), |name| name);
    charts.extend(of_scenarios(results));
    charts
}

/// The same, without those of experiments.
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

/// The scenarios of each series of sizes.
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
    let mut lines = Vec::new();
    for members in all {
        let mut line = Series {
            name: String::new(),
            points: Vec::new(),
        };
        for member in *members {
            let Some(series) = series_of(member) else {
                continue;
            };
            line.name = label(&series.name).into();
            line.points
                .push((series.size as f64, member.per_call.allocs));
        }
        line.points.sort_by(|a, b| a.0.total_cmp(&b.0));
        lines.push(line);
    }
    Lines {
        title: "Allocations by input size",
        x: "input size",
        y: "allocations per call",
        scale: Scale::Logarithmic,
    }
    .draw(lines)
}

/// Named lines through points. `axes` are the titles of x and y.
pub fn lines(
    title: &str,
    axes: [&str; 2],
    lines: impl IntoIterator<Item = (String, Vec<(f64, f64)>)>,
) -> Chart {
    let series = lines
        .into_iter()
        .map(|(name, points)| Series { name, points });
    let [x, y] = axes;
    Lines {
        title,
        x,
        y,
        scale: Scale::Linear,
    }
    .draw(series.collect())
}

/// A figure that keeps each level from the commit of that number on, up to the `last`.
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
    let lines = Lines {
        title,
        x: "commits of the baseline",
        y: "",
        scale: Scale::Whole,
    };
    let name = name.into();
    lines.draw(vec![Series { name, points }])
}

/// Memory over time, for those of `scenarios` that recorded it.
pub fn timelines(scenarios: &[&ScenarioResult], label: Label) -> Option<Chart> {
    let first = scenarios
        .iter()
        .find_map(|scenario| scenario.timeline.as_ref())?;
    let mut lines = Vec::new();
    for scenario in scenarios {
        if let Some(timeline) = &scenario.timeline {
            lines.push(Series {
                name: label(&scenario.name).into(),
                points: timeline.points.clone(),
            });
        }
    }
    Some(
        Lines {
            title: "Memory over time",
            x: &first.x,
            y: &first.y,
            scale: Scale::Linear,
        }
        .draw(lines),
    )
}

/// Collections, real where there is a collector and otherwise modelled, and then allocations.
pub fn experiment(experiments: &[&Experiment], label: Label) -> Vec<Chart> {
    let Some(first) = experiments.first() else {
        return Vec::new();
    };
    let chart = |title, y, figure: fn(&Sample) -> u64| {
        let lines = experiments.iter().map(|experiment| Series {
            name: label(&experiment.scenario).into(),
            points: experiment
                .samples
                .iter()
                .map(|sample| (sample.seconds, figure(sample) as f64))
                .collect(),
        });
        Lines {
            title,
            x: "seconds",
            y,
            scale: Scale::Linear,
        }
        .draw(lines.collect())
    };
    let nursery = number(first.nursery_bytes as f64 / 1024.0);
    let modelled = format!("Collections of a {nursery} KiB nursery (modelled)");
    let collections = if first
        .samples
        .iter()
        .any(|sample| sample.real_collections.is_some())
    {
        chart("Collections (measured)", "collections so far", |sample| {
            sample.real_collections.unwrap_or(0)
        })
    } else {
        chart(&modelled, "modelled collections so far", |sample| {
            sample.modelled_collections
        })
    };
    vec![
        collections,
        chart("Allocations (measured)", "allocations so far", |sample| {
            sample.allocs
        }),
    ]
}
