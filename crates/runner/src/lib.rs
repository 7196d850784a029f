//! Runs suites. A suite's own `main` and `cargo boxscore` are both built on this.
//!
//! Scenarios run in a worker: a process of the suite's binary, which is given a job that says what
//! to run. A [`Runner`] watches the worker, so that a panic, an abort or a hang fails only one
//! scenario, and the other results survive.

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
