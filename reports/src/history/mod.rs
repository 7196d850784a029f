//! What each commit of the baseline did to its scenarios.

mod impact;
mod page;
mod steps;
mod text;

pub use page::page;
pub use steps::{Commit, History};
pub use text::text;
