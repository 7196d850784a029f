//! Starts, watches and ends processes. On Unix they die with this process, however it ends.

mod child;
mod folder;
mod janitor;

pub use child::{Process, ended};
pub use folder::TempFolder;
