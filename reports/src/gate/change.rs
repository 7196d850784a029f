//! The types that describe how a run differs from a baseline or from an earlier run.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use boxscore_format::group::Totals;
use boxscore_format::results::{Growth, Metric, Range, ScenarioResult, Source};

use super::unseen::Unseen;

/// The outcome of comparing one scenario with its earlier result. The variants go from worst to
/// least serious, and the gate relies on that order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// It panicked, aborted or hung.
    Failed,
    /// A figure rose, or now grows faster with the size of the input.
    Worse,
    /// A figure rose, and another fell.
    Mixed,
    /// A call of the scenario exceeded a limit that its budget sets.
    OverBudget,
    /// The test could not be compared, since no version of it passes both before and after the
    /// change to the code that it tests.
    NotJudged,
    /// The scenario is not in the baseline.
    New,
    /// The scenario is in the baseline, but no longer exists.
    Gone,
    /// A figure rose, but another fell by a larger factor, so the gate passes it.
    Traded,
    /// A figure fell, and none rose.
    Better,
    /// A figure moved by no more than its tolerance.
    Tolerated,
    /// The figures differ only because the test, its helpers or its data changed.
    Edited,
    /// The figures differ from run to run, even when the code is the same.
    Varies,
}

/// One figure that moved.
#[derive(Clone, Copy, Debug)]
pub struct Movement {
    /// Which figure moved.
    pub metric: Metric,
    /// The earlier value.
    pub before: Range,
    /// The later value.
    pub after: Range,
    /// `Worse`, `Better` or `Tolerated`.
    pub status: Status,
}

impl Movement {
    /// How far the high end of the range went up. It is negative for a fall.
    pub(crate) fn rise(&self) -> f64 {
        self.after.high - self.before.high
    }
}

/// A change in how a figure grows with the size of the input, such as from constant to linear.
#[derive(Clone, Copy, Debug)]
pub struct GrowthChange {
    /// `allocations` or `bytes`.
    pub of: &'static str,
    /// The earlier value.
    pub before: Growth,
    /// The later value.
    pub after: Growth,
}

/// What a comparison reports about one scenario: how the scenario differs from the baseline or
/// from an earlier run, or why the scenario could not be compared.
#[derive(Clone, Debug)]
pub struct Change {
    /// The scenario's name.
    pub name: String,
    /// The worst status that applies.
    pub status: Status,
    /// Whether it fails the gate.
    pub fails: bool,
    /// The figures that moved. Those that rose come first.
    pub movements: Vec<Movement>,
    /// The changes in how figures grow with the input's size, such as from constant to linear.
    pub growth: Vec<GrowthChange>,
    /// The scenario's earlier result, if it has one. If the result comes from a baseline, its
    /// allocation sites have no line numbers or stacks.
    pub before: Option<ScenarioResult>,
    /// Lines that explain the status, such as an error's text or the budgets that were broken.
    pub notes: Vec<String>,
}

impl Change {
    /// A change of this status that fails the gate, and has no figures yet.
    pub fn new(name: &str, status: Status) -> Change {
        Change {
            name: name.into(),
            status,
            fails: true,
            movements: Vec::new(),
            growth: Vec::new(),
            before: None,
            notes: Vec::new(),
        }
    }

    pub(super) fn worst_first(&self, other: &Change) -> Ordering {
        let metric = |change: &Change| change.movements.first().map(|moved| moved.metric);
        let rise = |change: &Change| change.movements.first().map_or(0.0, Movement::rise);
        let by_kind = (self.status, metric(self)).cmp(&(other.status, metric(other)));
        by_kind.then(rise(other).total_cmp(&rise(self)))
    }

    /// Whether the status is `Worse` or `Mixed`. A rise with the status `Traded` or `Tolerated`
    /// does not count.
    pub fn has_risen(&self) -> bool {
        matches!(self.status, Status::Worse | Status::Mixed)
    }

    /// Whether the worst of `movements` is a figure of the scenario's first call. The first call is
    /// measured separately from the later ones.
    pub fn is_of_first_call(&self) -> bool {
        let worst = self.movements.first();
        worst.is_some_and(|moved| moved.metric.steady_twin().is_some())
    }
}

/// How a run's results differ from a baseline, or from an earlier run.
#[derive(Clone, Debug, Default)]
pub struct Comparison {
    /// What the results were compared with, such as `the baseline`.
    pub against: String,
    /// Whether the scenarios come from suites, tests or benchmarks.
    pub source: Source,
    /// The scenarios that differ, worst first.
    pub changes: Vec<Change>,
    /// Pairs of earlier and later build settings. A pair is listed if a scenario that changed was
    /// built differently in the two runs.
    pub build_differences: BTreeSet<(String, String)>,
    /// How many scenarios did not change.
    pub unchanged: usize,
    /// How many of the baseline's scenarios were not run, for example because of a filter.
    pub left_out: usize,
    /// The cargo targets that were skipped, because boxscore cannot run their test harness.
    pub skipped_targets: Vec<String>,
    /// How many scenarios have a figure that could not be compared, because either the earlier or
    /// the later result lacks it.
    pub ungated: usize,
    /// If rises were accepted, the sentence that says why they do not fail the gate.
    pub acceptance: Option<String>,
    /// Whether the figures are treated as exact, as those of a boxscore suite are. The review then
    /// gives each cause a paragraph, and has no totals and no table of causes.
    pub is_exact: bool,
    /// The compared scenarios' figures, added up. `None` unless two runs were compared.
    pub sums: Option<Sums>,
    /// The changed source lines that no compared scenario was seen to run.
    pub unseen: Vec<Unseen>,
}

/// The figures of several scenarios, added up before and after a change.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sums {
    /// How many scenarios there are.
    pub count: usize,
    /// Their earlier figures.
    pub before: Totals,
    /// Their later figures.
    pub after: Totals,
    /// The number of `realloc` calls that only shrank a block, in the earlier and the later run.
    /// These calls are not counted in `before` and `after`.
    pub shrinks: [u64; 2],
}

impl Comparison {
    /// Whether the gate lets these results through.
    pub fn passed(&self) -> bool {
        !self.changes.iter().any(|change| change.fails)
    }

    /// Stops rises from failing the gate, except in a scenario that also broke its budget.
    /// `acceptance` is a sentence for the verdict, which says why the rises are accepted.
    pub fn accept(&mut self, acceptance: String) {
        for change in self.changes.iter_mut().filter(|change| change.has_risen()) {
            // A broken budget cannot be accepted. The only notes that a rise can have are those
            // about broken budgets.
            change.fails = !change.notes.is_empty();
            self.acceptance = Some(acceptance.clone());
        }
    }

    /// Adds more changes, and keeps the list sorted with the worst first.
    pub fn extend(&mut self, changes: impl IntoIterator<Item = Change>) {
        self.changes.extend(changes);
        self.changes.sort_by(Change::worst_first);
    }
}
