//! Starts, watches and ends processes. Nothing that it starts outlives this process, however that ends.

mod child;
mod folder;
mod janitor;

pub use child::{Process, ended};
pub use folder::TempFolder;
