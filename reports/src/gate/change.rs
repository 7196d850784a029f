//! What a comparison finds.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use boxscore_format::results::{Growth, Metric, Range, ScenarioResult, Source};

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
    /// It differs, and its earlier form could not be run against the new code.
    NotJudged,
    /// The baseline does not have it.
    New,
    /// Only the baseline has it.
    Gone,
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
    pub(super) fn worst_first(&self, other: &Change) -> Ordering {
        let rank = |change: &Change| {
            (
                change.status,
                change.movements.first().map(|moved| moved.metric),
            )
        };
        let rise = |change: &Change| {
            change
                .movements
                .first()
                .map_or(0.0, |moved| moved.after.high - moved.before.high)
        };
        rank(self)
            .cmp(&rank(other))
            .then(rise(other).total_cmp(&rise(self)))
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
#[derive(Clone, Debug)]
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
    /// Who accepted its rises, and why.
    pub acceptance: Option<String>,
}

impl Comparison {
    /// Whether the gate lets these results through.
    pub fn passed(&self) -> bool {
        !self.changes.iter().any(|change| change.fails)
    }

    /// Lets every rise through, as a warning.
    pub fn accept(&mut self, acceptance: String) {
        for change in self.changes.iter_mut().filter(|change| change.has_risen()) {
            // A broken budget is among the notes, and stands.
            change.fails = !change.notes.is_empty();
            self.acceptance = Some(acceptance.clone());
        }
    }

    /// Gives these scenarios a status that fails nothing, each with its reason if it has one.
    pub fn set_aside(&mut self, reasons: &BTreeMap<String, (Status, Option<String>)>) {
        for change in &mut self.changes {
            if let Some((status, reason)) = reasons
                .get(&change.name)
                .filter(|_| change.status != Status::Failed)
            {
                change.status = *status;
                change.fails = false;
                change.notes = Vec::from_iter(reason.clone());
            }
        }
        self.changes.sort_by(Change::worst_first);
    }

    /// Takes what `closer` found in place of its own findings for `names`.
    pub fn overrule(&mut self, names: &BTreeSet<String>, closer: Comparison) {
        let known = self.changes.len() + self.unchanged;
        self.changes.retain(|change| !names.contains(&change.name));
        let changes = closer.changes.into_iter();
        self.changes
            .extend(changes.filter(|change| names.contains(&change.name)));
        self.changes.sort_by(Change::worst_first);
        self.unchanged = known - self.changes.len();
        self.build_differences = closer.build_differences;
    }
}
