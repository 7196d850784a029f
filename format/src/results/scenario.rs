//! The result of one scenario.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::figures::{Figures, Metric, Range};
use super::growth::{Growth, Series};
use crate::site::group::{self, Group};
use crate::site::{Frame, Site};

/// What one scenario, or one whole program, allocated.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ScenarioResult {
    /// Unique within a run.
    pub name: String,
    /// The package and bench target, as `package/bench`.
    #[serde(default)]
    pub suite: String,
    /// The calls that the means are over. The first call is not one of them.
    #[serde(default)]
    pub calls: u64,
    /// The means per call, in steady state.
    pub per_call: Figures,
    /// The least of each figure in one call.
    #[serde(default)]
    pub min: Figures,
    /// The most of each figure in one call.
    #[serde(default)]
    pub max: Figures,
    /// The first call, which pays for caches and lazy statics.
    #[serde(default)]
    pub first_call: Figures,
    /// More about the first call, where it was made in a process of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first: Option<FirstCall>,
    /// The range of `per_call`, if it differed from run to run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unstable: Option<Range<Figures>>,
    /// Where several threads allocate, the peak depends on their timing. This is the sum of each
    /// thread's own peak, which no timing can pass.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub peak_ceiling: Option<f64>,
    /// The lowest `peak_ceiling` that any run had.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub least_peak_ceiling: Option<f64>,
    /// The series of input sizes that this is one of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub series: Option<Series>,
    /// How allocations grow over that series. Only its largest size has this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub growth: Option<Growth>,
    /// The same for bytes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bytes_growth: Option<Growth>,
    /// One phrase for each limit of its budget that a call broke.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub over_budget: Vec<String>,
    /// Why it did not finish. Its figures then mean nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// It is one whole process, so its figures are totals.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_program: bool,
    /// Its recording could not grow, so some allocations are missing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
    /// How a whole program ended, if boxscore started it and it has.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ended: Option<Ended>,
    /// Why types or lines are missing or only likely.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    /// One for each call stack, most allocations first.
    #[serde(default)]
    pub sites: Vec<Site<f64>>,
    /// What the sites' stacks point into.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub frames: Vec<Frame>,
    /// Memory over time, where it was recorded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeline: Option<Timeline>,
    /// What the scenario teaches, if it is an example.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lesson: Option<Lesson>,
}

impl ScenarioResult {
    /// One that was called once. It has no name yet.
    pub fn of_one_call(figures: Figures) -> ScenarioResult {
        ScenarioResult {
            calls: 1,
            per_call: figures,
            min: figures,
            max: figures,
            first_call: figures,
            ..ScenarioResult::default()
        }
    }

    /// A figure as it was measured.
    pub fn figure(&self, metric: Metric) -> f64 {
        match metric.steady_twin() {
            Some(_) => metric.of(&self.first_call),
            None => metric.of(&self.per_call),
        }
    }

    /// Whether a figure is fit to be compared with another run's.
    pub fn has(&self, metric: Metric) -> bool {
        metric.steady_twin().is_none() || self.first.is_some()
    }

    /// How far a figure can move with no change to the code.
    pub fn range(&self, metric: Metric) -> Range {
        let over_runs = match metric.steady_twin() {
            Some(_) => self.first.as_ref().and_then(|first| first.unstable),
            None => self.unstable,
        };
        let range = match over_runs {
            Some(figures) => figures.of(metric),
            None => Range::exact(self.figure(metric)),
        };
        match (metric, self.peak_ceiling) {
            (Metric::Peak, Some(ceiling)) => self.peak_of_threads(range.high, ceiling),
            _ => range,
        }
    }

    /// From the highest peak that was seen to the highest that any timing could give.
    fn peak_of_threads(&self, seen: f64, ceiling: f64) -> Range {
        let seen = seen.max(self.max.peak_bytes);
        let rounded = (ceiling / Self::THREAD_SLACK + 1.0).ceil() * Self::THREAD_SLACK;
        Range {
            low: seen,
            high: rounded.min(self.max.bytes).max(seen),
        }
    }

