//! Each scenario over the commits of its baseline.

mod page;
mod steps;
mod text;

pub use page::page;
pub use steps::{Commit, History};
pub use text::text;
