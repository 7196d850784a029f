//! What a comparison finds.

use std::collections::BTreeSet;

use boxscore_format::results::{Growth, Metric, Range, ScenarioResult};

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
    /// The baseline does not have it.
    New,
    /// Only the baseline has it.
    Gone,
    /// A figure fell, and none rose.
    Better,
    /// A figure moved by no more than its tolerance.
    Tolerated,
}

/// One figure that moved.
#[derive(Clone, Copy, Debug)]
pub struct Movement {
    /// Which one.
    pub metric: Metric,
    /// In the baseline.
    pub before: Range,
    /// Now.
    pub after: Range,
    /// `Worse`, `Better` or `Tolerated`.
    pub status: Status,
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
    /// The worst that applies.
    pub status: Status,
    /// Whether it fails the gate.
    pub fails: bool,
    /// Those that rose come first.
    pub movements: Vec<Movement>,
    /// The growth classes that changed.
    pub growth: Vec<GrowthChange>,
    /// What it was compared with. A baseline's sites have no lines or stacks.
    pub before: Option<ScenarioResult>,
    /// An error, or broken budgets.
    pub notes: Vec<String>,
}

impl Change {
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
#[derive(Clone, Debug)]
pub struct Comparison {
    /// What they were compared with, such as `the baseline`.
    pub against: String,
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
}

impl Comparison {
    /// Whether the gate lets these results through.
    pub fn passed(&self) -> bool {
        !self.changes.iter().any(|change| change.fails)
    }
}
