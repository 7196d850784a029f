//! Talks to cargo about the user's workspace. Cargo chooses the targets, builds
//! them, and says how to start each.

mod build;
pub mod launch;
mod project;
mod shim;
pub mod suites;
pub mod wrapper;

pub use build::{Executable, Flavour, Verb};
pub use project::Project;
