//! What a runner and its worker say to each other.
//!
//! The job arrives on standard input. Events leave on standard output, one marked line each, among
//! whatever the scenarios print.

use std::collections::HashSet;
use std::io::Write;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::Schedule;
use crate::hook::thread;
use crate::results::{Build, Sample, ScenarioResult, Selection};

pub(super) const WORKER_VARIABLE: &str = "BOXSCORE_WORKER";
pub(super) const EVENT_MARK: &str = "\u{1e}boxscore ";

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Job {
    pub(super) selection: Selection,
    /// Scenarios that need no more runs.
    pub(super) finished: HashSet<String>,
    pub(super) sites: bool,
    pub(super) experiment: Option<Schedule>,
}

impl Job {
    pub(super) fn takes(&self, name: &str) -> bool {
        self.selection.takes(name) && !self.finished.contains(name)
    }
}

#[derive(Serialize, Deserialize)]
pub(super) enum Event {
    Hello(Build),
    Start(String),
    /// Calls are still returning.
    Alive,
    Done(Box<ScenarioResult>),
    Sample(Sample),
    /// The suite cannot run at all.
    Refused(String),
}

/// The job, if this process is a worker.
pub(crate) fn job() -> Option<&'static Job> {
    static JOB: LazyLock<Option<Job>> = LazyLock::new(|| {
        const { assert!(crate::results::FORMAT == 1, "the marker below has the version too") };
        std::hint::black_box("boxscore-suite-format:1:");
        std::env::var_os(WORKER_VARIABLE)?;
        let job = serde_json::from_reader(std::io::stdin().lock()).ok()?;
        Event::Hello(Build::current()).send();
        Some(job)
    });
    JOB.as_ref()
}

impl Event {
    pub(super) fn send(&self) {
        let _paused = thread::pause();
        // The runner keeps only what follows this, to quote if the scenario fails.
        if let Event::Start(_) = self {
            _ = std::io::stderr().write_all(format!("\n{EVENT_MARK}\n").as_bytes());
        }
        let json = serde_json::to_string(self).expect("results have only string keys");
        if std::io::stdout().write_all(format!("\n{EVENT_MARK}{json}\n").as_bytes()).is_err() {
            // The runner has gone.
            std::process::exit(2);
        }
    }
}
