//! The exit code.

use boxscore_format::results::Results;

/// How a command ended, from best to worst. Each variant's number is the exit code.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Passed,
    /// A regression, a broken budget, or a profiled program that did not exit with code 0.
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

    /// The outcome of `results` alone, with no comparison. It is `CouldNotRun` if a scenario did
    /// not finish, and `Failed` if a budget was broken or a profiled program failed.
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
