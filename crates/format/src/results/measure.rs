//! The figures that rows can be ranked by.

use super::scenario::ScenarioResult;
use crate::group::Totals;

/// What a list of lines is ranked by. `Waste` and `Time` are sampled, so `check` ignores them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// The number of allocations. Each `realloc` counts as one.
    Allocs,
    /// Bytes asked for.
    Bytes,
    /// Bytes live at the peak.
    Peak,
    /// Bytes still live at the end.
    Leak,
    /// Bytes that were asked for and never written.
    Waste,
    /// The part of a program's CPU time that was spent in the allocator.
    Time,
}

impl Measure {
    /// The default ranking: `Time` if the first of `scenarios` was timed, and otherwise `Allocs`.
    pub fn usual_for<'a>(scenarios: impl IntoIterator<Item = &'a ScenarioResult>) -> Measure {
        match scenarios.into_iter().next().and_then(|it| it.time_share) {
            Some(_) => Measure::Time,
            None => Measure::Allocs,
        }
    }

    /// Puts the totals that have more of this figure first.
    pub fn largest_first(self, one: Totals, other: Totals) -> std::cmp::Ordering {
        self.of(other).total_cmp(&self.of(one))
    }

    /// Picks this figure out of the totals of some sites.
    pub fn of(self, totals: Totals) -> f64 {
        match self {
            Measure::Allocs => totals.allocs,
            Measure::Bytes => totals.bytes,
            Measure::Peak => totals.peak_bytes,
            Measure::Leak => totals.leaked_bytes,
            Measure::Waste => totals.spare_bytes,
            Measure::Time => totals.time_share,
        }
    }
}
