//! Records the cases of one binary, each in a process of its own.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, OnceLock};

use anyhow::{Context, Result, anyhow};
use boxscore_builder::{Executable, Project};
use boxscore_format::recording::file::SEED_VARIABLE;
use boxscore_format::recording::{Recording, coverage};
use boxscore_format::results::{ScenarioResult, Shape};
use boxscore_symbols::Role;
use boxscore_watcher::{Binary, Recordings, Way, allocator, preload};

use super::figures;
use super::harness::{Harness, Kind};
use super::plan::{Counting, Detail};
use super::process::{self, Finished};
use super::reading::{Reading, locked};
use crate::Settings;

const NO_CASE: &str = "boxscore runs no case";

const OTHER_THREADS: &str = "Other threads' allocations are counted, \
    and some may be for the benchmark's setup. A suite measures the routine alone.";
const OWN_LOOP: &str = "A benchmark that uses `iter_custom` is one turn of its own loop, with any setup that is inside it.";
const CUSTOM_HARNESS: &str =
    "With a custom harness, a figure includes what the harness allocates to run that one case.";

/// The cases of one binary. Several may run at once.
pub(super) struct Cases<'a> {
    pub binary: &'a Executable,
    pub harness: Harness<'a>,
    pub args: &'a Settings,
    pub reading: Reading<'a>,
    /// What a run with no case shows. That run is made when the first case runs alone.
    idle: OnceLock<Result<Idle, String>>,
    /// The programs that cases start, each with the reason, if there is one, why the preloaded
    /// library cannot see all its allocations.
    hidden: Mutex<HashMap<PathBuf, Option<String>>>,
}

/// What a run with no case shows.
struct Idle {
    way: Way,
    /// What other threads allocate even with no case running: the count and the bytes, by the key
    /// of the stack.
    threads: HashMap<u64, (i64, i64)>,
}

/// What one run of a case gave.
pub(super) enum Outcome {
    Counted(Box<ScenarioResult>),
    Failed {
        why: String,
        last_lines: String,
        /// The case may pass when nothing else is running.
        may_pass_alone: bool,
    },
}

/// One run of the binary.
pub(super) struct Run {
    pub finished: Finished,
    /// The recording of the binary itself comes first, and then those of programs that it started.
    pub recordings: Result<Vec<Recording>>,
}

