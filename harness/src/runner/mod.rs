//! Runs suites. [`main!`](crate::main) and `cargo boxscore` are built on this.
//!
//! Scenarios run in a worker process, which is the suite's own binary started again. A [`Runner`]
//! watches it, so that a panic, an abort or a hang costs one scenario and not the results.

mod experiment;
mod libtest;
mod process;
pub(crate) mod protocol;
mod runs;
pub(crate) mod worker;

use std::path::Path;
use std::process::ExitCode;

use crate::Suite;
use crate::resolve::{self, workspace::Workspace};
pub use experiment::Schedule;
pub use process::{DEFAULT_TIMEOUT, Runner};

/// A binary is a suite if it contains this, followed by its format version and a colon. It is given
/// in two parts, so that a program which looks for it does not contain it.
pub const MARKER: [&str; 2] = ["boxscore-suite", "-format:"];

/// Names the workspace's folder to a suite or a program.
pub const ROOT_VARIABLE: &str = resolve::workspace::ROOT_VARIABLE;
/// Names the file that a program built by `cargo boxscore` writes its profile to.
pub const PROFILE_VARIABLE: &str = crate::program::OUTPUT_VARIABLE;

/// What to tell a user whose binary lacks the allocator.
pub const NOT_INSTALLED: &str = crate::measure::NOT_INSTALLED;

/// Why a suite as a whole could not run.
#[derive(Debug)]
pub struct Error(String);

impl std::fmt::Display for Error {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// What [`main!`](crate::main) calls. The allocator must be installed.
pub fn main(scenarios: fn(&mut Suite)) -> ExitCode {
    match protocol::job() {
        Some(job) => worker::work(job, scenarios),
        None => libtest::main(scenarios),
    }
}

/// For a suite that is built into another program: says whose files are its own, and whether the
/// compiler was kept from merging their code.
pub fn set_workspace(root: &Path, unmerged: bool) {
    resolve::set_workspace(Workspace::new(Some(root), unmerged));
}
