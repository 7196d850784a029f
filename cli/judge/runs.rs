//! Runs a case again for as long as it looks worse.

use std::collections::BTreeSet;

use anyhow::Result;
use boxscore_format::results::{Metric, ScenarioResult};
use boxscore_reports::gate::{Comparison, Status};

use crate::existing::{Case, Detail};

/// A rise stands only if all of this many runs are above all of as many runs of the old code.
/// Whatever a test's figure does by chance, that happens less than once in 100,000 checks.
pub const RUNS: usize = 10;

/// Runs `case` up to `most` times, for as long as `is_in_doubt` says so. The last run of one
/// that is still in doubt has the detail `last`. `known` holds earlier runs, if there were any.
pub fn run_while(
    case: &Case<'_>,
    known: Option<&ScenarioResult>,
    (most, last): (usize, Detail),
    is_in_doubt: impl Fn(&ScenarioResult) -> bool,
) -> Result<ScenarioResult> {
    let mut joined = known.cloned();
    for count in 1.. {
        let mut run = case.run(if count == most { last } else { Detail::Counts })?;
        if run.error.is_some() {
            return Ok(run);
        }
        if let Some(earlier) = joined.filter(|earlier| earlier.error.is_none()) {
            run.widen(&earlier);
        }
        if count == most || !is_in_doubt(&run) {
            return Ok(run);
        }
        joined = Some(run);
    }
    unreachable!("the last run returns")
}

/// The scenarios that both sides have, and whose figures say that the two did not do the same.
pub fn differing(comparison: &Comparison) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for change in &comparison.changes {
        let has_moved = |metric| change.movements.iter().any(|moved| moved.metric == metric);
        let is_real = has_moved(Metric::Allocs) || has_moved(Metric::Bytes) || change.has_risen();
        if is_real && change.status != Status::Failed {
            names.insert(change.name.clone());
        }
    }
    names
}
