//! Finds the commits at which each scenario changed.

use std::collections::BTreeMap;

use boxscore_format::results::ScenarioResult;

use crate::gate::{Baseline, Change, Difference, Policy, counted, with_section};
use crate::review::rows_of;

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
    pub(super) has_risen: bool,
    pub(super) headline: String,
    /// The sites behind it, each with its change.
    pub(super) sites: Vec<String>,
}

impl Step {
    fn of(change: &Change, after: Option<&ScenarioResult>, commit: usize) -> Step {
        let rows = after.map(|after| rows_of(change, after, &[]));
        let figures = after.map(|after| after.per_call).unwrap_or_default();
        Step {
            commit,
            allocs: figures.allocs,
            bytes: figures.bytes,
            has_risen: change.has_risen(),
            headline: change.headline_with(after),
            sites: rows
                .iter()
                .flatten()
                .map(|row| row.describe(change))
                .collect(),
        }
    }
}

/// The steps of every scenario that a baseline ever had.
#[derive(Default)]
pub struct History {
    /// Oldest first.
    pub(super) commits: Vec<Commit>,
    /// By name, and then by the baseline's section.
    pub(super) scenarios: BTreeMap<String, BTreeMap<String, Vec<Step>>>,
    latest: Baseline,
}

impl History {
    /// Adds the next commit, with the baseline that it has.
    pub fn add(&mut self, commit: Commit, baseline: Baseline) {
        for section in self.latest.sections_with(&baseline) {
            let Difference {
                results,
                comparison,
            } = Difference::in_section(&self.latest, &baseline, section, &Policy::default());
            let scenarios = results.scenarios.iter();
            let by_name: BTreeMap<_, _> = scenarios.map(|one| (&one.name, one)).collect();
            for change in &comparison.changes {
                let step = Step::of(
                    change,
                    by_name.get(&change.name).copied(),
                    self.commits.len(),
                );
                let sections = self.scenarios.entry(change.name.clone()).or_default();
                sections.entry(section.clone()).or_default().push(step);
            }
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
    pub(super) fn changed_and_level(&self) -> [Vec<(String, &Vec<Step>)>; 2] {
        let mut all = Vec::new();
        for (name, sections) in &self.scenarios {
            for (section, steps) in sections {
                let title = match sections.len() {
                    1 => name.clone(),
                    _ => with_section(name, section),
                };
                all.push((title, steps));
            }
        }
        let (mut changed, level): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|(_, steps)| steps.len() > 1);
        changed.sort_by_key(|(_, steps)| std::cmp::Reverse(steps.last().map(|step| step.commit)));
        [changed, level]
    }

    pub(super) fn summary(&self) -> String {
        let [changed, level] = self.changed_and_level();
        format!(
            "{} of {} changed over {} of the baseline",
            changed.len(),
            counted((changed.len() + level.len()) as f64, "scenario"),
            counted(self.commits.len() as f64, "commit"),
        )
    }
}
