//! Makes scenarios of a project's existing tests, or of its criterion and divan benchmarks.

mod binaries;
mod cases;
mod divan_tree;
mod figures;
mod harness;
mod jobs;
mod plan;
mod probe;
mod process;
mod reading;
mod rounds;
mod single;
mod targets;
mod together;
mod transcript;

pub(crate) use binaries::{build, measure};
pub(crate) use plan::{Detail, Plan, Product};
pub use single::find_case;
