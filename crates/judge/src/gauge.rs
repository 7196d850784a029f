//! The interface that the judge calls to measure tests on one version of the code.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use boxscore_format::results::Results;

/// A set of full scenario names, such as `app/lib:app/tests::parses`.
pub type Names = BTreeSet<String>;

/// The code before a change, or after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// Before the change: the base revision.
    Old,
    /// After the change: the work that is judged.
    New,
}

/// What to build: the product (the code that ships) of one side, with the tests of either side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Version {
    /// The side that the product comes from.
    pub code: Side,
    /// The side that the tests come from, with their helpers and data.
    pub tests: Side,
}

impl Version {
    /// The old code with its own tests.
    pub const OLD: Version = Version {
        code: Side::Old,
        tests: Side::Old,
    };
    /// The new code with its own tests.
    pub const NEW: Version = Version {
        code: Side::New,
        tests: Side::New,
    };
    /// The old tests on the new code.
    pub const OLD_TESTS: Version = Version {
        code: Side::New,
        tests: Side::Old,
    };
    /// The new tests on the old code.
    pub const NEW_TESTS: Version = Version {
        code: Side::Old,
        tests: Side::New,
    };
}

/// What to measure.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// The version of the code and of the tests to run.
    pub version: Version,
    /// The only tests to measure. `None` means all of them.
    pub only: Option<&'a Names>,
    /// How many times to run each test. A figure that differs between the runs becomes a range.
    pub runs: usize,
    /// Whether each test gets a process of its own. Otherwise several may share one.
    pub is_alone: bool,
    /// Whether to find the types, lines and stacks that allocate, as well as the figures.
    pub needs_sites: bool,
    /// Whether to find out which lines of the changed files run.
    pub needs_lines: bool,
}

impl Request<'_> {
    /// The quickest request: run every test of `version` once, for its figures alone.
    pub fn first_look(version: Version) -> Self {
        Request {
            version,
            only: None,
            runs: 1,
            is_alone: false,
            needs_sites: false,
            needs_lines: false,
        }
    }
}

/// The answer to a `Request`: the allocation figures, and the line coverage if it was asked for.
#[derive(Clone, Debug, Default)]
pub struct Measurement {
    /// What the product allocated in each test. A test that does not compile is missing, and one
    /// that fails has an error.
    pub results: Results,
    /// Which lines have run. `None` if that was not asked for, or if this platform cannot tell.
    pub lines: Option<Lines>,
}

/// Line coverage: the source lines that have machine code in some binary, and which of them ran.
#[derive(Clone, Debug, Default)]
pub struct Lines {
    /// By file name and line number, whether any of the line's code has run.
    pub has_run: BTreeMap<String, BTreeMap<u32, bool>>,
    /// Whether any binary was optimised. If so, a compiled statement may have no code of its own.
    pub is_optimised: bool,
}

impl Lines {
    /// Records whether one piece of a line's machine code has run. The line counts as run if any of
    /// its pieces has.
    pub fn note(&mut self, file: &str, line: u32, has_run: bool) {
        let lines = self.has_run.entry(file.into()).or_default();
        *lines.entry(line).or_default() |= has_run;
    }

    /// Merges in the coverage of other runs.
    pub fn add(&mut self, other: &Lines) {
        self.is_optimised |= other.is_optimised;
        for (file, lines) in &other.has_run {
            for (&line, &has_run) in lines {
                self.note(file, line, has_run);
            }
        }
    }
}

/// Builds and runs any [`Version`] of one change.
pub trait Gauge {
    /// Measures what `request` asks for. Fails if [`Version::OLD`] or [`Version::NEW`] cannot be
    /// built or started. A version that mixes one side's code with the other's tests may fail to
    /// build. That is no error: the tests that do not build are missing from the results.
    fn measure(&mut self, request: &Request<'_>) -> Result<Measurement>;
}
