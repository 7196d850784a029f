//! Puts a review together: the verdict, its causes and its notes.

use boxscore_format::results::Results;
use boxscore_format::text::{count, one_line};

use super::block::{Block, Line};
use super::causes::{self, Causes};
use super::diff::Diff;
use super::table::{self, Table};
use crate::gate::{Comparison, Difference, Status};

/// What a review needs to know about a code change, apart from the measured figures.
#[derive(Default)]
pub struct Context {
    /// The edits to the source, as diffs from one or more earlier commits. The diff from the most
    /// recent of those commits is first.
    pub diffs: Vec<Diff>,
    /// A note on why `diffs` may be incomplete, such as a shallow clone. It is shown only if the
    /// cause of some rise could not be traced to an edit.
    pub lack: Option<String>,
    /// How the change edited the baseline file, if that is known.
    pub baseline: Option<Difference>,
    /// How the change loosened the tolerances, if it did.
    pub loosening: Option<Loosening>,
    /// Further notes and advice for the user, printed at the end.
    pub notes: Vec<String>,
    /// The prefix that turns a file's path into a link, such as the URL of the commit's files on
    /// GitHub.
    pub link_start: String,
}

/// A change to the tolerances that lets larger rises through the gate.
pub struct Loosening {
    /// The file of tolerances.
    pub file: String,
    /// The git revision that the file was compared with.
    pub since: String,
    /// The scenarios that may now rise further.
    pub scenarios: Vec<String>,
}

/// A verdict, with its causes.
pub struct Review {
    /// The comparison that the review explains.
    pub comparison: Comparison,
    /// The verdict on one line. It also says if the baseline changed or tolerances were loosened.
    pub verdict: String,
    /// A sentence with the total figures before and after. `None` for suites, and if the comparison
    /// has no sums.
    pub totals: Option<String>,
    /// The prefix that turns a file's path into a link, such as the URL of the commit's files on
    /// GitHub.
    pub link_start: String,
    /// The review's paragraphs, most important first.
    pub blocks: Vec<Block>,
    /// Caveats about what the review does not cover, and advice for the user.
    pub notes: Vec<String>,
    /// For each of `comparison.changes`, a phrase for each of its causes.
    pub(crate) rows: Vec<Vec<String>>,
}

impl Review {
    /// Explains `comparison`. `results` are the later of the two runs that it compares.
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

    /// The table of causes. `None` if there is no cause. Also `None` for suites, where each cause
    /// is shown as a paragraph.
    pub fn table(&self) -> Option<Table<'_>> {
        Table::of(&self.blocks, self.comparison.source)
    }

    /// The blocks that are not in the table.
    pub fn other_blocks(&self) -> impl Iterator<Item = &Block> {
        self.blocks.iter().filter(|block| block.size.is_none())
    }

    /// The heading for the changed lines that were not seen to run.
    pub const UNSEEN: &str = "Changed lines that no compared test was seen to run";

    /// The paragraphs that follow the verdict in a terminal.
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
