//! The whole of a review.

use boxscore_format::results::Results;
use boxscore_format::text::{count, one_line};

use super::block::{Block, Line};
use super::causes::{self, Causes};
use super::diff::Diff;
use super::table::{self, Table};
use crate::gate::{Comparison, Difference, Status};

/// What is known about a change, beside its figures.
#[derive(Default)]
pub struct Context {
    /// What it did to the source. Each diff starts at an earlier commit than the one before it.
    pub diffs: Vec<Diff>,
    /// Why the diffs may lack a changed line, as in a shallow clone.
    pub lack: Option<String>,
    /// What it did to the baseline.
    pub baseline: Option<Difference>,
    /// What it did to the tolerances.
    pub loosening: Option<Loosening>,
    /// What else the reader should know, or can do.
    pub notes: Vec<String>,
    /// What comes before a file's name in a link to it, such as a forge's address for the commit.
    pub link_start: String,
}

/// How a change lets more through the gate.
pub struct Loosening {
    /// The file of tolerances.
    pub file: String,
    /// The revision that it was compared with.
    pub since: String,
    /// The scenarios that may now rise further.
    pub scenarios: Vec<String>,
}

/// A verdict, with its causes.
pub struct Review {
    /// The figures.
    pub comparison: Comparison,
    /// One line. It also says if the baseline was raised.
    pub verdict: String,
    /// The figures of all that was compared, before and after.
    pub totals: Option<String>,
    /// As in [`Context`].
    pub link_start: String,
    /// Most important first.
    pub blocks: Vec<Block>,
    /// What the verdict or the explanation does not cover, and what to do.
    pub notes: Vec<String>,
    /// For each of the changes, its own rows in words.
    pub(crate) rows: Vec<Vec<String>>,
}

impl Review {
    /// `results` are the later side of `comparison`.
    pub fn of(comparison: Comparison, results: &Results, context: Context) -> Review {
        let mut verdict = comparison.verdict();
        let Causes { mut blocks, rows } = causes::of(&comparison, results, &context.diffs);
        if let Some(baseline) = &context.baseline
            && !baseline.comparison.changes.is_empty()
        {
            verdict += &baseline_verdict(&baseline.comparison);
            let causes = causes::of(&baseline.comparison, &baseline.results, &context.diffs);
            for mut block in causes.blocks {
                block.is_of_baseline = true;
                block.size = None;
                blocks.push(block);
            }
            blocks.sort_by_key(|block| !block.is_bad);
        }

        if let Some(loosening) = &context.loosening {
            let (scenarios, since) = (&loosening.scenarios, &loosening.since);
            let reach = count(scenarios.len() as f64, "scenario");
            verdict += &format!(". The tolerances were loosened for {reach} since {since}");
            let line = |name: &String| Line::about(name, "may rise further".into());
            blocks.push(Block {
                heading: Line::plain(format!("{} was loosened", loosening.file)),
                lines: scenarios.iter().map(line).collect(),
                is_of_tolerances: true,
                ..Block::default()
            });
        }

        let mut notes = comparison.caveats();
        let lacks_line = |block: &Block| block.is_bad && block.is_cause && !block.is_changed;
        if blocks.iter().any(lacks_line) {
            notes.extend(context.lack);
        }
        notes.extend(context.notes);
        Review {
            totals: table::totals(&comparison),
            link_start: context.link_start,
            comparison,
            verdict,
            blocks,
            notes,
            rows,
        }
    }

    /// The causes that have a size. A suite's have none, and stand only as blocks.
    pub fn table(&self) -> Option<Table<'_>> {
        Table::of(&self.blocks, self.comparison.source)
    }

    /// The blocks that are not in the table.
    pub fn other_blocks(&self) -> impl Iterator<Item = &Block> {
        self.blocks.iter().filter(|block| block.size.is_none())
    }

    /// The heading for the changed lines that were not seen to run.
    pub const UNSEEN: &str = "Changed lines that no compared test was seen to run";

    /// All that follows the verdict in a terminal.
    pub fn details(&self) -> Vec<String> {
        const MOST_BLOCKS: usize = 30;

        let mut paragraphs = Vec::from_iter(self.totals.clone());
        paragraphs.extend(self.table().map(|table| table.text()));
        let unseen = self.comparison.unseen.iter();
        let unseen = Block {
            heading: Line::plain(format!("{}:", Review::UNSEEN)),
            lines: unseen
                .map(|one| Line::plain(format!("{}   {}", one.location(), one.why)))
                .collect(),
            ..Block::default()
        };
        paragraphs.extend((!unseen.lines.is_empty()).then(|| unseen.to_string()));
        paragraphs.extend(self.other_blocks().take(MOST_BLOCKS).map(Block::to_string));
        if let rest @ 1.. = self.other_blocks().count().saturating_sub(MOST_BLOCKS) {
            paragraphs.push(format!("{rest} more are in the HTML report."));
        }
        paragraphs.extend(self.notes.iter().map(|note| one_line(note)));
        paragraphs
    }
}

fn baseline_verdict(baseline: &Comparison) -> String {
    let changes = &baseline.changes;
    let raised = changes.iter().filter(|change| change.has_risen()).count();
    let is_dropped = changes.iter().any(|change| change.status == Status::Gone);
    let what = match (raised, is_dropped) {
        (1.., _) => format!("was raised for {}", count(raised as f64, "scenario")),
        (0, true) => "lost scenarios".into(),
        (0, false) => "changed".into(),
    };
    let (since, tally) = (&baseline.against, baseline.tally());
    format!(". The baseline {what} since {since}: {tally}")
}
