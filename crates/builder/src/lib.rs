//! Talks to cargo about the user's workspace. Cargo chooses the targets, builds
//! them, and says how to start each.

mod allocators;
mod argument_file;
mod build;
mod compilation;
mod copy;
mod executable;
mod failure;
mod flags;
pub mod launch;
mod options;
mod overlay;
mod place;
mod progress;
mod project;
mod recorder;
pub mod suites;
mod toolchain;
pub mod wrapper;

/// The target that boxscore itself was built for.
pub const HOST: &str = env!("BOXSCORE_TARGET");

pub use build::{Flavour, Verb};
pub use executable::{Executable, Library};
pub use failure::BuildFailure;
pub use options::Options;
pub use place::Stage;
pub use project::{Project, package_with, reader};
