//! Which targets to measure, and how to run them.

use std::time::Duration;

use boxscore_builder::Options;

/// What the user has asked for.
#[derive(Hash)]
pub struct Settings {
    /// Run only this bench target.
    pub bench: Vec<String>,
    /// Run only the library's unit tests.
    pub lib: bool,
    /// Run only this test target.
    pub test: Vec<String>,
    /// Run only this program's unit tests.
    pub bin: Vec<String>,
    /// How long one call may take before it counts as hung.
    pub timeout: Option<Duration>,
    /// Show what scenarios print.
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
