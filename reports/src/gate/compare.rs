//! The verdict.

use std::collections::{BTreeMap, HashSet};

use boxscore::results::{Growth, Metric, Range, Results, ScenarioResult};

use super::entry::Entry;
use super::explain::{SiteChange, explain};
use super::{Baseline, Policy};

/// What became of a scenario, worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// It panicked, aborted or hung.
    Failed,
    /// A figure or its growth class rose.
    Worse,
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
    /// The growth class before and after, if it changed.
    pub growth: Option<(Growth, Growth)>,
    /// The sites that account for it, largest rise first.
    pub sites: Vec<SiteChange>,
    /// An error, broken budgets, and differences in the build.
    pub notes: Vec<String>,
}

/// Results beside a baseline.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// What they were compared with, such as `the baseline`.
    pub against: String,
    /// Worst first.
    pub changes: Vec<Change>,
    /// How many scenarios are as expected.
    pub unchanged: usize,
}

impl Comparison {
    /// Whether the gate lets these results through.
    pub fn passed(&self) -> bool {
        !self.changes.iter().any(|change| change.fails)
    }
}

/// Compares `results` with the entries for their target.
pub fn compare(baseline: &Baseline, results: &Results, policy: &Policy, against: &str) -> Comparison {
    let (no_entries, settings) = (BTreeMap::new(), results.build.settings());
    let entries = baseline.scenarios.get(&results.build.target).unwrap_or(&no_entries);
    let mut changes: Vec<_> =
        results.scenarios.iter().filter_map(|scenario| change(scenario, entries.get(&scenario.name), policy)).collect();
    let unchanged = results.scenarios.len() - changes.len();

    let measured: HashSet<_> = results.scenarios.iter().map(|scenario| &scenario.name).collect();
    let gone =
        entries.iter().filter(|(name, entry)| !measured.contains(name) && results.selection.covers(&entry.suite, name));
    changes.extend(gone.map(|(name, _)| Change::new(name, Status::Gone)));

    for change in &mut changes {
        change.fails =
            change.status < Status::Better || (change.status == Status::Better && policy.fail_on_improvement);
        let built = entries
            .get(&change.name)
            .and_then(|entry| entry.build.as_ref())
            .or(baseline.builds.get(&results.build.target));
        change.notes.extend(
            built
                .filter(|built| **built != settings)
                .map(|built| format!("the build differs: was {built}; now {settings}")),
        );
    }
    let rise = |change: &Change| change.movements.first().map_or(0.0, |moved| moved.after.high - moved.before.high);
    let metric = |change: &Change| change.movements.first().map(|moved| moved.metric as usize);
    changes.sort_by(|a, b| (a.status, metric(a)).cmp(&(b.status, metric(b))).then(rise(b).total_cmp(&rise(a))));
    Comparison { against: against.into(), changes, unchanged }
}

impl Change {
    fn new(name: &str, status: Status) -> Change {
        Change {
            name: name.into(),
            status,
            fails: true,
            movements: Vec::new(),
            growth: None,
            sites: Vec::new(),
            notes: Vec::new(),
        }
    }
}

fn change(scenario: &ScenarioResult, entry: Option<&Entry>, policy: &Policy) -> Option<Change> {
    let name = &scenario.name;
    if let Some(error) = &scenario.error {
        return Some(Change { notes: error.lines().map(String::from).collect(), ..Change::new(name, Status::Failed) });
    }
    let notes = scenario.over_budget.iter().map(|limit| format!("over budget: {limit}")).collect();
    let Some(entry) = entry else {
        return Some(Change { notes, ..Change::new(name, Status::New) });
    };

    let moved = |metric| {
        let (before, after) = (entry.range(metric), scenario.range(metric));
        Some(Movement {
            metric,
            before,
            after,
            status: judge(before, after, policy.allowance(name, metric, before.high))?,
        })
    };
    let mut movements: Vec<_> = Metric::ALL.into_iter().filter_map(moved).collect();
    movements.sort_by_key(|movement| movement.status);
    let growth = entry.growth.zip(scenario.growth).filter(|(before, after)| before != after);
    let is_over_budget = !scenario.over_budget.is_empty();
    let status = (movements.iter().map(|movement| movement.status))
        .chain(growth.map(|(before, after)| if after > before { Status::Worse } else { Status::Better }))
        .chain(is_over_budget.then_some(Status::OverBudget))
        .min()?;
    // With nothing moved, a broken budget is explained by all that the scenario allocates.
    let sites = explain(if movements.is_empty() && is_over_budget { &[] } else { &entry.sites }, scenario);
    Some(Change { movements, growth, sites, notes, ..Change::new(name, status) })
}

/// Against an exact figure, any run that is higher is worse. Against a range, chance alone puts
/// some runs outside it, so either all of them must be, or one must be far outside.
fn judge(before: Range, after: Range, allowance: f64) -> Option<Status> {
    /// Adding a tolerance to a mean must not fail on rounding.
    const ROUNDING: f64 = 1e-9;

    let rise = (after.low - before.high).max(after.high - before.stretched().end());
    let fall = before.low - after.high;
    match rise.max(fall) {
        moved if moved <= 0.0 => None,
        moved if allowance > 0.0 && moved <= allowance + ROUNDING => Some(Status::Tolerated),
        _ => Some(if rise > 0.0 { Status::Worse } else { Status::Better }),
    }
}
