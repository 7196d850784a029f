//! Runs suites. A suite's own `main` and `cargo boxscore` are both built on this.
//!
//! Scenarios run in a worker, which is the suite's binary started with a job. A
//! [`Runner`] watches it, so that a panic, an abort or a hang costs one scenario
//! and not the results.

mod error;
mod mailbox;
mod pass;
mod process;
mod runs;
mod sites;

pub use error::Error;
pub use process::{DEFAULT_TIMEOUT, Runner};
pub use runs::repeated;
pub use sites::add_sites;
