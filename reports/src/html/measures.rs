//! The measures that the page ranks rows by, and how their figures are written for its script.

use std::fmt;

use boxscore_format::group::Totals;
use boxscore_format::results::{Measure, Metric, Results, ScenarioResult};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

/// Each measure, with the key that the script knows it by and its title.
const MEASURES: [(Measure, &str, &str); 6] = [
    (Measure::Time, "time", "Time"),
    (Measure::Allocs, "allocs", "Allocations"),
    (Measure::Bytes, "bytes", "Bytes"),
    (Measure::Peak, "peak", "At the peak"),
    (Measure::Leak, "leak", "Still live"),
    (Measure::Waste, "waste", "Never written"),
];

/// The title of a metric that the gate checks. It does not say "per call", so it suits totals as
/// well as means.
pub(super) fn title(metric: Metric) -> &'static str {
    match metric {
        Metric::Allocs => "Allocations",
        Metric::Bytes => "Bytes",
        Metric::Peak => "At the peak",
        Metric::Leak => "Still live",
        Metric::FirstAllocs => "Allocations in the first call",
        Metric::FirstBytes => "Bytes in the first call",
    }
}

/// The key and title of each measure that `results` have data for. The page opens with the first.
pub(super) fn offered(results: &Results) -> Vec<Value> {
    let sites = || results.finished().flat_map(|scenario| &scenario.sites);
    let is_offered = |measure| match measure {
        Measure::Time => CpuTime::of(results.finished()).is_some(),
        Measure::Waste => sites().any(|site| site.spare_bytes.is_some()),
        _ => true,
    };
    let offered = MEASURES.iter().filter(|(measure, ..)| is_offered(*measure));
    offered
        .map(|(_, key, title)| json!({ "key": key, "title": title }))
        .collect()
}

/// A number that is written as `3` and not as `3.0`, which keeps the page smaller.
#[derive(Clone, Copy)]
pub(super) struct Figure(f64);

impl Serialize for Figure {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let whole = self.0 as u64;
        if whole as f64 == self.0 {
            out.serialize_u64(whole)
        } else {
            out.serialize_f64(self.0)
        }
    }
}

/// One figure, or one column of figures, for each measure.
#[derive(Default)]
pub(super) struct ByMeasure<T>([T; MEASURES.len()]);

impl<T: Serialize> Serialize for ByMeasure<T> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(MEASURES.iter().map(|(_, key, _)| key).zip(&self.0))
    }
}

impl ByMeasure<Figure> {
    pub(super) fn of(totals: Totals) -> Self {
        ByMeasure(MEASURES.map(|(measure, ..)| Figure(measure.of(totals))))
    }
}

impl ByMeasure<Vec<Figure>> {
    pub(super) fn push(&mut self, totals: Totals) {
        for (column, figure) in self.0.iter_mut().zip(ByMeasure::of(totals).0) {
            column.push(figure);
        }
    }
}

/// The total CPU time of the processes that ran long enough to be sampled, and the share of that
/// time that they spent allocating.
#[derive(Clone, Copy)]
pub(super) struct CpuTime {
    seconds: f64,
    /// Whether every process recorded its CPU time. A process with no recorded time is counted as
    /// one second, and `seconds` is then not shown.
    has_seconds: bool,
    share: f64,
    margin: f64,
}

impl CpuTime {
    pub(super) fn of<'a>(processes: impl IntoIterator<Item = &'a ScenarioResult>) -> Option<Self> {
        let (mut seconds, mut allocating, mut variance) = (0.0, 0.0, 0.0);
        let mut has_seconds = true;
        for process in processes {
            if let Some(share) = process.time_share {
                let own = process.cpu_seconds.unwrap_or(1.0);
                has_seconds &= process.cpu_seconds.is_some();
                seconds += own;
                allocating += share * own;
                // The processes are sampled independently, so their errors add as squares.
                variance += (process.time_margin.unwrap_or(0.0) * own).powi(2);
            }
        }
        (seconds > 0.0).then(|| CpuTime {
            seconds,
            has_seconds,
            share: allocating / seconds,
            margin: variance.sqrt() / seconds,
        })
    }

    /// The fraction of this CPU time that `process` used. Multiplying by it turns a share of the
    /// process's time into a share of the whole run's, so that shares can be added up.
    pub(super) fn part_of(self, process: &ScenarioResult) -> f64 {
        CpuTime::of([process]).map_or(0.0, |own| own.seconds / self.seconds)
    }
}

impl fmt::Display for CpuTime {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decimals = usize::from(self.share < 0.095);
        write!(out, "{:.decimals$}%", 100.0 * self.share)?;
        if self.margin > 0.0 {
            let least = if decimals == 0 { 1.0 } else { 0.1 };
            write!(out, " ± {:.decimals$}", (100.0 * self.margin).max(least))?;
        }
        if self.has_seconds {
            let decimals = usize::from(self.seconds < 100.0) + usize::from(self.seconds < 10.0);
            write!(out, " of {:.decimals$} s", self.seconds)?;
        }
        write!(out, " of CPU time went to allocating, resizing and freeing")
    }
}
