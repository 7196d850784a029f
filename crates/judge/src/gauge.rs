//! What the judge needs from the world: measure these tests on this version of the code.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use boxscore_format::results::Results;

/// The whole names of some scenarios.
pub type Names = BTreeSet<String>;

/// One end of a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// The base.
    Old,
    /// The work that is judged.
    New,
}

/// The product of one side, with the tests of one side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Version {
    /// Whose product it has.
    pub code: Side,
    /// Whose tests it has, with their helpers and data.
    pub tests: Side,
}

impl Version {
    /// The base, as it is.
    pub const OLD: Version = Version {
        code: Side::Old,
        tests: Side::Old,
    };
    /// The work, as it is.
    pub const NEW: Version = Version {
        code: Side::New,
        tests: Side::New,
    };
    /// The base's tests on the new code.
    pub const OLD_TESTS: Version = Version {
        code: Side::New,
        tests: Side::Old,
    };
    /// The work's tests on the old code.
    pub const NEW_TESTS: Version = Version {
        code: Side::Old,
        tests: Side::New,
    };
}

/// What to measure.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// The code and the tests.
    pub version: Version,
    /// If it is given, no other test is measured.
    pub only: Option<&'a Names>,
    /// How many times to run each test. A figure that differs between the runs becomes a range.
    pub runs: usize,
    /// Each test gets a process of its own. Otherwise several may share one.
    pub is_alone: bool,
    /// Types, lines and stacks are needed.
    pub needs_sites: bool,
    /// The gauge is to say which of the changed files' lines have run.
    pub needs_lines: bool,
}

impl Request<'_> {
    /// The quickest look at a version: every test once, and only its figures.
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

/// What a gauge found.
#[derive(Clone, Debug, Default)]
pub struct Measurement {
    /// What the product allocated in each test. A test that does not compile is missing, and one
    /// that fails has an error.
    pub results: Results,
    /// Which lines have run. `None` if that was not asked for, or if this platform cannot tell.
    pub lines: Option<Lines>,
}

/// The lines that have code in some binary.
#[derive(Clone, Debug, Default)]
pub struct Lines {
    /// By file and number, whether any of the line's code has run.
    pub has_run: BTreeMap<String, BTreeMap<u32, bool>>,
    /// The optimiser may have left a statement with no code of its own.
    pub is_optimised: bool,
}

impl Lines {
    /// Takes in that some code of a line has run, or has not.
    pub fn note(&mut self, file: &str, line: u32, has_run: bool) {
        let lines = self.has_run.entry(file.into()).or_default();
        *lines.entry(line).or_default() |= has_run;
    }

    /// Takes in what other runs have shown.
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
    /// Measures what `request` asks for. It fails only if [`Version::OLD`] or [`Version::NEW`]
    /// cannot be built or started.
    fn measure(&mut self, request: &Request<'_>) -> Result<Measurement>;
}
