//! Follows all the processes of one `cargo boxscore profile`, and makes results of them.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use boxscore_format::results::{
    Ended, FORMAT, Invocation, Program, Results, ScenarioResult, Shape,
};
use rustc_hash::FxHashSet;

use super::folder::Recordings;
use super::gap::Gap;
use super::others::Others;
use super::process::Process;
use super::readers::Readers;
use super::results::{self, Sorting};
use super::subject::Subject;
use super::watch::Watch;
use crate::{invocation, sharing};

/// The recordings of ended processes are left unread until there are more than this many, since
/// looking up their frames takes CPU time from the running program.
const MOST_WAITING: usize = 64;
/// A warm-up looks frames up while the program still runs. The first comes this long after the
/// start. Each later one waits for a third of the time so far, and at least this long.
const WARM_UP_AFTER: Duration = Duration::from_millis(50);
/// Warm-ups (early lookups of frames) stop above this many stacks, lest one outlast the program.
const MOST_STACKS_TO_WARM_UP: usize = 20_000;
const OWN_ALLOCATOR: &str = "This program has its own allocator. Recording slows a fast one more than it slows \
    the program, so take the share of time as an upper bound. With mimalloc it has read twice the true share.";
/// The most reasons for missing allocations that a profile lists.
const MOST_LACKS: usize = 5;

/// One run of a program, from its start to its results.
pub struct Session {
    invocation: Invocation,
    subject: Subject,
    recordings: Recordings,
    /// The id of the process that boxscore started.
    id: u32,
    /// How the process that boxscore started has ended. `None` while it runs.
    ended: Option<Ended>,
    /// The process of the program that the user asked for, once it has begun to record.
    first: Option<Process>,
    /// The `serial` of the next process to examine in the search for `first`.
    unexamined: u64,
    watch: Watch,
    /// The results of ended processes whose recordings have already been read and deleted.
    retired: Others,
    readers: Readers,
    /// When the program's frames are next looked up ahead of its end, as a time since the start.
    /// `None` once that has stopped.
    warm_up_at: Option<Duration>,
}

/// A process that outlives the one that boxscore started.
pub struct Straggler {
    pub id: u32,
    pub name: String,
    /// Whether the process is worth waiting for: it runs the profiled program, or any Rust program.
    /// Any other may be a helper that never ends.
    pub is_wanted: bool,
}

impl Session {
    /// Starts to follow the process with this `id`, which has just been started.
    pub fn new(subject: Subject, recordings: Recordings, id: u32) -> Session {
        Session {
            invocation: invocation::now(subject.workspace.root.as_deref()),
            subject,
            recordings,
            id,
            ended: None,
            first: None,
            unexamined: 0,
            watch: Watch::default(),
            retired: Others::default(),
            readers: Readers::default(),
            warm_up_at: Some(WARM_UP_AFTER),
        }
    }

    /// Takes one sample of each process. Returns the time until the next is due.
    pub fn sample(&mut self) -> Result<Duration> {
        self.update()?;
        let pause = self.watch.sample(&self.recordings.roll);
        self.warm_up();
        let can_retire =
            |process: &&Process| self.watch.has_gone(process) && !self.is_of_command(process);
        let gone = Vec::from_iter(self.recordings.roll.processes().filter(can_retire).cloned());
        if gone.len() > MOST_WAITING {
            // The newest stay unread, since their parents may not yet have reported how they ended.
            for process in &gone[..gone.len() - MOST_WAITING / 2] {
                let scenario = self.scenario(process, false)?;
                self.retired.add(process.serial, scenario);
                self.recordings.roll.forget(process);
                self.watch.forget(process);
            }
        }
        Ok(pause)
    }

    fn warm_up(&mut self) {
        let Some(first) = &self.first else { return };
        let now = self.watch.elapsed();
        if self.warm_up_at.take_if(|due| *due <= now).is_none() {
            return;
        }
        // An error is ignored here, since the final reading of the recording will report it.
        if let Ok(Ok(recording)) = first.read(&mut Vec::new()).map(|file| file.recording()) {
            let is_small = recording.stacks.len() <= MOST_STACKS_TO_WARM_UP;
            self.warm_up_at = is_small.then(|| now + WARM_UP_AFTER.max(now / 3));
            self.readers.warm_up(recording, &self.subject);
        }
    }

    fn update(&mut self) -> Result<()> {
        self.recordings.roll.update()?;
        for process in self.recordings.roll.processes() {
            if self.first.is_some() || process.serial < self.unexamined {
                continue;
            }
            self.unexamined = process.serial + 1;
            // The profiled program is recognised by its path, since the process that boxscore
            // started may be a runner from Cargo's configuration. A command that cargo did not
            // build is also recognised by its process id, since a script's process has the path of
            // its interpreter.
            let is_direct = self.subject.suite.is_empty();
            if (is_direct && process.id == self.id) || self.subject.is_at(&process.program()?) {
                self.first = Some(process.clone());
            }
        }
        Ok(())
    }

    /// Whether `process` is the profiled program, or a program that it became through `exec`.
    fn is_of_command(&self, process: &Process) -> bool {
        let first = self.first.as_ref();
        first.is_some_and(|first| first.id == process.id && first.serial <= process.serial)
    }

    /// Notes how the process that boxscore started has ended.
    pub fn end(&mut self, ended: Ended) -> Result<()> {
        self.update()?;
        self.ended = Some(ended);
        let roll = &mut self.recordings.roll;
        if roll.processes().any(|process| process.id == self.id) {
            roll.reap(self.id, ended);
        }
        Ok(())
    }

