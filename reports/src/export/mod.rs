//! Results in other tools' formats.

mod github;
mod stacks;
mod tables;
mod trackers;

pub use github::{annotations, markdown};
pub(crate) use stacks::folded_lines;
pub use stacks::{dhat, folded};
pub use tables::{scenarios_csv, sites_csv};
pub use trackers::{bencher, github_benchmark};

use boxscore::results::{Results, ScenarioResult};

/// A scenario that did not finish has no figures, and a zero would read as an improvement.
fn finished(results: &Results) -> impl Iterator<Item = &ScenarioResult> {
    results.scenarios.iter().filter(|scenario| scenario.error.is_none())
}
