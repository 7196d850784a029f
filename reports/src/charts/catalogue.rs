//! The charts that compare the built-in catalogue's scenarios with each other.

use boxscore::results::{Results, ScenarioResult};

use super::draw::{Bar, bars};
use super::{Chart, Label};

pub(crate) const OPERATIONS: [&str; 4] = ["list-contains", "list-index-of", "list-remove", "dict-contains-key"];
pub(crate) const COMPARERS: [&str; 5] = ["mono", "default", "dyn-any", "boxed", "non-generic"];
pub(crate) const POSITIONS: [&str; 3] = ["first", "last", "miss"];

const THIRD_PART: Label = |name| name.split('/').nth(2).unwrap_or(name);

pub(crate) fn is_catalogue(results: &Results) -> bool {
    results.scenarios.iter().any(|scenario| scenario.lesson.is_some())
}

pub(crate) fn family<'a>(results: &'a Results, prefix: &str) -> Vec<&'a ScenarioResult> {
    results.scenarios.iter().filter(|scenario| scenario.name.starts_with(prefix) && scenario.error.is_none()).collect()
}

pub(crate) fn find<'a>(results: &'a Results, name: &str) -> Option<&'a ScenarioResult> {
    results.scenarios.iter().find(|scenario| scenario.name == name && scenario.error.is_none())
}

pub(super) fn all(results: &Results) -> Vec<Chart> {
    [experiment(results, "enum/"), enums(results), memory(results)].into_iter().flatten().collect()
}

pub(crate) fn experiment(results: &Results, prefix: &str) -> Vec<Chart> {
    let experiments: Vec<_> =
        results.experiments.iter().filter(|experiment| experiment.scenario.starts_with(prefix)).collect();
    super::experiment(&experiments, THIRD_PART)
}

pub(crate) fn enums(results: &Results) -> Vec<Chart> {
    let bar = |operation, comparer: &'static str| {
        let scenario = find(results, &format!("enum/{operation}/{comparer}/last"))?;
        let reference = scenario.lesson.as_ref().and_then(|lesson| lesson.reference.as_ref());
        Some(Bar {
            name: comparer,
            value: scenario.per_call.allocs,
            reference: reference.map(|reference| reference.objects as f64),
        })
    };
    let groups = OPERATIONS
        .map(|operation| (operation, COMPARERS.into_iter().filter_map(|comparer| bar(operation, comparer)).collect()));
    let lengths = super::series(results);
    let lengths: Vec<_> =
        COMPARERS.iter().filter_map(|comparer| lengths.get(format!("enum/list-length/{comparer}").as_str())).collect();
    vec![
        bars("Finding the last of three items", "allocations per call", ".NET", &groups),
        super::growth(&lengths, THIRD_PART),
    ]
}

pub(crate) fn memory(results: &Results) -> Vec<Chart> {
    let policies = super::timelines(&family(results, "memory/points/"), THIRD_PART);
    policies.into_iter().chain(experiment(results, "memory/").into_iter().take(1)).collect()
}