impl<'a> Cases<'a> {
    pub fn of(
        binary: &'a Executable,
        harness: Harness<'a>,
        args: &'a Settings,
        project: &'a Project,
    ) -> Result<Cases<'a>> {
        let learned = super::probe::learn(harness, binary, project)?;
        Ok(Cases {
            binary,
            harness,
            args,
            reading: Reading::new(binary, project, learned),
            idle: OnceLock::new(),
            hidden: Mutex::default(),
        })
    }

    fn idle(&self) -> Result<&Idle> {
        let idle = self
            .idle
            .get_or_init(|| self.run_no_case().map_err(|error| format!("{error:#}")));
        idle.as_ref().map_err(|error| anyhow!("{error}"))
    }

    fn run_no_case(&self) -> Result<Idle> {
        let counting = Counting {
            detail: Detail::Counts,
            product: None,
            coverage: None,
        };
        let mut way = Way::Linked;
        let mut recordings = self.record_alone(NO_CASE, way, counting)?.recordings;
        if recordings.is_err() && preload::suits(self.binary, &Binary::open(&self.binary.path)?) {
            // The linked recorder stays out if std is linked dynamically, but the preloaded library
            // still sees such a program.
            way = Way::Preloaded;
            recordings = self.record_alone(NO_CASE, way, counting)?.recordings;
        }
        let recording = recordings?.swap_remove(0);
        self.reading.check_lines(&recording)?;
        let sifted = self.reading.sift(recording, true, counting)?;
        let keys = sifted.recording.keys();
        let stacks = sifted.recording.stacks.iter().zip(sifted.roles);
        let threads = stacks.filter(|(_, role)| role.is_some());
        let threads = threads.map(|(stack, _)| {
            (
                keys[stack.call as usize],
                (stack.tally.allocs(), stack.tally.bytes),
            )
        });
        Ok(Idle {
            way,
            threads: threads.collect(),
        })
    }

    /// Runs one case in a process of its own. Its scenario has no name yet.
    pub fn run_alone(&self, name: &str, counting: Counting<'_>) -> Result<Outcome> {
        let idle = self.idle()?;
        let Run {
            finished,
            recordings,
        } = self.record_alone(name, idle.way, counting)?;
        if self.args.nocapture {
            finished.show()?;
        }
        let why = match &finished.failure {
            Some(why) => Some(format!("it {why}")),
            None => self
                .harness
                .doubt(name, &finished.edges()?)
                .map(String::from),
        };
        if let Some(why) = why {
            return Ok(Outcome::Failed {
                why,
                last_lines: finished.last_lines()?,
                may_pass_alone: finished.failure.is_some() && !finished.is_timed_out,
            });
        }
        Ok(
            match recordings.and_then(|recordings| self.scenario(recordings, idle, counting)) {
                Ok(scenario) => Outcome::Counted(Box::new(scenario)),
                Err(error) => Outcome::Failed {
                    why: format!("{error:#}"),
                    last_lines: String::new(),
                    may_pass_alone: false,
                },
            },
        )
    }

    fn scenario(
        &self,
        recordings: Vec<Recording>,
        idle: &Idle,
        counting: Counting<'_>,
    ) -> Result<ScenarioResult> {
        let is_custom = self.harness.kind == Kind::Custom && counting.product.is_none();
        let mut hint = is_custom.then_some(CUSTOM_HARNESS);
        let own_program = recordings[0].program().to_owned();
        let mut parts = Vec::new();
        for recording in recordings {
            let has_harness = recording.program() == own_program;
            let mut sifted = self.reading.sift(recording, has_harness, counting)?;
            let keys = sifted.recording.keys();
            for (stack, role) in sifted.recording.stacks.iter().zip(&mut sifted.roles) {
                let when_idle = idle
                    .threads
                    .get(&keys[stack.call as usize])
                    .filter(|_| has_harness);
                let is_idle = match self.harness.kind {
                    // With a custom harness every stack counts as the case's, unless the run with
                    // no case has that stack too.
                    Kind::Custom => when_idle.is_some(),
                    _ => when_idle == Some(&(stack.tally.allocs(), stack.tally.bytes)),
                };
                *role = role.filter(|_| !is_idle);
                match role {
                    Some(Role::OwnLoop) => hint = Some(OWN_LOOP),
                    Some(Role::OtherThread) if self.harness.has_benchmarks() => {
                        hint = hint.or(Some(OTHER_THREADS))
                    }
                    _ => {}
                }
            }
            parts.push(self.reading.whole(sifted, counting.detail, idle.way));
        }
        let mut scenario = figures::sum(parts);
        if self.harness.has_benchmarks() {
            scenario.shape = Shape::Benchmark;
        }
        scenario.hint = hint.map(String::from).or(scenario.hint);
        Ok(scenario)
    }

    fn record_alone(&self, name: &str, way: Way, counting: Counting<'_>) -> Result<Run> {
        let mut command = self.binary.command();
        self.harness.choose(&mut command, Some(name));
        self.record(command, name, way, counting)
    }

    /// `seed` fixes the order of hash tables. Two processes that run at once need different seeds,
    /// since a test may take the name of a file from a hash.
    pub fn record(
        &self,
        mut command: Command,
        seed: &str,
        way: Way,
        counting: Counting<'_>,
    ) -> Result<Run> {
        command.env(SEED_VARIABLE, format!("{}/{seed}", self.binary.name()));
        command.envs(counting.coverage.map(|folder| (coverage::VARIABLE, folder)));
        let mut folder = Recordings::of(&mut command, way)?;
        folder.keep_journals()?;
        if counting.detail == Detail::Facts {
            folder.take_samples()?;
        }
        let finished = process::run(&mut command, self.args.timeout_of_case())?;

        // A runner of cargo's may have started the binary, and the binary may have started other
        // programs, so its own recording is found by its path.
        let mut read = || {
            let mut recordings = folder.of_programs_in(&self.binary.build.folder)?;
            let path = self.binary.path.canonicalize()?;
            let own = recordings
                .iter()
                .position(|recording| recording.program() == path);
            recordings.swap(
                0,
                own.with_context(|| {
                    format!("it recorded nothing. {}", boxscore_watcher::UNREACHED)
                })?,
            );
            if self.harness.has_benchmarks() {
                // Child processes are left out, since nothing says whether the benchmark's routine
                // or its setup started them.
                recordings.truncate(1);
            }
            for recording in recordings.iter().filter(|_| way == Way::Preloaded) {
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
}
