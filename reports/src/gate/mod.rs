//! Decides whether results are worse than a baseline.

mod baseline;
mod change;
mod comments;
mod compare;
mod document;
mod entry;
mod policy;
mod versions;
mod wording;

pub use baseline::Baseline;
pub use change::{Change, Comparison, GrowthChange, Movement, Status};
pub use compare::{compare, compare_runs, status_of};
pub use policy::{PERCENT_FOR_TESTS, Policy};
pub use versions::Difference;
pub(crate) use versions::with_section;
pub(crate) use wording::{counted, percentage, sizes};
