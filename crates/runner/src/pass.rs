//! Goes through a suite's scenarios once, with as many workers as that takes.

use boxscore_format::protocol::{Counted, Event, Job};
use boxscore_format::results::{Build, Sample, ScenarioResult, check_unique};

use crate::error::Error;
use crate::worker::{Ending, Runner};

/// All that the workers of one pass reported.
#[derive(Default)]
pub(crate) struct Pass {
    pub(crate) build: Build,
    pub(crate) listed: Vec<String>,
    pub(crate) counted: Vec<Counted>,
    /// Dropping a scenario's values failed.
    pub(crate) has_bad_drop: bool,
}

/// What a pass tells its caller as it goes.
pub(crate) enum News<'a> {
    Started(&'a str),
    Sampled(Sample),
}

/// How far one worker got.
#[derive(Default)]
enum Stage {
    #[default]
    Starting,
    Adding,
    Running(String),
    Between,
    Died {
        name: String,
        cause: String,
    },
    Refused(String),
    Finished {
        has_more: bool,
        dropping: Option<String>,
    },
}

impl Runner<'_> {
    pub(crate) fn pass(&self, job: &Job, on_news: &mut dyn FnMut(News<'_>)) -> Result<Pass, Error> {
        let mut job = job.clone();
        let mut pass = Pass::default();
        let mut bad_drop = None;
        loop {
            let mut stage = Stage::Starting;
            let ending = self.supervise(&job, |event| pass.follow(&mut stage, event, on_news))?;
            let has_more = match stage {
                Stage::Finished { has_more, .. } if ending.fault.is_none() => has_more,
                Stage::Finished {
                    has_more,
                    dropping: Some(name),
                } => {
                    let fault = ending.fault.as_deref().unwrap_or_default();
                    bad_drop = Some((
                        name,
                        ending.quoting(&format!("while its values were dropped, {fault}")),
                    ));
                    job.skips_drops = true;
                    has_more
                }
                Stage::Running(name) => {
                    pass.fail(
                        name,
                        ending.quoting(ending.fault.as_deref().unwrap_or(EXITED)),
                    );
                    true
                }
                Stage::Died { name, cause } => {
                    pass.fail(name, ending.quoting(&cause));
                    true
                }
                stage => return Err(failure_of_suite(stage, &ending)),
            };
            if !has_more {
                break;
            }
            job.finished.extend(
                pass.counted
                    .iter()
                    .map(|counted| counted.result.name.clone()),
            );
        }
        if let Some((name, error)) = bad_drop {
            pass.has_bad_drop = true;
            pass.fail(name, error);
        }
        check_unique(
            pass.counted
                .iter()
                .map(|counted| counted.result.name.as_str()),
        )
        .map_err(Error)?;
        Ok(pass)
    }
}

const EXITED: &str = "it ended the process";

impl Pass {
    fn follow(&mut self, stage: &mut Stage, event: Event, on_news: &mut dyn FnMut(News<'_>)) {
        match event {
            Event::Hello(build) => {
                self.build = build;
                *stage = Stage::Adding;
            }
            Event::Listed(names) => self.listed = names,
            Event::Started(name) => {
                on_news(News::Started(&name));
                *stage = Stage::Running(name);
            }
            Event::Alive => {}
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
            Event::Sampled(sample) => on_news(News::Sampled(sample)),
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

    fn fail(&mut self, name: String, error: String) {
        let result = ScenarioResult {
            name,
            error: Some(error),
            ..ScenarioResult::default()
        };
        let failed = Counted {
            result,
            ..Counted::default()
        };
        match self
            .counted
            .iter_mut()
            .find(|counted| counted.result.name == failed.result.name)
        {
            Some(counted) => *counted = failed,
            None => self.counted.push(failed),
        }
    }
}

fn failure_of_suite(stage: Stage, ending: &Ending) -> Error {
    let when = match stage {
        Stage::Refused(why) => return Error(why),
        Stage::Starting => "before it took its job",
        Stage::Adding => "while its scenarios were being added",
        _ => "outside any scenario",
    };
    let fault = ending
        .fault
        .as_deref()
        .unwrap_or("it exited with code 0 before it had finished");
    Error(ending.quoting(&format!("the suite failed {when}: {fault}")))
}
