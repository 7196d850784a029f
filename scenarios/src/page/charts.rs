//! The charts that compare the built-in catalogue's scenarios with each other.

use boxscore_format::results::{Results, ScenarioResult};

use boxscore_reports::charts::{self, Bar, Chart, Label, bars};

pub(super) const OPERATIONS: [&str; 4] = [
    "list-contains",
    "list-index-of",
    "list-remove",
    "dict-contains-key",
];
pub(super) const COMPARERS: [&str; 5] = ["mono", "default", "dyn-any", "boxed", "non-generic"];
pub(super) const POSITIONS: [&str; 3] = ["first", "last", "miss"];

const THIRD_PART: Label = |name| name.split('/').nth(2).unwrap_or(name);

pub(super) fn family<'a>(results: &'a Results, prefix: &str) -> Vec<&'a ScenarioResult> {
    results
        .finished()
        .filter(|scenario| scenario.name.starts_with(prefix))
        .collect()
}

pub(super) fn find<'a>(results: &'a Results, name: &str) -> Option<&'a ScenarioResult> {
    results.finished().find(|scenario| scenario.name == name)
}

/// Every chart of the catalogue's results.
pub fn all(results: &Results) -> Vec<Chart> {
    let mut all = experiment(results, "enum/");
    all.extend(enums(results));
    all.extend(memory(results));
    all.extend(charts::of_scenarios(results));
    all
}

pub(super) fn experiment(results: &Results, prefix: &str) -> Vec<Chart> {
    let experiments: Vec<_> = results
        .experiments
        .iter()
        .filter(|experiment| experiment.scenario.starts_with(prefix))
        .collect();
    charts::experiment(&experiments, THIRD_PART)
}

pub(super) fn enums(results: &Results) -> Vec<Chart> {
    let bar = |operation, comparer: &'static str| {
        let scenario = find(results, &format!("enum/{operation}/{comparer}/last"))?;
        let reference = scenario
            .lesson
            .as_ref()
            .and_then(|lesson| lesson.reference.as_ref());
        Some(Bar {
            name: comparer,
            value: scenario.per_call.allocs,
            reference: reference.map(|reference| reference.objects as f64),
        })
    };
    let groups = OPERATIONS.map(|operation| {
        (
            operation,
            COMPARERS
                .into_iter()
                .filter_map(|comparer| bar(operation, comparer))
                .collect(),
        )
    });
    let lengths = charts::series(results);
    let lengths: Vec<_> = COMPARERS
        .iter()
        .filter_map(|comparer| lengths.get(format!("enum/list-length/{comparer}").as_str()))
        .collect();
    vec![
        bars(
            "Finding the last of three items",
            "allocations per call",
            ".NET",
            &groups,
        ),
        charts::growth(&lengths, THIRD_PART),
    ]
}

pub(super) fn memory(results: &Results) -> Vec<Chart> {
    let policies = charts::timelines(&family(results, "memory/points/"), THIRD_PART);
    policies
        .into_iter()
        .chain(experiment(results, "memory/").into_iter().take(1))
        .collect()
}
