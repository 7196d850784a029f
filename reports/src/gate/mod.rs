//! Decides whether results are worse than a baseline.

mod baseline;
mod change;
mod comments;
mod compare;
mod document;
mod entry;
mod policy;
mod unseen;
mod versions;
mod wording;

pub use baseline::Baseline;
pub use change::{Change, Comparison, GrowthChange, Movement, Status, Sums};
pub use compare::{compare, compare_runs, status_of};
pub use policy::Policy;
pub use unseen::{Unseen, Why};
pub use versions::Difference;
pub(crate) use versions::with_section;
pub(crate) use wording::{difference, percentage, signed, signed_count};
