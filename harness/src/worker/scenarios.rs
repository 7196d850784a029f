//! Counts each scenario in a process of its own, so that none depends on another.
//!
//! That process is a forked copy of the worker, where one can be made. Otherwise the worker runs
//! one scenario itself, and the runner starts another worker for the next.

use std::io::Write;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use boxscore_format::protocol::{self, Event, Task};
use boxscore_format::results::check_name;
use boxscore_runtime::os::process;
use boxscore_runtime::{Detail, find_problem};

use super::channel::Worker;
use crate::suite::body::Body;
use crate::suite::{Plan, Scenario, Suite, count};

const HEARTBEAT: Duration = Duration::from_millis(100);

impl Worker {
    pub(crate) fn run_suite(&self, suite: &mut Suite) {
        if let Err(why) = suite.check_names() {
            self.give_up(&Event::Refused(why));
        }
        if self.job.task == Task::List {
            let names = suite.scenarios().iter().map(Scenario::name);
            let taken = names.filter(|name| self.job.takes(name)).map(String::from);
            return self.send(&Event::Listed(taken.collect()));
        }
        for scenario in suite.scenarios() {
            self.run(&scenario.plan, &mut *scenario.body);
        }
    }

    /// Counts one scenario, if the job asks for it.
    pub(crate) fn run(&self, plan: &Plan, body: &mut dyn Body) {
        if !self.job.takes(&plan.name) {
            return;
        }
        if let Some(why) = self.objection(plan) {
            self.give_up(&Event::Refused(why));
        }
        if self.is_spent.load(Relaxed) {
            self.has_more.store(true, Relaxed);
            return;
        }
        _ = std::io::stderr().write_all(format!("{}\n", protocol::START_LINE).as_bytes());
        self.send(&Event::Started(plan.name.clone()));
        self.is_busy.store(true, Relaxed);
        match process::run_in_copy(|| self.count(plan, body)) {
            Some(Ok(())) => {}
            Some(Err(status)) => self.give_up(&Event::Died {
                is_success: status.success(),
                status: status.to_string(),
            }),
            None => {
                self.is_spent.store(true, Relaxed);
                self.count(plan, body);
            }
        }
        self.is_busy.store(false, Relaxed);
    }

    fn objection(&self, plan: &Plan) -> Option<String> {
        if matches!(self.job.task, Task::Experiment(_)) {
            return Some(format!(
                "{} is a criterion benchmark; experiments need a `boxscore::main!` suite",
                plan.name
            ));
        }
        let problem = find_problem().map(String::from);
        problem.or_else(|| check_name(&plan.name).err())
    }

    fn count(&self, plan: &Plan, body: &mut dyn Body) {
        let detail = if self.job.task == Task::Record {
            Detail::Blocks
        } else {
            Detail::Counts
        };
        let mut last_heard = Instant::now();
        let counted = count::count(plan, body, detail, &mut || {
            if last_heard.elapsed() > HEARTBEAT {
                self.send(&Event::Alive);
                last_heard = Instant::now();
            }
        });
        self.send(&Event::Counted(Box::new(counted)));
    }
}
