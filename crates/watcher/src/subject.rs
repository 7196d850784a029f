//! The program that `profile` was asked about.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use boxscore_format::results::{Build, Ended, ScenarioResult};
use boxscore_symbols::Workspace;

use super::binary::Binary;
use super::folder::{UNREACHED, Way};

/// The program to record, and what is known about its build.
pub struct Subject {
    /// What the results call it.
    pub name: String,
    /// `package/target`, if cargo built it.
    pub suite: String,
    /// Its file.
    pub binary: Binary,
    /// How it was built, if boxscore built it.
    pub build: Build,
    /// Which of its source files are the user's own.
    pub workspace: Workspace,
    /// How the recorder gets into it.
    pub way: Way,
}

impl Subject {
    /// Whether a recording with this program is one of this file.
    pub(super) fn is_at(&self, path: &Path) -> bool {
        self.binary.path.canonicalize().is_ok_and(|own| own == path)
    }

    /// A program whose allocations were not seen must never read as one that made none.
    pub(super) fn check(
        &self,
        program: Option<ScenarioResult>,
        ended: Option<Ended>,
    ) -> Result<ScenarioResult> {
        let (name, binary) = (&self.name, &self.binary);
        let ending = ended.map_or(String::new(), |ended| format!(" It {ended}."));
        if self.way == Way::Linked {
            return program
                .with_context(|| format!("{name} recorded nothing.{ending} {UNREACHED}"));
        }
        let program = program.with_context(|| {
            format!("{name} recorded nothing.{ending} Check that the folder for temporary files has room, and that the program has no file capabilities")
        })?;
        let is_hidden = program.per_call.allocs == 0.0
            && program.program().is_some_and(|fate| fate.lacks.is_empty())
            && binary.is_rust()
            && !binary.has_known_allocator();
        ensure!(
            !is_hidden,
            "none of {name}'s allocations could be seen, so its global allocator must be its own.{ending} \
            Run `cargo boxscore profile` in its package, and let that build it"
        );
        Ok(program)
    }
}
