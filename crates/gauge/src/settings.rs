//! Which targets to measure, and how to run them.

use std::time::Duration;

use boxscore_builder::Options;

/// What the user has asked for.
#[derive(Hash)]
pub struct Settings {
    /// The bench targets to run, from `--bench`.
    pub bench: Vec<String>,
    /// Whether `--lib` asks for the library's unit tests.
    pub lib: bool,
    /// The test targets to run, from `--test`.
    pub test: Vec<String>,
    /// The programs whose unit tests to run, from `--bin`.
    pub bin: Vec<String>,
    /// How long a test, a benchmark or one call of a suite's scenario may take before it counts as
    /// hung. `None` selects the default limit.
    pub timeout: Option<Duration>,
    /// Whether to show what scenarios print.
    pub nocapture: bool,
    /// How to build.
    pub cargo: Options,
}

impl Settings {
    pub(crate) fn timeout_of_call(&self) -> Duration {
        self.timeout.unwrap_or(boxscore_runner::DEFAULT_TIMEOUT)
    }

    /// The limit for a whole test or benchmark. It is generous, since `cargo test` has no limit at
    /// all, and a test may even run a build of its own.
    pub(crate) fn timeout_of_case(&self) -> Duration {
        self.timeout.unwrap_or(Duration::from_secs(600))
    }
}
