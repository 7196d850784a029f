//! The tests and benchmarks that changed, in a few lines for each status.

use std::collections::HashMap;

use boxscore_format::results::ScenarioResult;
use boxscore_format::text::number;

use super::block::{Block, Line};
use crate::gate::{Change, Comparison, Status};

/// The verdict counts the rest.
const MOST_NAMED: usize = 5;

/// A block for each status, with its largest changes. Beside a rise, only rises and what was not
/// judged are named.
pub(super) fn of(comparison: &Comparison, later: &HashMap<&String, &ScenarioResult>) -> Vec<Block> {
    let has_rise = comparison.changes.iter().any(Change::has_risen);
    let mut blocks = Vec::new();
    for group in comparison.changes.chunk_by(|a, b| a.status == b.status) {
        let Change { status, fails, .. } = group[0];
        let is_named = group[0].has_risen()
            || status == Status::NotJudged
            || (status > Status::NotJudged && (fails || !has_rise));
        if !is_named {
            continue;
        }
        let allocs =
            |scenario: Option<&ScenarioResult>| scenario.map_or(0.0, |one| one.per_call.allocs);
        let mut changes = Vec::from_iter(
            group
                .iter()
                .map(|change| (change, later.get(&change.name).copied())),
        );
        changes.sort_by_key(|(change, after)| {
            std::cmp::Reverse((allocs(*after) - allocs(change.before.as_ref())).abs() as u64)
        });
        let line =
            |(change, after): (&Change, _)| Line::about(&change.name, change.headline_with(after));
        let mut block = Block {
            heading: Line::plain(format!("{} {}:", number(group.len() as f64), status.name())),
            lines: changes.into_iter().map(line).collect(),
            // A rise is already told by its causes.
            is_bad: fails && !group[0].has_risen(),
            ..Block::default()
        };
        if status != Status::NotJudged {
            block.lines = block.first_lines(MOST_NAMED + 1);
        }
        blocks.push(block);
    }
    blocks
}
