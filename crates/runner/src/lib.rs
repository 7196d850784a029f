//! Runs suites. A suite's own `main` and `cargo boxscore` are both built on this.
//!
//! Scenarios run in a worker, which is the suite's binary started with a job. A
//! [`Runner`] watches it, so that a panic, an abort or a hang costs one scenario
//! and not the results.

mod error;
mod pass;
pub mod process;
mod runs;
mod sites;
mod tail;
mod worker;

pub use error::Error;
pub use runs::{RUNS, UNSTABLE_RUNS};
pub use worker::{DEFAULT_TIMEOUT, Runner};
