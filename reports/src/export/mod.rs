//! Results in other tools' formats.

mod github;
mod pprof;
mod stacks;
mod tables;
mod trackers;

pub use github::{annotations, markdown};
pub use pprof::pprof;
pub(crate) use stacks::folded_lines;
pub use stacks::{dhat, folded};
pub use tables::{scenarios_csv, sites_csv};
pub use trackers::{bencher, github_benchmark};
