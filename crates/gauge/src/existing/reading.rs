//! Reads the recordings of one binary's cases, and leaves out the allocations that are not the
//! cases' own, such as the harness's.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock};

use anyhow::Result;
use boxscore_builder::{Executable, Project};
use boxscore_format::recording::{Recording, Stack, coverage, journal};
use boxscore_format::results::ScenarioResult;
use boxscore_judge::Lines;
use boxscore_symbols::{Part, Reader, Role};
use boxscore_watcher::{Sorting, Way};

use super::figures;
use super::plan::{Counting, Detail};
use crate::probe;

pub(super) struct Reading<'a> {
    binary: &'a Executable,
    project: &'a Project,
    learned: boxscore_symbols::Harness,
    /// A reader for each program: this binary, and any program of the same build that its cases
    /// start.
    readers: Mutex<HashMap<PathBuf, Reader>>,
    are_types_proved: OnceLock<bool>,
}

/// A recording, with what each of its stacks was doing. A stack that does not count has no role.
pub(super) struct Sifted {
    pub recording: Recording,
    pub roles: Vec<Option<Role>>,
}

pub(super) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("a panic ends this program")
}

impl Sifted {
    /// By the number of a call, whether its stack counts.
    pub fn counted_calls(&self) -> Vec<bool> {
        let mut is_counted = vec![false; self.recording.calls.len() + 1];
        for (stack, role) in self.recording.stacks.iter().zip(&self.roles) {
            is_counted[stack.call as usize] |= role.is_some();
        }
        is_counted
    }

    /// The recording with only the stacks that count, and with the peak of those stacks alone.
    /// Without a journal that peak cannot be found, so each stack keeps its share of the whole
    /// process's peak.
    fn into_counted(self) -> Recording {
        let is_counted = self.counted_calls();
        let mut recording = self.recording;
        recording
            .stacks
            .retain(|stack| is_counted[stack.call as usize]);
        let words = std::mem::take(&mut recording.journal);
        if !words.is_empty() {
            let replayed = journal::replay(&words, |call| is_counted[call as usize]).into_iter();
            let mut peaks =
                HashMap::<_, _>::from_iter(replayed.map(|stack| (stack.call, stack.tally.at_peak)));
            // Several threads may each have a stack for one call.
            for stack in &mut recording.stacks {
                stack.tally.at_peak = peaks.remove(&stack.call).unwrap_or_default();
            }
        }
        recording
    }
}

impl<'a> Reading<'a> {
    pub fn new(
        binary: &'a Executable,
        project: &'a Project,
        learned: boxscore_symbols::Harness,
    ) -> Reading<'a> {
        Reading {
            binary,
            project,
            learned,
            readers: Mutex::default(),
            are_types_proved: OnceLock::new(),
        }
    }

    /// Fails unless a recording of this binary shows its harness as the probe's did.
    pub fn check_lines(&self, recording: &Recording) -> Result<()> {
        Ok(self.with_reader(recording, |reader| {
            reader.check_lines(recording, &self.learned)
        })?)
    }

    /// `has_harness` says that the recording is of this binary, and not of a program that it started.
    pub fn sift(
        &self,
        recording: Recording,
        has_harness: bool,
        counting: Counting<'_>,
    ) -> Result<Sifted> {
        let roles = self.with_reader(&recording, |reader| {
            let roles = match has_harness {
                true => reader.roles(&recording, &self.learned)?,
                false => vec![Role::Case; recording.stacks.len()],
            };
            let parts = counting
                .product
                .map(|product| reader.parts(&recording, product.part_of, product.has_asides));
            let counts = |index: usize, role: Role| match parts.as_ref().map(|parts| parts[index]) {
                _ if role == Role::Harness => false,
                None | Some(Part::Product) => true,
                // A case's stack with none of the user's frames cannot be read, and may be the product's.
                Some(Part::Foreign) => {
                    role == Role::Case && self.learned.crate_name.is_some() && has_harness
                }
                Some(Part::Test | Part::Aside) => false,
            };
            let roles = roles.into_iter().enumerate();
            anyhow::Ok(
                roles
                    .map(|(index, role)| counts(index, role).then_some(role))
                    .collect(),
            )
        })?;
        Ok(Sifted { recording, roles })
    }

    /// A scenario of all the allocations that count in one process.
    pub fn whole(&self, process: Sifted, detail: Detail, way: Way) -> ScenarioResult {
        let mut recording = process.into_counted();
        if detail == Detail::Counts {
            let stacks = std::mem::take(&mut recording.stacks);
            return self.counts(&recording, stacks, way);
        }
        self.with_sites(recording)
    }

    /// A scenario of only `stacks`, which are one case's part of a process that ran several cases.
    pub fn part(
        &self,
        recording: &Recording,
        stacks: Vec<Stack>,
        detail: Detail,
    ) -> ScenarioResult {
        match detail {
            Detail::Counts => self.counts(recording, stacks, Way::Linked),
            _ => self.with_sites(recording.part(stacks)),
        }
    }

    fn counts(&self, recording: &Recording, stacks: Vec<Stack>, way: Way) -> ScenarioResult {
        // boxscore's own library allocates for itself too, and only frames can tell that apart.
        let has_library = self
            .binary
            .build
            .libraries_named("boxscore_runtime")
            .next()
            .is_some();
        let is_all_own = way == Way::Linked && !has_library;
        self.with_reader(recording, |reader| {
            figures::counts(recording, stacks, reader, is_all_own)
        })
    }

    fn with_sites(&self, recording: Recording) -> ScenarioResult {
        let is_proved = *self
            .are_types_proved
            .get_or_init(|| probe::types::are_proved(self.binary));
        let mut readers = locked(&self.readers);
        let reader = self.reader_among(&mut readers, recording.program());
        reader.set_proved(is_proved);
        boxscore_watcher::scenario(recording, None, Sorting::ByStack, reader)
    }

    /// Which lines of `files` have run, in the programs whose recordings have been read. `None` if
    /// that is unknown.
    pub fn lines(&self, folder: &Path, files: &[&str]) -> Option<Lines> {
        let mut lines = Lines::default();
        for (program, reader) in locked(&self.readers).iter() {
            let folder = folder.join(coverage::folder_name(program));
            // A program that was always killed has left nothing, and none of its lines counts as run.
            let addresses = fs::read(folder.join(coverage::ADDRESSES)).unwrap_or_default();
            let paths = fs::read_dir(&folder)
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.path());
            let flags =
                paths.filter(|path| path.extension().is_some_and(|end| end == coverage::FLAGS));
            let blocks =
                coverage::Blocks::of(&addresses, flags.filter_map(|path| fs::read(path).ok()));
            for (file, line, address) in reader.code_of(files)? {
                lines.note(
                    files[file],
                    line,
                    address.is_some_and(|address| blocks.has_run(address)),
                );
            }
        }
        lines.is_optimised = self.binary.compilation().ok()?.is_optimised();
        Some(lines)
    }

    fn with_reader<T>(&self, recording: &Recording, work: impl FnOnce(&mut Reader) -> T) -> T {
        work(self.reader_among(&mut locked(&self.readers), recording.program()))
    }

    fn reader_among<'r>(
        &self,
        readers: &'r mut HashMap<PathBuf, Reader>,
        program: &Path,
    ) -> &'r mut Reader {
        let new = || boxscore_builder::reader(self.project.workspace(Some(self.binary)));
        readers.entry(program.into()).or_insert_with(new)
    }
}
