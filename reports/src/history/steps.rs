//! Finds the commits at which each scenario changed.

use std::collections::BTreeMap;

use crate::gate::{Baseline, Difference, Policy, Status, counted};
use crate::review::{Row, rows_of};

/// A commit that changed the baseline file.
#[derive(Clone)]
pub struct Commit {
    /// Its whole hash.
    pub hash: String,
    /// Such as `2027-01-02`.
    pub date: String,
    /// The first line of its message.
    pub subject: String,
}

impl Commit {
    /// The start of its hash.
    pub fn short(&self) -> &str {
        self.hash.get(..10).unwrap_or(&self.hash)
    }
}

/// A scenario's change in one commit.
pub(super) struct Step {
    /// An index into the commits.
    pub(super) commit: usize,
    pub(super) allocs: f64,
    pub(super) bytes: f64,
    pub(super) status: Status,
    pub(super) headline: String,
    /// The sites behind it, each with its change.
    pub(super) sites: Vec<String>,
}

/// The steps of every scenario that a baseline ever had.
#[derive(Default)]
pub struct History {
    /// Oldest first.
    pub(super) commits: Vec<Commit>,
    pub(super) scenarios: BTreeMap<String, Vec<Step>>,
    latest: Baseline,
}

impl History {
    /// Adds the next commit, with the baseline that it has.
    pub fn add(&mut self, commit: Commit, baseline: Baseline) {
        let Difference {
            results,
            comparison,
        } = Difference::of(&self.latest, &baseline, &Policy::default(), "");
        let scenarios = results.scenarios.iter();
        let by_name: BTreeMap<_, _> = scenarios.map(|one| (&one.name, one)).collect();
        for change in &comparison.changes {
            let after = by_name.get(&change.name);
            let rows = after.map(|after| rows_of(change, after, &[]));
            let figures = after.map(|after| after.per_call).unwrap_or_default();
            let describe = |row: &Row| row.describe(change);
            let step = Step {
                commit: self.commits.len(),
                allocs: figures.allocs,
                bytes: figures.bytes,
                status: change.status,
                headline: change.headline_with(after.copied()),
                sites: rows.iter().flatten().map(describe).collect(),
            };
            let steps = self.scenarios.entry(change.name.clone()).or_default();
            steps.push(step);
        }
        self.commits.push(commit);
        self.latest = baseline;
    }

    /// Leaves out the scenarios whose name lacks `filter`. Returns whether any is left.
    pub fn keep(&mut self, filter: &str) -> bool {
        self.scenarios.retain(|name, _| name.contains(filter));
        !self.scenarios.is_empty()
    }

    /// The scenarios that changed after they were added, latest change first, and the others.
    pub(super) fn changed_and_level(&self) -> [Vec<(&String, &Vec<Step>)>; 2] {
        let (mut changed, level): (Vec<_>, Vec<_>) = self
            .scenarios
            .iter()
            .partition(|(_, steps)| steps.len() > 1);
        changed.sort_by_key(|(_, steps)| std::cmp::Reverse(steps.last().map(|step| step.commit)));
        [changed, level]
    }

    pub(super) fn summary(&self) -> String {
        let [changed, _] = self.changed_and_level();
        format!(
            "{} of {} changed over {} of the baseline",
            changed.len(),
            counted(self.scenarios.len(), "scenario"),
            counted(self.commits.len(), "commit"),
        )
    }
}
