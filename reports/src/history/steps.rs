//! Finds the commits at which each scenario changed.

use std::collections::BTreeMap;

use boxscore_format::group::Totals;
use boxscore_format::results::ScenarioResult;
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
    /// An index into `History::commits`.
    pub(super) commit: usize,
    pub(super) status: Status,
    /// The later figures minus the earlier ones. A baseline that lacks the scenario counts as zero.
    pub(super) change: Totals,
    pub(super) has_risen: bool,
    pub(super) headline: String,
    /// A description of each cause, with the part of `change` that it accounts for.
    pub(super) causes: Vec<(String, Totals)>,
}

impl Step {
    fn of(change: &Change, after: Option<&ScenarioResult>, commit: usize) -> Step {
        let rows = after.map_or(Vec::new(), |after| rows_of(change, after, &[]));
        let [was, is] = [change.before.as_ref(), after]
            .map(|side| side.map_or(Totals::default(), |it| it.per_call.into()));
        Step {
            commit,
            status: change.status,
            change: is - was,
            has_risen: change.has_risen(),
            headline: change.headline_with(after),
            causes: rows.iter().map(|row| (row.cause(), row.change)).collect(),
        }
    }

    /// Whether the scenario is in the baseline both before and after the commit.
    pub(super) fn has_moved(&self) -> bool {
        !matches!(self.status, Status::New | Status::Gone)
    }
}

/// How every scenario changed over the commits of a baseline file.
#[derive(Default)]
pub struct History {
    /// Oldest first.
    pub(super) commits: Vec<Commit>,
    /// Each scenario's changes, by its name and then by the baseline's section.
    pub(super) scenarios: BTreeMap<String, BTreeMap<String, Vec<Step>>>,
    /// Whether a filter was applied. Commits that changed no remaining scenario are then hidden.
    pub(super) is_filtered: bool,
    latest: Baseline,
}

impl History {
    /// Adds the next commit. `baseline` is the baseline as of that commit.
    pub fn add(&mut self, commit: Commit, baseline: Baseline) {
        let policy = Policy::counting_every_move();
        for section in self.latest.sections_with(&baseline) {
            let difference = Difference::in_section(&self.latest, &baseline, section, &policy);
            let later = difference.results.by_name();
            for change in &difference.comparison.changes {
                let after = later.get(&*change.name).copied();
                let step = Step::of(change, after, self.commits.len());
                let sections = self.scenarios.entry(change.name.clone()).or_default();
                sections.entry(section.clone()).or_default().push(step);
            }
        }
        self.commits.push(commit);
        self.latest = baseline;
    }

    /// Keeps only the scenarios whose name contains `filter`. Returns whether any is left.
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
