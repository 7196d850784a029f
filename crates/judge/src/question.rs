//! What is to be judged.

use std::collections::BTreeMap;

use boxscore_format::results::{ScenarioResult, Source};
use boxscore_reports::gate::{Policy, Status, status_of};
use boxscore_reports::review::Diff;
use boxscore_source::{Statements, Touched};

/// What a change did to the files.
#[derive(Default)]
pub struct Change {
    /// Whether it touched the product, the tests, or both.
    pub touched: Touched,
    /// What it did to the product's source. For a suite, the suite's own code counts too.
    pub diff: Diff,
    /// The statements of each changed file that a test could run, by the name that `diff` gives it.
    pub statements: BTreeMap<String, Statements>,
}

/// All that the judge knows before it measures.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    /// What the scenarios are made from.
    pub source: Source,
    /// The change.
    pub change: &'a Change,
    /// The tolerances.
    pub policy: &'a Policy,
    /// What the verdict calls the base.
    pub against: &'a str,
    /// Every scenario needs its sites, even if it is unchanged.
    pub needs_sites: bool,
}

impl Question<'_> {
    /// What became of one test. `None` if it has no difference that counts.
    pub(crate) fn status(&self, before: &ScenarioResult, after: &ScenarioResult) -> Option<Status> {
        status_of(before, after, self.policy, self.source)
    }
}
