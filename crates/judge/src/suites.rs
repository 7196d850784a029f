//! Judges suites, which are written for boxscore to check. Unlike a test's, a suite's own
//! allocations count too, so each version of the code runs with its own suites.

use anyhow::{Result, bail};
use boxscore_format::results::Results;
use boxscore_reports::gate::compare_runs;

use crate::findings::Judged;
use crate::gauge::{Gauge, Request, Version};
use crate::question::Question;

pub(crate) fn judge(gauge: &mut dyn Gauge, question: &Question<'_>) -> Result<Judged> {
    let counted = compare(gauge, question, question.needs_sites)?;
    if question.needs_sites || counted.comparison.changes.is_empty() {
        return Ok(counted);
    }
    // If the build that names types and lines fails, the verdict stands without them.
    Ok(compare(gauge, question, true).unwrap_or(counted))
}

fn compare(gauge: &mut dyn Gauge, question: &Question<'_>, needs_sites: bool) -> Result<Judged> {
    let request = |version| Request {
        needs_sites,
        ..Request::first_look(version)
    };
    let before = gauge.measure(&request(Version::OLD))?.results;
    ensure_comparable(&before, question.against)?;
    let results = gauge.measure(&request(Version::NEW))?.results;
    Ok(Judged {
        comparison: compare_runs(&before, &results, question.policy, question.against),
        results,
    })
}

/// Fails if a scenario did not finish in the earlier results, which the message calls `name`.
pub fn ensure_comparable(earlier: &Results, name: &str) -> Result<()> {
    match earlier.scenarios.iter().find(|one| one.error.is_some()) {
        Some(failed) => bail!(
            "{:?} did not finish in {name}, so there is nothing to compare it with. Leave it out with a filter",
            failed.name
        ),
        None => Ok(()),
    }
}
