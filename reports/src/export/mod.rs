//! Results in other tools' formats.

mod annotations;
mod markdown;
mod pprof;
mod stacks;
mod tables;
mod trackers;

pub use annotations::annotations;
pub use markdown::markdown;
pub use pprof::pprof;
pub use stacks::{dhat, folded};
pub use tables::{scenarios_csv, sites_csv};
pub use trackers::{bencher, github_benchmark};
