//! Reads a project's Rust source, to learn what a recording cannot tell.
//!
//! It finds which lines are test code, which are in a loop, and which only hand work on. Nothing
//! here changes a file.

mod file;
mod marks;
mod outline;

pub use marks::mark;
pub use outline::is_test_attribute;
