//! A pass runs each selected scenario of a suite once. If a worker process ends early, the pass
//! starts another for the remaining scenarios.

use boxscore_format::protocol::{Counted, Event, Job};
use boxscore_format::results::{Build, ScenarioResult, check_unique};

use crate::error::Error;
use crate::worker::{Ending, Runner};

/// All that the workers of one pass reported.
#[derive(Default)]
pub(crate) struct Pass {
    pub(crate) build: Build,
    pub(crate) listed: Vec<String>,
    pub(crate) counted: Vec<Counted>,
    /// Whether a worker failed while it dropped a scenario's values.
    pub(crate) has_bad_drop: bool,
}

/// How far one worker got.
enum Stage {
    Starting,
    Adding,
    Running(String),
    Between,
    /// The forked copy of the worker that ran the scenario `name` has died.
    Died {
        name: String,
        cause: String,
    },
    Refused(String),
    /// The worker will run no more scenarios. `dropping` names the last scenario whose values it
    /// began to drop, which is blamed if the worker then fails.
    Finished {
        has_more: bool,
        dropping: Option<String>,
    },
}

impl Runner<'_> {
    /// Runs `job`, and starts a new worker whenever one ends with scenarios left to run. `on_event`
    /// is called with each event as it arrives.
    pub(crate) fn pass(&self, job: &Job, on_event: &mut dyn FnMut(&Event)) -> Result<Pass, Error> {
        let mut job = job.clone();
        let mut pass = Pass::default();
        let mut bad_drop = None;
        let mut needs_worker = true;
        while needs_worker {
            let mut stage = Stage::Starting;
            let ending = self.supervise(&job, |event| {
                on_event(&event);
                pass.follow(&mut stage, event);
            })?;
            match (stage, ending.fault.as_deref()) {
                (Stage::Finished { has_more, .. }, None) => needs_worker = has_more,
                (
                    Stage::Finished {
                        has_more,
                        dropping: Some(name),
                    },
                    Some(fault),
                ) => {
                    let cause = format!("while its values were dropped, {fault}");
                    bad_drop = Some((name, ending.quoting(&cause)));
                    job.skips_drops = true;
                    needs_worker = has_more;
                }
                (Stage::Running(name), fault) => {
                    pass.fail(name, ending.quoting(fault.unwrap_or(EXITED)))
                }
                (Stage::Died { name, cause }, _) => pass.fail(name, ending.quoting(&cause)),
                (stage, _) => return Err(failure_of_suite(stage, &ending)),
            }
            job.finished.extend(pass.names().map(String::from));
        }
        if let Some((name, error)) = bad_drop {
            pass.has_bad_drop = true;
            pass.fail(name, error);
        }
        check_unique(pass.names()).map_err(Error)?;
        Ok(pass)
    }
}

const EXITED: &str = "it ended the process";

impl Pass {
    fn names(&self) -> impl Iterator<Item = &str> {
        self.counted
            .iter()
            .map(|counted| counted.result.name.as_str())
    }

    fn follow(&mut self, stage: &mut Stage, event: Event) {
        match event {
            Event::Hello(build) => {
                self.build = build;
                *stage = Stage::Adding;
            }
            Event::Listed(names) => self.listed = names,
            Event::Started(name) => *stage = Stage::Running(name),
            Event::Alive | Event::Sampled(_) => {}
            Event::Counted(counted) => {
                self.counted.push(*counted);
                *stage = Stage::Between;
            }
            Event::Died { is_success, status } => {
                if let Stage::Running(name) = std::mem::replace(stage, Stage::Between) {
                    let cause = if is_success {
                        EXITED.into()
                    } else {
                        format!("it ended with {status}")
                    };
                    *stage = Stage::Died { name, cause };
                }
            }
            Event::Refused(why) => *stage = Stage::Refused(why),
            Event::Finished { has_more } => {
                *stage = Stage::Finished {
                    has_more,
                    dropping: None,
                }
            }
            Event::Dropping(name) => {
                if let Stage::Finished { dropping, .. } = stage {
                    *dropping = Some(name);
                }
            }
        }
    }

    /// Marks a scenario as failed, in place of any figures that it has.
    fn fail(&mut self, name: String, error: String) {
        let known = self.names().position(|known| known == name);
        let counted = Counted {
            result: failed(name, error),
            ..Counted::default()
        };
        match known {
            Some(index) => self.counted[index] = counted,
            None => self.counted.push(counted),
        }
    }
}

pub(crate) fn failed(name: String, error: String) -> ScenarioResult {
    ScenarioResult {
        name,
        error: Some(error),
        ..ScenarioResult::default()
    }
}

fn failure_of_suite(stage: Stage, ending: &Ending) -> Error {
    let when = match stage {
        Stage::Refused(why) => return Error(why),
        Stage::Starting => "before it took its job",
        Stage::Adding => "while its scenarios were being added",
        _ => "outside any scenario",
    };
    let fault = ending.fault.as_deref();
    let fault = fault.unwrap_or("it exited with code 0 before it had finished");
    Error(ending.quoting(&format!("the suite failed {when}: {fault}")))
}
