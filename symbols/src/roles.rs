//! Tells the stacks of a test or a benchmark from those of the harness that runs it.

use std::fmt;

use boxscore_format::recording::{Call, Recording};
use rustc_hash::FxHashMap;

use crate::symbol::Symbol;
use crate::table::Table;
use crate::workspace::Home;

/// What runs the cases of a binary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Harness {
    /// The one behind `#[test]`.
    Libtest,
    /// criterion.
    Criterion,
    /// divan.
    Divan,
}

/// What a stack was doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Starting a thread, or the harness's own work, or a benchmark's setup.
    Harness,
    /// The test, or the timed routine.
    Case,
    /// Work on a thread that the harness does not run.
    OtherThread,
}

/// The source file that tells a benchmark's routine from its setup cannot be read.
#[derive(Debug)]
pub struct SourceMissing(String);

impl fmt::Display for SourceMissing {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            out,
            "cannot tell a routine from its setup, since the source of {} has changed or gone. \
            Build it again, without `--remap-path-prefix`",
            self.0
        )
    }
}

impl std::error::Error for SourceMissing {}

/// What has been seen from the outermost frame to a call.
#[derive(Clone, Copy, Default)]
struct Progress {
    role: Option<Role>,
    /// The frames from here inwards are the allocator's.
    is_settled: bool,
}

/// The role of each of the recording's stacks.
pub(crate) fn of(
    recording: &Recording,
    harness: Harness,
    table: &mut Table,
) -> Result<Vec<Role>, SourceMissing> {
    let mut judge = Judge {
        harness,
        calls_routine: FxHashMap::default(),
    };
    // By call number. A call comes after the one that led to it.
    let mut progress_at = vec![Progress::default()];
    for &call in &recording.calls {
        let mut progress = progress_at[call.outer as usize];
        if call.address == Call::CUT {
            // Only the case's own code makes a stack too deep to hold.
            progress.role = Some(Role::OtherThread);
        } else if !progress.is_settled {
            for &id in table.at(call, recording).iter().rev() {
                progress = judge.step_inwards(progress, id, table)?;
            }
        }
        progress_at.push(progress);
    }
    let role = |call: u32| progress_at[call as usize].role.unwrap_or(Role::Harness);
    Ok(Vec::from_iter(
        recording.stacks.iter().map(|stack| role(stack.call)),
    ))
}

struct Judge {
    harness: Harness,
    /// By frame.
    calls_routine: FxHashMap<u32, bool>,
}

impl Judge {
    fn step_inwards(
        &mut self,
        mut progress: Progress,
        id: u32,
        table: &Table,
    ) -> Result<Progress, SourceMissing> {
        let symbol = table.get(id);
        progress.is_settled |= symbol.route().is_some();
        if progress.is_settled {
            return Ok(progress);
        }
        let function = &symbol.frame.function;
        if progress.role.is_none() {
            // Under LTO, std's own start-up is inlined into a `main` that has no debug information.
            if function.contains("__libc_start_main") {
                progress.role = Some(Role::Harness);
            } else if symbol.is_start() || symbol.home == Home::Own {
                progress.role = Some(Role::OtherThread);
            }
        }
        let (module, routine) = match self.harness {
            Harness::Libtest => return Ok(step_in_libtest(progress, symbol)),
            Harness::Criterion => ("criterion::bencher::", "routine"),
            Harness::Divan => ("divan::bench", "benched("),
        };
        // One function calls both the setup and the routine, so only its line tells them apart.
        if function.starts_with(module) && symbol.frame.line.is_some() {
            let is_case = self.line_has(routine, id, table)?;
            progress.role = Some(if is_case { Role::Case } else { Role::Harness });
        }
        Ok(progress)
    }

    fn line_has(&mut self, word: &str, id: u32, table: &Table) -> Result<bool, SourceMissing> {
        if let Some(&known) = self.calls_routine.get(&id) {
            return Ok(known);
        }
        let symbol = table.get(id);
        let Some(line) = table.source_line(symbol) else {
            return Err(SourceMissing(symbol.frame.function.clone()));
        };
        self.calls_routine.insert(id, line.contains(word));
        Ok(line.contains(word))
    }
}

fn step_in_libtest(mut progress: Progress, symbol: &Symbol) -> Progress {
    // A user's own crate may be called `test` too.
    if symbol.home != Home::Own && symbol.frame.function.starts_with("test::") {
        progress.is_settled = symbol.is_start();
        progress.role = Some(if symbol.is_start() {
            Role::Case
        } else {
            Role::Harness
        });
    }
    progress
}
