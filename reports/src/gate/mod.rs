//! Decides whether results are worse than a baseline, and which lines made them so.

mod baseline;
mod comments;
mod compare;
mod document;
mod entry;
mod explain;
mod policy;
mod wording;

pub use baseline::Baseline;
pub use compare::{Change, Comparison, GrowthChange, Movement, Status, compare};
pub use explain::SiteChange;
pub use policy::Policy;
