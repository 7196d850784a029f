//! Records one test or benchmark in a process of its own, and leaves out its harness.
//!
//! Only the reader can tell which stacks are the harness's. They must also stay
//! out of the peak, which is found as the process runs. So a run that met new
//! ones is made again, with their keys for the recorder to pass over.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock};

use anyhow::{Context, Result};
use boxscore_format::recording::file::SEED_VARIABLE;
use boxscore_format::recording::{Call, Recording};
use boxscore_format::results::{ScenarioResult, Shape};
use boxscore_symbols::{Reader, Role};

use super::figures::{self, Detail};
use super::harness::{Harness, Kind};
use super::process::{self, Finished};
use super::targets::suite_name;
use crate::args::Suites;
use crate::cargo::{self, Executable, Project};
use crate::program::{self, Binary, Recordings, Way, allocator, preload};
use crate::{probe, terminal};

const NO_CASE: &str = "boxscore runs no case";
/// A harness may meet a new stack in every run, as when it waits for a thread.
const MOST_ATTEMPTS: usize = 4;

const OTHER_THREADS: &str = "Other threads' allocations are counted, \
    and some may be for the benchmark's setup. A suite measures the routine alone.";
const OWN_LOOP: &str = "A benchmark that uses `iter_custom` is one turn of its own loop, with any setup that is inside it.";
const CUSTOM_HARNESS: &str =
    "With a custom harness, a figure includes what the harness allocates to run that one case.";

/// The cases of one binary. Several may run at once.
pub(super) struct Cases<'a> {
    binary: &'a Executable,
    harness: Harness<'a>,
    args: &'a Suites,
    project: &'a Project,
    way: Way,
    learned: boxscore_symbols::Harness,
    /// What other threads allocate when no case runs: by key, the count and the bytes.
    idle: HashMap<u64, (i64, i64)>,
    /// The keys of the harness's stacks.
    excluded: Mutex<BTreeSet<u64>>,
    /// By program: this binary, and those of the same build that its cases start.
    readers: Mutex<HashMap<PathBuf, Reader>>,
    /// Those programs, each with the reason why the preloaded library cannot see all of it.
    hidden: Mutex<HashMap<PathBuf, Option<String>>>,
    are_types_proved: OnceLock<bool>,
}

/// One run of the binary.
struct Run {
    finished: Finished,
    /// Its own comes first.
    recordings: Result<Vec<Recording>>,
}

/// What was found among the stacks of a run.
#[derive(Default)]
struct Seen {
    has_harness_stacks: bool,
    hint: Option<&'static str>,
}

