//! Records one test or benchmark in a process of its own, and leaves out its harness.
//!
//! Only the reader can tell which stacks are the harness's. They must also stay
//! out of the peak, which is found as the process runs. So a run that met new
//! ones is made again, with their keys for the recorder to pass over.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Context, Result, ensure};
use boxscore_format::recording::{Call, Recording};
use boxscore_format::results::ScenarioResult;
use boxscore_symbols::{Harness, Reader, Role};

use super::process::Finished;
use super::{harness, process};
use crate::args::Suites;
use crate::cargo::{Executable, Project};
use crate::program::{self, Recordings, Sorting};
use crate::terminal;

const NO_CASE: &str = "boxscore runs no case";
/// A harness may meet a new stack in every run, as when it waits for a thread.
const MOST_ATTEMPTS: usize = 4;

const OTHER_THREADS: &str = "Other threads' allocations are counted, \
    and some may be for the benchmark's setup. A suite measures the routine alone.";

/// The cases of one binary.
pub(super) struct Cases<'a> {
    binary: &'a Executable,
    harness: Harness,
    args: &'a Suites,
    reader: Reader,
    /// The keys of the harness's stacks.
    excluded: BTreeSet<u64>,
    /// What other threads allocate when no case runs: by key, the count and the bytes.
    idle: HashMap<u64, (i64, i64)>,
}

impl<'a> Cases<'a> {
    pub fn of(
        binary: &'a Executable,
        harness: Harness,
        args: &'a Suites,
        project: &Project,
    ) -> Result<Cases<'a>> {
        let mut cases = Cases {
            binary,
            harness,
            args,
            reader: project.reader(true),
            excluded: BTreeSet::new(),
            idle: HashMap::new(),
        };
        let (_, recording) = cases.record(NO_CASE)?;
        // Every harness allocates.
        let seen = program::scenario(recording.clone(), None, Sorting::ByStack, &mut cases.reader);
        ensure!(
            seen.per_call.allocs > 0.0,
            "none of its allocations could be seen, so its global allocator must be its own. \
            boxscore sees the system's, jemalloc and mimalloc. Turn any other off"
        );
        let roles = cases.reader.roles(&recording, harness)?;
        for ((stack, key), role) in recording.stacks.iter().zip(keys(&recording)).zip(roles) {
            if role == Role::Harness {
                cases.excluded.insert(key);
            } else {
                let figures = (stack.tally.allocs(), stack.tally.bytes);
                cases.idle.insert(key, figures);
            }
        }
        Ok(cases)
    }

    /// The scenario has no name yet.
    pub fn run(&mut self, name: &str) -> Result<ScenarioResult> {
        let mut attempts = 0;
        loop {
            attempts += 1;
            let (finished, mut recording) = self.record(name)?;
            if let Some(error) = self.failure(name, finished) {
                return Ok(ScenarioResult {
                    error: Some(error),
                    ..ScenarioResult::default()
                });
            }
            let known = self.excluded.len();
            let has_other_threads = self.keep_the_case(&mut recording)?;
            if self.excluded.len() > known && attempts < MOST_ATTEMPTS {
                continue;
            }
            let mut scenario =
                program::scenario(recording, None, Sorting::ByStack, &mut self.reader);
            if has_other_threads && self.harness != Harness::Libtest {
                scenario.hint = Some(OTHER_THREADS.into());
            }
            return Ok(scenario);
        }
    }

    fn failure(&self, name: &str, finished: Finished) -> Option<String> {
        let ran = harness::says_it_ran(self.harness, name, &finished.edges().ok()?);
        let failure = match &finished.failure {
            Some(why) => Some(format!("it {why}")),
            None if !ran => Some("its harness did not run it to its end".into()),
            None => None,
        };
        if failure.is_some() || self.args.nocapture {
            terminal::say_aside(finished.last_lines().ok()?);
        }
        failure
    }

    /// Drops all other stacks. Returns whether any that stay are of other threads.
    fn keep_the_case(&mut self, recording: &mut Recording) -> Result<bool> {
        let roles = self.reader.roles(recording, self.harness)?;
        let keys = keys(recording);
        let mut has_other_threads = false;
        let stacks = std::mem::take(&mut recording.stacks);
        for ((stack, key), role) in stacks.into_iter().zip(keys).zip(roles) {
            let figures = (stack.tally.allocs(), stack.tally.bytes);
            if role == Role::Harness {
                self.excluded.insert(key);
            } else if self.idle.get(&key) != Some(&figures) {
                has_other_threads |= role == Role::OtherThread;
                recording.stacks.push(stack);
            }
        }
        Ok(has_other_threads)
    }

    fn record(&self, name: &str) -> Result<(Finished, Recording)> {
        const NO_ROOM: &str = "Check that the folder for temporary files has room";

        let mut command = harness::command_for(self.harness, self.binary, name);
        let recordings = Recordings::of(&mut command, true)?;
        recordings.exclude(&self.excluded)?;
        let finished = process::run(&mut command, self.args.timeout)?;

        // A runner of cargo's may have started it, and it may have started others.
        let path = self.binary.path.canonicalize()?;
        let mut processes = recordings.processes()?;
        processes.sort_by_key(|process| process.id.wrapping_sub(finished.id));
        let mut bytes = Vec::new();
        for process in processes {
            let file = process.read(&mut bytes).context(NO_ROOM)?;
            ensure!(
                file.header.partial == 0,
                "its recording is partial. {NO_ROOM}"
            );
            let recording = file.recording()?;
            let program = recording.objects.first();
            if program.is_some_and(|program| program.path == path) {
                return Ok((finished, recording));
            }
        }
        anyhow::bail!("it recorded nothing. {NO_ROOM}")
    }
}

/// For each stack, the key by which a later run knows it.
fn keys(recording: &Recording) -> Vec<u64> {
    let bias = recording.objects.first().map_or(0, |program| program.bias);
    let mut by_call = Vec::new();
    Call::extend_keys(&mut by_call, &recording.calls, bias);
    let key = |call: u32| by_call[call as usize];
    Vec::from_iter(recording.stacks.iter().map(|stack| key(stack.call)))
}
