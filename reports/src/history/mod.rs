//! Reports how the scenarios' figures changed in each commit that edited the baseline file.

mod impact;
mod page;
mod steps;
mod text;

pub use page::page;
pub use steps::{Commit, History};
pub use text::text;
