//! Judges suites: sets of scenarios that the user has written for boxscore to measure. What a
//! suite's own code allocates counts too, which is not so for a test. Each version of the code
//! therefore runs with its own suites.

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
    // Finding the types and lines that allocate takes a second build. If that fails, the first
    // verdict is returned, without types and lines.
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

/// Fails if any scenario in `earlier` did not finish. `name` is what the error message calls those
/// results.
pub fn ensure_comparable(earlier: &Results, name: &str) -> Result<()> {
    match earlier.scenarios.iter().find(|one| one.error.is_some()) {
        Some(failed) => bail!(
            "{:?} did not finish in {name}, so there is nothing to compare it with. Leave it out with a filter",
            failed.name
        ),
        None => Ok(()),
    }
}