impl<'a> Cases<'a> {
    pub fn of(
        binary: &'a Executable,
        harness: Harness<'a>,
        args: &'a Suites,
        project: &'a Project,
    ) -> Result<Cases<'a>> {
        let mut cases = Cases {
            binary,
            harness,
            args,
            project,
            way: Way::Linked,
            learned: super::probe::learn(harness, binary, project)?,
            idle: HashMap::new(),
            excluded: Mutex::default(),
            readers: Mutex::default(),
            hidden: Mutex::default(),
            are_types_proved: OnceLock::new(),
        };
        let mut idle_run = cases.record(NO_CASE, Detail::Counts)?.recordings;
        if idle_run.is_err() && preload::suits(binary, &Binary::open(&binary.path)?) {
            // That still sees a std that is linked dynamically.
            cases.way = Way::Preloaded;
            idle_run = cases.record(NO_CASE, Detail::Counts)?.recordings;
        }
        let recording = idle_run?.swap_remove(0);
        let roles = cases.with_reader(&recording, |reader| {
            reader.check_lines(&recording, &cases.learned)?;
            reader.roles(&recording, &cases.learned)
        })?;
        for ((stack, key), role) in recording.stacks.iter().zip(keys(&recording)).zip(roles) {
            if role == Role::OtherThread {
                cases
                    .idle
                    .insert(key, (stack.tally.allocs(), stack.tally.bytes));
            } else {
                locked(&cases.excluded).insert(key);
            }
        }
        Ok(cases)
    }

    /// The scenario has no name yet. Whatever keeps this one case from being counted is its error.
    pub fn run(&self, name: &str, detail: Detail) -> Result<ScenarioResult> {
        let mut attempts = 0;
        loop {
            attempts += 1;
            let Run {
                finished,
                recordings,
            } = self.record(name, detail)?;
            let sorted =
                self.check_ending(name, &finished)
                    .and(recordings)
                    .and_then(|mut recordings| {
                        let seen = self.keep_the_case(&mut recordings)?;
                        Ok((recordings, seen))
                    });
            if sorted
                .as_ref()
                .is_ok_and(|(_, seen)| seen.has_harness_stacks)
                && attempts < MOST_ATTEMPTS
            {
                continue;
            }
            if self.args.nocapture {
                finished.show()?;
            }
            return Ok(match sorted {
                Ok((recordings, seen)) => self.scenario(recordings, seen.hint, detail),
                Err(error) => ScenarioResult {
                    error: Some(format!("{error:#}")),
                    ..ScenarioResult::default()
                },
            });
        }
    }

    fn check_ending(&self, name: &str, finished: &Finished) -> Result<()> {
        let why = match &finished.failure {
            Some(why) => Some(format!("it {why}")),
            None => self
                .harness
                .doubt(name, &finished.edges()?)
                .map(String::from),
        };
        let Some(why) = why else { return Ok(()) };
        if !self.args.nocapture {
            terminal::say_quoted(
                format_args!(
                    "{}/{name}: {why}",
                    suite_name(&self.binary.package, &self.binary.target)
                ),
                &finished.last_lines()?,
            );
        }
        anyhow::bail!(why)
    }

    /// Drops all other stacks from the recordings of this binary.
    fn keep_the_case(&self, recordings: &mut [Recording]) -> Result<Seen> {
        let mut seen = Seen::default();
        if self.harness.kind == Kind::Custom {
            seen.hint = Some(CUSTOM_HARNESS);
        }
        let own_program = recordings[0].program().to_owned();
        for recording in recordings
            .iter_mut()
            .filter(|recording| recording.program() == own_program)
        {
            let roles =
                self.with_reader(recording, |reader| reader.roles(recording, &self.learned))?;
            let keys = keys(recording);
            let stacks = std::mem::take(&mut recording.stacks);
            for ((stack, key), role) in stacks.into_iter().zip(keys).zip(roles) {
                if role == Role::Harness {
                    locked(&self.excluded).insert(key);
                    seen.has_harness_stacks = true;
                } else if self.idle.get(&key) != Some(&(stack.tally.allocs(), stack.tally.bytes)) {
                    seen.hint = match role {
                        Role::OwnLoop => Some(OWN_LOOP),
                        Role::OtherThread if self.harness.has_benchmarks() => {
                            seen.hint.or(Some(OTHER_THREADS))
                        }
                        _ => seen.hint,
                    };
                    recording.stacks.push(stack);
                }
            }
        }
        Ok(seen)
    }

    fn scenario(
        &self,
        recordings: Vec<Recording>,
        hint: Option<&str>,
        detail: Detail,
    ) -> ScenarioResult {
        let is_proved = detail == Detail::Sites
            && *self
                .are_types_proved
                .get_or_init(|| probe::types::are_proved(self.binary));
        // boxscore's own library allocates for itself too, and only frames can tell that apart.
        let has_library = self
            .binary
            .build
            .libraries_named("boxscore_runtime")
            .next()
            .is_some();
        let is_all_own = self.way == Way::Linked && !has_library;
        let parts = recordings.into_iter().map(|recording| {
            let mut readers = locked(&self.readers);
            let reader = self.reader_among(&mut readers, &recording);
            reader.set_proved(is_proved);
            figures::of_process(recording, reader, detail, is_all_own)
        });
        let mut scenario = figures::sum(parts);
        if self.harness.has_benchmarks() {
            scenario.shape = Shape::Benchmark;
        }
        scenario.hint = hint.map(String::from).or(scenario.hint);
        scenario
    }

    fn with_reader<T>(&self, recording: &Recording, work: impl FnOnce(&mut Reader) -> T) -> T {
        work(self.reader_among(&mut locked(&self.readers), recording))
    }

    fn reader_among<'r>(
        &self,
        readers: &'r mut HashMap<PathBuf, Reader>,
        recording: &Recording,
    ) -> &'r mut Reader {
        let new = || cargo::reader(self.project.workspace(Some(self.binary)));
        readers
            .entry(recording.program().into())
            .or_insert_with(new)
    }

    fn check_allocator(&self, program: &Path) -> Result<()> {
        let check = || allocator::check(&Binary::open(program)?, Some(&self.binary.command()));
        let mut hidden = locked(&self.hidden);
        let known = hidden.entry(program.into());
        let Some(why) = known.or_insert_with(|| check().err().map(|error| error.to_string()))
        else {
            return Ok(());
        };
        let name = program.file_name().unwrap_or_default().display();
        anyhow::bail!("cannot count {name}: {why}")
    }

    fn record(&self, name: &str, detail: Detail) -> Result<Run> {
        let mut command = self.binary.command();
        self.harness.choose(&mut command, Some(name));
        // Two tests that run at once may take the names of their files from a hash.
        command.env(SEED_VARIABLE, format!("{}/{name}", self.binary.name()));
        let mut folder = Recordings::of(&mut command, self.way)?;
        folder.exclude(&locked(&self.excluded))?;
        if detail == Detail::Sites {
            folder.take_samples()?;
        }
        let finished = process::run(&mut command, self.args.timeout)?;

        // A runner of cargo's may have started it, and it may have started others.
        let mut read = || {
            let mut recordings = folder.of_programs_in(&self.binary.build.folder)?;
            let path = self.binary.path.canonicalize()?;
            let own = recordings
                .iter()
                .position(|recording| recording.program() == path);
            recordings.swap(
                0,
                own.with_context(|| format!("it recorded nothing. {}", program::UNREACHED))?,
            );
            if self.harness.has_benchmarks() {
                // Nothing says whether the routine or its setup started one.
                recordings.truncate(1);
            }
            for recording in recordings.iter().filter(|_| self.way == Way::Preloaded) {
                self.check_allocator(recording.program())?;
            }
            Ok(recordings)
        };
        let recordings = read();
        Ok(Run {
            finished,
            recordings,
        })
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("a panic ends this program")
}

/// For each stack, the key by which a later run knows it.
fn keys(recording: &Recording) -> Vec<u64> {
    let bias = recording.objects.first().map_or(0, |program| program.bias);
    let mut by_call = Vec::new();
    Call::extend_keys(&mut by_call, &recording.calls, bias);
    let key = |call: u32| by_call[call as usize];
    Vec::from_iter(recording.stacks.iter().map(|stack| key(stack.call)))
}
