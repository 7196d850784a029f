//! The result of one scenario.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Figures, Growth, Metric, Range, Series};
use crate::{Frame, Origin, Site};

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
    /// The range of `per_call`, if it differed from run to run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unstable: Option<Range<Figures>>,
    /// Where several threads allocate, the peak depends on their timing. This is the sum of each
    /// thread's own peak, which no timing can pass.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub peak_ceiling: Option<f64>,
    /// The series of input sizes that this is one of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub series: Option<Series>,
    /// How allocations grow over that series. Only its largest size has this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub growth: Option<Growth>,
    /// One phrase for each limit of its budget that a call broke.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub over_budget: Vec<String>,
    /// Why it did not finish. Its figures then mean nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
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
    /// What a scenario of the built-in catalogue teaches.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lesson: Option<Lesson>,
}

/// The sites that share a line, kind and type, added up.
#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    /// What and where.
    pub origin: &'a Origin,
    /// Allocations per call.
    pub allocs: f64,
    /// Bytes per call.
    pub bytes: f64,
    /// Bytes live at the peak.
    pub peak_bytes: f64,
    /// Bytes leaked per call.
    pub leaked_bytes: f64,
    /// The smallest and the largest size asked for.
    pub size_range: (u64, u64),
}

impl ScenarioResult {
    /// How far a figure can move with no change to the code.
    pub fn range(&self, metric: Metric) -> Range {
        let Range { low, high } = self.unstable.unwrap_or(Range { low: self.per_call, high: self.per_call });
        match (metric, self.peak_ceiling) {
            (Metric::Peak, Some(ceiling)) => {
                // Which thread frees std's bookkeeping varies, and moves the ceiling a little.
                let ceiling = (ceiling / 1024.0 + 1.0).ceil() * 1024.0;
                Range { low: low.peak_bytes, high: ceiling.min(self.max.bytes).max(high.peak_bytes) }
            }
            _ => Range { low: low.get(metric), high: high.get(metric) },
        }
    }

    /// Notes the ceiling of one more call or run.
    pub(crate) fn raise_peak_ceiling(&mut self, ceiling: Option<f64>) {
        self.peak_ceiling = self.peak_ceiling.into_iter().chain(ceiling).reduce(f64::max);
    }

    /// Its sites by line, most allocations first.
    pub fn lines(&self) -> Vec<Line<'_>> {
        let mut lines = BTreeMap::new();
        for Site { origin, allocs, bytes, peak_bytes, leaked_bytes, size_range, .. } in &self.sites {
            let key = (&origin.file, origin.line, origin.kind, &origin.type_path, &origin.type_name);
            let empty =
                Line { origin, allocs: 0.0, bytes: 0.0, peak_bytes: 0.0, leaked_bytes: 0.0, size_range: *size_range };
            let line = lines.entry(key).or_insert(empty);
            line.allocs += allocs;
            line.bytes += bytes;
            line.peak_bytes += *peak_bytes as f64;
            line.leaked_bytes += leaked_bytes;
            line.size_range = (line.size_range.0.min(size_range.0), line.size_range.1.max(size_range.1));
        }
        let mut lines: Vec<_> = lines.into_values().collect();
        lines.sort_by(|a, b| b.allocs.total_cmp(&a.allocs));
        lines
    }

    /// The frames of one of its sites, innermost first.
    pub fn stack<'a>(&'a self, site: &'a Site<f64>) -> impl DoubleEndedIterator<Item = &'a Frame> {
        site.stack.iter().filter_map(|&index| self.frames.get(index as usize))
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
}

/// The teaching material beside a scenario of the catalogue.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lesson {
    /// What it shows, and how to avoid the cost.
    pub about: String,
    /// The code that ran.
    pub code: String,
    /// The same case on a real runtime.
    pub reference: Option<Reference>,
}

/// What a managed runtime allocates per call.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reference {
    /// Its name and version.
    pub runtime: String,
    /// Heap objects.
    pub objects: u64,
    /// Their bytes, headers included.
    pub bytes: u64,
}