    /// Which thread frees std's bookkeeping varies, and moves a peak by less than this.
    pub const THREAD_SLACK: f64 = 1024.0;

    /// Its sites by line, most allocations first.
    pub fn lines(&self) -> Vec<Group<'_>> {
        group::by_line(self.own_sites())
    }

    /// The sites that its figures add up.
    pub fn own_sites(&self) -> impl Iterator<Item = &Site<f64>> {
        self.sites.iter().filter(|site| !site.foreign)
    }

    /// What to say first about a whole program: how it ended, and whether all of it was recorded.
    pub fn fate(&self) -> Option<String> {
        let ending = match self.ended {
            Some(ended) => ended.to_string(),
            None if self.is_program => "had not been seen to end".into(),
            None => return None,
        };
        let partial = if self.partial {
            ". The profile is partial: its disk filled up"
        } else {
            ""
        };
        Some(format!("{} {ending}{partial}", self.name))
    }

    /// Whether its sites were recorded, or there are none to record.
    pub fn has_sites(&self) -> bool {
        let allocates =
            self.per_call.allocs > 0.0 || (self.first.is_some() && self.first_call.allocs > 0.0);
        !allocates || !self.sites.is_empty() || !self.first_sites().is_empty()
    }

    /// The sites of its first call.
    pub fn first_sites(&self) -> &[Site<f64>] {
        self.first.as_ref().map_or(&[], |first| &first.sites)
    }

    /// The sites of its first call, even where they are those of the later ones.
    pub fn all_first_sites(&self) -> &[Site<f64>] {
        if self.first_sites().is_empty() && self.first_call.allocs > 0.0 {
            &self.sites
        } else {
            self.first_sites()
        }
    }

    /// The frames of one of its sites, innermost first.
    pub fn stack<'a>(&'a self, site: &'a Site<f64>) -> impl DoubleEndedIterator<Item = &'a Frame> {
        site.stack
            .iter()
            .filter_map(|&index| self.frames.get(index as usize))
    }
}

/// A scenario's first call.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FirstCall {
    /// The range of its figures, if they differed from run to run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unstable: Option<Range<Figures>>,
    /// Its sites, if it allocated otherwise than the later calls.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sites: Vec<Site<f64>>,
}

/// How a program ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ended {
    /// It exited with this code.
    Code(i32),
    /// This signal killed it.
    Signal(i32),
}

/// Such as `exited with code 3`.
impl fmt::Display for Ended {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Ended::Code(101) => write!(out, "exited with code 101, as after a panic"),
            Ended::Code(code) => write!(out, "exited with code {code}"),
            Ended::Signal(signal) => {
                write!(out, "was killed by signal {signal}")?;
                // These have the same number on every Unix.
                match signal {
                    1 => write!(out, " (SIGHUP)"),
                    2 => write!(out, " (SIGINT)"),
                    6 => write!(out, " (SIGABRT)"),
                    9 => write!(out, " (SIGKILL)"),
                    11 => write!(out, " (SIGSEGV)"),
                    13 => write!(out, " (SIGPIPE)"),
                    15 => write!(out, " (SIGTERM)"),
                    _ => Ok(()),
                }
            }
        }
    }
}

/// A quantity over time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Timeline {
    /// The unit of time, such as `seconds`.
    pub x: String,
    /// The quantity, such as `live bytes`.
    pub y: String,
    /// In order of time.
    pub points: Vec<(f64, f64)>,
    /// For each point, the lines that held most of it: the index of a site on each, and its bytes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub held: Vec<Vec<(u32, u64)>>,
}

/// The teaching material beside a scenario.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lesson {
    /// What it shows, and how to avoid the cost.
    pub about: String,
    /// The code that ran.
    pub code: String,
    /// The same case on a real runtime.
    pub reference: Option<Reference>,
}

/// What another runtime allocates per call.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reference {
    /// Its name and version.
    pub runtime: String,
    /// Heap objects.
    pub objects: u64,
    /// Their bytes, headers included.
    pub bytes: u64,
}
