//! Talks to cargo about the user's workspace. Cargo chooses the targets, builds
//! them, and says how to start each.

mod build;
mod compilation;
mod executable;
mod failure;
pub mod launch;
mod project;
mod shim;
mod sources;
pub mod suites;
pub mod wrapper;

pub use build::{Flavour, Verb};
pub use executable::{Executable, Library};
pub use failure::BuildFailure;
pub use project::{Project, reader};
pub use sources::Sources;
