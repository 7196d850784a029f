//! Finds the commits at which each scenario changed.

use std::collections::BTreeMap;

use boxscore_format::group::Totals;
use boxscore_format::results::{Figures, ScenarioResult};
use boxscore_format::text::{count, number};

use crate::gate::{Baseline, Change, Difference, Policy, Status};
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
    pub(super) status: Status,
    /// Zeros, if it has gone.
    pub(super) after: Figures,
    /// The later figures less the earlier ones.
    pub(super) change: Totals,
    pub(super) has_risen: bool,
    pub(super) headline: String,
    /// The sites behind it, each with its change.
    pub(super) causes: Vec<(String, Totals)>,
}

impl Step {
    fn of(change: &Change, after: Option<&ScenarioResult>, commit: usize) -> Step {
        let rows = after.map(|after| rows_of(change, after, &[]));
        let figures =
            |side: Option<&ScenarioResult>| side.map(|it| it.per_call).unwrap_or_default();
        let (was, now) = (figures(change.before.as_ref()), figures(after));
        Step {
            commit,
            status: change.status,
            after: now,
            change: Totals {
                allocs: now.allocs - was.allocs,
                bytes: now.bytes - was.bytes,
                peak_bytes: now.peak_bytes - was.peak_bytes,
                leaked_bytes: now.leaked_bytes - was.leaked_bytes,
                ..Totals::default()
            },
            has_risen: change.has_risen(),
            headline: change.headline_with(after),
            causes: rows.iter().flatten().map(|row| row.cause()).collect(),
        }
    }

    /// Whether the scenario was there both before and after.
    pub(super) fn has_moved(&self) -> bool {
        !matches!(self.status, Status::New | Status::Gone)
    }
}

/// The steps of every scenario that a baseline ever had.
#[derive(Default)]
pub struct History {
    /// Oldest first.
    pub(super) commits: Vec<Commit>,
    /// By name, and then by the baseline's section.
    pub(super) scenarios: BTreeMap<String, BTreeMap<String, Vec<Step>>>,
    /// Some scenarios were left out, and with them the commits that changed no other.
    pub(super) is_filtered: bool,
    latest: Baseline,
}

impl History {
    /// Adds the next commit, with the baseline that it has.
    pub fn add(&mut self, commit: Commit, baseline: Baseline) {
        for section in self.latest.sections_with(&baseline) {
            let Difference {
                results,
                comparison,
            } = Difference::in_section(
                &self.latest,
                &baseline,
                section,
                &Policy::counting_every_move(),
            );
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
        self.is_filtered |= !filter.is_empty();
        self.scenarios.retain(|name, _| name.contains(filter));
        !self.scenarios.is_empty()
    }

    pub(super) fn summary(&self) -> String {
        let all = Vec::from_iter(self.scenarios.values().flat_map(BTreeMap::values));
        format!(
            "{} of {} changed over {} of the baseline",
            number(all.iter().filter(|steps| steps.len() > 1).count() as f64),
            count(all.len() as f64, "scenario"),
            count(self.commits.len() as f64, "commit"),
        )
    }
}
