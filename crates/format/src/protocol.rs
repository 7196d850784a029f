//! The messages between a worker and the runner that starts it. A worker is a process that runs the
//! scenarios of a suite.
//!
//! The runner makes a folder, writes a [`Job`] into it, and starts the suite
//! with the folder's path in [`FOLDER_VARIABLE`]. The worker takes the job, and
//! appends one line of JSON for each [`Event`] to a file beside it. No output of
//! a scenario can garble that file, and no slow reader can lose part of it.

use std::collections::HashSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::recording::Recording;
use crate::results::{Build, Sample, ScenarioResult, Selection};

/// The version of these messages. It is independent of the version of `results.json`.
pub const VERSION: u32 = 2;

/// The two halves of the text that marks a binary as a suite. In a suite, they are joined, and
/// followed by its [`VERSION`] and a colon. Searching for that text distinguishes a suite from
/// another bench without running it. The halves are kept apart here, so that the program that
/// searches does not contain the text, and is not taken for a suite itself.
pub const MARKER: [&str; 2] = ["boxscore-suite", "-format:"];

/// The environment variable that names the folder with `JOB_FILE` and `EVENTS_FILE`.
pub const FOLDER_VARIABLE: &str = "BOXSCORE_JOB";
/// The file with the [`Job`]. The worker removes it, so that the processes that it starts find no job.
pub const JOB_FILE: &str = "job.json";
/// The file that the worker appends its events to.
pub const EVENTS_FILE: &str = "events.jsonl";

/// The worker writes this line to standard error as each scenario starts, so that the runner can
/// quote only that scenario's output if it fails.
pub const START_LINE: &str = "\u{1e}boxscore";

/// What a worker is to do.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Job {
    /// The scenarios that were asked for.
    pub selection: Selection,
    /// The scenarios that need no more runs.
    pub finished: HashSet<String>,
    /// What to do with each scenario that is not finished.
    pub task: Task,
    /// Whether to leave the scenarios undropped, because dropping one failed in an earlier worker.
    pub skips_drops: bool,
}

impl Job {
    /// Whether the scenario `name` is to run.
    pub fn takes(&self, name: &str) -> bool {
        self.selection.takes(name) && !self.finished.contains(name)
    }
}

/// What to do with a scenario.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Task {
    /// Report its name, and do not run it.
    List,
    /// Count its allocations.
    #[default]
    Count,
    /// Count its allocations, and record their stacks.
    Record,
    /// Call it in a loop, and report the running totals on this schedule.
    Experiment(Schedule),
}

/// How long an experiment runs, and how often it is sampled.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schedule {
    /// The time of the last sample.
    pub duration: Duration,
    /// The time between samples.
    pub interval: Duration,
}

/// One step of a worker's progress.
#[derive(Debug, Serialize, Deserialize)]
pub enum Event {
    /// The suite has taken its job, and is about to add its scenarios.
    Hello(Build),
    /// The names that [`Task::List`] asked for.
    Listed(Vec<String>),
    /// This scenario is about to be called.
    Started(String),
    /// A heartbeat. Calls of the running scenario keep returning, so it has not hung.
    Alive,
    /// The result of the scenario that the last `Started` event named.
    Counted(Box<Counted>),
    /// The forked copy of the worker that was running the scenario has died. The worker ends too.
    Died {
        /// Whether the copy's exit code was 0.
        is_success: bool,
        /// The copy's exit code or signal, in words.
        status: String,
    },
    /// A sample of an experiment.
    Sampled(Sample),
    /// The values that this scenario holds are about to be dropped.
    Dropping(String),
    /// The suite cannot run at all, for this reason.
    Refused(String),
    /// The worker will run no more scenarios. A worker that exits without sending this event has
    /// failed, even if its exit code is 0.
    Finished {
        /// Whether the worker stopped early, because the next scenario needs a new process.
        has_more: bool,
    },
}

/// What a worker measured for one scenario.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Counted {
    /// The scenario's figures, with no sites.
    pub result: ScenarioResult,
    /// The stacks of the calls after the first. `None` unless the task is [`Task::Record`].
    pub steady: Option<Recording>,
    /// The stacks of the first call. `None` if stacks were not recorded, or if that call made as
    /// many allocations and bytes as the later calls did on average.
    pub first: Option<Recording>,
}
