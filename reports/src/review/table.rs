//! The causes of a change as a table, and the totals above it. Every output has the same cells.

use boxscore_format::group::Totals;
use boxscore_format::results::{Metric, Source};
use boxscore_format::text::{number, one_line};

use super::block::{Block, Size};
use crate::gate::{Comparison, counted, percentage, signed};

/// A table that is read at a glance has this many causes of harm, and this many others.
const MOST_LOSSES: usize = 8;
const MOST_GAINS: usize = 4;

/// Gains and losses alike, largest first.
pub struct Table<'a> {
    /// The last column is that of the causes.
    pub headings: Vec<&'static str>,
    /// Each cause, with the cells that come before it.
    pub rows: Vec<(Vec<String>, &'a Block)>,
    /// The cells of the causes that did not fit, with a label at the end.
    pub rest: Option<Vec<String>>,
}

impl<'a> Table<'a> {
    /// `None` if no block has a size.
    pub(super) fn of(blocks: &'a [Block], source: Source) -> Option<Table<'a>> {
        let sized = blocks.iter().filter_map(|block| Some((block.size?, block)));
        let (losses, gains): (Vec<_>, Vec<_>) = sized.clone().partition(|(_, block)| block.is_bad);
        let is_moved = |metric: Metric| {
            sized
                .clone()
                .any(|(size, _)| metric.of_sites(size.change) != 0.0)
        };
        let metrics = Vec::from_iter(
            Metric::STEADY
                .into_iter()
                .filter(|&metric| metric <= Metric::Bytes || is_moved(metric)),
        );
        let cells = |change: Totals, reach: String| {
            let figures = metrics.iter().map(|metric| signed(metric.of_sites(change)));
            Vec::from_iter(figures.chain([reach]))
        };

        let room = MOST_LOSSES + MOST_GAINS;
        let (losses, more_losses) = losses.split_at(
            losses
                .len()
                .min(MOST_LOSSES.max(room.saturating_sub(gains.len()))),
        );
        let (gains, more_gains) = gains.split_at(gains.len().min(room - losses.len()));
        let others = Vec::from_iter(more_losses.iter().chain(more_gains));
        let sum = others.iter().fold(Totals::default(), |sum, (size, _)| {
            sum.zip(size.change, |a, b| a + b)
        });
        let mut rest = cells(sum.tidy(), String::new());
        rest.push(counted(others.len() as f64, "more cause"));

        let row = |&(size, block): &(Size, &'a Block)| {
            (cells(size.change, number(size.reach as f64)), block)
        };
        let reach = match source {
            Source::Tests => "tests",
            Source::Benches => "benchmarks",
            Source::Suites => "scenarios",
        };
        sized.clone().next().map(|_| Table {
            headings: Vec::from_iter(
                metrics
                    .iter()
                    .map(|&metric| heading(metric))
                    .chain([reach, "cause"]),
            ),
            rows: losses.iter().chain(gains).map(row).collect(),
            rest: Some(rest).filter(|_| !others.is_empty()),
        })
    }

    /// The terminal's form.
    pub(super) fn text(&self) -> String {
        let mut lines = vec![Vec::from_iter(
            self.headings.iter().map(|&heading| heading.to_owned()),
        )];
        for (cells, block) in &self.rows {
            lines.push([&cells[..], &[block.heading.to_string()]].concat());
        }
        lines.extend(self.rest.clone());
        let figures = self.headings.len() - 1;
        let width = |column: usize| {
            lines
                .iter()
                .map(|cells| cells[column].len())
                .max()
                .unwrap_or(0)
        };
        let text = |cells: &Vec<String>| {
            let padded =
                (0..figures).map(|column| format!("{:>1$}  ", cells[column], width(column)));
            String::from_iter(padded) + &one_line(&cells[figures])
        };
        Vec::from_iter(lines.iter().map(text)).join("\n")
    }
}

fn heading(metric: Metric) -> &'static str {
    match metric {
        Metric::Allocs | Metric::FirstAllocs => "allocations",
        Metric::Bytes | Metric::FirstBytes => "bytes",
        Metric::Peak => "at the peak",
        Metric::Leak => "still live",
    }
}

/// Such as `In all, over 9 tests: 40 -> 44 allocations (+4, +10%), 800 bytes`. A suite's scenarios
/// are not added up, since each is there to be read alone.
pub(super) fn totals(comparison: &Comparison) -> Option<String> {
    let sums = comparison
        .sums
        .filter(|sums| sums.count > 0 && !comparison.is_exact)?;
    let phrase = |metric: Metric| {
        let [before, after] = [sums.before, sums.after].map(|figures| metric.of(&figures));
        let unit = if metric <= Metric::Bytes {
            ""
        } else {
            "bytes "
        };
        let figure = match metric {
            Metric::Allocs => counted(after, "allocation"),
            _ => format!("{} {unit}{}", number(after), heading(metric)),
        };
        let share = percentage(after - before, before).map(|percent| format!(", {percent}"));
        match before == after {
            true => (metric <= Metric::Bytes).then_some(figure),
            false => Some(format!(
                "{} -> {figure} ({}{})",
                number(before),
                signed(after - before),
                share.unwrap_or_default()
            )),
        }
    };
    let noun = match comparison.source {
        Source::Tests => "compared test",
        Source::Benches => "compared benchmark",
        Source::Suites => "program",
    };
    let phrases = Vec::from_iter(Metric::STEADY.into_iter().filter_map(phrase));
    Some(format!(
        "In all, over {}: {}",
        counted(sums.count as f64, noun),
        phrases.join(", ")
    ))
}