    /// Whether a process has been forked or started, and may yet begin to record.
    pub fn is_expecting(&self) -> bool {
        self.recordings.roll.is_expecting()
    }

    /// The recorded processes that are still running.
    pub fn stragglers(&mut self) -> Vec<Straggler> {
        let is_left = |process: &&Process| !self.watch.has_gone(process) && process.is_running();
        let left = Vec::from_iter(self.recordings.roll.processes().filter(is_left).cloned());
        let describe = |process: Process| {
            let path = process.program().unwrap_or_default();
            Straggler {
                id: process.id,
                name: name_of(&path),
                is_wanted: self.subject.is_at(&path)
                    || self.readers.of(&path, &self.subject).sorting == Sorting::ByStack,
            }
        };
        left.into_iter().map(describe).collect()
    }

    /// The results so far: the profiled program, then what it became through `exec`, and then each
    /// other process that allocated. `is_over` says that no later results will follow.
    pub fn results(&mut self, is_over: bool) -> Result<Results> {
        self.update()?;
        let mut scenarios = Vec::new();
        let mut others = self.retired.clone();
        for process in Vec::from_iter(self.recordings.roll.processes().cloned()) {
            let scenario = self.scenario(&process, is_over)?;
            if self.is_of_command(&process) {
                scenarios.push(scenario);
            } else {
                others.add(process.serial, scenario);
            }
        }
        let program = (!scenarios.is_empty()).then(|| scenarios.remove(0));
        let program = program.map(|program| self.as_subject(program, is_over));
        scenarios.insert(0, self.subject.check(program, self.ended)?);
        scenarios.extend(others.into_scenarios());
        number_repeated_names(&mut scenarios);

        let mut results = Results {
            format: FORMAT,
            invocation: Some(self.invocation.clone()),
            build: self.subject.build.clone(),
            scenarios,
            ..Results::default()
        };
        let own_path = self.subject.binary.path.canonicalize()?;
        let root = self.subject.workspace.root.clone();
        if let Some(root) = root.or_else(|| self.readers.of(&own_path, &self.subject).reader.root())
        {
            sharing::finish(&mut results, &root);
        }
        Ok(results)
    }

    /// What `boxscore_heap` needs to know about the profiled program's run, including the type and
    /// the line of each stack whose innermost call is in `calls`.
    pub fn describe(&mut self, calls: &FxHashSet<u32>) -> Result<boxscore_heap::Run<'_>> {
        let first = self.first.as_ref();
        let first = first.context("the program recorded nothing")?;
        let mut recording = first.read(&mut Vec::new())?.recording()?;
        recording.stacks.retain(|stack| calls.contains(&stack.call));
        let reader = &mut self.readers.of(recording.program(), &self.subject).reader;
        let named = reader.resolve(vec![&recording]).recordings.remove(0);
        let sites = recording.stacks.iter().zip(named.site_of_stack);
        let origins = sites.filter_map(|(stack, site)| {
            Some((stack.call, named.sites[site? as usize].origin.clone()))
        });
        Ok(boxscore_heap::Run {
            bias: recording.objects.first().map_or(0, |program| program.bias),
            origins: origins.collect(),
            workspace: &self.subject.workspace,
        })
    }

    /// Names `scenario` after the profiled program. It also adds the reasons why any of the run's
    /// allocations are missing, since an unrecorded process has no scenario to list them in.
    fn as_subject(&self, mut scenario: ScenarioResult, is_over: bool) -> ScenarioResult {
        scenario.name.clone_from(&self.subject.name);
        scenario.suite.clone_from(&self.subject.suite);
        if scenario.time_share.is_some() && self.subject.binary.is_wrapped() {
            scenario.hint.get_or_insert_with(|| OWN_ALLOCATOR.into());
        }
        if let Shape::Program(fate) = &mut scenario.shape {
            let gaps = self.recordings.roll.gaps(is_over);
            fate.lacks
                .extend(gaps.iter().take(MOST_LACKS).map(Gap::to_string));
            if gaps.len() > MOST_LACKS {
                fate.lacks.push("so are others".into());
            }
        }
        scenario
    }

    fn scenario(&mut self, process: &Process, is_over: bool) -> Result<ScenarioResult> {
        let mut bytes = Vec::new();
        let file = process.read(&mut bytes)?;
        let history = self.watch.history(process, &file);
        let error = file.header.partial;
        let recording = file.recording()?;
        drop(bytes);

        let path = recording.program().to_owned();
        let of_command = self.ended.filter(|_| self.is_of_command(process));
        let ended = process.ended.or(of_command);
        let known = self.readers.of(&path, &self.subject);
        let mut lacks = Vec::from_iter(known.hidden.clone());
        lacks.extend((error != 0).then(|| Gap::Stunted(error).to_string()));
        if is_over && process.is_running() {
            lacks.push("it was still running".into());
        }
        Ok(ScenarioResult {
            name: name_of(&path),
            shape: Shape::Program(Program { lacks, ended }),
            ..results::of_process(recording, Some(&history), known.sorting, &mut known.reader)
        })
    }
}

fn name_of(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().into()
}

/// Makes the scenarios' names unique: a second `sh` becomes `sh #2`.
fn number_repeated_names(scenarios: &mut [ScenarioResult]) {
    let mut taken = HashSet::new();
    let mut counts = HashMap::<String, u32>::new();
    for scenario in scenarios {
        let name = scenario.name.clone();
        while !taken.insert(scenario.name.clone()) {
            let count = counts.entry(name.clone()).or_insert(1);
            *count += 1;
            scenario.name = format!("{name} #{count}");
        }
    }
}
