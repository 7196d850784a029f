//! The result of one scenario.

use serde::{Deserialize, Serialize};

use super::figures::{Figures, Metric, Range};
use super::heap::Heap;
use super::shape::{Ended, FirstCall, Program, Repeats, Shape};
use crate::site::group::{self, Group};
use crate::site::{Frame, Site};

/// What one scenario, or one whole program, allocated.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ScenarioResult {
    /// The scenario's name, which is unique within a run.
    pub name: String,
    /// The package and bench target, as `package/bench`.
    #[serde(default)]
    pub suite: String,
    /// The number of calls that `per_call` is averaged over. For a suite's scenario, this leaves
    /// out the first call.
    #[serde(default)]
    pub calls: u64,
    /// The mean figures of one call. For a suite's scenario, they leave out the first call. For a
    /// test or a process, they are the totals of its one run.
    pub per_call: Figures,
    /// Whether this is a suite's scenario, a test, a benchmark or a process, with that kind's data.
    #[serde(flatten)]
    pub shape: Shape,
    /// The range of `per_call`, if it differed from run to run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unstable: Option<Range<Figures>>,
    /// The `realloc` calls that made a block no larger, as `[count, bytes]`. They are included in
    /// `per_call`. `None` for a suite's scenario, and in the results of earlier releases.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shrinks: Option<[u64; 2]>,
    /// Why it did not finish. Its figures then mean nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The last lines that a test or a benchmark printed before it failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_lines: Option<String>,
    /// A note for the user that explains why the sites' types, lines or stacks are missing or
    /// uncertain.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    /// One site for each call stack, most allocations first.
    #[serde(default)]
    pub sites: Vec<Site<f64>>,
    /// The frames that each site's `stack` indexes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub frames: Vec<Frame>,
    /// Memory over time, where it was recorded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeline: Option<Timeline>,
    /// In a whole program: the share of its CPU time that went to allocating, resizing and freeing,
    /// from 0 to 1. It is the sum over `own_sites`. `None` if time was not sampled, or if the run
    /// was too short to estimate it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time_share: Option<f64>,
    /// How far `time_share` may be off, either way, because it is sampled.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time_margin: Option<f64>,
    /// The CPU time that `time_share` is a part of. The recorder's own time is not in it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cpu_seconds: Option<f64>,
    /// What its heap held, if `cargo boxscore heap` took a snapshot.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub heap: Option<Box<Heap>>,
    /// What the scenario teaches, if it is an example.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lesson: Option<Lesson>,
}

impl ScenarioResult {
    /// A scenario that was called once. It has no name yet.
    pub fn of_one_call(figures: Figures) -> ScenarioResult {
        ScenarioResult {
            calls: 1,
            per_call: figures,
            ..ScenarioResult::default()
        }
    }

    /// A copy with only the figures. It has no sites, frames, timeline or heap.
    #[must_use]
    pub fn without_sites(&self) -> ScenarioResult {
        ScenarioResult {
            name: self.name.clone(),
            suite: self.suite.clone(),
            calls: self.calls,
            per_call: self.per_call,
            shape: self.shape.clone(),
            unstable: self.unstable,
            shrinks: self.shrinks,
            error: self.error.clone(),
            time_share: self.time_share,
            time_margin: self.time_margin,
            cpu_seconds: self.cpu_seconds,
            ..ScenarioResult::default()
        }
    }

    /// Widens `unstable` to cover `other`, another run of this scenario, if the runs differ.
    pub fn widen(&mut self, other: &ScenarioResult) {
        let own = self.unstable.unwrap_or(Range::exact(self.per_call));
        let others = other.unstable.unwrap_or(Range::exact(other.per_call));
        let range = own.widened(others.low).widened(others.high);
        // If several threads allocate, the peak is expected to vary, and that is not unstable.
        let is_exempt = |metric| metric == Metric::Peak && self.peak_ceiling().is_some();
        let varies = |metric| range.of(metric).varies() && !is_exempt(metric);
        self.unstable = Metric::STEADY.into_iter().any(varies).then_some(range);
    }

    /// The data that comes from calling the scenario many times, such as the least and the most of
    /// each figure. `None` unless this is a suite's scenario.
    pub fn repeats(&self) -> Option<&Repeats> {
        match &self.shape {
            Shape::Suite(repeats) => Some(repeats),
            _ => None,
        }
    }

    /// Mutable access to [`repeats`](Self::repeats). `None` unless this is a suite's scenario.
    pub fn repeats_mut(&mut self) -> Option<&mut Repeats> {
        match &mut self.shape {
            Shape::Suite(repeats) => Some(repeats),
            _ => None,
        }
    }

    /// How the process ended, and what its profile lacks. `None` unless this is a whole process.
    pub fn program(&self) -> Option<&Program> {
        match &self.shape {
            Shape::Program(program) => Some(program),
            _ => None,
        }
    }

    /// Whether this is a process that went on to run another program.
    pub(crate) fn has_called_exec(&self) -> bool {
        self.program().and_then(|program| program.ended) == Some(Ended::Exec)
    }

    /// The highest peak that any timing of its threads could give: [`Repeats::peak_ceiling`].
    /// `None` unless this is a suite's scenario in which several threads allocate.
    pub fn peak_ceiling(&self) -> Option<f64> {
        self.repeats()?.peak_ceiling
    }

    /// One phrase for each limit of its budget that a call broke.
    pub fn over_budget(&self) -> &[String] {
        self.repeats().map_or(&[], |repeats| &repeats.over_budget)
    }

