//! Records the cases (tests or benchmarks) of one binary, each in a process of its own.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, OnceLock};

use anyhow::{Result, anyhow, bail};
use boxscore_builder::Executable;
use boxscore_format::recording::file::SEED_VARIABLE;
use boxscore_format::recording::{Recording, coverage};
use boxscore_format::results::{ScenarioResult, Shape};
use boxscore_symbols::Role;
use boxscore_watcher::{Binary, Recordings, UNREACHED, Way, allocator};

use super::harness::{Harness, Kind};
use super::plan::{Detail, Plan};
use super::process::{self, Finished, Keep};
use super::reading::{Reading, locked};
use super::{figures, probe, targets};

const NO_CASE: &str = "boxscore runs no case";

const OTHER_THREADS: &str = "Other threads' allocations are counted, \
    and some may be for the benchmark's setup. A suite measures the routine alone.";
const OWN_LOOP: &str = "A benchmark that uses `iter_custom` is one turn of its own loop, with any setup that is inside it.";
const CUSTOM_HARNESS: &str =
    "With a custom harness, a figure includes what the harness allocates to run that one case.";

/// The tests or benchmarks of one binary. Several may run at once.
pub(super) struct Cases<'a> {
    pub binary: &'a Executable,
    pub harness: Harness<'a>,
    /// The harness's names for the cases that cargo would run. A run of several cases in one
    /// process may reveal more cases, which the listing missed.
    pub names: Vec<String>,
    pub reading: Reading<'a>,
    /// What the harness allocates when it runs no case. This is measured on demand, the first time
    /// that a case runs in a process of its own.
    idle: OnceLock<Result<Idle, String>>,
    /// By program, why the preloaded library cannot see all its allocations, or `None` if it can.
    hidden: Mutex<HashMap<PathBuf, Option<String>>>,
}

/// What was learned by running the binary with a filter that matches no case.
struct Idle {
    way: Way,
    /// What other threads allocate even with no case running. It maps a stack's key, from
    /// `Recording::keys`, to the number of allocations and their bytes.
    threads: HashMap<u64, (i64, i64)>,
}

/// The outcome of running one test or benchmark once.
pub(super) struct Ran {
    /// The harness's name for the case.
    pub own_name: String,
    /// The case's figures, or its error.
    pub scenario: ScenarioResult,
    /// Whether the case failed in a way that may not recur when nothing else is running.
    pub may_pass_alone: bool,
}

/// The scenario of a case that failed, and printed `output`.
pub(super) fn failed(why: String, output: &[u8]) -> ScenarioResult {
    ScenarioResult {
        error: Some(why),
        last_lines: Some(process::last_lines(output)).filter(|lines| !lines.is_empty()),
        ..ScenarioResult::default()
    }
}

/// One run of the binary, and its recordings. The recording of the binary itself comes first, and
/// then those of programs that it started.
type Run = (Finished, Result<Vec<Recording>>);

