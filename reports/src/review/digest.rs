//! The tests and benchmarks that changed and did not get worse, in a few lines.

use boxscore_format::text::number;

use super::block::{Block, Line};
use crate::gate::{Change, Comparison, Status};

/// The verdict counts the rest.
const MOST_NAMED: usize = 5;

/// A block for each status. Beside a rise, only those that were not judged are named.
pub(super) fn of(comparison: &Comparison) -> Vec<Block> {
    let has_rise = comparison.changes.iter().any(Change::has_risen);
    let mut blocks = Vec::new();
    for group in comparison.changes.chunk_by(|a, b| a.status == b.status) {
        let Change { status, fails, .. } = group[0];
        let is_named =
            status == Status::NotJudged || (status > Status::NotJudged && (fails || !has_rise));
        if !is_named {
            continue;
        }
        let line = |change: &Change| Line::about(&change.name, change.headline());
        let mut block = Block {
            heading: Line::plain(format!("{} {}:", number(group.len() as f64), status.name())),
            lines: group.iter().map(line).collect(),
            is_bad: fails,
            ..Block::default()
        };
        if status != Status::NotJudged {
            block.lines = block.first_lines(MOST_NAMED + 1);
        }
        blocks.push(block);
    }
    blocks
}
