//! The worker: a suite's binary, when a runner (`boxscore_runner`) has started it to run scenarios.

mod channel;
mod experiment;
mod scenarios;

use std::process::ExitCode;

use boxscore_format::protocol::{Event, Task};
pub(crate) use channel::Worker;

use crate::suite::Suite;

/// Does the job that the runner gave to a `main!` suite: lists or counts its scenarios, or runs an
/// experiment.
pub(crate) fn work(worker: &'static Worker, scenarios: fn(&mut Suite)) -> ExitCode {
    if let Task::Experiment(schedule) = worker.job.task {
        experiment::work(worker, schedule, scenarios);
        return ExitCode::SUCCESS;
    }
    let mut suite = Suite::of(scenarios);
    worker.run_suite(&mut suite);
    worker.finish();
    if worker.job.skips_drops {
        std::mem::forget(suite);
        return ExitCode::SUCCESS;
    }
    for scenario in suite.into_scenarios() {
        worker.send(&Event::Dropping(scenario.name().into()));
        drop(scenario);
    }
    ExitCode::SUCCESS
}