impl<'a> Cases<'a> {
    /// Lists the cases of `binary`. `None` if boxscore does not know how to run them.
    pub fn of(binary: &'a Executable, plan: &Plan<'a>) -> Result<Option<Cases<'a>>> {
        let (source, timeout) = (plan.selection.source, plan.args.timeout_of_call());
        let Some((harness, names)) = Harness::with_cases(binary, source, timeout)? else {
            return Ok(None);
        };
        let learned = (!names.is_empty()).then(|| probe::learn(harness, binary, plan.project));
        Ok(Some(Cases {
            binary,
            harness,
            names,
            reading: Reading::new(
                binary,
                plan.project,
                learned.transpose()?.unwrap_or_default(),
            ),
            idle: OnceLock::new(),
            hidden: Mutex::default(),
        }))
    }

    /// The name of a case's scenario.
    pub fn name_of(&self, own_name: &str) -> String {
        targets::scenario_name(self.binary, own_name)
    }

    /// Makes the result of the case `own_name`, and fills in the name and suite of its `scenario`.
    pub fn ran(&self, own_name: &str, mut scenario: ScenarioResult, may_pass_alone: bool) -> Ran {
        scenario.name = self.name_of(own_name);
        scenario.suite = targets::suite_of(self.binary);
        Ran {
            own_name: own_name.into(),
            scenario,
            may_pass_alone,
        }
    }

    fn idle(&self, plan: &Plan<'_>) -> Result<&Idle> {
        let run = || self.run_no_case(*plan).map_err(|why| format!("{why:#}"));
        let idle = self.idle.get_or_init(run);
        idle.as_ref().map_err(|why| anyhow!("{why}"))
    }

    fn run_no_case(&self, mut plan: Plan<'_>) -> Result<Idle> {
        (plan.detail, plan.product, plan.coverage) = (Detail::Counts, None, None);
        let mut way = Way::Linked;
        let (_, mut recordings) = self.record_alone(NO_CASE, way, &plan)?;
        if recordings.is_err() && self.harness.is_preloadable {
            // The linked recorder sees nothing if std is linked dynamically, but the preloaded
            // library still sees such a program.
            way = Way::Preloaded;
            (_, recordings) = self.record_alone(NO_CASE, way, &plan)?;
        }
        let recording = recordings?.swap_remove(0);
        self.reading.check_lines(&recording)?;
        let sifted = self.reading.sift(recording, true, &plan)?;
        let keys = sifted.recording.keys();
        let mut threads = HashMap::new();
        for (stack, role) in sifted.recording.stacks.iter().zip(sifted.roles) {
            let figures = (stack.tally.allocs(), stack.tally.bytes);
            threads.extend(role.map(|_| (keys[stack.call as usize], figures)));
        }
        Ok(Idle { way, threads })
    }

    /// Runs one case in a process of its own.
    pub fn run_alone(&self, name: &str, plan: &Plan<'_>) -> Result<Ran> {
        let idle = self.idle(plan)?;
        let (finished, recordings) = self.record_alone(name, idle.way, plan)?;
        if plan.args.nocapture {
            finished.show();
        }
        let scenario = if let Some(why) = &finished.failure {
            failed(format!("it {why}"), &finished.output)
        } else if let Some(why) = self.harness.doubt(name, &finished.output) {
            failed(why.into(), &finished.output)
        } else {
            let counted = recordings.and_then(|recordings| self.scenario(recordings, idle, plan));
            counted.unwrap_or_else(|error| failed(format!("{error:#}"), &[]))
        };
        let may_pass_alone = finished.failure.is_some() && !finished.is_timed_out;
        Ok(self.ran(name, scenario, may_pass_alone))
    }

    fn scenario(
        &self,
        recordings: Vec<Recording>,
        idle: &Idle,
        plan: &Plan<'_>,
    ) -> Result<ScenarioResult> {
        let is_custom = self.harness.kind == Kind::Custom && plan.product.is_none();
        let mut hint = is_custom.then_some(CUSTOM_HARNESS);
        let own_program = recordings[0].program().to_owned();
        let mut parts = Vec::new();
        for recording in recordings {
            let has_harness = recording.program() == own_program;
            let mut sifted = self.reading.sift(recording, has_harness, plan)?;
            let keys = sifted.recording.keys();
            for (stack, role) in sifted.recording.stacks.iter().zip(&mut sifted.roles) {
                let when_idle = idle.threads.get(&keys[stack.call as usize]);
                let is_idle = match self.harness.kind {
                    // With a custom harness every stack counts as the case's, unless the run with
                    // no case has that stack too.
                    Kind::Custom => when_idle.is_some(),
                    _ => when_idle == Some(&(stack.tally.allocs(), stack.tally.bytes)),
                };
                *role = role.filter(|_| !(is_idle && has_harness));
                match role {
                    Some(Role::OwnLoop) => hint = Some(OWN_LOOP),
                    Some(Role::OtherThread) if self.harness.has_benchmarks() => {
                        hint = hint.or(Some(OTHER_THREADS))
                    }
                    _ => {}
                }
            }
            parts.push(self.reading.whole(sifted, plan.detail, idle.way));
        }
        let mut scenario = figures::sum(parts);
        if self.harness.has_benchmarks() {
            scenario.shape = Shape::Benchmark;
        }
        scenario.hint = hint.map(String::from).or(scenario.hint);
        Ok(scenario)
    }

    fn record_alone(&self, name: &str, way: Way, plan: &Plan<'_>) -> Result<Run> {
        let mut command = self.binary.command();
        self.harness.choose(&mut command, Some(name));
        let keep = if plan.args.nocapture {
            Keep::All
        } else {
            Keep::Start
        };
        self.record(command, name, way, keep, plan)
    }

    /// Runs and records `command`.
    ///
    /// `seed` fixes the order of hash tables. Two processes that run at once need different seeds,
    /// since a test may derive a temporary file's name from a hash, and the names would then clash.
    pub fn record(
        &self,
        mut command: Command,
        seed: &str,
        way: Way,
        keep: Keep,
        plan: &Plan<'_>,
    ) -> Result<Run> {
        command.env(SEED_VARIABLE, format!("{}/{seed}", self.binary.name()));
        command.envs(plan.coverage.map(|folder| (coverage::VARIABLE, folder)));
        let mut folder = Recordings::of(&mut command, way)?;
        folder.keep_journals()?;
        if plan.detail == Detail::Facts {
            folder.take_samples()?;
        }
        let finished = process::run(&mut command, plan.args.timeout_of_case(), keep)?;
        Ok((finished, self.recordings_in(&mut folder, way)))
    }

    fn recordings_in(&self, folder: &mut Recordings, way: Way) -> Result<Vec<Recording>> {
        // The folder may hold recordings of several programs: a `runner` from cargo's configuration
        // may have started the binary, and the binary may have started others. So the binary's own
        // recording is found by its path.
        let mut recordings = folder.of_programs_in(&self.binary.build.folder)?;
        let path = self.binary.path.canonicalize()?;
        let Some(own) = recordings.iter().position(|one| one.program() == path) else {
            bail!("it recorded nothing. {UNREACHED}")
        };
        recordings.swap(0, own);
        if self.harness.has_benchmarks() {
            // Child processes are left out, since nothing says whether the benchmark's routine or
            // its setup started them.
            recordings.truncate(1);
        }
        for recording in recordings.iter().filter(|_| way == Way::Preloaded) {
            self.check_allocator(recording.program())?;
        }
        Ok(recordings)
    }

    /// Fails if the preloaded library cannot see all that `program` allocates.
    fn check_allocator(&self, program: &Path) -> Result<()> {
        let check = || allocator::check(&Binary::open(program)?, Some(&self.binary.command()));
        let mut hidden = locked(&self.hidden);
        let known = hidden.entry(program.into());
        let name = program.file_name().unwrap_or_default().display();
        match known.or_insert_with(|| check().err().map(|error| error.to_string())) {
            Some(why) => bail!("cannot count {name}: {why}"),
            None => Ok(()),
        }
    }
}
