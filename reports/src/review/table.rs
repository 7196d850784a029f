//! Builds the table of a change's causes, and the totals above it. All output formats share the
//! cells that are made here.

use boxscore_format::group::Totals;
use boxscore_format::results::{Metric, Source};
use boxscore_format::text::{count, number, one_line};

use super::block::{Block, Size};
use crate::gate::{Comparison, Sums, difference, signed};

/// The table reserves this many rows for harmful causes, and `MOST_GAINS` rows for the others.
const MOST_LOSSES: usize = 8;
const MOST_GAINS: usize = 4;

/// The causes of a change, one to a row. Harmful causes come first, and then the others.
pub struct Table<'a> {
    /// The columns' headings. The last column names the cause.
    pub headings: Vec<&'static str>,
    /// For each cause, the cells of its figures, and the block whose heading fills the last column.
    pub rows: Vec<(Vec<String>, &'a Block)>,
    /// The cells of a last row, which adds up the causes that did not fit. Its last cell is a label
    /// such as `3 more causes`. `None` if all causes fit.
    pub rest: Option<Vec<String>>,
}

impl<'a> Table<'a> {
    /// A table of the blocks that have a `size`. `None` if none has.
    pub(super) fn of(blocks: &'a [Block], source: Source) -> Option<Table<'a>> {
        let sized = blocks.iter().filter_map(|block| Some((block.size?, block)));
        let sized = Vec::from_iter(sized);
        if sized.is_empty() {
            return None;
        }
        // Allocations and bytes always have a column, and the other figures only if they moved.
        let is_moved = |metric: Metric| {
            sized
                .iter()
                .any(|(it, _)| metric.of_sites(it.change) != 0.0)
        };
        let mut metrics = Vec::from(Metric::STEADY);
        metrics.retain(|&metric| metric <= Metric::Bytes || is_moved(metric));
        let cells = |change: Totals, reach: String| {
            let figures = metrics.iter().map(|metric| signed(metric.of_sites(change)));
            Vec::from_iter(figures.chain([reach]))
        };

        // Harmful causes (`losses`) may use the rows that the others (`gains`) leave free, and the
        // other way round.
        let (losses, gains): (Vec<_>, Vec<_>) = sized.into_iter().partition(|(_, it)| it.is_bad);
        let room = MOST_LOSSES + MOST_GAINS;
        let room_for_losses = room - gains.len().min(MOST_GAINS);
        let (losses, more_losses) = losses.split_at(losses.len().min(room_for_losses));
        let (gains, more_gains) = gains.split_at(gains.len().min(room - losses.len()));
        let others = [more_losses, more_gains].concat();
        let sum: Totals = others.iter().map(|(size, _)| size.change).sum();
        let mut rest = cells(sum.tidy(), String::new());
        rest.push(count(others.len() as f64, "more cause"));

        let row = |&(size, block): &(Size, &'a Block)| {
            (cells(size.change, number(size.reach as f64)), block)
        };
        let reach = match source {
            Source::Tests => "tests",
            Source::Benches => "benchmarks",
            Source::Suites => "scenarios",
        };
        let headings = metrics.iter().copied().map(heading);
        Some(Table {
            headings: headings.chain([reach, "cause"]).collect(),
            rows: losses.iter().chain(gains).map(row).collect(),
            rest: Some(rest).filter(|_| !others.is_empty()),
        })
    }

    /// Formats the table for a terminal, with aligned columns.
    pub(super) fn text(&self) -> String {
        let headings = self.headings.iter().copied().map(String::from);
        let mut lines = vec![Vec::from_iter(headings)];
        for (cells, block) in &self.rows {
            lines.push([&cells[..], &[block.heading.to_string()]].concat());
        }
        lines.extend(self.rest.clone());
        let figures = self.headings.len() - 1;
        let width = |column: usize| lines.iter().fold(0, |most, it| it[column].len().max(most));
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

/// A sentence with the totals of all compared scenarios, such as
/// `In all, over 9 compared tests: 40 -> 44 allocations (+4, +10%), 800 bytes`. `None` for a suite,
/// whose scenarios are meant to be read one by one.
pub(super) fn totals(comparison: &Comparison) -> Option<String> {
    let is_told = |sums: &Sums| sums.count > 0 && !comparison.is_exact;
    let sums = comparison.sums.filter(is_told)?;
    let phrase = |metric: Metric| {
        let [before, after] = [sums.before, sums.after].map(|totals| metric.of_sites(totals));
        let figure = match metric {
            Metric::Allocs => count(after, "allocation"),
            Metric::Bytes => format!("{} bytes", number(after)),
            _ => format!("{} bytes {}", number(after), heading(metric)),
        };
        if before == after {
            return (metric <= Metric::Bytes).then_some(figure);
        }
        let difference = difference(before, after);
        Some(format!("{} -> {figure} ({difference})", number(before)))
    };
    let noun = match comparison.source {
        Source::Tests => "compared test",
        Source::Benches => "compared benchmark",
        Source::Suites => "program",
    };
    let phrases = Vec::from_iter(Metric::STEADY.into_iter().filter_map(phrase));
    let compared = count(sums.count as f64, noun);
    let mut text = format!("In all, over {compared}: {}", phrases.join(", "));
    // When programs are compared, each profile's own totals are printed too. Those count the
    // resizes that only shrank a block, so the mismatch needs explaining.
    if comparison.source == Source::Suites && sums.shrinks != [0, 0] {
        let [before, after] = sums.shrinks.map(|shrinks| number(shrinks as f64));
        text += &format!(
            ". Unlike a profile's totals, these leave out resizes that only shrank a block: {before} before and {after} after"
        );
    }
    Some(text)
}