    /// The least and the most of each figure in one call.
    pub fn extremes(&self) -> Range<Figures> {
        let of_repeats = |repeats: &Repeats| Range {
            low: repeats.min,
            high: repeats.max,
        };
        self.repeats()
            .map_or(Range::exact(self.per_call), of_repeats)
    }

    /// The sites and the range of its first call. `None` unless this is a suite's scenario whose
    /// first call was made in a process of its own.
    pub fn first(&self) -> Option<&FirstCall> {
        self.repeats()?.first.as_ref()
    }

    /// The measured value of `metric`. Outside a suite, the first call is the only call.
    pub fn figure(&self, metric: Metric) -> f64 {
        match (metric.steady_twin(), self.repeats()) {
            (Some(_), Some(repeats)) => metric.of(&repeats.first_call),
            _ => metric.of(&self.per_call),
        }
    }

    /// Whether this result has a value of `metric` that can be compared with another run's. A
    /// figure of the first call is comparable only if that call was made in a process of its own.
    pub fn has(&self, metric: Metric) -> bool {
        metric.steady_twin().is_none() || self.first().is_some()
    }

    /// How far a figure can move with no change to the code.
    pub fn range(&self, metric: Metric) -> Range {
        let over_runs = match metric.steady_twin() {
            Some(_) => self.first().and_then(|first| first.unstable),
            None => self.unstable,
        };
        let range = match over_runs {
            Some(figures) => figures.of(metric),
            None => Range::exact(self.figure(metric)),
        };
        match (metric, self.peak_ceiling()) {
            (Metric::Peak, Some(ceiling)) => self.peak_of_threads(range.high, ceiling),
            _ => range,
        }
    }

    /// The range of the peak when several threads allocate: from the highest peak that was seen, to
    /// the highest that any timing of the threads could give.
    fn peak_of_threads(&self, seen: f64, ceiling: f64) -> Range {
        let most = self.extremes().high;
        let seen = seen.max(most.peak_bytes);
        let rounded = (ceiling / Self::THREAD_SLACK + 1.0).ceil() * Self::THREAD_SLACK;
        Range {
            low: seen,
            high: rounded.min(most.bytes).max(seen),
        }
    }

    /// The margin, in bytes, that is allowed on the peak when several threads allocate. std
    /// allocates some bookkeeping for each thread, and timing decides which thread frees it. That
    /// moves a peak by less than this margin.
    pub const THREAD_SLACK: f64 = 1024.0;

    /// The scenario's own sites, grouped by line, kind and type, with most allocations first.
    pub fn lines(&self) -> Vec<Group<'_>> {
        group::by_line(self.own_sites())
    }

    /// The sites that count in its figures, which are all but the [foreign](Site::foreign) ones.
    pub fn own_sites(&self) -> impl Iterator<Item = &Site<f64>> {
        self.sites.iter().filter(|site| !site.foreign)
    }

    /// A sort key that is larger for a process that matters more. A process that seems to leak
    /// ranks above one that does not, and the number of allocations breaks ties.
    pub fn weight(&self) -> (bool, u64) {
        (
            self.own_sites().any(|site| site.growing),
            self.per_call.allocs as u64,
        )
    }

    /// How the process ended and what its profile lacks, in words. `None` if this is no process.
    pub fn fate(&self) -> Option<String> {
        let program = self.program()?;
        let ending = match program.ended {
            Some(ended) => ended.to_string(),
            None => "had not been seen to end".into(),
        };
        let partial = if program.lacks.is_empty() {
            String::new()
        } else {
            format!(". The profile is partial: {}", program.lacks.join("; "))
        };
        Some(format!("{} {ending}{partial}", self.name))
    }

    /// Whether its sites were recorded, or there are none to record.
    pub fn has_sites(&self) -> bool {
        let allocates = self.per_call.allocs > 0.0
            || (self.first().is_some() && self.figure(Metric::FirstAllocs) > 0.0);
        !allocates || !self.sites.is_empty() || !self.first_sites().is_empty()
    }

    /// The sites of the scenario's first call. Empty if that call allocated as the later ones did,
    /// in which case `sites` describes it too.
    pub fn first_sites(&self) -> &[Site<f64>] {
        self.first().map_or(&[], |first| &first.sites)
    }

    /// The sites of its first call: [`first_sites`](Self::first_sites), or `sites` if that call
    /// allocated as the later ones did.
    pub fn all_first_sites(&self) -> &[Site<f64>] {
        if self.first_sites().is_empty() && self.figure(Metric::FirstAllocs) > 0.0 {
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

/// A quantity over time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Timeline {
    /// The unit of time, such as `seconds`.
    pub x: String,
    /// The quantity, such as `live bytes`.
    pub y: String,
    /// The points as `(x, y)`, oldest first.
    pub points: Vec<(f64, f64)>,
    /// For each of `points`, the origins (line, kind and type) that held the most bytes at that
    /// time. Each pair is the index in `ScenarioResult::sites` of one site with that origin, and
    /// the bytes that the origin held.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub held: Vec<Vec<(u32, u64)>>,
    /// For each point, the bytes that the process had in RAM. Only results that an earlier release
    /// saved have this. It includes the recorder's own tables, so no output shows it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub resident: Vec<u64>,
}

/// The teaching material beside a scenario.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lesson {
    /// What it shows, and how to avoid the cost.
    pub about: String,
    /// The code that ran.
    pub code: String,
    /// What the same case allocates in .NET or Kotlin, if that was measured.
    pub reference: Option<Reference>,
}

/// What another runtime allocates per call.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reference {
    /// Its name and version.
    pub runtime: String,
    /// The number of heap objects.
    pub objects: u64,
    /// Their bytes, headers included.
    pub bytes: u64,
}
