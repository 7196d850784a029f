//! Changed source lines that no compared test was seen to run, so the verdict does not cover them.

use std::fmt;
use std::ops::RangeInclusive;

use boxscore_format::Place;

/// A group of nearby changed lines that no compared test was seen to run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unseen {
    /// The file's path, relative to the workspace.
    pub file: String,
    /// From the first changed line to the last.
    pub lines: RangeInclusive<u32>,
    /// How many of those lines were changed.
    pub count: usize,
    /// Why the lines were not seen to run.
    pub why: Why,
}

/// Why a changed line was not seen to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Why {
    /// The line was compiled, but no compared test reached it.
    NotRun,
    /// It is in no binary: it needs another feature, platform or profile, or nothing uses it.
    NotCompiled,
    /// It is in a macro's definition, which has no code of its own.
    InMacro,
    /// This platform or build does not show which lines run.
    Unknown,
}

impl Unseen {
    /// Its first line.
    pub fn place(&self) -> Place {
        Place {
            file: self.file.clone(),
            line: *self.lines.start(),
        }
    }

    /// Such as `src/a.rs:3-9`.
    pub fn location(&self) -> String {
        match self.lines.start() == self.lines.end() {
            true => self.place().to_string(),
            false => format!("{}-{}", self.place(), self.lines.end()),
        }
    }
}

impl fmt::Display for Why {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Why::NotRun => "not run",
            Why::NotCompiled => "not compiled into any test",
            Why::InMacro => "in a macro, so boxscore cannot tell",
            Why::Unknown => "boxscore cannot tell on this platform",
        })
    }
}
