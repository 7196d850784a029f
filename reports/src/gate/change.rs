//! What a comparison finds.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use boxscore_format::group::Totals;
use boxscore_format::results::{Growth, Metric, Range, ScenarioResult, Source};

use super::unseen::Unseen;

/// What became of a scenario, worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// It panicked, aborted or hung.
    Failed,
    /// A figure or its growth class rose.
    Worse,
    /// A figure rose, and another fell.
    Mixed,
    /// A call broke its budget.
    OverBudget,
    /// No form of it could be run on both versions of the code.
    NotJudged,
    /// The baseline does not have it.
    New,
    /// Only the baseline has it.
    Gone,
    /// A figure rose, and another fell by a larger factor.
    Traded,
    /// A figure fell, and none rose.
    Better,
    /// A figure moved by no more than its tolerance.
    Tolerated,
    /// It differs only because the test, its helpers or its data changed.
    Edited,
    /// Its figures differ from run to run, and not with the code.
    Varies,
}

/// One figure that moved.
#[derive(Clone, Copy, Debug)]
pub struct Movement {
    /// The figure.
    pub metric: Metric,
    /// In the baseline.
    pub before: Range,
    /// Now.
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

/// A growth class that changed.
#[derive(Clone, Copy, Debug)]
pub struct GrowthChange {
    /// `allocations` or `bytes`.
    pub of: &'static str,
    /// In the baseline.
    pub before: Growth,
    /// Now.
    pub after: Growth,
}

/// One scenario that differs from the baseline.
#[derive(Clone, Debug)]
pub struct Change {
    /// The scenario.
    pub name: String,
    /// The worst status that applies.
    pub status: Status,
    /// Whether it fails the gate.
    pub fails: bool,
    /// The figures that moved. Those that rose come first.
    pub movements: Vec<Movement>,
    /// The growth classes that changed.
    pub growth: Vec<GrowthChange>,
    /// What it was compared with. A baseline's sites have no lines or stacks.
    pub before: Option<ScenarioResult>,
    /// An error, or broken budgets.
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

    /// Whether a figure or a growth class rose.
    pub fn has_risen(&self) -> bool {
        matches!(self.status, Status::Worse | Status::Mixed)
    }

    /// Whether the figure that moved worst is one of the first call.
    pub fn is_of_first_call(&self) -> bool {
        let worst = self.movements.first();
        worst.is_some_and(|moved| moved.metric.steady_twin().is_some())
    }
}

/// Results beside a baseline.
#[derive(Clone, Debug, Default)]
pub struct Comparison {
    /// What they were compared with, such as `the baseline`.
    pub against: String,
    /// What the scenarios are made from.
    pub source: Source,
    /// Worst first.
    pub changes: Vec<Change>,
    /// The earlier and the later settings of each build that differs, where a scenario has changed.
    pub build_differences: BTreeSet<(String, String)>,
    /// How many scenarios are as expected.
    pub unchanged: usize,
    /// How many of the baseline's scenarios the run left out, so that only a part was judged.
    pub left_out: usize,
    /// The targets whose harness could not be run.
    pub skipped_targets: Vec<String>,
    /// How many scenarios have a figure that only one side has.
    pub ungated: usize,
    /// A sentence that says why its rises do not fail it.
    pub acceptance: Option<String>,
    /// The scenarios are a suite's, whose every figure is exact.
    pub is_exact: bool,
    /// The figures of the scenarios that were compared, added up.
    pub sums: Option<Sums>,
    /// The changed lines that no compared scenario ran.
    pub unseen: Vec<Unseen>,
}

/// The figures of several scenarios, added up on each side.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sums {
    /// How many scenarios there are.
    pub count: usize,
    /// Their earlier figures.
    pub before: Totals,
    /// Their later figures.
    pub after: Totals,
    /// On the earlier and the later side, the resizes that only shrank a block. The figures above
    /// leave them out.
    pub shrinks: [u64; 2],
}

impl Comparison {
    /// Whether the gate lets these results through.
    pub fn passed(&self) -> bool {
        !self.changes.iter().any(|change| change.fails)
    }

    /// Lets every rise through, as a warning.
    pub fn accept(&mut self, acceptance: String) {
        for change in self.changes.iter_mut().filter(|change| change.has_risen()) {
            // A broken budget cannot be accepted. A change that rose has notes only if it broke one.
            change.fails = !change.notes.is_empty();
            self.acceptance = Some(acceptance.clone());
        }
    }

    /// Adds changes that were found in another way.
    pub fn extend(&mut self, changes: impl IntoIterator<Item = Change>) {
        self.changes.extend(changes);
        self.changes.sort_by(Change::worst_first);
    }
}
