//! Makes scenarios of a project's existing tests, or of its criterion and divan benchmarks.

mod binaries;
mod cases;
mod divan_tree;
mod figures;
mod harness;
mod probe;
mod process;
mod targets;

pub use binaries::{Binaries, Case};
pub use figures::Detail;
