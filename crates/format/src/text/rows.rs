//! The columns of figures that all tables of source lines share in the terminal.

use super::figures::{number, share};
use super::phrases::one_line;
use crate::group::Totals;
use crate::results::{Measure, ScenarioResult, Sum};

/// If a source line has at least this share of the figure that rows are ranked by, extra rows under
/// it show which lines in dependencies allocate for it.
const LARGE_SHARE: f64 = 0.25;
const LINES_IN_DEPENDENCIES: usize = 5;

/// The columns of figures in one table of source lines.
pub struct Columns {
    /// The measure, the heading and the width of each column.
    shown: Vec<(Measure, &'static str, usize)>,
    /// The figure that the rows are ranked by. `whole` is its total over all rows.
    order: Measure,
    whole: f64,
}

impl Columns {
    /// The columns for `scenarios`, ranked by `order`. Time has a column only if it was measured,
    /// and waste only if it is the `order`.
    pub fn new<'a>(
        scenarios: impl IntoIterator<Item = &'a ScenarioResult> + Clone,
        order: Measure,
    ) -> Columns {
        let all = || scenarios.clone().into_iter();
        let mut shown = Vec::new();
        if all().any(|scenario| scenario.time_share.is_some()) {
            shown.push((Measure::Time, "time", 6));
        }
        if order == Measure::Waste {
            shown.push((Measure::Waste, "never written", 13));
        }
        shown.extend([
            (Measure::Allocs, "allocs", 11),
            (Measure::Bytes, "bytes", 13),
            (Measure::Peak, "at the peak", 13),
            (Measure::Leak, "still live", 11),
        ]);
        let whole = order.of(Totals::of(all().flat_map(ScenarioResult::own_sites)));
        Columns {
            shown,
            order,
            whole,
        }
    }

    /// The headings, each right-aligned in its column, with one space between columns.
    pub fn headings(&self) -> String {
        let cells = self.shown.iter();
        Vec::from_iter(cells.map(|(_, name, width)| format!("{name:>width$}"))).join(" ")
    }

    /// The figures of one row, as wide as the headings.
    pub fn cells(&self, totals: Totals) -> String {
        let cell = |&(measure, _, width): &(Measure, _, usize)| {
            let text = match measure {
                Measure::Time => share(totals.time_share),
                Measure::Waste if totals.examined_bytes == 0.0 => "unknown".into(),
                Measure::Waste => number(totals.spare_bytes.round()),
                exact => number(exact.of(totals.tidy())),
            };
            format!("{text:>width$}")
        };
        Vec::from_iter(self.shown.iter().map(cell)).join(" ")
    }

    /// The extra rows under `line`, which show the lines in dependencies that allocate for it. Each
    /// row is its formatted figures and its description. Empty unless `line` has `LARGE_SHARE` of
    /// the ranked figure, and allocates through at least two such lines.
    pub fn inner_rows(&self, line: &Sum<'_>) -> Vec<(String, String)> {
        if self.order.of(line.totals()) < self.whole * LARGE_SHARE {
            return Vec::new();
        }
        let mut inner = line.lines_in_dependencies(self.order);
        if inner.len() < 2 {
            return Vec::new();
        }
        inner.retain(|&(_, totals)| self.order.of(totals) > 0.0);
        inner.truncate(LINES_IN_DEPENDENCIES);
        let row = |(text, totals): (String, Totals)| {
            (self.cells(totals), format!("  of it, {}", one_line(&text)))
        };
        inner.into_iter().map(row).collect()
    }
}
