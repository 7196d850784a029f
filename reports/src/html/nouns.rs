//! What the page calls a run's scenarios: processes, tests, benchmarks or just scenarios.

use boxscore_format::results::{Results, Shape};
use boxscore_format::text::number;

fn shape(results: &Results) -> Option<&Shape> {
    results.finished().next().map(|first| &first.shape)
}

/// The singular and the plural noun for this run's scenarios, such as `test` and `tests`.
pub(super) fn nouns(results: &Results) -> [&'static str; 2] {
    match shape(results) {
        Some(Shape::Program(_)) => ["process", "processes"],
        Some(Shape::Test) => ["test", "tests"],
        Some(Shape::Benchmark) => ["benchmark", "benchmarks"],
        Some(Shape::Suite(_)) | None => ["scenario", "scenarios"],
    }
}

/// Such as `1 test` or `1,521 tests`.
pub(super) fn counted(results: &Results, count: usize) -> String {
    let noun = nouns(results)[usize::from(count != 1)];
    format!("{} {noun}", number(count as f64))
}

/// Whether the scenarios are tests or processes, whose figures are totals and not means per call.
pub(super) fn runs_once(results: &Results) -> bool {
    matches!(shape(results), Some(Shape::Program(_) | Shape::Test))
}

/// The title of the list of all scenarios.
pub(super) fn list_title(results: &Results) -> String {
    let ending = if runs_once(results) { "" } else { ", per call" };
    format!("Each {}{ending}", nouns(results)[0])
}

/// The end of the title for the sum of all scenarios.
pub(super) fn sum_ending(results: &Results) -> &'static str {
    if runs_once(results) {
        ""
    } else {
        ", one call of each"
    }
}
