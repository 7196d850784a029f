//! What is to be judged.

use std::collections::BTreeMap;

use boxscore_format::results::{ScenarioResult, Source};
use boxscore_reports::gate::{Policy, Status, status_of};
use boxscore_reports::review::Diff;
use boxscore_source::{Statements, Touched};

/// What a change did to the files.
#[derive(Default)]
pub struct Change {
    /// Whether the change touched the product (the code that ships), the tests, or both.
    pub touched: Touched,
    /// The edits to the product's source. When suites are judged, this also has the edits to test
    /// code, since a suite's own allocations count.
    pub diff: Diff,
    /// The statements of each changed Rust file of the product, by the file's name in `diff`.
    pub statements: BTreeMap<String, Statements>,
}

/// All that the judge knows before it measures.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    /// Whether the scenarios are suites, tests or benchmarks.
    pub source: Source,
    /// The change to judge.
    pub change: &'a Change,
    /// The user's settings, such as how far a figure may rise before the check fails.
    pub policy: &'a Policy,
    /// The name of the base revision, for messages.
    pub against: &'a str,
    /// Whether to find the types and lines that allocate in every scenario, even an unchanged one.
    pub needs_sites: bool,
}

impl Question<'_> {
    /// How one test changed, such as for the better or the worse. `None` if it has no difference
    /// that counts under `self.policy`.
    pub(crate) fn status(&self, before: &ScenarioResult, after: &ScenarioResult) -> Option<Status> {
        status_of(before, after, self.policy, self.source)
    }
}
