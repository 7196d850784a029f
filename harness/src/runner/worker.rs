//! The process that runs scenarios.

use std::process::ExitCode;
use std::time::{Duration, Instant};

use super::experiment;
use super::protocol::{Event, Job};
use crate::Suite;
use crate::suite::body::Body;
use crate::suite::{Plan, count};

pub(super) fn work(job: &Job, scenarios: fn(&mut Suite)) -> ExitCode {
    match job.experiment {
        Some(schedule) => experiment::work(job, schedule, scenarios),
        None => run_suite(job, &mut Suite::of(scenarios)),
    }
    ExitCode::SUCCESS
}

pub(crate) fn run_suite(job: &Job, suite: &mut Suite) {
    match suite.check_names() {
        Ok(()) => suite.scenarios().iter_mut().for_each(|scenario| run(job, &scenario.plan, &mut *scenario.body)),
        Err(why) => Event::Refused(why).send(),
    }
}

/// Counts one scenario, if the job asks for it.
pub(crate) fn run(job: &Job, plan: &Plan, body: &mut dyn Body) {
    const HEARTBEAT: Duration = Duration::from_millis(100);

    if !job.takes(&plan.name) {
        return;
    }
    Event::Start(plan.name.clone()).send();
    let mut last_heard = Instant::now();
    let result = count::count(plan, body, job.sites, &mut || {
        if last_heard.elapsed() > HEARTBEAT {
            Event::Alive.send();
            last_heard = Instant::now();
        }
    });
    Event::Done(Box::new(result)).send();
}
