//! The program that the user asked boxscore to record.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use boxscore_format::results::{Build, Ended, ScenarioResult};
use boxscore_symbols::Workspace;

use super::binary::Binary;
use super::folder::{UNREACHED, Way};

/// The program to record, and what is known about its build.
pub struct Subject {
    /// The program's name in the results.
    pub name: String,
    /// `package/target` if cargo built the program, and otherwise empty.
    pub suite: String,
    /// The program's file.
    pub binary: Binary,
    /// How the program was built, if boxscore built it.
    pub build: Build,
    /// Which of the program's source files are the user's own.
    pub workspace: Workspace,
    /// How the recorder gets into the program.
    pub way: Way,
}

impl Subject {
    /// Whether `path`, which must be canonical, is this program's file.
    pub(super) fn is_at(&self, path: &Path) -> bool {
        self.binary.path.canonicalize().is_ok_and(|own| own == path)
    }

    /// Returns `program`, the profiled program's result, if it can be trusted. Fails if nothing was
    /// recorded, or if a custom allocator seems to have hidden every allocation, which would
    /// otherwise be reported as zero allocations.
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
