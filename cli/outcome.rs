//! The exit code.

use boxscore_format::results::Results;

/// From best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Passed,
    /// A regression, a broken budget, or a program that did not end well.
    Failed,
    CouldNotRun,
}

impl Outcome {
    /// What results say by themselves, with no baseline.
    pub fn of(results: &Results) -> Outcome {
        if results
            .scenarios
            .iter()
            .any(|scenario| scenario.error.is_some())
        {
            return Outcome::CouldNotRun;
        }
        let mut scenarios = results.scenarios.iter();
        if results.has_ended_badly() || scenarios.any(|scenario| !scenario.over_budget().is_empty())
        {
            return Outcome::Failed;
        }
        Outcome::Passed
    }
}
