//! The exit code.

use boxscore_format::results::Results;

/// How a command ended, from best to worst. Each variant's number is the exit code.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Passed,
    /// A regression, a broken budget, or a program that did not end well.
    Failed,
    CouldNotRun,
}

impl Outcome {
    pub fn passed_if(is_good: bool) -> Outcome {
        if is_good {
            Outcome::Passed
        } else {
            Outcome::Failed
        }
    }

    /// The outcome with no baseline: whether each scenario finished, within budget, and ended well.
    pub fn of(results: &Results) -> Outcome {
        if results
            .scenarios
            .iter()
            .any(|scenario| scenario.error.is_some())
        {
            return Outcome::CouldNotRun;
        }
        let keeps_budgets = results
            .scenarios
            .iter()
            .all(|scenario| scenario.over_budget().is_empty());
        Outcome::passed_if(keeps_budgets && !results.has_ended_badly())
    }
}
