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
use boxscore_symbols::{Harness, Part, Reader, Role};
use boxscore_watcher::Way;

use super::figures;
use super::plan::{Detail, Plan};
use crate::probe;

pub(super) struct Reading<'a> {
    binary: &'a Executable,
    project: &'a Project,
    learned: Harness,
    /// A reader of debug information for each program: this binary, and any program of the same
    /// build that its cases start.
    readers: Mutex<HashMap<PathBuf, Reader>>,
    are_types_proved: OnceLock<bool>,
}

/// A recording, with what each of its stacks was doing, such as running the case or another thread.
/// `roles` has an entry for each stack, which is `None` if the stack does not count.
pub(super) struct Sifted {
    pub recording: Recording,
    pub roles: Vec<Option<Role>>,
}

pub(super) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("a panic ends this program")
}

impl Sifted {
    /// A table indexed by the id of a call in the recording: whether a stack that counts has that
    /// call as its innermost one.
    pub fn counted_calls(&self) -> Vec<bool> {
        let mut is_counted = vec![false; self.recording.calls.len() + 1];
        for (stack, role) in self.recording.stacks.iter().zip(&self.roles) {
            is_counted[stack.call as usize] |= role.is_some();
        }
        is_counted
    }

    /// The recording with only the stacks that count, and with the peak of those stacks alone. That
    /// peak comes from the journal, the log of every allocation and free. Without a journal, each
    /// stack keeps its share of the whole process's peak.
    fn into_counted(self) -> Recording {
        let is_counted = self.counted_calls();
        let mut recording = self.recording;
        let stacks = &mut recording.stacks;
        stacks.retain(|stack| is_counted[stack.call as usize]);
        let words = std::mem::take(&mut recording.journal);
        if !words.is_empty() {
            let replayed = journal::replay(&words, |call| is_counted[call as usize]).into_iter();
            let mut peaks =
                HashMap::<_, _>::from_iter(replayed.map(|stack| (stack.call, stack.tally.at_peak)));
            // Several threads may each have a stack with the same innermost call. Only the first of
            // them gets the peak, so that it is counted once.
            for stack in stacks {
                stack.tally.at_peak = peaks.remove(&stack.call).unwrap_or_default();
            }
        }
        recording
    }
}

impl<'a> Reading<'a> {
    pub fn new(binary: &'a Executable, project: &'a Project, learned: Harness) -> Reading<'a> {
        Reading {
            binary,
            project,
            learned,
            readers: Mutex::default(),
            are_types_proved: OnceLock::new(),
        }
    }

    /// Fails if no frame of `recording` is on a known source line of the harness, which means that
    /// debug information is missing.
    pub fn check_lines(&self, recording: &Recording) -> Result<()> {
        let check = |reader: &mut Reader| reader.check_lines(recording, &self.learned);
        Ok(self.with_reader(recording.program(), check)?)
    }

    /// Finds out which stacks of a recording count. `has_harness` says that the recording is of this
    /// binary, and not of a program that it started.
    pub fn sift(&self, recording: Recording, has_harness: bool, plan: &Plan<'_>) -> Result<Sifted> {
        let (roles, parts) = self.with_reader(recording.program(), |reader| {
            let mut roles = match has_harness {
                true => reader.roles(&recording, &self.learned)?,
                false => vec![Role::Case; recording.stacks.len()],
            };
            // A test that holds a budget is not charged for what boxscore's library allocates.
            let mut copies = self.binary.build.libraries_named("boxscore");
            if copies.next().is_some() {
                for (role, is_bookkeeping) in roles.iter_mut().zip(reader.bookkeeping(&recording)) {
                    if is_bookkeeping {
                        *role = Role::Harness;
                    }
                }
            }
            let parts = match plan.product {
                Some(product) => reader.parts(&recording, product.part_of, product.has_asides),
                None => vec![Part::Product; roles.len()],
            };
            anyhow::Ok((roles, parts))
        })?;
        let knows_cases = has_harness && self.learned.crate_name.is_some();
        let counted = |(role, part)| match (role, part) {
            (Role::Harness, _) => None,
            (_, Part::Product) => Some(role),
            // A stack inside a case may show only frames of std and dependencies. The product may
            // still have made that allocation, so it counts.
            (Role::Case, Part::Foreign) if knows_cases => Some(role),
            _ => None,
        };
        let roles = roles.into_iter().zip(parts).map(counted).collect();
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
    pub fn part(&self, whole: &Recording, stacks: Vec<Stack>, detail: Detail) -> ScenarioResult {
        match detail {
            Detail::Counts => self.counts(whole, stacks, Way::Linked),
            _ => self.with_sites(whole.part(stacks)),
        }
    }

    fn counts(&self, recording: &Recording, stacks: Vec<Stack>, way: Way) -> ScenarioResult {
        let is_all_own = way == Way::Linked;
        self.with_reader(recording.program(), |reader| {
            figures::counts(recording, stacks, reader, is_all_own)
        })
    }

    fn with_sites(&self, recording: Recording) -> ScenarioResult {
        let prove = || probe::are_types_proved(self.binary);
        let is_proved = *self.are_types_proved.get_or_init(prove);
        let program = recording.program().to_owned();
        self.with_reader(&program, |reader| {
            reader.set_proved(is_proved);
            boxscore_watcher::scenario(recording, reader)
        })
    }

    /// Which lines of `files` have run, in the programs whose recordings have been read. `folder`
    /// has their coverage files. `None` if a program's line tables cannot be read.
    pub fn lines(&self, folder: &Path, files: &[&str]) -> Option<Lines> {
        let mut lines = Lines::default();
        for (program, reader) in locked(&self.readers).iter() {
            let folder = folder.join(coverage::folder_name(program));
            // A program that was killed in every run has written no coverage files, so none of its
            // lines counts as run.
            let addresses = fs::read(folder.join(coverage::ADDRESSES)).unwrap_or_default();
            let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
            let flags = entries
                .map(|entry| entry.path())
                .filter(|path| path.extension().is_some_and(|end| end == coverage::FLAGS))
                .filter_map(|path| fs::read(path).ok());
            let blocks = coverage::Blocks::of(&addresses, flags);
            for (file, line, address) in reader.code_of(files)? {
                let has_run = address.is_some_and(|address| blocks.has_run(address));
                lines.note(files[file], line, has_run);
            }
        }
        lines.is_optimised = self.binary.compilation().ok()?.is_optimised();
        Some(lines)
    }

    fn with_reader<T>(&self, program: &Path, work: impl FnOnce(&mut Reader) -> T) -> T {
        let new = || boxscore_builder::reader(self.project.workspace(Some(self.binary)));
        let mut readers = locked(&self.readers);
        work(readers.entry(program.into()).or_insert_with(new))
    }
}
